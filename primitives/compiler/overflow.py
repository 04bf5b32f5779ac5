"""Numba pipelines with overflow checks: code raises where it would wrap or round a Python integer.

Its caller then falls back to Python.
"""

import math
import operator
from typing import Any

from numba import types
from numba.core import callconv, ir, lowering, typed_passes
from numba.core.compiler_machinery import register_pass

from primitives.compiler.inference import SCALAR_TYPES
from primitives.compiler.linking import CalleeCompiler, KernelCompiler

_MAX_DEPTH = 12  # definitions to follow back to an array; a value from further back is checked
_NEARLY_2_63 = 2.0**63 - 2.0**20  # less the error of an estimate in floats
_SIGNED = {types.int64, types.boolean}
_ROUNDINGS = (int, round, math.floor, math.ceil, math.trunc)
_SHIFTS = (operator.lshift, operator.rshift)
_ARITHMETIC = (operator.add, operator.sub, operator.mul)
_CHECKED = (*_ARITHMETIC, operator.pow, pow, *_SHIFTS, *_ROUNDINGS)


class _CheckedLower(lowering.Lower):
    limit: float
    kinds: tuple[type, ...]

    def lower_expr(self, kind: Any, expr: Any) -> Any:
        if isinstance(kind, self.kinds) and not self._comes_from_array(expr, ()):
            function, operands = self._operation(expr)
            given = [self.typeof(each.name) for each in operands]
            if function in _ARITHMETIC and set(map(types.unliteral, [kind, *given])) <= _SIGNED:
                self._check_exactly(function, operands)
            elif function in _CHECKED and given and all(isinstance(k, SCALAR_TYPES) for k in given):
                self._check_in_floats(function, operands, isinstance(kind, types.Integer))
        return super().lower_expr(kind, expr)

    def _operation(self, expr: Any) -> tuple[Any, list[Any]]:
        if expr.op in ("binop", "inplace_binop"):
            return expr.fn if expr.op == "binop" else expr.immutable_fn, [expr.lhs, expr.rhs]
        if expr.op == "call":
            return getattr(self.typeof(expr.func.name), "typing_key", None), expr.args
        return None, []

    def _comes_from_array(self, value: Any, path: tuple[str, ...]) -> bool:
        """Whether it is sure to come from an array, whose integers wrap in Python too."""
        if isinstance(value, ir.Var):
            sources, inner = self.func_ir._definitions[value.name], (*path, value.name)
            if value.name in path or len(path) > _MAX_DEPTH or not sources:
                return False
            return all(self._comes_from_array(each, inner) for each in sources)
        op = value.op if isinstance(value, ir.Expr) else None
        if op in ("getitem", "static_getitem"):
            return isinstance(self.typeof(value.value.name), types.Array)
        is_binary = op in ("binop", "inplace_binop")
        return is_binary and any(self._comes_from_array(v, path) for v in (value.lhs, value.rhs))

    def _values(self, operands: list[Any], kind: Any) -> list[Any]:
        cast = self.context.cast
        return [
            cast(self.builder, self.loadvar(v.name), self.typeof(v.name), kind) for v in operands
        ]

    def _raise_if(self, truth: Any) -> None:
        with self.builder.if_then(truth, likely=False):
            self.context.call_conv.set_static_user_exc(self.builder, OverflowError)
            self.builder.ret(callconv.RETCODE_USEREXC)  # past any `except` of the function's own

    def _check_exactly(self, function: Any, operands: list[Any]) -> None:
        """LLVM removes this check where the operands are plainly small."""
        builder = self.builder
        step = getattr(builder, f"s{function.__name__}_with_overflow")
        outcome = step(*self._values(operands, types.int64))
        result, wrapped = (builder.extract_value(outcome, index) for index in range(2))
        self._raise_if(wrapped)
        if self.limit < _NEARLY_2_63:
            for sign, bound in ((">=", self.limit), ("<=", -self.limit)):
                self._raise_if(builder.icmp_signed(sign, result, result.type(int(bound))))

    def _check_in_floats(self, function: Any, operands: list[Any], is_integer: bool) -> None:
        """Estimates the result's size in floats, which cannot wrap."""
        builder = self.builder
        first, *others = self._values(operands, types.float64)
        number = first.type

        def call(name: str, *values: Any) -> Any:
            return builder.call(builder.module.declare_intrinsic(name, [number]), values)

        def refuse(sign: str, value: Any, bound: float) -> None:
            self._raise_if(builder.fcmp_ordered(sign, value, number(bound)))

        size = first
        if function in _SHIFTS:
            refuse(">", call("llvm.fabs", builder.fsub(others[0], number(31.5))), 32)  # 0 to 63
        if function is operator.lshift:
            size = builder.fmul(first, call("llvm.pow", number(2), others[0]))
        elif function in (operator.pow, pow):
            size = call("llvm.pow", first, others[0])
            if is_integer:
                refuse("<", others[0], 0)  # Python gives a fraction
        elif function in _ARITHMETIC:
            size = getattr(builder, f"f{function.__name__}")(first, others[0])
        refuse(">=", call("llvm.fabs", size), self.limit)


def _compiler(base: type, limit: float, *kinds: type) -> type:
    """A `pipeline_class` whose code raises once a result of these kinds reaches the limit."""
    lower = type("Lower", (_CheckedLower,), {"limit": limit, "kinds": kinds})

    @register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name = f"checked_lowering_{limit}_{len(kinds)}"
        lowering_class = lower

    return type("Compiler", (base,), {"lowering": Lowering})


WITHIN_64_BITS = _compiler(KernelCompiler, _NEARLY_2_63, types.Integer)
EXACT_INTEGERS = _compiler(CalleeCompiler, 2.0**53, types.Integer)
"""For code whose integers may be turned into floats."""
EXACT_NUMBERS = _compiler(CalleeCompiler, 2.0**53, types.Integer, types.Float)
"""For code that is given floats in the place of integers."""
