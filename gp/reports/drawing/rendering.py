"""Rendering a graph with the Graphviz inside pygraphviz's wheel."""

import io
import os
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path
from typing import Any

import graphviz

from gp.reports import palette, svg

_LARGEST_PNG = "60,60"  # inches; a larger tree is scaled down to fit


class Picture(graphviz.Digraph):
    """A `graphviz.Digraph` that shows itself in a notebook with no Graphviz installed."""

    def _repr_mimebundle_(self, *_: Any, **__: Any) -> dict[str, str]:
        return {"image/svg+xml": rendered(self, "svg").decode()}


def rendered(graph: graphviz.Digraph, kind: str) -> bytes:
    if kind == "dot":
        return str(graph.source).encode()
    layout = _graph_class()(string=graph.source)
    if kind == "png":
        own = {"dpi": "144", "size": _LARGEST_PNG, "bgcolor": palette.PAPER}
        layout.graph_attr.update({name: own[name] for name in own.keys() - graph.graph_attr})
    with redirect_stderr(io.StringIO()):  # pygraphviz warns of any graph over 1,000 nodes
        picture: bytes = layout.draw(format=kind, prog=graph.graph_attr.get("layout", "dot"))
    return svg.with_hover_text(picture) if kind == "svg" else picture


@cache
def _graph_class() -> Any:
    """Load pygraphviz, hiding what its Fontconfig prints once about a newer system's settings."""
    from pygraphviz import AGraph

    with Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            AGraph(string="digraph { a }").draw(format="svg", prog="dot")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    return AGraph
