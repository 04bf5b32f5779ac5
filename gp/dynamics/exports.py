"""A fitted system as text, LaTeX and Python."""

from collections.abc import Mapping
from typing import Literal

from gp.dynamics.result import Dynamics
from gp.trees.text import latex as tex
from gp.trees.text.numpy_source import NumPySource

Digits = int | Literal["auto"] | None


def text(dynamics: Dynamics, digits: Digits) -> str:
    states, _, time, *_ = dynamics.variables
    return "\n".join(
        f"d{_bracketed(state)}/d{_bracketed(time)} = "
        + each.program.infix(each.digits if digits == "auto" else digits)
        for state, each in zip(states, dynamics.formulas, strict=True)
    )


def template_lines(dynamics: Dynamics, template: Mapping[str, str] | str | None) -> list[str]:
    """The equations that were given, with their parameters' names."""
    states, _, time, *_ = dynamics.variables
    rates = {states[0]: template} if isinstance(template, str) else template or {}
    return [f"d{_bracketed(state)}/d{_bracketed(time)} = {rate}" for state, rate in rates.items()]


def latex(dynamics: Dynamics, digits: Digits, errors: bool) -> str:
    (states, _, time, *_), lines = dynamics.variables, []
    name = tex.Latex(dynamics.programs[0].vocabulary, None).name
    for state, each in zip(states, dynamics.formulas, strict=True):
        shown = [constant.error for constant in each.constants if errors]
        rate = tex.latex(each.program, each.digits if digits == "auto" else digits, shown)
        lines.append(rf"\frac{{d\,{name(state)[0]}}}{{d\,{name(time)[0]}}} &= {rate}")
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def python(dynamics: Dynamics) -> str:
    """With the signature that SciPy's `solve_ivp` calls. `u` is a function of the time."""
    writer, variables = NumPySource(dynamics.programs[0].vocabulary), dynamics.variables
    rates = [expression for each in dynamics.programs for expression in writer.expressions(each)]
    time, states, inputs = map(writer.new_name, "txu")
    names, count, end = writer.inputs, len(variables.states), len(variables.names)
    end -= variables.reads_time
    counts = variables.time_scale or "as the fitted times did, in their unit and from their 0"
    setup = [
        f"# The time {time} counts {counts}.",
        f"[{', '.join(names[:count])}] = np.asarray({states}, float)",
    ]
    if variables.inputs:
        setup.append(f"# {inputs} is a function of the time, which gives the inputs.")
        values = f"np.atleast_1d({inputs}({time})).astype(float)"
        setup.append(f"[{', '.join(names[count:end])}] = {values}")
    setup += [f"{name} = np.float64({time})" for name in names[end:]]
    parameters = [time, states, *[inputs] * bool(variables.inputs)]
    result = f"np.array(np.broadcast_arrays({', '.join(rates)}))"
    return writer.module("rates", parameters, setup, result)


def _bracketed(name: str) -> str:
    """So that no name reads as part of the d before it."""
    return name if len(name.rstrip("0123456789")) == 1 else f"({name})"
