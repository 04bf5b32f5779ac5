"""Numbers whose arithmetic writes LLVM instructions.

An algorithm written on them reads as plain Python, and serves both precisions and any number of
lanes: a Python constant takes the type of the value it meets. There is no `if`, only `select`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

from primitives.compiler.elementary.precision import Precision, precision


def _operator(instruction: str) -> Callable[[Any, Any], Any]:
    def apply(self: "Value", other: Any) -> "Value":
        emit = getattr(self.builder, instruction)
        return type(self)(self.builder, emit(self.value, self.like(other).value))

    return apply


def _comparison(symbol: str) -> Callable[[Any, Any], "Bits"]:
    def apply(self: "Real", other: Any) -> "Bits":
        truth = self.builder.fcmp_ordered(symbol, self.value, self.like(other).value)
        return Bits(self.builder, truth)

    return apply


@dataclass(frozen=True)
class Value:
    """A scalar or a vector in the function that `builder` is writing."""

    builder: ir.IRBuilder
    value: ir.Value

    @property
    def lanes(self) -> int:
        """The length of a vector, and 0 for a scalar."""
        return getattr(self.value.type, "count", 0)

    @property
    def element(self) -> ir.Type:
        """The type of one lane."""
        return self.value.type.element if self.lanes else self.value.type

    def like(self, other: Any) -> Self:
        """Return a Python number as a constant of this type, and a value as it is."""
        if isinstance(other, type(self)):
            return other
        constant = [self.element(other)] * self.lanes if self.lanes else other
        return type(self)(self.builder, ir.Constant(self.value.type, constant))

    def _shaped(self, element: ir.Type) -> ir.Type:
        return ir.VectorType(element, self.lanes) if self.lanes else element


class Bits(Value):
    """An unsigned integer as wide as a float, or the truth of a comparison."""

    __add__ = _operator("add")
    __sub__ = _operator("sub")
    __and__ = _operator("and_")
    __or__ = _operator("or_")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr")

    def __invert__(self) -> "Bits":
        return self ^ -1

    def is_odd(self) -> "Bits":
        """Return the lowest bit as a truth."""
        return Bits(self.builder, self.builder.trunc(self.value, self._shaped(ir.IntType(1))))

    def as_real(self) -> "Real":
        """Return the float that has these bits."""
        element = ir.FloatType() if self.element.width == 32 else ir.DoubleType()
        return Real(self.builder, self.builder.bitcast(self.value, self._shaped(element)))


class Real(Value):
    """A float32 or a float64. Every comparison with NaN is false."""

    __add__ = __radd__ = _operator("fadd")
    __mul__ = __rmul__ = _operator("fmul")
    __sub__ = _operator("fsub")
    __truediv__ = _operator("fdiv")
    __lt__ = _comparison("<")
    __gt__ = _comparison(">")
    equals = _comparison("==")

    def __rsub__(self, other: float) -> "Real":
        return self.like(other) - self

    def __neg__(self) -> "Real":
        return Real(self.builder, self.builder.fneg(self.value))

    def __abs__(self) -> "Real":
        return self.intrinsic("fabs")

    @property
    def width(self) -> int:
        """The number of bits in one lane."""
        return 32 if isinstance(self.element, ir.FloatType) else 64

    @property
    def precision(self) -> Precision:
        """The constants for this type."""
        return precision(self.width)

    @property
    def suffix(self) -> str:
        """This type as LLVM spells it in a function's name."""
        return f"v{self.lanes}f{self.width}" if self.lanes else f"f{self.width}"

    def as_bits(self) -> Bits:
        """Return the bits of this float."""
        integer = self._shaped(ir.IntType(self.width))
        return Bits(self.builder, self.builder.bitcast(self.value, integer))

    def intrinsic(self, name: str, *others: "Real | float") -> "Real":
        """Call LLVM's function `name` on this value and `others`."""
        arguments = [self.value, *(self.like(other).value for other in others)]
        signature = ir.FunctionType(self.value.type, [self.value.type] * len(arguments))
        callee = get_or_insert_function(
            self.builder.module, signature, f"llvm.{name}.{self.suffix}"
        )
        return Real(self.builder, self.builder.call(callee, arguments))


def fma(a: Real, b: Real | float, c: Real | float) -> Real:
    """Return `a * b + c` with one rounding."""
    return a.intrinsic("fma", b, c)


def select(condition: Bits, then: Real | float, otherwise: Real) -> Real:
    """Choose between two values, both already computed."""
    builder = otherwise.builder
    chosen = builder.select(condition.value, otherwise.like(then).value, otherwise.value)
    return Real(builder, chosen)


def polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """Evaluate by Horner's rule; the constant term comes first."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total
