"""The types that a generic set's ops take, give and bind, as tables for kernels."""

from typing import NamedTuple

import numpy as np

from gp.trees.nodes import Integers
from gp.trees.vocabulary import Vocabulary
from primitives.generic.primitive_set import CLASSES, MAX_ARGUMENTS
from primitives.generic.types import Body, Variable

NONE = -1


class Scopes(NamedTuple):
    arities: Integers
    gives: Integers
    takes: Integers
    """`[op, argument]`: the type that the subtree there gives."""
    binds: Integers
    """`[op, argument, slot]`: the types of the two variables bound there, or `NONE`."""
    indices: Integers
    """A variable's de Bruijn index, and `NONE` for any other op."""


def scopes_of(vocabulary: Vocabulary) -> Scopes:
    symbols = vocabulary.symbols
    takes = np.full((len(symbols), MAX_ARGUMENTS), NONE)
    binds = np.full((*takes.shape, 2), NONE)
    for op, symbol in enumerate(symbols):
        for argument, kind in enumerate(vocabulary.signature(symbol)[:-1]):
            takes[op, argument] = kind.gives if isinstance(kind, Body) else kind
            if isinstance(kind, Body):
                binds[op, argument, : len(kind.binds)] = kind.binds
    gives = np.array([CLASSES.index(symbol.gives) for symbol in symbols])
    indices = [s.meaning.index if isinstance(s.meaning, Variable) else NONE for s in symbols]
    return Scopes(vocabulary.arities, gives, takes, binds, np.array(indices))
