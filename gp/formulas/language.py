"""A primitive set as the formula kernels see it: which op is which, and each one's loops."""

import math
from typing import NamedTuple

import numpy as np

from gp.formulas.losses import Loss
from gp.trees.nodes import Integers
from gp.trees.vocabulary import Kind, Vocabulary
from primitives import arithmetic
from primitives.routine import Routine, routine_for

ABSENT = -1


class Ops(NamedTuple):
    """The op of each function whose algebra the search knows; `ABSENT` if the set lacks it.

    Ops below `constant` are inputs. Those from `fixed` on are the search's own, and never stand
    in a finished formula.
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
    fixed: int
    """A number that is not fitted."""
    raised: int
    """A base to a fixed power, which `simplify` spells with the set's functions."""
    scaled: int
    stretched: int
    first_log: int
    """From here on, the centred logarithm of each input."""


class Calculus(NamedTuple):
    arities: Integers
    loops: Integers
    """By op, the address of its loop; 0 for inputs and numbers."""
    slopes: Integers
    """By op and argument, the address of the chain rule's loop; 0 where the slope is 1."""
    loss: tuple[int, int, int]
    constant: int


def _scaled(value: float, logarithm: float) -> float:
    return value * math.exp(logarithm)


def _stretched(base: float, extra: float, typical: float) -> float:
    """The base to the power 1 + `extra`, keeping its sign and its typical size."""
    return base * math.exp(extra * 0.5 * math.log(base * base / (typical * typical)))


_OWN = [Routine(_scaled, (float,) * 2, "scaled"), Routine(_stretched, (float,) * 3, "stretched")]


def ops_of(vocabulary: Vocabulary) -> Ops:
    names = ("+", "-", "*", "/", "neg", "square", "cube", "sqrt", "pow", "exp", "log")
    known = [vocabulary.ops.get(name, ABSENT) for name in names]
    return Ops(
        vocabulary.constant, *known, *range(len(vocabulary.symbols), len(vocabulary.symbols) + 5)
    )


def calculus_of(vocabulary: Vocabulary, loss: Loss) -> Calculus:
    ops = ops_of(vocabulary)
    routines = {op: s.routine for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.FUNCTION}
    routines |= {ops.scaled: _OWN[0], ops.stretched: _OWN[1]}
    arities, loops = np.zeros((2, ops.first_log + ops.constant), np.int64)
    slopes = np.zeros((len(arities), max(len(each.takes) for each in routines.values())), np.int64)
    for op, routine in routines.items():
        arities[op], loops[op] = len(routine.takes), routine.loop(np.float64)
        for argument, slope in enumerate(routine.slopes):
            if op != ops.add and (op, argument) not in ((ops.sub, 0), (ops.stretched, 2)):
                slopes[op, argument] = slope.loop(np.float64)
    arities[ops.raised] = 2
    loops[ops.raised] = routine_for(arithmetic.power, (float, float)).loop(np.float64)
    return Calculus(arities, loops, slopes, loss.loops(), ops.constant)
