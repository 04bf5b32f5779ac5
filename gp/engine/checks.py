"""Argument checks whose messages name the argument, the value and what would do."""

import difflib
import inspect
import math
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np

WRAP = "Wrap a single individual in a list, as in [result.best]"


def whole_number(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {reprlib.repr(value)}")
    _within(name, int(value), least, most)
    return int(value)


def real_number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}")
    _within(name, float(value), least, most)
    return float(value)


def probability(name: str, value: Any) -> float:
    return real_number(name, value, 0, 1)


def seed(value: Any) -> int | None:
    return None if value is None else whole_number("seed", value)


def truth(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def function(name: str, value: Any, *arguments: str) -> None:
    """If `arguments` describes what it will be called with, it must take just those."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {reprlib.repr(value)}")
    if not arguments:
        return
    try:
        signature = inspect.signature(value, follow_wrapped=False)
    except (TypeError, ValueError):  # some built-ins have no signature
        return
    try:
        signature.bind(*arguments)
    except TypeError as error:
        too_few = len(signature.parameters) > len(arguments)
        hint = ". Give it the others with functools.partial" if too_few else ""
        raise TypeError(
            f"{name} is called with ({', '.join(arguments)}), "
            f"which {name_of(value)} cannot take: {error}{hint}"
        ) from None


def individuals(name: str, value: Any) -> None:
    """Require a list of individuals, which a single string or program could pass for."""
    listed = isinstance(value, Sequence) or hasattr(value, "__array__")
    if isinstance(value, str) or callable(value) or not listed:
        raise TypeError(f"{name} must be a list of individuals, not {reprlib.repr(value)}. {WRAP}")


@contextmanager
def prefix_errors(source: str) -> Iterator[None]:
    """Prefix `source` to the message of a `TypeError` or `ValueError` raised in the block."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if len(error.args) == 1:
            error.args = (f"{source}: {error}",)
        else:  # it makes its message from its arguments
            error.add_note(f"in {source}")
        raise


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the choices that are spelled like `word`, or else all of them."""
    choices = list(choices)
    if near := difflib.get_close_matches(word, choices):
        return f"Did you mean {' or '.join(map(repr, near))}?"
    return f"Choose from {', '.join(choices[:40])}{', ...' if len(choices) > 40 else ''}."


def described(thing: Any) -> str:
    """Its class, with those of its public attributes that are plain values."""
    plain = int, float, str, tuple
    shown = [f"{k}={v!r}" for k, v in vars(thing).items() if k[0] != "_" and isinstance(v, plain)]
    return f"{type(thing).__name__}({', '.join(shown)})"


def name_of(function: Any) -> str:
    """What to call a user's function in a message."""
    function = getattr(function, "func", function)  # see through functools.partial
    return getattr(function, "__name__", type(function).__name__)


def _within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        wanted = f"from {least} to {most}" if most < math.inf else f"at least {least}"
        raise ValueError(
            f"{name} must be {wanted if least > -math.inf else 'a number'}, not {value}"
        )
