"""A tree of floats as a built-in function, which interprets the packed nodes in machine code.

Nothing is compiled for a program or a set. Only arithmetic, which rounds as Python's does, is done
here. Every other function is called in Python, from left to right, so the answers are Python's.
"""

import itertools
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from gp.trees.evaluation.calling.templates import FASTER_ON_FLOATS
from gp.trees.nodes import NODE
from gp.trees.structure import TREE
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.printing import note_program
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.addresses import pointer
from primitives.compiler.c_function import (
    WORD,
    as_int64,
    attribute,
    built_in_maker,
    caught,
    data_of,
    items_of,
    new_float,
    release,
    stack_words,
    type_of,
    value_of,
    vectorcall,
    words_at,
)
from primitives.compiler.disk_cache import DiskCache
from primitives.compiler.jit import inner
from primitives.compiler.records import record_at
from primitives.constants import edits

_PROGRAMS_BEFORE_NUMBA = 2000  # starting Numba takes longer than calling fewer in Python does
_programs = itertools.count()

_INLINED = ("+", "-", "*", "/", "protected_div", "neg", "square")
_ADD, _SUB, _MUL, _DIV, _PROTECTED_DIV, _NEG, _SQUARE, _PYTHON, _INPUT, _NUMBER = range(10)

# A vocabulary's table is one `_SHARED`, followed by an `_OP` for each op. It knows objects by `id`.
_OBJECTS: dict[str, Any] = {"float": float, "float64": np.float64, "int": int}
_OBJECTS |= {"edits": edits, "count": sys.intern("count")}
_SHARED = np.dtype([(name, np.int64) for name in ("inputs", *_OBJECTS)])
_OP = np.dtype([(name, np.int64) for name in ("code", "arity", "function", "settle")])
_NODE_BYTES, _SHARED_BYTES, _OP_BYTES = NODE.itemsize, _SHARED.itemsize, _OP.itemsize


def suits(vocabulary: Vocabulary) -> bool:
    """Whether its programs are plain trees, all of whose values are floats."""
    values = [s.meaning for s in vocabulary.symbols if s.kind is Kind.VALUE]
    kinds = {*vocabulary.types, *map(type, values), *(s.holds for s in vocabulary.symbols)}
    return kinds == {float} and vocabulary.numeric and vocabulary.structure == TREE


def is_due() -> bool:
    """Whether to use machine code for one more program. A worker may not have started Numba."""
    return DiskCache.in_use or next(_programs) >= _PROGRAMS_BEFORE_NUMBA


def native_function(packed: bytes, vocabulary: Vocabulary, otherwise: Callable[..., Any]) -> Any:
    """`otherwise` gets the calls that are not of numbers in order, and all after an edit."""
    return _maker()((packed, edits.count, otherwise, *vocabulary.cached(_table)))


@cache
def _maker() -> Callable[[Any], Any]:
    return built_in_maker(_call)


def _table(vocabulary: Vocabulary) -> tuple[bytes, list[Any]]:
    """The table, and the objects that must live as long as it does."""
    words, kept = [len(vocabulary.inputs), *map(id, _OBJECTS.values())], []
    for symbol in vocabulary.symbols:
        code, function = _INPUT if symbol.kind is Kind.INPUT else _NUMBER, None
        if symbol.kind is Kind.FUNCTION:
            code = _INLINED.index(symbol.built_in) if symbol.built_in in _INLINED else _PYTHON
            function = FASTER_ON_FLOATS.get(symbol.built_in or "", symbol.scalar.function)
        kept += [function, partial(_settle, vocabulary, symbol)]
        words += [code, len(symbol.takes), *map(id, kept[-2:])]
    return np.array(words, np.int64).tobytes(), kept


def _settle(
    vocabulary: Vocabulary, symbol: Symbol, packed: bytes, outcome: Any, *arguments: float
) -> float:
    """The result of a function that has raised `outcome`, or given it in place of a float."""
    if isinstance(outcome, BaseException) and not isinstance(outcome, Exception):
        raise outcome
    try:
        return symbol.scalar.converted(float, outcome, arguments)
    except Exception as error:
        note_program(error, packed, vocabulary)
        raise


def _call(context: int, inputs: int, count: int, keywords: int) -> int:
    """The built-in function. Its `context` is the tuple that `native_function` makes."""
    held = items_of(context)
    packed, stamp, otherwise, table = held[0], held[1], held[2], data_of(held[3])
    shared = record_at(table, _SHARED)
    edited = attribute(shared["edits"], shared["count"])
    release(edited)
    suitable = edited == stamp and count == shared["inputs"] and not keywords
    numbers, overflow = pointer(stack_words(shared["inputs"]), 0.0), stack_words(1)
    for index in range(count if suitable else 0):
        given = words_at(inputs)[index]
        if _is_float(given, shared):
            numbers[index] = value_of(given)
        elif type_of(given) == shared["int"]:
            numbers[index] = as_int64(given, overflow)
            suitable &= pointer(overflow, np.int32(0))[0] == 0
        else:
            suitable = False
    if not suitable:
        return vectorcall(otherwise, inputs, count, keywords)
    return _interpret(packed, table, numbers)


@inner
def _is_float(thing: int, shared: Any) -> bool:
    return type_of(thing) == shared["float"] or type_of(thing) == shared["float64"]


@inner
def _interpret(packed: int, table: int, inputs: Any) -> int:
    """The result, or 0 if a function has raised. The top of the stack is kept in `top`."""
    at, top = data_of(packed), 0.0
    size = record_at(at, NODE)["span"]
    stack, scratch = stack_words(size + 1), stack_words(size + 2)
    open_calls = words_at(stack_words(size))
    values, height, depth = pointer(stack, 0.0), 0, 0
    while True:
        node = record_at(at, NODE)
        code = _op(node, table)["code"]
        if code >= _INPUT:
            values[height], height = top, height + 1
            top = inputs[node["op"]] if code == _INPUT else node["value"]
        else:
            open_calls[depth], depth = at, depth + 1
        at += _NODE_BYTES
        while depth:  # apply the functions whose last argument ends here
            node = record_at(open_calls[depth - 1], NODE)
            if open_calls[depth - 1] + node["span"] * _NODE_BYTES != at:
                break
            op, depth = _op(node, table), depth - 1
            if op["code"] < _NEG:
                height -= 1
                top = _arithmetic(op["code"], values[height], top)
            elif op["code"] < _PYTHON:
                top = -top if op["code"] == _NEG else top * top
            else:
                values[height] = top
                height += 1 - op["arity"]
                result = _in_python(op, stack + height * WORD, scratch, packed, table)
                if not result:
                    return 0
                top = value_of(result)
                release(result)
        if not depth:
            return new_float(top)


@inner
def _op(node: Any, table: int) -> Any:
    return record_at(table + _SHARED_BYTES + node["op"] * _OP_BYTES, _OP)


@inner
def _arithmetic(code: int, a: float, b: float) -> float:
    if code < _MUL:
        return a + b if code == _ADD else a - b
    if code == _MUL:
        return a * b
    return 1.0 if code == _PROTECTED_DIV and b == 0 else a / b


@inner
def _in_python(op: Any, arguments: int, scratch: int, packed: int, table: int) -> int:
    """A function's result on the numbers at an address, or 0 if it has raised."""
    objects, count = words_at(scratch), op["arity"]
    for index in range(count):
        objects[2 + index] = new_float(pointer(arguments, 0.0)[index])
    result = vectorcall(op["function"], scratch + 2 * WORD, count, 0)
    if not (result and _is_float(result, record_at(table, _SHARED))):
        objects[0], objects[1] = packed, result or caught()
        result = vectorcall(op["settle"], scratch, 2 + count, 0)
        release(objects[1])
    for index in range(count):
        release(objects[2 + index])
    return result
