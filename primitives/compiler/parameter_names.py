"""Gives a generated function parameters whose names need not be identifiers.

CPython matches keyword arguments against a code object's `co_varnames`, which may be any strings,
and keeps an inner function's code among the outer one's constants. Taking `**kwargs` instead would
slow every call. `tests/primitives/test_parameter_names.py` tries both assumptions.
"""

from collections.abc import Sequence
from types import CodeType, FunctionType


def rename_inner_parameters(factory: FunctionType, names: Sequence[str]) -> None:
    """Make the functions that `factory` defines take parameters of these names, in order."""

    def renamed(code: CodeType) -> CodeType:
        padding = "_" * max(map(len, names), default=0)  # so no local has a parameter's name
        others = [name + padding for name in code.co_varnames[len(names) :]]
        return code.replace(co_varnames=(*map(str, names), *others), co_qualname=code.co_name)

    constants = [renamed(c) if isinstance(c, CodeType) else c for c in factory.__code__.co_consts]
    factory.__code__ = factory.__code__.replace(co_consts=tuple(constants))
