"""The one place that imports from a folder above, and only when a notebook asks."""

from typing import Any


def for_notebook(thing: Any) -> Any:
    """A program as SVG, or a result or a fitted estimator as HTML; `None` if it is too large."""
    from gp.reports.notebook import shown

    return shown(thing)
