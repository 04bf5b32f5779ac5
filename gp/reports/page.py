"""One self-contained page for a run."""

from os import PathLike
from pathlib import Path
from typing import Any

from markupsafe import escape

from gp.reports import svg
from gp.reports.drawing import draw, rendered
from gp.reports.outline import is_drawable


def report(
    thing: Any, path: str | PathLike[str], *, held_out: Any = None, title: str | None = None
) -> None:
    """Write a page with the best individual and its tree."""
    best = thing.program_ if hasattr(thing, "program_") else thing.best
    tree = svg.inline(rendered(draw(best), "svg"), "Tree") if is_drawable(best) else ""
    Path(path).write_text(
        f"<!doctype html><meta charset=utf-8><p>{escape(best)}</p>{tree}", "utf-8"
    )
