"""Trees as a Graphviz graph, and how each kind of node looks in it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import graphviz

from gp.reports import palette
from gp.reports.drawing.layout import node_centres
from gp.reports.drawing.nodes import Node
from gp.reports.drawing.rendering import Picture
from gp.reports.formatting import printable

Style = Mapping[str, str]

_FONT = "Helvetica,Arial,sans-serif"
_MAX_FOR_DOT = 1000  # nodes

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
_UNCHANGED = {"fillcolor": palette.PAPER, "color": palette.MUTED, "fontcolor": palette.MUTED}
_UNCHANGED |= {"penwidth": "0.7"}
FIRST_SUBTREE = {"fillcolor": palette.ORANGE, "color": palette.ORANGE, "fontcolor": palette.PAPER}
SECOND_SUBTREE = {"fillcolor": palette.BLUE_TINT, "color": palette.BLUE, "fontcolor": palette.INK}
SECOND_SUBTREE |= {"penwidth": "2.6"}


class Canvas:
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
        """Add a tree, framed if it has a heading. With `marks`, all other nodes are greyed out."""
        nodes = list(root.walk())
        self._names |= {node: f"n{index}" for index, node in enumerate(nodes, len(self._names))}
        frame = {"label": _literal(heading), "color": palette.RULE, "style": "rounded"}
        tree = self.graph
        if heading:
            tree = graphviz.Digraph(f"cluster_{self._names[root]}", graph_attr=frame)
        uses = Counter(argument for node in nodes for argument in node.arguments)
        centres = {}
        if len(nodes) > _MAX_FOR_DOT and not heading and uses.total() < len(nodes):
            centres = {node: f"{x:.1f},{y}" for node, (x, y) in node_centres(nodes).items()}
            self.graph.graph_attr |= {"layout": "nop", "pack": "false", "packmode": ""}
            self.graph.edge_attr |= {"tailport": "s", "headport": "n"}  # past the neighbours
        for node in nodes:
            look = {**_STYLES[node.role], **({} if marks is None else marks.get(node, _UNCHANGED))}
            hover = _literal(node.tooltip) if node.tooltip else None
            tree.node(
                self._names[node],
                _literal(node.label),
                tooltip=hover,
                pos=centres.get(node),
                **look,
            )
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


def _literal(text: str) -> Any:
    """Graphviz would read backslashes, entities and angle brackets as markup."""
    return graphviz.escape(printable(text).replace("&", "&amp;"))
