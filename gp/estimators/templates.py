"""Reading a regressor's `template` and `parameters`."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np

from gp.engine import checks
from gp.estimators.inputs import Inputs
from gp.estimators.starting import CONDITIONALS
from gp.formulas.fitting.parameters import Parameter
from gp.trees import ParseError
from gp.trees.text.tokens import NAME, QUOTED, WORD, as_written, unquoted
from primitives import arithmetic

_ARGUMENT = re.compile(rf"\s*({QUOTED}|{NAME})\s*([,)])")
_BUILT_INS = (*arithmetic.FUNCTIONS, *CONDITIONALS)
_BY_SIGN = {"-": ("-", "neg"), "**": ("pow", "square", "cube"), "^": ("pow", "square", "cube")}
_BY_SIGN |= {sign: (sign,) for sign in "+*/<>"}
_SPELLINGS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "power": "pow"}


class WrittenTemplate(NamedTuple):
    text: str
    """With blanks for the arguments of unknown functions."""
    parameters: dict[str, Parameter]
    unknowns: dict[str, list[str]]
    """The inputs of each."""
    built_ins: list[str]
    """Those that it may need."""


def checked_parameters(parameters: Any, inputs: Inputs) -> dict[str, Parameter]:
    if not isinstance(parameters := {} if parameters is None else parameters, Mapping):
        raise TypeError(f"parameters must be a dict such as {{'k': 1.0}}, not {parameters!r}")
    checked = {}
    for name, given in parameters.items():
        if not isinstance(name, str) or not isinstance(given, Real | Parameter):
            raise TypeError(
                f"parameters must have a number or a gp.Parameter for each name, not {name!r}: "
                f"{given!r}"
            )
        if name in inputs.names or name in (each.name for each in inputs.columns):
            raise ValueError(f"parameters has {name!r}, which is a column too; rename one of them")
        try:
            checked[name] = given if isinstance(given, Parameter) else Parameter(cast(float, given))
        except (TypeError, ValueError) as error:
            raise type(error)(f"parameters[{name!r}]: {error}") from None
        if checked[name].per_group and inputs.groups is None:
            raise ValueError(f"parameters[{name!r}] is per_group, which needs groups=, a column")
    return checked


def read_template(
    text: Any, parameters: Any, inputs: Inputs, own: Mapping[str, Any]
) -> WrittenTemplate:
    """`own` are the estimator's functions by name. A name that is called and is none is unknown."""
    if not isinstance(text, str):
        raise TypeError(f"template must be a formula such as 'a*exp(-k*t)', not {text!r}")
    parameters, unknowns, used = (
        checked_parameters(parameters, inputs),
        dict[str, list[str]](),
        set(),
    )
    leaves, blanked = {*inputs.names, *parameters, "pi"}, text
    if (place := re.sub(QUOTED, lambda name: " " * len(name[0]), text).find("=")) >= 0:
        raise ParseError("write only the right side of the equation", text, place)
    for word in WORD.finditer(text):
        if word[1] is None or blanked[word.start()] == " ":
            continue
        used.add(name := unquoted(word[1]))
        if not word[2] and name not in leaves:
            raise ParseError(_about_unknown_name(name, inputs, leaves), text, word.start())
        if word[2] and name not in own and name not in _BUILT_INS:
            if problem := _why_not_unknown(name, leaves, unknowns):
                raise ParseError(problem, text, word.start())
            unknowns[name], end = _arguments(text, word, inputs)
            blanked = blanked[: word.end(1)].ljust(end) + blanked[end:]
    for name in (name for name in parameters if name not in used):
        raise ValueError(f"parameters has {name!r}, which the template {text!r} does not use")
    signs = [name for sign, names in _BY_SIGN.items() if sign in text for name in names]
    called = [name for name in _BUILT_INS if name in used - leaves]
    return WrittenTemplate(blanked, parameters, unknowns, list(dict.fromkeys(signs + called)))


def _about_unknown_name(name: str, inputs: Inputs, leaves: set[str]) -> str:
    for column in (each for each in inputs.columns if each.name == name):
        if column.grouping:
            return f"{name!r} holds the groups; give a parameter per_group=True instead"
        return f"{name!r} holds labels; write one's indicator, such as `{column.inputs[0]}`"
    hint = checks.suggestion(name, map(as_written, sorted(leaves)))
    return f"{name!r} is neither a column nor in parameters, where it needs a start. {hint}"


def _why_not_unknown(name: str, leaves: set[str], unknowns: Mapping[str, Any]) -> str | None:
    if name in leaves:
        return f"{name!r} is no function; for a product, write {name}*("
    if name in unknowns:
        return f"the unknown function {name!r} may stand only once"
    if (spelling := _SPELLINGS.get(name.lower(), name.lower())) in _BUILT_INS:
        return f"{name!r} is written {spelling!r}"
    if isinstance(getattr(np, name, None), np.ufunc) or callable(getattr(math, name, None)):
        return f"{name!r} is not built in; add it to functions, or give an unknown another name"
    return None


def _arguments(text: str, call: re.Match[str], inputs: Inputs) -> tuple[list[str], int]:
    """The inputs that an unknown function is given, and where its call ends."""
    columns = {name: [name] for name in inputs.names} | {c.name: c.inputs for c in inputs.columns}
    names, end = list[str](), call.end()
    while text[end - 1] != ")":
        argument = _ARGUMENT.match(text, end)
        if not (argument and columns.get(unquoted(argument[1]))):
            hint = checks.suggestion(call[1], filter(str.isalnum, _BUILT_INS))
            problem = f"{call[1]} is taken for an unknown function, whose arguments must be columns"
            raise ParseError(f"{problem}. {hint * hint.startswith('Did')}".strip(), text, end)
        names, end = names + columns[unquoted(argument[1])], argument.end()
    return list(dict.fromkeys(names)), end
