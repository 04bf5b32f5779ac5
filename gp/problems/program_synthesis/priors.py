"""A rough prior over primitives: the staples of Python code are drawn more often than the rest."""

import math

from gp.engine.utils.streams import Stream, uniform
from gp.trees.symbols import Kind, Symbol
from primitives.compiler.jit import inner
from primitives.generic.types import Variable

_CONSTANT_WEIGHT, _FUNCTION_SCALE = 0.25, 6.0
_WEIGHTS = {
    "map": 6.0,
    **dict.fromkeys(("if", "+", "map_join", "len", "==", "<", "filter", "split"), 3.0),
    **dict.fromkeys(("-", "map_sum", "and", "or", "<=", "in", "take", "drop", "str", "at"), 2.0),
    **dict.fromkeys(("min_by", "max_by", "sorted_by", "while", "unique", "every"), 0.25),
    **dict.fromkeys(("startswith", "endswith", "neg", "fold"), 0.5),
    **dict.fromkeys(("enumerate", "enumerate_join", "enumerate_filter"), 0.9),
}


def weight(symbol: Symbol) -> float:
    """A function's relative chance of being drawn."""
    return _WEIGHTS.get(symbol.label, 1.0)


def surprisal(symbol: Symbol) -> float:
    """Minus the logarithm of a node's relative chance. Inputs and variables beat constants."""
    if symbol.takes:
        return -math.log(weight(symbol) / _FUNCTION_SCALE)
    is_constant = symbol.kind is not Kind.INPUT and not isinstance(symbol.meaning, Variable)
    return -math.log(_CONSTANT_WEIGHT) * is_constant


@inner
def likely_rank(stream: Stream, count: int) -> int:
    """A position among trees that are in order of their surprisal. Early ones are far likelier."""
    return int(count * uniform(stream) ** 2.5)


def cost(symbol: Symbol) -> int:
    """What a node adds to a program's size. A rare function or an arbitrary number counts twice."""
    return 2 if symbol.kind is Kind.CONSTANT or (symbol.takes and weight(symbol) < 1) else 1
