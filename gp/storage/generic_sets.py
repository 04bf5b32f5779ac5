"""As much of a `GenericSet` as a file needs. Its built-ins are not listed: it gets them all."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from gp.storage.functions import MissingFunctionError, Placeholder
from gp.trees import GenericSet, Program
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.generic.functions import FUNCTIONS
from primitives.generic.primitive_set import Instances, outputs
from primitives.generic.types import NAMES, TYPES, Body, Variable


def describe(programs: Iterable[Program], vocabulary: Vocabulary) -> dict[str, Any]:
    """The set's types and inputs, and the constants and own functions that these programs use."""
    pset, constants, own = vocabulary.pset, {}, defaultdict[str, list[Any]](list)
    for op, number in sorted({(op, n) for each in programs for op, _, n in each.row.tolist()}):
        symbol = vocabulary.symbols[op]
        if symbol.takes and symbol.meaning not in (outputs, *FUNCTIONS.get(symbol.label, ())):
            own[symbol.label].append(list(map(_named, vocabulary.signature(symbol))))
        elif symbol.kind is Kind.VALUE and not isinstance(symbol.meaning, Variable):
            constants[repr(symbol.meaning)] = symbol.meaning
        elif symbol.kind is Kind.CONSTANT and symbol.holds not in (float, int):
            constants[repr(symbol.value_of(number))] = symbol.value_of(number)
    return {
        "generic": True,
        "inputs": [[name, NAMES[code]] for name, code in pset.inputs.items()],
        "outputs": list(map(_named, pset.outputs)),
        "types": list(map(_named, sorted(pset.types))),
        "functions": list(map(list, own.items())),
        "terminals": list(constants.values()),
    }


def rebuild(description: Mapping[str, Any], own: Mapping[str, Any], lenient: bool) -> Vocabulary:
    """`lenient` lets a function that is not in `own` be missing until it is called."""
    functions: dict[str, Any] = {name: name for name in FUNCTIONS}
    for name, written in description["functions"]:
        signatures = [tuple(map(_coded, each)) for each in written]
        if name not in own and not lenient:
            raise MissingFunctionError(name)
        if name in own:
            try:
                inspect.signature(own[name]).bind(*signatures[0][:-1])
            except TypeError:
                raise MissingFunctionError(name, len(signatures[0]) - 1) from None
        functions[name] = Instances(own.get(name) or Placeholder(name), signatures)
    inputs = {name: TYPES[_coded(kind)] for name, kind in description["inputs"]}
    gives, types = ([TYPES[_coded(n)] for n in description[part]] for part in ("outputs", "types"))
    output = tuple(gives) if len(gives) > 1 else gives[0]
    return Vocabulary(GenericSet(inputs, functions, description["terminals"], output, types))


def from_repr(text: str) -> GenericSet:
    """The set that printed as this, less the user's own functions, which it only names."""

    def types(written: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(TYPES[_coded(ast.unparse(each))] for each in written)

    def values(written: Iterable[Any]) -> list[Any]:
        return [ast.literal_eval(each) for each in written if not isinstance(each, ast.Name)]

    call: Any = ast.parse(text, mode="eval").body
    inputs, functions, constants, *gives, others = call.args
    return GenericSet(
        dict(zip(values(inputs.keys), types(inputs.values), strict=True)),
        values(functions.elts),
        values(constants.elts),
        types(gives) if len(gives) > 1 else types(gives)[0],
        types(others.elts),
    )


def _named(kind: Any) -> Any:
    """A type's name or, for a body, those of its variables and then of its result."""
    return (
        [NAMES[code] for code in (*kind.binds, kind.gives)] if type(kind) is Body else NAMES[kind]
    )


def _coded(name: Any) -> Any:
    if isinstance(name, list):
        return Body(tuple(map(NAMES.index, name[:-1])), NAMES.index(name[-1]))
    return NAMES.index(name)
