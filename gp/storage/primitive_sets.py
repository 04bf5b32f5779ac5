"""As much of a primitive set as a file needs, so that its programs parse again."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, NoReturn

import numpy as np

from gp.storage import generic_sets
from gp.storage.functions import MissingFunctionError, Placeholder
from gp.trees import PrimitiveSet, Program
from gp.trees.structure import Structure
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.arrays.rolling import ROLLING
from primitives.arrays.types import Mask, Window
from primitives.catalogue import BUILT_INS, UFUNC_EQUIVALENTS, built_in_name
from primitives.primitive_set import signature_of

MAX_SYMBOLS = 100_000

_KNOWN = (float, int, bool, str, list, tuple, dict, object, np.ndarray, Mask, Window)
_TYPES = {kind.__name__: kind for kind in _KNOWN}


class LoadedAgent(Program):
    """A world's program, without the world."""

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(
            "a world's program is saved without its world; to run it, use world.parse(str(program))"
        )

    def __str__(self) -> str:
        return self.prefix()

    __repr__ = __str__


def describe(programs: Iterable[Program], vocabulary: Vocabulary) -> dict[str, Any]:
    """All of the set's inputs, and the functions and terminals that these programs use."""
    if vocabulary.generic:
        return generic_sets.describe(programs, vocabulary)
    symbols, terminals = vocabulary.symbols, {}
    functions: dict[int, dict[str, Any]] = {}
    for op, _, number in sorted({node for program in programs for node in program.row.tolist()}):
        symbol = symbols[op]
        gives = symbol.gives.__name__
        if symbol.kind is Kind.FUNCTION:
            takes = [kind.__name__ for kind in symbol.takes]
            functions[op] = {"name": symbol.label, "built_in": symbol.built_in}
            functions[op] |= {"takes": takes, "gives": gives}
            if symbol.built_in and isinstance(symbol.meaning, np.ufunc):
                functions[op]["numpy"] = True  # unlike the built-in, it takes whole arrays
            if vocabulary.arrays:
                functions[op] |= {"lifted": symbol.lifted, "rolling": symbol.rolling}
        elif symbol.kind is Kind.VALUE:
            terminals[symbol.label, gives] = symbol.meaning
        elif symbol.kind is Kind.CONSTANT and symbol.holds not in (float, int):
            terminals[repr(symbol.value_of(number)), gives] = symbol.value_of(number)
    return {
        "inputs": [[s.label, s.gives.__name__] for s in symbols[: len(vocabulary.inputs)]],
        "output": vocabulary.output.__name__,
        "functions": list(functions.values()),
        "terminals": [[*key, value] for key, value in terminals.items()],
        "structure": asdict(vocabulary.structure),
        **({"arrays": True} if vocabulary.arrays else {}),
    }


def rebuild(description: Mapping[str, Any], own: Mapping[str, Any], lenient: bool) -> Vocabulary:
    """`lenient` lets a function that is not in `own` be missing until it is called."""
    count = sum(len(description[part]) for part in ("inputs", "functions", "terminals"))
    if count > MAX_SYMBOLS:
        raise ValueError(f"a set may have {MAX_SYMBOLS:,} names, not {count:,}")
    if description.get("generic"):
        return generic_sets.rebuild(description, own, lenient)
    types: dict[str, type] = dict(_TYPES)

    def kind(name: str) -> type:
        return types.get(name) or types.setdefault(name, type(name, (), {}))

    inputs = {name: kind(gives) for name, gives in description["inputs"]}
    pset = PrimitiveSet(inputs, [], output=kind(description["output"]))
    pset.arrays = bool(description.get("arrays")) and np.ndarray in pset.ins

    def add(label: str, meaning: Any, takes: list[str], gives: str) -> str:
        identifier = f"saved{len(pset.labels)}"
        pset.labels[identifier] = label
        if takes:
            pset.addPrimitive(meaning, list(map(kind, takes)), kind(gives), identifier)
        else:
            pset.addTerminal(meaning, kind(gives), identifier)
        return identifier

    for each in description["functions"]:
        name, takes = each["name"], each["takes"]
        function: Any = ROLLING[each["rolling"]] if each.get("rolling") else own.get(name)
        if (known := each["built_in"]) and built_in_name(function) != known:
            function = (UFUNC_EQUIVALENTS if each.get("numpy") else BUILT_INS)[known]
        if function is None and not lenient:
            raise MissingFunctionError(name)
        signed = BUILT_INS[known] if known else function
        is_checked = known or each.get("rolling") or not lenient
        if is_checked and len(signature_of(signed)[0]) != len(takes):
            raise MissingFunctionError(name, len(takes))
        identifier = add(name, function or Placeholder(name), takes, each["gives"])
        if each.get("lifted"):
            pset.lifted.add(identifier)
    for name, gives, value in description["terminals"]:
        add(name, own.get(name, value), [], gives)
    return Vocabulary(pset, Structure(**description["structure"]))
