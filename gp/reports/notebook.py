"""How programs, results and estimators show themselves in a notebook."""

from typing import Any

from gp.reports.drawing import MAX_UNASKED, draw
from gp.reports.drawing.rendering import rendered
from gp.reports.runs.loading import is_dynamics, run_of
from gp.trees import Program


def render(thing: Any) -> str | None:
    """A program as SVG, unless it is too large to draw unasked; anything else as HTML."""
    if isinstance(thing, Program):
        return rendered(draw(thing), "svg").decode() if len(thing) <= MAX_UNASKED else None
    if is_dynamics(thing):
        from gp.reports.page.dynamics import dynamics_card

        return dynamics_card(thing)
    from gp.reports.page import card_for

    return card_for(run_of(thing))
