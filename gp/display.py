"""The hook through which any layer shows an object in a notebook. `gp` registers the renderer."""

from collections.abc import Callable
from typing import Any

_renderer: Callable[[Any], str | None]


def set_renderer(renderer: Callable[[Any], str | None]) -> None:
    global _renderer
    _renderer = renderer


def for_notebook(thing: Any) -> Any:
    """A program as SVG, or a result or a fitted estimator as HTML; `None` if it is too large."""
    return _renderer(thing)
