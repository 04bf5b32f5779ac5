"""Any function as a trace of just those operations that a backend knows.

The others are decomposed into simpler ones, so a backend needs no rule for them.
"""

import math
from collections.abc import Callable, Container, Mapping
from functools import cache

import numpy as np

from gp.trees.symbols import Symbol
from primitives import tracing
from primitives.tracing import Step, Trace

Decompositions = Mapping[str, Callable[..., object]]


def _remainder(a: float, b: float) -> object:
    rest = np.fmod(a, b)
    return np.where((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest)


EXACT: Decompositions = {
    # The inner `where` keeps a NaN out of the gradient.
    "protected_div": lambda a, b: np.where(b == 0, 1.0, a / np.where(b == 0, 1.0, b)),
    "protected_log": lambda x: np.log(np.where(x == 0, 1.0, abs(x))),
    "step": lambda x: np.where(x > 0, 1.0, np.where(x <= 0, 0.0, x)),
    "sign": lambda x: np.where(x > 0, 1.0, np.where(x < 0, -1.0, x)),
    "heaviside": lambda x, middle: np.where(x == 0, middle, np.maximum(np.sign(x), 0.0)),
    "minimum": lambda a, b: np.where((a < b) | np.isnan(a), a, b),
    "maximum": lambda a, b: np.where((a > b) | np.isnan(a), a, b),
    "min": lambda a, b: np.where(b < a, b, a),
    "max": lambda a, b: np.where(b > a, b, a),
    "square": lambda x: x * x,
    "cube": lambda x: x * x * x,
    "tan": lambda x: np.sin(x) / np.cos(x),
    "fabs": lambda x: abs(x),
    "power": lambda a, b: a**b,
    "exp2": lambda x: 2.0**x,
    "cbrt": lambda x: np.sign(x) * abs(x) ** (1 / 3),
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "hypot": lambda a, b: np.sqrt(np.square(a) + np.square(b)),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log1p(np.exp(np.where(a == b, 0, -abs(a - b)))),
    "degrees": lambda x: x * (180 / math.pi),
    "radians": lambda x: x * (math.pi / 180),
    "remainder": _remainder,
    "floor_divide": lambda a, b: np.where(b == 0, a / b, np.floor((a - a % b) / b + 0.5)),
}
"""Each gives the same answers to within rounding, NaN included."""

# The built-ins that have no trace, or a roundabout one.
_OPERATIONS = {
    **{"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal", "==": "equal"},
    **{name: name for name in ("protected_div", "protected_log", "step", "square", "cube", "tan")},
    "if_then_else": "where",
}

_traced = cache(tracing.trace)


def lowered(symbol: Symbol, known: Container[str], decompositions: Decompositions = EXACT) -> Trace:
    """The function in `known` operations. A `ValueError` says why there is no such form.

    Its truth values and numbers are never mixed: the operation "float" converts one to the other.
    """
    arity = len(symbol.takes)
    steps = [Step("argument")] * arity

    def emit(operation: str, *operands: int, number: float = 0.0) -> int:
        if operation in known or operation == "number":
            steps.append(Step(operation, operands, number))
            return len(steps) - 1
        if operation not in decompositions:
            raise ValueError(f"it uses {operation}")
        return inline(_traced(decompositions[operation], len(operands)), operands)

    def converted(index: int, is_truth: bool, wanted: bool) -> int:
        if is_truth == wanted:
            return index
        return emit("not_equal", index, emit("number")) if wanted else emit("float", index)

    def inline(trace: Trace | None, arguments: tuple[int, ...]) -> int:
        if trace is None:
            raise ValueError("it does more than arithmetic, such as an `if` in place of np.where")

        def visit(step: Step, operands: list[int]) -> int:
            for place, index in enumerate(step.operands):
                wanted = _takes_truth(step, place)
                operands[place] = converted(operands[place], trace.steps[index].is_truth, wanted)
            return emit(step.operation, *operands, number=step.number)

        return converted(trace.replay(arguments, visit), trace.result.is_truth, False)

    if operation := _OPERATIONS.get(str(symbol.built_in)):
        return Trace(arity, steps, emit(operation, *range(arity)))
    return Trace(arity, steps, inline(symbol.scalar.trace, tuple(range(arity))))


def _takes_truth(step: Step, place: int) -> bool:
    if step.operation == "where":
        return place == 0 or step.is_truth
    return step.operation == "float" or step.operation.startswith("logical")
