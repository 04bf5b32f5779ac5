"""Programs as Graphviz pictures."""

import os
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import graphviz
import pygraphviz
from markupsafe import Markup

from gp.engine.files import FilePath, atomic_write
from gp.reports import palette, svg
from gp.reports.outline import Node, is_drawable, outline, size_of
from gp.reports.wording import brief, clipped, printable

Style = Mapping[str, str]

MOST_UNASKED = 2000
"""Nodes in a tree that is drawn without a call of `draw`. Larger ones take seconds."""

_FORMATS = ("svg", "png", "pdf", "dot")
_FONT = "Helvetica,Arial,sans-serif"
_LARGEST_PNG = "60,60"  # inches; a larger tree is scaled down to fit

# Shape and fill each tell the roles apart, so that colour is not needed.
_ROUNDED = {"shape": "box", "style": "filled,rounded", "penwidth": "1.4"}
_STYLES: dict[str, Style] = {
    "function": {**_ROUNDED, "fillcolor": palette.BLUE, "color": palette.BLUE}
    | {"fontcolor": palette.PAPER},
    "call": {**_ROUNDED, "fillcolor": palette.PURPLE, "color": palette.PURPLE}
    | {"fontcolor": palette.PAPER, "peripheries": "2"},
    "variable": {"shape": "ellipse", "fillcolor": palette.GREEN_TINT, "color": palette.GREEN}
    | {"penwidth": "1.4", "margin": "0.04,0.02"},
    "constant": {"shape": "box", "fillcolor": palette.PAPER, "color": palette.MUTED},
    "outputs": {"shape": "plaintext", "style": "solid", "fontcolor": palette.MUTED},
}

# Marks are styles of nodes, since a frame around a subtree lets Graphviz reorder arguments.
_KEPT = {"fillcolor": palette.PAPER, "color": palette.MUTED, "fontcolor": palette.MUTED}
_KEPT |= {"penwidth": "0.7"}
_FIRST_PART = {"fillcolor": palette.ORANGE, "color": palette.ORANGE, "fontcolor": palette.PAPER}
_SECOND_PART = {"fillcolor": palette.BLUE_TINT, "color": palette.BLUE, "fontcolor": palette.INK}
_SECOND_PART |= {"penwidth": "2.6"}


class Picture(graphviz.Digraph):
    """A `graphviz.Digraph` that shows itself in a notebook with no Graphviz installed."""

    def _repr_mimebundle_(self, *_: Any, **__: Any) -> dict[str, str]:
        return {"image/svg+xml": rendered(self, "svg").decode()}


def draw(program: Any, path: FilePath | None = None) -> graphviz.Digraph:
    """Draw a program as a tree, or as a graph if it uses a result twice.

    Args:
        program: A program or a list of them, a result or a fitted estimator that holds one, or
            a graph that this function returned.
        path: A file that ends in .svg, .png, .pdf or .dot.

    Returns:
        The graph, whose nodes are `n0`, `n1` and so on in prefix order. Restyle it and pass it
        back to write it again.
    """
    graph = program if isinstance(program, graphviz.Digraph) else _graph_of(_held_by(program))
    if path is not None:
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in _FORMATS:
            raise ValueError(f"path must end in .svg, .png, .pdf or .dot, not {str(path)!r}")
        with atomic_write(path) as file:
            file.write(rendered(graph, kind))
    return graph


def draw_variation(parents: Any, children: Any, path: FilePath | None = None) -> graphviz.Digraph:
    """Draw one crossover or mutation: parents, then children, with the parts that moved marked.

    Give two parents and their two children in the same order, or one parent and its mutant.
    What is marked is the smallest subtree that holds every difference. See `draw` for the rest.
    """
    before, after = _trees("parents", parents), _trees("children", children)
    if len(before) != len(after) or len(before) > 2:
        counts = f"{len(before)} and {len(after)}"
        raise ValueError(f"parents and children must be one of each or two of each, not {counts}")
    changes = [_difference(parent, child) for parent, child in zip(before, after, strict=True)]
    given = (_FIRST_PART, _SECOND_PART)
    names = [" 1", " 2"] if len(before) == 2 else [""]
    canvas = _Canvas()
    canvas.graph.graph_attr["packmode"] = "array_it2"  # in rows of two
    for index, name in enumerate(names):
        canvas.add(before[index], f"parent{name}", dict.fromkeys(changes[index][0], given[index]))
    for index, name in enumerate(names):
        canvas.add(after[index], f"child{name}", dict.fromkeys(changes[index][1], given[1 - index]))
    return draw(canvas.graph, path)


def inline_tree(program: Any) -> Markup:
    if size_of(program) > MOST_UNASKED:
        return Markup("<p>The tree is too large to show here. <code>gp.draw</code> writes it.</p>")
    return svg.inline(rendered(draw(program), "svg"), clipped(f"The tree of {brief(program)}", 200))


def rendered(graph: graphviz.Digraph, kind: str) -> bytes:
    if kind == "dot":
        return str(graph.source).encode()
    _load_fonts()
    layout = pygraphviz.AGraph(string=graph.source)
    if kind == "png":
        own = {"dpi": "144", "size": _LARGEST_PNG, "bgcolor": palette.PAPER}
        layout.graph_attr.update({name: own[name] for name in own.keys() - graph.graph_attr})
    picture: bytes = layout.draw(format=kind, prog="dot")
    return svg.with_hover_text(picture) if kind == "svg" else picture


@cache
def _load_fonts() -> None:
    """The wheel's Fontconfig complains, once and from C, of a newer system's settings."""
    with Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            pygraphviz.AGraph(string="digraph { a }").draw(format="svg", prog="dot")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


class _Canvas:
    """A graph to which trees are added from left to right."""

    def __init__(self) -> None:
        text = {"fontname": _FONT, "fontsize": "13", "fontcolor": palette.INK}
        self.graph = Picture(
            graph_attr=text
            | {"ordering": "out", "nodesep": "0.16", "ranksep": "0.28", "pad": "0.1"}
            | {"fontcolor": palette.MUTED, "labeljust": "l", "nslimit": "20"}
            | {"pack": "8", "packmode": "array_it4"}
            | {"charset": "UTF-8"},  # else pygraphviz would look for one inside the labels
            node_attr=text
            | {"style": "filled", "width": "0.4", "height": "0.36", "margin": "0.09,0.04"},
            edge_attr=text | {"color": palette.MUTED, "arrowhead": "none", "fontsize": "10"},
        )
        self._names: dict[Node, str] = {}

    def add(self, root: Node, heading: str = "", marks: Mapping[Node, Style] | None = None) -> None:
        """With `marks`, those nodes stand out and the rest fade."""
        nodes = list(root.walk())
        self._names |= {node: f"n{index}" for index, node in enumerate(nodes, len(self._names))}
        frame = {"label": _literal(heading), "color": palette.RULE, "style": "rounded"}
        tree = self.graph
        if heading:
            tree = graphviz.Digraph(f"cluster_{self._names[root]}", graph_attr=frame)
        uses = Counter(argument for node in nodes for argument in node.arguments)
        for node in nodes:
            look = {**_STYLES[node.role], **({} if marks is None else marks.get(node, _KEPT))}
            hover = _literal(node.in_full) if node.in_full else None
            tree.node(self._names[node], _literal(node.label), tooltip=hover, **look)
            line = {"color": look["color"], "penwidth": "2.6"} if node in (marks or ()) else {}
            # Left to right cannot always hold around a shared result, so its edges are numbered.
            numbered = node.role == "outputs" or (
                len(node.arguments) > 1 and any(uses[each] > 1 for each in node.arguments)
            )
            for place, argument in enumerate(node.arguments, 1):
                label = f" {place}" if numbered else None
                tree.edge(self._names[node], self._names[argument], label, **line)
        if heading:
            self.graph.subgraph(tree)


def _graph_of(program: Any) -> graphviz.Digraph:
    canvas = _Canvas()
    if isinstance(program, dict):  # a classifier's, by class
        roots = {f"log-odds of {label}": outline(each)["main"] for label, each in program.items()}
    else:
        roots = outline(program)
    for heading, root in roots.items():
        canvas.add(root, heading if len(roots) > 1 else "")
    return canvas.graph


def _held_by(thing: Any) -> Any:
    for attribute in ("best", "programs_", "program_"):
        if not is_drawable(thing) and hasattr(thing, attribute):
            thing = getattr(thing, attribute)
            if attribute == "program_" and isinstance(thing, dict):
                return thing
    if not is_drawable(thing):
        raise TypeError(
            "program must be a program, such as trees.parse('x + 1'), or a result or fitted "
            f"estimator that holds one, not {repr(thing)[:200]}"
        )
    return thing


def _trees(name: str, given: Any) -> list[Node]:
    programs = list(given) if type(given) in (list, tuple) else [given]
    if not is_drawable(programs):
        raise TypeError(f"{name} must be a program or a pair of them, not {repr(given)[:200]}")
    outlines = [outline(program) for program in programs]
    if any(len(roots) > 1 for roots in outlines):
        raise ValueError(f"{name} must be single trees: pass one of `program.branches`")
    return [roots["main"] for roots in outlines]


def _difference(parent: Node, child: Node) -> tuple[list[Node], list[Node]]:
    """The nodes of the smallest subtree in each outside which they are alike."""

    def head(node: Node) -> tuple[Any, ...]:
        return node.role, node.label, node.in_full, len(node.arguments)

    def alike(first: Node, second: Node) -> bool:
        return all(head(a) == head(b) for a, b in zip(first.walk(), second.walk(), strict=False))

    while head(parent) == head(child):
        pairs = zip(parent.arguments, child.arguments, strict=True)
        unlike = [pair for pair in pairs if not alike(*pair)]
        if not unlike:
            return [], []
        if len(unlike) > 1:
            break
        parent, child = unlike[0]
    return list(parent.walk()), list(child.walk())


def _literal(text: str) -> Any:
    """Graphviz would read backslashes, entities and angle brackets as markup."""
    return graphviz.escape(printable(text).replace("&", "&amp;"))
