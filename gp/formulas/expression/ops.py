"""A primitive set as the formula kernels see it: its op codes, and the loops that compute each."""

import math
from typing import Annotated, Any

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.records import Record
from gp.trees.nodes import Integers
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives import arithmetic
from primitives.compiler.jit import inner
from primitives.scalar_function import ScalarFunction, scalar_function

ABSENT = -1
MAX_ARGUMENTS = 8


class Ops(Record):
    """The op of each function whose algebra the search knows; `ABSENT` if the set lacks it.

    Ops below `constant` are inputs. Those from `first_parameter` on are the search's own: a
    finished program has a constant for each number among them, and none of the others.
    """

    constant: int
    add: int
    sub: int
    mul: int
    div: int
    neg: int
    square: int
    cube: int
    sqrt: int
    pow: int
    exp: int
    log: int
    sin: int
    cos: int
    min: int
    max: int
    step: int
    greater: int
    less: int
    branch: int
    """`if_then_else`."""
    first_parameter: int
    """From here up to `fixed`, each op refers to one of the structure's named parameters."""
    fixed: int
    """A number that is not fitted, such as a snapped constant."""
    raised: int
    """A base to a fixed power, which `simplify` writes with the set's functions."""
    scaled: int
    """A value times the exponential of a sum, while exponents are being fitted."""
    stretched: int
    """A bracket to a free power, likewise."""
    first_log: int
    """From here on, the centred logarithm of each input."""


class Op(Record):
    """How to compute one op. Each address is 0 where it does not apply."""

    arity: int
    column: int
    loop: int
    partials: Annotated[Integers, MAX_ARGUMENTS]
    """By argument, the loop for one step of the chain rule; 0 where the derivative is 1."""


OpTable = np.ndarray[Any, Any]
"""An `Op` for each op."""


def _scaled(value: float, logarithm: float) -> float:
    return value * math.exp(logarithm)


def _stretched(base: float, extra: float, typical: float) -> float:
    """The base to the power 1 + `extra`, keeping its sign and its typical size."""
    return base * math.exp(extra * 0.5 * math.log(base * base / (typical * typical)))


def _flat(adjoint: float) -> float:
    return 0.0


_FLAT = ScalarFunction(_flat, (float,), "flat")
_OWN = [
    ScalarFunction(_scaled, (float,) * 2, "scaled"),
    ScalarFunction(_stretched, (float,) * 3, "stretched"),
]


@inner
def is_parameter(op: Any, ops: Ops) -> Any:
    """Whether an op, or each in an array, refers to a named parameter."""
    return (ops.first_parameter <= op) & (op < ops.fixed)


@inner
def is_number(op: Any, ops: Ops) -> Any:
    """Whether an op, or each in an array, is a leaf that holds its value."""
    return (op == ops.constant) | ((ops.first_parameter <= op) & (op <= ops.fixed))


def ops_of(vocabulary: Vocabulary, parameters: int) -> Ops:
    spellings = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
    spellings |= {"greater": ">", "less": "<", "branch": "if_then_else"}
    named = (
        "neg",
        "square",
        "cube",
        "sqrt",
        "pow",
        "exp",
        "log",
        "sin",
        "cos",
        "min",
        "max",
        "step",
    )
    spellings |= {name: name for name in named}
    known = {name: vocabulary.ops.get(spelling, ABSENT) for name, spelling in spellings.items()}
    own = ("fixed", "raised", "scaled", "stretched", "first_log")
    first = len(vocabulary.symbols)
    known |= {name: op for op, name in enumerate(own, first + parameters)}
    return Ops.new(constant=vocabulary.constant, first_parameter=first, **known)


def op_table_of(vocabulary: Vocabulary, ops: Ops) -> OpTable:
    """The inputs have no columns yet: see `with_columns`."""
    scalars = {op: s.scalar for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.FUNCTION}
    scalars |= {ops.scaled: _OWN[0], ops.stretched: _OWN[1]}
    op_table = np.zeros(ops.first_log + ops.constant, Op.layout)
    for op, scalar in scalars.items():
        op_table[op] = Op.new(arity=len(scalar.takes), loop=scalar.loop(np.float64))
        for argument, slope in enumerate(scalar.partials):
            if op == ops.step or bool in (scalar.gives, scalar.takes[argument]):
                op_table[op].partials[argument] = _FLAT.loop(np.float64)
            elif op != ops.add and (op, argument) not in ((ops.sub, 0), (ops.stretched, 2)):
                op_table[op].partials[argument] = slope.loop(np.float64)
    power = scalar_function(arithmetic.power, (float, float))
    op_table[ops.raised] = Op.new(arity=2, loop=power.loop(np.float64))
    return op_table


def with_columns(op_table: OpTable, columns: Floats, first: int = 0) -> OpTable:
    """A copy in which the ops from `first` on read these columns. The caller keeps them alive."""
    copy, count = op_table.copy(), len(columns)
    copy["column"][first:][:count] = columns.ctypes.data + columns.strides[0] * np.arange(count)
    return copy
