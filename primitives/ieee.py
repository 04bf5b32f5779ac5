"""The infinity or NaN of IEEE arithmetic, where Python raises or turns to complex numbers."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from primitives.compiler.bytecode import was_raised_explicitly
from primitives.compiler.rebinding import numpy_version

DOMAIN_ERROR = (
    "math domain error|cannot convert float NaN|expected (argument value|a number .* -1 "
    "|a (finite|positive|nonnegative) input|a noninteger or)"
)
"""How `math`'s messages start. Python 3.14 added those with "expected"."""


def is_undefined(error: Exception) -> bool:
    """Whether an operator or `math` raised it because there is no finite, real result."""
    if was_raised_explicitly(error):
        return False
    if isinstance(error, ValueError):
        return bool(re.match(DOMAIN_ERROR, str(error)))
    if isinstance(error, TypeError):  # as when the root of a negative number is compared
        return "complex" in str(error)
    return isinstance(error, ZeroDivisionError | OverflowError)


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
    """A float with NumPy's arithmetic, whose comparisons give Python's bools, which add up."""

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


def non_raising_version(function: Any) -> Any:
    """A substitute with `math`'s own results, and infinity or NaN where that would raise."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (ValueError, OverflowError) as error:
            if (ufunc := numpy_version(function)) is not function:
                return float(ufunc(*arguments))
            return math.inf if isinstance(error, OverflowError) else math.nan

    return call if getattr(function, "__self__", None) is math else function


def ieee_version(function: Any) -> Any:
    """Like `non_raising_version`, but it returns a `Float` in place of a Python number."""
    non_raising = non_raising_version(function)

    def call(*arguments: Any, **options: Any) -> Any:
        result = non_raising(*arguments, **options)
        return Float(result) if type(result) in (float, int) else result

    if non_raising is not function or function in (abs, min, max, pow):
        return call
    return Float if function is float else function
