"""Records a function's arithmetic, step by step, by calling it on tracers, as JAX does.

A tracer supports only the operations listed here, and nothing is rearranged. A function that needs
any other, such as a branch on a value, has no trace, and exports leave it as a call.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from primitives.compiler.purity import analyse
from primitives.compiler.rebinding import numpy_version, rebind

T = TypeVar("T")

_ARITHMETIC = """
    add subtract multiply divide floor_divide remainder fmod power negative absolute fabs sign
    copysign square sqrt cbrt hypot exp exp2 expm1 log log2 log10 log1p logaddexp floor ceil trunc
    rint sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh degrees
    radians minimum maximum fmin fmax heaviside float_power"""
_PREDICATES = """
    less less_equal greater greater_equal equal not_equal isnan isinf isfinite logical_and
    logical_or logical_xor logical_not"""

UFUNCS = {name: getattr(np, name) for name in f"{_ARITHMETIC} {_PREDICATES}".split()}

_OTHERS: dict[str, Callable[..., Any]] = {
    "where": np.where,
    "float": lambda truth: 1.0 * truth,
    "min": lambda a, b: np.where(b < a, b, a),  # Python's, which keep the first if one is NaN
    "max": lambda a, b: np.where(b > a, b, a),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
}
_MAX_STEPS = 500  # loops are unrolled


class Untraceable(Exception):
    """The function does something that no trace can hold."""


class Step(NamedTuple):
    operation: str
    """The name of a ufunc, "argument", "number", or one of `_OTHERS`."""
    operands: tuple[int, ...] = ()
    """The indices of earlier steps."""
    number: float = 0.0
    is_truth: bool = False

    def compute(self, operands: list[Any]) -> Any:
        function = UFUNCS.get(self.operation) or _OTHERS.get(self.operation)
        return function(*operands) if function else np.float64(self.number)


class Trace(NamedTuple):
    arity: int
    steps: list[Step]
    """The arguments come first."""
    last: int
    """The index of the result."""

    @property
    def result(self) -> Step:
        return self.steps[self.last]

    def replay(self, arguments: Sequence[T], visit: Callable[[Step, list[T]], T]) -> T:
        """Call `visit(step, operands)` for each step after the arguments."""
        values = list(arguments)
        for step in self.steps[self.arity : self.last + 1]:
            values.append(visit(step, [values[index] for index in step.operands]))
        return values[self.last]

    def __call__(self, *columns: Any) -> Any:
        return self.replay(columns, Step.compute)


def trace(function: Callable[..., Any], arity: int) -> Trace | None:
    """The steps of a function of floats, if it has no others."""
    analysis = analyse(function)
    if analysis.obstacle or analysis.catches or analysis.tests_identity:
        return None
    steps: list[Step] = []
    arguments = [_Tracer(steps, Step("argument")) for _ in range(arity)]
    try:
        result = _as_tracer(steps, rebind(function, _traced_version)(*arguments))
    except Exception:  # whatever stopped it, the function itself can still be called
        return None
    return Trace(arity, steps, result.index)


def _as_tracer(steps: list[Step], value: Any) -> "_Tracer":
    if isinstance(value, _Tracer):
        return value
    if not isinstance(value, float | int | np.integer):
        raise Untraceable
    return _Tracer(steps, Step("number", number=float(value)))


def _apply(operation: str, *operands: Any) -> "_Tracer":
    steps = next(each.steps for each in operands if isinstance(each, _Tracer))
    values = [_as_tracer(steps, each) for each in operands]
    truths = [_is_truth(each) for each in operands]
    if operation == "where":
        is_truth = all(each.is_truth for each in values[1:])
        if all(truths[1:]) and not is_truth:
            raise Untraceable
    else:
        is_truth = operation in _PREDICATES.split()
        # Python's True + True is 2 and NumPy's is True, and a tracer may be either.
        if all(truths) and not is_truth and operation != "float":
            raise Untraceable
    indices = tuple(each.index for each in values)
    return _Tracer(steps, Step(operation, indices, is_truth=is_truth))


def _is_truth(value: Any) -> bool:
    return value.is_truth if isinstance(value, _Tracer) else isinstance(value, bool)


def _operator(operation: str) -> tuple[Any, Any]:
    """A method, and its reflected one."""
    return (lambda a, b: _apply(operation, a, b)), (lambda b, a: _apply(operation, a, b))


def _connective(operation: str) -> Any:
    def connect(a: Any, b: Any) -> "_Tracer":
        if not (_is_truth(a) and _is_truth(b)):
            raise Untraceable
        return _apply(operation, a, b)

    return connect


class _Tracer:
    """The result of a step. Its operators record further steps."""

    def __init__(self, steps: list[Step], step: Step) -> None:
        if len(steps) >= _MAX_STEPS:
            raise Untraceable
        self.steps, self.index, self.is_truth = steps, len(steps), step.is_truth
        steps.append(step)

    __array_ufunc__ = None  # so that NumPy's numbers leave their operators to these
    __add__, __radd__ = _operator("add")
    __sub__, __rsub__ = _operator("subtract")
    __mul__, __rmul__ = _operator("multiply")
    __truediv__, __rtruediv__ = _operator("divide")
    __floordiv__, __rfloordiv__ = _operator("floor_divide")
    __mod__, __rmod__ = _operator("remainder")
    __pow__, __rpow__ = _operator("float_power")  # np.power takes a root of -inf as NaN
    __lt__, __gt__ = _operator("less")[0], _operator("greater")[0]
    __le__, __ge__ = _operator("less_equal")[0], _operator("greater_equal")[0]
    __eq__, __ne__ = _operator("equal")[0], _operator("not_equal")[0]
    __and__, __or__, __xor__ = map(_connective, ("logical_and", "logical_or", "logical_xor"))

    def __neg__(self) -> "_Tracer":
        return _apply("negative", self)

    def __abs__(self) -> "_Tracer":
        return _apply("absolute", self)

    def __bool__(self) -> NoReturn:
        raise Untraceable


def _min_or_max(name: str, *values: Any) -> Any:
    def of_two(a: Any, b: Any) -> Any:
        return _call_or_record({"min": min, "max": max}[name], partial(_apply, name), a, b)

    return reduce(of_two, values if len(values) > 1 else values[0])


def _as_float(value: "_Tracer") -> "_Tracer":
    return _apply("float", value) if value.is_truth else value


def _log(x: Any, *base: Any) -> Any:
    log = partial(_call_or_record, math.log, partial(_apply, "log"))
    return log(x) / log(*base) if base else log(x)


_RECORDERS: dict[Any, Callable[..., Any]] = {
    abs: abs,
    pow: lambda a, b: a**b,
    float: _as_float,
    np.float64: _as_float,
    bool: lambda x: x != 0,
    math.log: _log,
    math.pow: partial(_apply, "float_power"),
    math.erf: partial(_apply, "erf"),
    math.erfc: partial(_apply, "erfc"),
    # These give an integer, whose zero has no sign.
    math.floor: lambda x: _apply("floor", x) + 0,
    math.ceil: lambda x: _apply("ceil", x) + 0,
    math.trunc: lambda x: _apply("trunc", x) + 0,
    np.where: lambda test, a, b: _apply("where", test, a, b),
    np.clip: lambda x, low, high: _apply("minimum", _apply("maximum", x, low), high),
}


def _record(function: Any, *arguments: Any) -> "_Tracer":
    ufunc = numpy_version(function)
    if ufunc not in UFUNCS.values() or len(arguments) != ufunc.nin:
        raise Untraceable
    return _apply(ufunc.__name__, *arguments)


def _call_or_record(function: Any, record: Callable[..., Any], *arguments: Any) -> Any:
    is_traced = any(isinstance(each, _Tracer) for each in arguments)
    return record(*arguments) if is_traced else function(*arguments)


def _traced_version(function: Any) -> Any:
    if function in (min, max):
        return partial(_min_or_max, function.__name__)
    return partial(_call_or_record, function, _RECORDERS.get(function, partial(_record, function)))
