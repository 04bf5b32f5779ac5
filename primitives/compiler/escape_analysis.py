"""Escape analysis: whether a function does anything with an argument but index it.

Each load of the argument is followed through the bytecode to the instruction that takes it off
the stack. Whatever is not recognised counts as an escape.
"""

import dis
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from primitives.compiler import bytecode
from primitives.compiler.bytecode import ATTRIBUTE_LOADS, NONLOCAL_LOADS, nonlocal_names, resolve

_READ_NOTHING = ("LOAD_", "PUSH_NULL", "JUMP_FORWARD", "KW_NAMES", "NOP", "NOT_TAKEN", "EXTENDED")
_CALLS = ("PRECALL", "CALL", "CALL_KW")


class _Use(NamedTuple):
    """An instruction that reads a value from the stack."""

    at: int
    depth: int
    """How many values lie above it."""
    under_slice: bool
    """Whether one of those may be a slice."""


def is_only_indexed(function: Any, position: int = 0, callers: tuple[Any, ...] = ()) -> bool:
    """Whether it, and all that it calls, only reads and writes single items of this argument."""
    if function is len:
        return True
    if not isinstance(function, FunctionType) or function in callers:
        return False
    outer, names = function.__code__, nonlocal_names(function)
    if position >= outer.co_argcount or any(_holds_slice(resolve(function, n)) for n in names):
        return False
    for code in bytecode.code_objects(outer):
        steps = list(dis.get_instructions(code))
        if any(step.opname == "UNARY_INVERT" for step in steps):
            return False  # `~` negates NumPy's truth values, but not Python's
        callees = _callees(steps, names)
        for use in _uses_of(outer.co_varnames[position], code, steps):
            if not _indexes(steps, use):
                passed = _argument_position(code, steps, use) if use.at in callees else None
                if passed is None or not is_only_indexed(
                    resolve(function, callees[use.at]), passed, (*callers, function)
                ):
                    return False
    return True


def _uses_of(name: str, code: CodeType, steps: list[dis.Instruction]) -> Iterator[_Use]:
    """Where a variable's value is read. Assigning or deleting it counts as a use too."""
    access = "DEREF" if name in code.co_cellvars + code.co_freevars else "FAST"
    for at, step in enumerate(steps):
        if access in step.opname:
            # From Python 3.13, one instruction may access two variables.
            variables = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            for depth, variable in enumerate(reversed(variables)):
                if variable == name:
                    is_load = step.opname.startswith("LOAD") or depth < len(variables) - 1
                    yield from _follow(steps, at + 1, depth) if is_load else [_Use(at, 0, False)]


def _follow(
    steps: list[dis.Instruction], at: int, depth: int, under_slice: bool = False
) -> Iterator[_Use]:
    """The first use, on each path from `at`, of the value that is `depth` below the top."""
    while _operand_count(step := steps[at]) <= depth and "BACKWARD" not in step.opname:
        under_slice |= step.opname in (*ATTRIBUTE_LOADS, "BUILD_SLICE", "BINARY_SLICE")
        under_slice |= "slice(" in step.argrepr  # a constant, from Python 3.14
        if step.opcode in dis.hasjrel:
            target = next(i for i, each in enumerate(steps) if each.offset == step.argval)
            yield from _follow(steps, target, depth + _effect(step, jump=True), under_slice)
            if step.opname == "JUMP_FORWARD":
                return
        at, depth = at + 1, depth + _effect(step)
    yield _Use(at, depth, under_slice)


def _effect(step: dis.Instruction, jump: bool = False) -> int:
    return dis.stack_effect(step.opcode, step.arg, jump=jump)


def _operand_count(step: dis.Instruction) -> int:
    """At least as many values as it reads from the stack."""
    if step.opname in ("COPY", "SWAP"):
        return step.argval
    if step.opname.startswith(("POP_", "JUMP_IF")) or step.opname in ATTRIBUTE_LOADS:
        return 1
    return 0 if step.opname.startswith(_READ_NOTHING) else max(1, 1 - _effect(step))


def _indexes(steps: list[dis.Instruction], use: _Use) -> bool:
    step = steps[use.at]
    if [(each.opname, each.arg) for each in steps[use.at :][:2]] == [("COPY", 2)] * 2:  # a[i] += x
        step = steps[use.at + 2]
    is_subscript = step.opname in ("BINARY_SUBSCR", "STORE_SUBSCR") or step.argrepr == "[]"
    return is_subscript and use.depth == 1 and not use.under_slice


def _callees(steps: list[dis.Instruction], names: list[str]) -> dict[int, str]:
    """For each call that is sure to be of one of these names, that name."""
    return {
        use.at: step.argval
        for at, step in enumerate(steps)
        if step.opname in NONLOCAL_LOADS and step.argval in names
        if not steps[at + 1].is_jump_target  # as in `(f if test else g)(x)`
        for use in _follow(steps, at + 1, 0)
        if (call := steps[use.at]).opname in _CALLS and use.depth >= _values_passed(call)
    }


def _values_passed(call: dis.Instruction) -> int:
    return call.argval + (call.opname == "CALL_KW")  # whose last is the tuple of keywords


def _argument_position(code: CodeType, steps: list[dis.Instruction], use: _Use) -> int | None:
    """Which positional argument of a call the value is, if it is one."""
    call, before = steps[use.at], steps[use.at - 1]
    has_keywords = call.opname == "CALL_KW" or before.opname == "KW_NAMES"
    keywords = code.co_consts[before.arg or 0] if has_keywords else ()
    position = _values_passed(call) - 1 - use.depth
    return position if 0 <= position < call.argval - len(keywords) else None


def _holds_slice(value: Any) -> bool:
    held = value.values() if isinstance(value, Mapping) else value
    items = held if isinstance(value, Mapping | list | tuple) else [value]
    return any(each is slice or each is np.s_ or isinstance(each, slice) for each in items)
