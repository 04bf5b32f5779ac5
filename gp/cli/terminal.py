"""What a command prints: results on standard output, and remarks on standard error."""

import json
import math
import re
import sys
from collections.abc import Mapping
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def show(*lines: str) -> None:
    """Print a result."""
    print(*map(_escaped, lines), sep="\n", flush=True)


def say(line: str) -> None:
    """Print a remark, apart from the result."""
    print(_escaped(line), file=sys.stderr, flush=True)


def show_json(document: Mapping[str, Any]) -> None:
    print(json.dumps(_plain(document), allow_nan=False), flush=True)


def _escaped(text: str) -> str:
    """A terminal would obey the control characters in a table's text."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if type(value) is list and _is_plain(value):
        return value
    if isinstance(value, list | tuple) and not callable(value):  # a program is a list too
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str | None) else str(value)


def _is_plain(column: list[Any]) -> bool:
    """Whether JSON takes the list as it is, which spares a call for each of millions of cells."""
    kinds = set(map(type, column)) - {type(None)}
    return kinds <= {int, str} or (kinds == {float} and math.isfinite(sum(filter(None, column))))
