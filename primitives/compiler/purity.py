"""Purity analysis: reads a function's bytecode to tell whether compiling is safe.

Numba freezes what a function reads from outside, has its own random generator, wraps integers
and raises nothing on a division by zero. So only functions of their arguments, of plain numbers
and of `math` and NumPy are compiled.
"""

import copy
import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from primitives.compiler.bytecode import (
    ATTRIBUTE_LOADS,
    NONLOCAL_LOADS,
    UNBOUND,
    has_exception_handler,
    instructions,
    nonlocal_names,
    resolve,
    unjitted,
)
from primitives.compiler.opcodes import SAFE_OPCODES

DIVISION_ERRORS = (ZeroDivisionError, ArithmeticError)

_BUILTINS = (abs, min, max, pow, float, bool, range, len)
_INTEGER_BUILTINS = (int, round, divmod, enumerate, zip, sum, any, all)
_NUMPY_FUNCTIONS = (np.where, np.clip, np.sinc, np.float64)
_OVERFLOWING = {"factorial", "comb", "perm", "lcm", "prod"}
_WRITES = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "IMPORT_NAME"}


def is_maths(value: Any) -> bool:
    """Whether this is one of the library functions that are known to keep no state."""
    if getattr(value, "__self__", None) is math:
        return value.__name__ not in _OVERFLOWING
    return isinstance(value, np.ufunc) or any(value is f for f in (*_BUILTINS, *_NUMPY_FUNCTIONS))


def _is_number(value: Any) -> bool:
    return isinstance(value, float | int | np.floating | np.integer)


def _is_table(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(isinstance(each, float | int) or _is_table(each) for each in value)
    return type(value) is np.ndarray and value.dtype.kind in "biuf"


def _same(now: Any, then: Any) -> bool:
    if now is then or type(now) is not type(then):
        return now is then
    if isinstance(then, np.ndarray):
        return np.array_equal(now, then, equal_nan=True)
    if isinstance(then, tuple):
        return len(now) == len(then) and all(map(_same, now, then))
    return bool(now == then)


@dataclass
class Analysis:
    """What a function does, with all the functions that it calls."""

    tables: bool = False
    """Whether it may read tuples and arrays of numbers, and use built-ins such as `int`."""
    obstacle: str | None = None
    """Why the function must run in Python, as the rest of a sentence that begins with "it"."""
    frozen: list[tuple[FunctionType, str, Any]] = field(default_factory=list)
    """The nonlocal numbers, tables and functions that compiling would freeze, with their values."""
    has_loops: bool = False
    tests_identity: bool = False
    """Whether it uses `is`, which can tell a tracer from a number."""
    has_powers: bool = False
    """Whether it raises to a power, which in Python can turn a float into a complex number."""
    catches: bool = False
    """Whether it handles a division by zero, so that compiled code has to raise one."""
    calls_library: bool = False
    raises: bool = False
    stores: bool = False
    """Whether it may change an array: by index, in place, or through a method."""

    def changed(self) -> str | None:
        """A frozen name that has been given another value since the analysis, if any."""
        for scope, function, name, value in self._guards:
            if scope.get(name, UNBOUND) is not value and not _same(resolve(function, name), value):
                return name
        return None

    @cached_property
    def _guards(self) -> list[tuple[dict[str, Any], FunctionType, str, Any]]:
        """Each frozen name once, with the globals that hold it: every generation checks them."""
        once = {(function, name): value for function, name, value in self.frozen}
        return [
            ({} if name in f.__code__.co_freevars else f.__globals__, f, name, value)
            for (f, name), value in once.items()
        ]

    @property
    def reads_numbers(self) -> bool:
        return any(_is_number(value) for _, _, value in self.frozen)


def analyse(function: Any, tables: bool = False) -> Analysis:
    """Allow `tables` only for code that is compiled with bounds checks."""
    analysis = Analysis(tables)
    analysis.obstacle = _obstacle(function, analysis, ())
    # Compiled code can raise for a zero divisor, but not for an overflow or a domain error.
    # It would also catch the error by which a function that it calls gives up on a large integer.
    calls_own = any(callable(value) for _, _, value in analysis.frozen)
    if analysis.catches and (analysis.has_powers or analysis.calls_library or calls_own):
        analysis.obstacle = analysis.obstacle or "catches exceptions"
    return analysis


def _obstacle(function: Any, analysis: Analysis, callers: tuple[Any, ...]) -> str | None:
    function = unjitted(function)
    if not isinstance(function, FunctionType):
        return "is not a plain Python function"
    if function in callers:
        return "calls itself"
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    if not all(map(_is_number, defaults)):
        return "has a default argument that is not a number"
    if function.__code__.co_exceptiontable and has_exception_handler(function):
        caught = [resolve(function, name) for name in nonlocal_names(function)]
        if any(_is_exception(each) and each not in DIVISION_ERRORS for each in caught):
            return "catches exceptions"
        analysis.catches = True
    modules = {}
    for name in nonlocal_names(function):
        value = resolve(function, name)
        analysis.has_powers |= value is pow
        analysis.calls_library |= isinstance(value, ModuleType) or (
            is_maths(value) and value not in (abs, min, max, float)
        )
        if isinstance(value, ModuleType) and value in (math, np):
            modules[name] = value
        elif isinstance(unjitted(value), FunctionType):
            analysis.frozen.append((function, name, value))
            if obstacle := _obstacle(value, analysis, (*callers, function)):
                return f"calls {name}, which {obstacle}"
        elif _is_number(value):
            analysis.frozen.append((function, name, value))
        elif analysis.tables and _is_table(value):
            analysis.frozen.append((function, name, copy.deepcopy(value)))
        elif analysis.tables and any(value is each for each in _INTEGER_BUILTINS):
            continue
        elif analysis.tables and isinstance(value, list):  # any other function may append to it
            return f"uses {name}, which is a list (a tuple or an array of numbers is compiled)"
        elif not (is_maths(value) or _is_exception(value)):
            return f"uses {name}"
    return _obstacle_in_body(function.__code__, modules, analysis)


def _is_exception(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Exception)


def _obstacle_in_body(
    code: CodeType, modules: dict[str, ModuleType], analysis: Analysis
) -> str | None:
    steps = instructions(code)
    for step, following in pairwise(steps):
        analysis.has_loops |= "JUMP_BACKWARD" in step.opname
        analysis.tests_identity |= step.opname == "IS_OP"
        analysis.raises |= step.opname == "RAISE_VARARGS"
        analysis.has_powers |= step.opname == "BINARY_OP" and step.argrepr.startswith("**")
        analysis.stores |= step.opname in ("STORE_SUBSCR", "STORE_SLICE")
        analysis.stores |= step.opname == "BINARY_OP" and step.argrepr.endswith("=")
        analysis.stores |= following.argval in ("fill", "sort", "put", "partition")
        if step.opname in _WRITES or (
            step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        ):
            return f"changes or imports {step.argval}"
        if step.opname in NONLOCAL_LOADS and step.argval in modules:
            member = getattr(modules[step.argval], str(following.argval), None)
            if not (is_maths(member) or _is_number(member)):
                return f"uses {step.argval}.{following.argval}"
        elif following.opname in ATTRIBUTE_LOADS and not analysis.tables:
            return f"uses the attribute {following.argval}"
    names = (step.argrepr if step.opname == "CALL_INTRINSIC_1" else step.opname for step in steps)
    unknown = next((name for name in names if name not in SAFE_OPCODES), None)
    return unknown and f"has the instruction {unknown}, which is not known to be safe to compile"
