"""Drawings of programs, charts of runs, and the page that holds them.

The functions are imported on first use, since reading a table needs only this folder's formatting.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["compare", "draw", "draw_variation", "figures", "history_frame", "report"]

if TYPE_CHECKING:
    from gp.reports.drawing import draw, draw_variation
    from gp.reports.reporting import compare, figures, history_frame, report
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "drawing" if name in ("draw", "draw_variation") else "reporting"
        return getattr(import_module(f"{__name__}.{home}"), name)
