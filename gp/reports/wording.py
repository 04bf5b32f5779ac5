"""Numbers and names as a reader sees them."""

import re
from numbers import Integral, Real
from typing import Any

from gp.engine import checks

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

_ENDINGS = {
    "target": "It reached its target",
    "generations": "It used all its generations",
    "evaluations": "It used all its evaluations",
    "time": "It used all its time",
    "patience": "It had stopped improving",
    "converged": "The population converged",
    "callback": "The callback ended it",
    "interrupt": "It was interrupted, so this is only the best so far",
    None: "It had not finished, so this is only the best so far",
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


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """The text, with the few characters that no SVG file may hold written as escapes."""
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)


def ending(stopped_by: str | None) -> str:
    return _ENDINGS[stopped_by]


def setting(value: Any) -> str:
    """As it would be typed. A function goes by its name and a list by its members."""
    if isinstance(value, list | tuple):
        return clipped(f"[{', '.join(map(setting, value[:500]))}]", 4000)
    return checks.name_of(value) if hasattr(value, "__name__") else clipped(repr(value), 4000)
