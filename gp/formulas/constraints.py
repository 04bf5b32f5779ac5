"""What a finished formula may not contain."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine import checks
from gp.formulas.expression.ops import Ops
from gp.formulas.expression.workspace import MOST_CONSTANTS
from gp.trees.nodes import Nodes
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner


class Limits(NamedTuple):
    max_size: int
    nested: NDArray[np.bool_]
    """By outer and inner op, whether the inner is barred anywhere inside the outer."""
    numbers_only: NDArray[np.bool_]
    """By op and argument, whether the argument must be a plain number."""
    restricted: NDArray[np.bool_]
    """By op, whether either table says anything about it."""


def limits_for(
    vocabulary: Vocabulary,
    max_size: int,
    forbid_nesting: Mapping[str, Sequence[str]] | None = None,
    constant_arguments: Mapping[str, Sequence[int] | int] | None = None,
) -> Limits:
    functions = {symbol.label: op for op, symbol in enumerate(vocabulary.symbols) if symbol.takes}

    def op_of(argument: str, name: str) -> int:
        if name not in functions:
            hint = checks.suggestion(str(name), functions)
            raise ValueError(f"{argument} names {name!r}, which is not in functions. {hint}")
        return functions[name]

    for argument, value in (
        ("forbid_nesting", forbid_nesting),
        ("constant_arguments", constant_arguments),
    ):
        if value is not None and not isinstance(value, Mapping):
            raise TypeError(f"{argument} must be a dict keyed by function name, not {value!r}")
    arities = np.append(vocabulary.arities, 0)  # the last is `Ops.fixed`
    nested = np.zeros((len(arities), len(arities)), np.bool_)
    for outer, inners in (forbid_nesting or {}).items():
        barred = [op_of("forbid_nesting", name) for name in np.atleast_1d(inners).tolist()]
        nested[op_of("forbid_nesting", outer), barred] = True
    numbers_only = np.zeros((len(arities), max(1, arities.max())), np.bool_)
    for name, positions in (constant_arguments or {}).items():
        op = op_of("constant_arguments", name)
        for position in np.atleast_1d(positions).tolist():
            what = f"the position in constant_arguments[{name!r}]"
            numbers_only[op, checks.whole_number(what, position, 0, arities[op] - 1)] = True
    restricted = np.hstack((nested, numbers_only)).sum(axis=1) > 0
    return Limits(max_size, nested, numbers_only, restricted)


@inner
def is_allowed(tree: Nodes, limits: Limits, ops: Ops) -> bool:
    """Whether it keeps to the limits, and holds only the set's functions and finite numbers."""
    size, constants = tree[0]["span"], 0
    for index in range(size):
        constants += (tree[index]["op"] == ops.constant) | (tree[index]["op"] == ops.fixed)
        if tree[index]["op"] > ops.fixed or not abs(tree[index]["value"]) < np.inf:
            return False
    for index in range(size):
        op, child, argument = tree[index]["op"], index + 1, 0
        for inside in range(index + 1, index + tree[index]["span"] if limits.restricted[op] else 0):
            if limits.nested[op, tree[inside]["op"]]:
                return False
            if inside == child:
                if limits.numbers_only[op, argument] and tree[inside]["op"] not in (
                    ops.constant,
                    ops.fixed,
                ):
                    return False
                child, argument = child + tree[child]["span"], argument + 1
    return size <= limits.max_size and constants <= MOST_CONSTANTS
