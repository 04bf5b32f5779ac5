"""The page and the notebook's card for differential equations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from gp.dynamics import tuning
from gp.dynamics.exports import template_lines
from gp.reports.charts.dynamics import path_charts, phase_portraits
from gp.reports.charts.style import page_style
from gp.reports.formatting import listed
from gp.reports.page import _digits, _pictures, _templates, version_lines
from gp.reports.runs.settings import settings_as_text
from gp.trees.text.mathml import mathml

if TYPE_CHECKING:
    from gp.estimators import SymbolicODE

_RATE = Markup(
    '<math displaystyle="true"><mfrac><mrow><mi>d</mi><mspace width=".15em"></mspace><mi>{}</mi>'
    '</mrow><mrow><mi>d</mi><mspace width=".15em"></mspace><mi>{}</mi></mrow></mfrac>'
    "<mo>=</mo></math>"
)


def dynamics_page(
    ode: "SymbolicODE", title: str | None, labels: Sequence[str] = (), notes: Sequence[str] = ()
) -> str:
    """`labels` name the trajectories, and `notes` say how their table was read."""
    dynamics, content = ode._fitted, _summary(ode, labels)
    with page_style():
        portraits = _pictures(phase_portraits(dynamics, labels))
    settings = {name: each for name, each in ode.get_params().items() if each is not None}
    content |= {
        "title": title or content["title"],
        "portraits": portraits,
        "r_squared": dynamics.r_squared.tolist(),
        "most_times": tuning.EXCERPT_TIMES,
        "template": "\n".join(template_lines(dynamics, ode.template)),
        "table_notes": notes,
        "copies": {
            "Copy LaTeX": ode.latex(content["digits"]),
            "Copy Python": ode.python(),
            "Copy text": ode.text(),
        },
        "settings": settings_as_text(settings | {"random_state": dynamics.seed}),
        "versions": version_lines([dynamics.versions]),
    }
    return _templates().get_template("dynamics.html").render(content)


def dynamics_card(ode: "SymbolicODE") -> str:
    return _templates().get_template("dynamics_card.html").render(_summary(ode))


def _summary(ode: "SymbolicODE", labels: Sequence[str] = ()) -> dict[str, Any]:
    dynamics, (states, _, time, *_) = ode._fitted, ode._fitted.variables
    digits = max(map(_digits, dynamics.formulas))
    with page_style():
        paths = _pictures(path_charts(dynamics, labels))
    return {
        "title": f"Differential equation{'s' * (len(states) > 1)} for {listed(states)}",
        "dynamics": dynamics,
        "equations": [
            _RATE.format(state, time) + mathml(each.program, digits)
            for state, each in zip(states, dynamics.formulas, strict=True)
        ],
        "paths": paths,
        "digits": digits,
    }
