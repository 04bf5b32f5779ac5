"""Pictures of programs, charts of runs, and the page that holds them."""

from gp.reports.drawing import draw, draw_variation
from gp.reports.reporting import compare, figures, history_frame, report

__all__ = ["compare", "draw", "draw_variation", "figures", "history_frame", "report"]
