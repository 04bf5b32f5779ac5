"""Drawings of programs, by Graphviz."""

from os import PathLike
from pathlib import Path
from typing import Any

import graphviz
from markupsafe import Markup

from gp.engine.utils.files import FilePath, atomic_write
from gp.reports import svg
from gp.reports.drawing.canvas import FIRST_SUBTREE, SECOND_SUBTREE, Canvas
from gp.reports.drawing.nodes import Node, is_drawable, roots_of, size_of
from gp.reports.drawing.parsing import infer_program
from gp.reports.drawing.rendering import rendered
from gp.reports.formatting import brief, clipped

MAX_UNASKED = 2000
"""The most nodes in a tree that a page or a notebook shows. `draw` itself has no limit."""

_FORMATS = ("svg", "png", "pdf", "dot")


def draw(program: Any, path: FilePath | None = None) -> graphviz.Digraph:
    """Draw a program as a tree, or as a graph if it uses a result twice.

    Args:
        program: A program or a list of them, a formula as text, a result or a fitted estimator
            that holds a program, the .json file of a saved one, or a graph from this function.
        path: A file that ends in .svg, .png, .pdf or .dot.

    Returns:
        The graph, whose nodes are `n0`, `n1` and so on in prefix order. Restyle it and pass it
        back to write it again.
    """
    graph = program if isinstance(program, graphviz.Digraph) else _graph_of(_program_in(program))
    if path is not None:
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in _FORMATS:
            raise ValueError(f"path must end in .svg, .png, .pdf or .dot, not {str(path)!r}")
        with atomic_write(path) as file:
            file.write(rendered(graph, kind))
    return graph


def draw_variation(parents: Any, children: Any, path: FilePath | None = None) -> graphviz.Digraph:
    """Draw one crossover or mutation: parents, then children, with the parts that moved marked.

    What is marked is the smallest subtree that holds every difference.

    Args:
        parents: One program, or a pair.
        children: Its mutant, or their two children in the same order.
        path: A file that ends in .svg, .png, .pdf or .dot.

    Returns:
        The graph, as from `draw`.
    """
    before, after = _trees("parents", parents), _trees("children", children)
    if len(before) != len(after) or len(before) > 2:
        counts = f"{len(before)} and {len(after)}"
        raise ValueError(f"parents and children must be one of each or two of each, not {counts}")
    changes = [
        _changed_subtrees(parent, child) for parent, child in zip(before, after, strict=True)
    ]
    given = (FIRST_SUBTREE, SECOND_SUBTREE)
    names = [" 1", " 2"] if len(before) == 2 else [""]
    canvas = Canvas()
    canvas.graph.graph_attr["packmode"] = "array_it2"  # in rows of two
    for index, name in enumerate(names):
        canvas.add(before[index], f"parent{name}", dict.fromkeys(changes[index][0], given[index]))
    for index, name in enumerate(names):
        canvas.add(after[index], f"child{name}", dict.fromkeys(changes[index][1], given[1 - index]))
    return draw(canvas.graph, path)


def inline_trees(program: Any, as_in_source: bool = False) -> dict[str, Markup]:
    """A picture of each of its trees, by heading, so that a narrow page can stack them."""
    if size_of(program) > MAX_UNASKED:
        return {"": Markup("<p>The tree is too large to show. <code>gp.draw</code> writes it.</p>")}
    pictures, description = {}, clipped(f"The tree of {brief(program)}", 200)
    for heading, root in roots_of(program, as_in_source).items():
        canvas = Canvas()
        canvas.add(root)
        pictures[heading] = svg.inline(rendered(canvas.graph, "svg"), description)
    return pictures


def _graph_of(program: Any) -> graphviz.Digraph:
    canvas = Canvas()
    if isinstance(program, dict):  # a classifier's, by class
        roots = {
            f"log-odds of class {label}": roots_of(each)["main"] for label, each in program.items()
        }
    else:
        roots = roots_of(program)
    for heading, root in roots.items():
        canvas.add(root, heading if len(roots) > 1 else "")
    return canvas.graph


def _program_in(thing: Any) -> Any:
    if isinstance(thing, PathLike) or (isinstance(thing, str) and thing.lower().endswith(".json")):
        from gp.storage import load  # slow to import, and only a file needs it

        thing = load(thing)
    elif isinstance(thing, str):
        return infer_program(thing)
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
    forests = [roots_of(program) for program in programs]
    if any(len(roots) > 1 for roots in forests):
        raise ValueError(f"{name} must be single trees: pass one of `program.branches`")
    return [roots["main"] for roots in forests]


def _changed_subtrees(parent: Node, child: Node) -> tuple[list[Node], list[Node]]:
    """The nodes of the smallest subtree, in the parent and the child, that has every change."""

    def head(node: Node) -> tuple[Any, ...]:
        return node.role, node.label, node.tooltip, len(node.arguments)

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
