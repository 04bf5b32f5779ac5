"""Numbers, lists and individuals formatted for a reader."""

import math
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from numpy.typing import NDArray

from gp.trees import Program

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

_STOP_REASONS = {
    "target": "The run reached its target",
    "generations": "The run reached its limit",
    "evaluations": "The run used up its evaluations",
    "time": "The run used up its time",
    "patience": "The run stopped for lack of progress",
    "converged": "The population converged",
    "fitted": "The fit of the parameters converged",
    "unconverged": "The fit of the constants did not converge",
    "callback": "The callback ended the run",
    "interrupt": "This is only the best so far: the run was interrupted",
    None: "This is only the best so far: the run stood here",
}
_LOSSES = {
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
    "relative_error": "relative-error loss",
    "log_loss": "log loss",
    "huber": "Huber loss",
    "poisson": "Poisson deviance",
    "gamma": "gamma deviance",
    "tweedie": "Tweedie deviance",
}


def number(value: Any, digits: int = 4) -> str:
    """An integer in full, a real to `digits` significant digits, or a list of those."""
    if isinstance(value, tuple | list):
        return ", ".join(number(each, digits) for each in value)
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral) or 10**digits <= abs(float(value)) < 1e9:
        return f"{round(float(value)):,}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{float(value):.{digits}g}")


def share(value: float) -> str:
    """R² or an accuracy, with digits enough to tell it from 1 unless it is within rounding."""
    if not math.isfinite(value):
        return "undefined"
    if not 0.999 < value <= 1:
        return f"{round(value, 4) + 0.0:.4f}" if value > -100 else number(value)
    nines = -math.floor(math.log10(max(1 - value, 1e-15)))
    return f"{value:.{nines + 1}f}" if nines < 10 else "1"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[object] | NDArray[Any], most: int = 8) -> str:
    return ", ".join([*map(str, items[:most]), *["..."] * (len(items) > most)])


def in_full(individual: Any) -> str:
    """An individual as `print` shows it, but bits as one word, which `Bits` reads back."""
    is_list = isinstance(individual, list) and len(individual) > 8
    if is_list and all(type(gene) is int and gene in (0, 1) for gene in individual):
        return "".join(map(str, individual))
    return str(individual)


def brief(individual: Any) -> str:
    """An individual with its real numbers rounded."""
    if isinstance(individual, Program):
        infix = repr(individual) == individual.infix()
        return individual.infix(4) if infix else individual.prefix(4)
    if isinstance(individual, dict):
        return ", ".join(f"{name} = {gene(value)}" for name, value in individual.items())
    if isinstance(individual, list) and individual and isinstance(individual[0], float):
        return f"[{number(individual[:100])}{', …' * (len(individual) > 100)}]"
    return in_full(individual)


def gene(value: Any) -> str:
    """One of a dict of genes, which may be anything."""
    return number(value, 5) if isinstance(value, float) else str(value)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """The text, with the few characters that no SVG file may hold written as escapes."""
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)


def stop_reason(stopped_by: str | None) -> str:
    return _STOP_REASONS[stopped_by]


def loss_name(loss: str) -> str:
    return _LOSSES.get(loss, loss)
