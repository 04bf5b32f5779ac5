"""A program from its text alone, to be drawn: the primitive set is inferred."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gp.trees import PrimitiveSet, Program, Trees
from gp.trees.text.printing import NAME, NUMBER
from gp.trees.text.syntax import unquoted
from primitives import arithmetic

MOST_NAMES = 1000

_WORD = re.compile(rf"`(?:[^`]|``)+`|{NAME}")
_TOKEN = re.compile(rf"{_WORD.pattern}|-?{NUMBER}|\S")
_COMPARISONS = ("<", "<=", ">", ">=", "==")
_LEFT_SIDE = re.compile(r"^(?:`[^`]*`|[^=<>;`])*=(?=[^=;][^;]*$)")
_PREFIX = re.compile(rf"\s*\(\s*(?:[-+*/^<>=]+\s|(?:{_WORD.pattern})\s+(?:[\w(`.]|-[\d.]))")
_DEFINED = re.compile(rf"(?:^|;)\s*({NAME})\s*=(?!=)")


@dataclass
class _Bracket:
    function: str | None
    arguments: int = 0


def program_from(text: str) -> Program:
    """The program that the text spells, with or without the `y =` that `fit` prints."""
    text = _LEFT_SIDE.sub("", text).strip()
    tokens = _TOKEN.findall(text)
    arities = _arities(tokens, prefix=bool(_PREFIX.match(text)))
    words = dict.fromkeys(unquoted(token) for token in tokens if _WORD.fullmatch(token))
    if len(words) > MOST_NAMES:
        raise ValueError(f"a formula may have {MOST_NAMES:,} different names, not {len(words):,}")
    taken = {*arities, *_DEFINED.findall(text)}
    inputs = [word for word in words if word not in taken]
    # Truth values count as numbers, so that no type has to be guessed.
    shapes = {name: count for name, count in arities.items() if count}
    shapes |= dict.fromkeys(_COMPARISONS, 2)
    functions = {name: _shape(count) for name, count in shapes.items()} | arithmetic.FUNCTIONS
    inputs += [name for name, count in arities.items() if not count and name not in functions]
    return Trees(PrimitiveSet(inputs, functions, constants=(-1, 1))).parse(text)


def _arities(tokens: list[str], prefix: bool) -> dict[str, int]:
    """How many arguments each function is first given. The parser finds what is amiss."""
    calls: list[_Bracket] = []
    nest = [_Bracket(None)]
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == ")":
            nest = nest[:-1] or nest
        elif prefix:
            nest[-1].arguments += before != "("
        elif token == "," or before == "(":
            nest[-1].arguments += 1
        if token == "(":
            name = after if prefix else before
            nest.append(_Bracket(unquoted(name) if _WORD.fullmatch(name) else None))
            calls.append(nest[-1])
    return {call.function: call.arguments for call in reversed(calls) if call.function}


def _shape(arity: int) -> Callable[..., float]:
    """Stands for a function that is only drawn."""

    def function(*_: float) -> float:
        raise TypeError("this function has a name and arguments, but no meaning")

    shaped: Any = function
    names = (f"argument{place}" for place in range(arity))
    kind = inspect.Parameter.POSITIONAL_ONLY
    shaped.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    return function
