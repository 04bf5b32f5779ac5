"""Questions about a Python function that its bytecode answers, with or without its source."""

import builtins
import dis
from functools import lru_cache
from itertools import chain, pairwise
from types import CodeType, FunctionType
from typing import Any

UNBOUND = object()
"""What `resolve` gives for a name that has no value."""

ATTRIBUTE_LOADS = {"LOAD_ATTR", "LOAD_METHOD"}
NONLOCAL_LOADS = {"LOAD_GLOBAL", "LOAD_DEREF"}


def unjitted(value: Any) -> Any:
    """The Python function behind a `numba.njit` one, and any other value as it is."""
    return getattr(value, "py_func", value)


def code_objects(code: CodeType) -> list[CodeType]:
    """The code, and that of the functions and comprehensions nested in it."""
    nested = (each for each in code.co_consts if isinstance(each, CodeType))
    return [code, *chain.from_iterable(map(code_objects, nested))]


@lru_cache(maxsize=1024)
def instructions(code: CodeType) -> tuple[dis.Instruction, ...]:
    """The instructions of all its `code_objects`, without the prefixes of long arguments."""
    steps = chain.from_iterable(map(dis.get_instructions, code_objects(code)))
    return tuple(step for step in steps if step.opname != "EXTENDED_ARG")


def nonlocal_names(function: FunctionType) -> list[str]:
    """The globals, built-ins and closure variables that it reads."""
    loaded = [i.argval for i in instructions(function.__code__) if i.opname == "LOAD_GLOBAL"]
    return list(dict.fromkeys([*loaded, *function.__code__.co_freevars]))


def names_in(function: Any) -> tuple[str, ...]:
    """The globals and attributes that it names, if it is a Python function."""
    return function.__code__.co_names if hasattr(function, "__code__") else ()


def resolve(function: FunctionType, name: str) -> Any:
    """The current value of a nonlocal name."""
    if name in function.__code__.co_freevars and function.__closure__:
        try:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        except ValueError:
            return UNBOUND
    return function.__globals__.get(name, vars(builtins).get(name, UNBOUND))


def always_returns_none(function: Any) -> bool:
    function = getattr(function, "func", function)
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    is_none = {
        _has_none(step)
        if step.opname == "RETURN_CONST"
        else _has_none(before) and not step.is_jump_target
        for before, step in pairwise(dis.get_instructions(code) if code else ())
        if step.opname in ("RETURN_VALUE", "RETURN_CONST")
    }
    return is_none == {True}


def _has_none(step: dis.Instruction) -> bool:
    constants = "LOAD_CONST", "LOAD_COMMON_CONSTANT", "RETURN_CONST"
    return step.opname in constants and step.argrepr == "None"


def has_exception_handler(function: Any) -> bool:
    steps = instructions(function.__code__) if hasattr(function, "__code__") else ()
    return any(step.opname == "PUSH_EXC_INFO" for step in steps)


def was_raised_explicitly(error: Exception) -> bool:
    """Whether it began at a `raise` or an `assert`, and not in an operator or a C function."""
    if (last := error.__traceback__) is None:  # compiled code called a C function
        return False
    while last.tb_next:
        last = last.tb_next
    opcode = last.tb_frame.f_code.co_code[last.tb_lasti : last.tb_lasti + 1]
    return opcode == bytes([dis.opmap["RAISE_VARARGS"]])
