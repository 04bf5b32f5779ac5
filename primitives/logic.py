"""The built-in functions that take or give truth values."""

from collections.abc import Callable
from typing import Any


def and_(a: bool, b: bool) -> bool:
    return a & b


def or_(a: bool, b: bool) -> bool:
    return a | b


def xor(a: bool, b: bool) -> bool:
    return a ^ b


def not_(a: bool) -> bool:
    return not a


def nand(a: bool, b: bool) -> bool:
    return not a & b


def nor(a: bool, b: bool) -> bool:
    return not a | b


def if_(test: bool, then: bool, otherwise: bool) -> bool:
    return then if test else otherwise


def if_then_else(test: bool, then: float, otherwise: float) -> float:
    return then if test else otherwise


def lt(a: float, b: float) -> bool:
    return a < b


def le(a: float, b: float) -> bool:
    return a <= b


def gt(a: float, b: float) -> bool:
    return a > b


def ge(a: float, b: float) -> bool:
    return a >= b


def eq(a: float, b: float) -> bool:
    return a == b


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq},
    **{"and": and_, "or": or_, "xor": xor, "not": not_, "nand": nand, "nor": nor},
    **{"if": if_, "if_then_else": if_then_else},
}
"""By the name that a primitive set and a printed program use."""
