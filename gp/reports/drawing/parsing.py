"""Infers a primitive set from a program's text, so that the text alone can be drawn."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gp.trees import PrimitiveSet, Program, Trees
from gp.trees.text.notation import COMPARISON, OPERATORS
from gp.trees.text.tokens import NAME, NUMBER, PREFIX_START, QUOTED, unquoted
from primitives import arithmetic

MAX_NAMES = 1000

_WORD = re.compile(rf"{QUOTED}|{NAME}")
_TOKEN = re.compile(rf"{_WORD.pattern}|-?{NUMBER}|//|[<>=!]=|\S")
_COMPARISONS = [sign for sign, precedence in OPERATORS.items() if precedence == COMPARISON]
_TARGET = re.compile(r"^(?:`[^`]*`|[^=<>;`])*(?<!!)=(?=[^=;][^;]*$)")
_ASSIGNED = re.compile(rf"(?:^|;)\s*({NAME})\s*=(?!=)")


@dataclass
class _Bracket:
    function: str | None
    arguments: int = 0


def infer_program(text: str) -> Program:
    """Parses the text, with or without the `y =` that `fit` prints."""
    text = _TARGET.sub("", text).strip()
    tokens = _TOKEN.findall(text)
    arities = _arities(tokens, prefix=bool(PREFIX_START.match(text)))
    words = dict.fromkeys(unquoted(token) for token in tokens if _WORD.fullmatch(token))
    if len(words) > MAX_NAMES:
        raise ValueError(f"a formula may have {MAX_NAMES:,} different names, not {len(words):,}")
    not_inputs = {*arities, *_ASSIGNED.findall(text)}
    inputs = [word for word in words if word not in not_inputs]
    # Truth values count as numbers, so that no type has to be guessed.
    functions = {name: _placeholder(count) for name, count in arities.items() if count}
    functions |= {sign: _placeholder(2) for sign in _COMPARISONS} | arithmetic.FUNCTIONS
    inputs += [name for name, count in arities.items() if not count and name not in functions]
    return Trees(PrimitiveSet(inputs, functions, constants=(-1, 1))).parse(text)


def _arities(tokens: list[str], prefix: bool) -> dict[str, int]:
    """How many arguments each function has in its first call. Errors are left to the parser."""
    calls: list[_Bracket] = []
    stack = [_Bracket(None)]
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == ")":
            stack = stack[:-1] or stack
        elif prefix:
            stack[-1].arguments += before != "("
        elif token == "," or before == "(":
            stack[-1].arguments += 1
        if token == "(":
            name = after if prefix else before
            stack.append(_Bracket(unquoted(name) if prefix or _WORD.fullmatch(name) else None))
            calls.append(stack[-1])
    return {call.function: call.arguments for call in reversed(calls) if call.function}


def _placeholder(arity: int) -> Callable[..., float]:
    """A function with this many parameters, which can be drawn but not called."""

    def function(*_: float) -> float:
        raise TypeError("this function has a name and arguments, but no meaning")

    placeholder: Any = function
    names = (f"argument{place}" for place in range(arity))
    kind = inspect.Parameter.POSITIONAL_ONLY
    placeholder.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    return function
