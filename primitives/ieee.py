"""The infinity or NaN of IEEE arithmetic, where Python raises or turns to complex numbers."""

import dis
import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from primitives.compiler.dialects import numpy_dialect

DOMAIN_ERROR = (
    "math domain error|cannot convert float NaN|expected (argument value|a number .* -1 "
    "|a (finite|positive|nonnegative) input|a noninteger or)"
)
"""How `math`'s messages start. Python 3.14 added those with "expected"."""

_RAISE = bytes([dis.opmap["RAISE_VARARGS"]])


def is_undefined(error: Exception) -> bool:
    """Whether arithmetic or `math` raised it for want of a finite, real result."""
    if is_deliberate(error):
        return False
    if isinstance(error, ValueError):
        return bool(re.match(DOMAIN_ERROR, str(error)))
    if isinstance(error, TypeError):  # as when the root of a negative number is compared
        return "complex" in str(error)
    return isinstance(error, ZeroDivisionError | OverflowError)


def is_deliberate(error: Exception) -> bool:
    """Whether it began at a `raise` statement."""
    place: Any = error.__traceback__
    while place.tb_next:
        place = place.tb_next
    return place.tb_frame.f_code.co_code[place.tb_lasti : place.tb_lasti + 1] == _RAISE


def is_complex(value: Any) -> bool:
    return isinstance(value, complex) or (type(value) is np.ndarray and value.dtype.kind == "c")


def _methods(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """The operator's method, and its reflected one."""

    def forward(left: Any, right: Any) -> Any:
        if {type(left), type(right)} <= {Float, float, int, bool}:
            return Float(operation(np.float64(left), np.float64(right)))
        return NotImplemented

    return forward, lambda right, left: forward(left, right)


class Float(float):
    """Its arithmetic is NumPy's. Its comparisons give Python's truth values, which can be added."""

    __add__, __radd__ = _methods(operator.add)
    __sub__, __rsub__ = _methods(operator.sub)
    __mul__, __rmul__ = _methods(operator.mul)
    __truediv__, __rtruediv__ = _methods(operator.truediv)
    __floordiv__, __rfloordiv__ = _methods(operator.floordiv)
    __mod__, __rmod__ = _methods(operator.mod)
    __pow__, __rpow__ = _methods(operator.pow)

    def __neg__(self) -> "Float":
        return Float(-float(self))

    def __pos__(self) -> "Float":
        return self


def lenient_dialect(function: Any) -> Any:
    """`math`'s own answers, and infinity or NaN where it would raise."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (ValueError, OverflowError) as error:
            if (twin := numpy_dialect(function)) is not function:
                return float(twin(*arguments))
            return math.inf if isinstance(error, OverflowError) else math.nan

    return call if getattr(function, "__self__", None) is math else function


def ieee_dialect(function: Any) -> Any:
    """The same, with each of Python's numbers that comes back made a `Float`."""
    lenient = lenient_dialect(function)

    def call(*arguments: Any, **options: Any) -> Any:
        result = lenient(*arguments, **options)
        return Float(result) if type(result) in (float, int) else result

    if lenient is not function or function in (abs, min, max, pow):
        return call
    return Float if function is float else function
