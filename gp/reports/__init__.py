"""Pictures of programs, charts of runs, and the page that holds them."""

from gp.reports.drawing import draw, draw_variation
from gp.reports.page import report

__all__ = ["draw", "draw_variation", "report"]
