"""Numbers and names as a reader sees them."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from numpy.typing import NDArray

from gp.engine import checks
from gp.trees import Program

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

_ENDINGS = {
    "target": "The run reached its target",
    "generations": "The run reached its limit",
    "evaluations": "The run used up its evaluations",
    "time": "The run used up its time",
    "patience": "The run stopped for lack of progress",
    "converged": "The population converged",
    "callback": "The callback ended the run",
    "interrupt": "This is only the best so far: the run was interrupted",
    None: "This is only the best so far: the run stood here",
}
_NO_BEARING = ("progress", "n_jobs", "checkpoint", "resume")
_ON_BY_DEFAULT = ("generations", "crossover", "mutate")
_LOSSES = {
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
    "relative_error": "relative-error loss",
    "log_loss": "log loss",
    "huber": "Huber loss",
}


def number(value: Any, digits: int = 4) -> str:
    """Whole numbers in full, others to so many digits, several with commas between."""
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
    """As `print` shows it, but with bits in one word, which `Bits` reads back."""
    is_list = isinstance(individual, list) and len(individual) > 8
    if is_list and all(type(gene) is int and gene in (0, 1) for gene in individual):
        return "".join(map(str, individual))
    return str(individual)


def brief(individual: Any) -> str:
    """With real numbers rounded."""
    if isinstance(individual, Program):
        infix = repr(individual) == individual.infix()
        return individual.infix(4) if infix else individual.prefix(4)
    if isinstance(individual, list) and individual and isinstance(individual[0], float):
        return f"[{number(individual[:100])}{', …' * (len(individual) > 100)}]"
    return in_full(individual)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """The text, with the few characters that no SVG file may hold written as escapes."""
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)


def ending(stopped_by: str | None) -> str:
    return _ENDINGS[stopped_by]


def loss_name(loss: str) -> str:
    return _LOSSES.get(loss, loss)


def setting(value: Any) -> str:
    """As it would be typed. A function goes by its name and a list by its members."""
    if isinstance(value, list | tuple):
        return clipped(f"[{', '.join(map(setting, value[:500]))}]", 4000)
    return checks.name_of(value) if hasattr(value, "__name__") else clipped(repr(value), 4000)


def as_typed(settings: Mapping[str, Any]) -> dict[str, str]:
    return telling({name: setting(value) for name, value in settings.items()})


def telling(settings: Mapping[str, str]) -> dict[str, str]:
    """Those that bear on the result. `None` is kept where it turns a default off."""
    return {
        name: text
        for name, text in settings.items()
        if name not in _NO_BEARING and (text != "None" or name in _ON_BY_DEFAULT)
    }
