"""Writing a formula with few minus signs, as a person would. Its values stay the same."""

from collections.abc import Iterator

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import ABSENT

_EVEN = ("cos", "abs", "square")
_ODD = ("sin", "tan", "tanh", "asin", "atan", "cube", "erf")


def with_plain_signs(row: Genes, formulas: Formulas) -> Genes:
    """A copy with a - 2*b for -2*b + a, and cos(2*x) for cos(-2*x), as a fit may leave them."""
    genes = row[None].copy()
    formulas.structure.edit(genes, lambda parts: _move_signs(parts[0], formulas.parts))
    return genes[0] if formulas.admits(genes)[0] else row.copy()


def _move_signs(row: Genes, formulas: Formulas) -> None:
    ops = formulas.ops
    names = [symbol.built_in for symbol in formulas.vocabulary.symbols]
    names += [None] * (ops.fixed + 1 - len(names))

    def numbers(at: int) -> Iterator[int]:
        """Those whose sign is the sign of the subtree at `at`, from the left."""
        op = row[at]["op"]
        if op in (ops.constant, ops.fixed):
            yield at
        elif op in (ops.mul, ops.div) or names[op] in _ODD:
            yield from numbers(at + 1)
            if op in (ops.mul, ops.div):
                yield from numbers(at + 1 + row[at + 1]["span"])

    def drop_signs(at: int) -> bool:
        """Returns whether that negated the subtree."""
        negative = [each for each in numbers(at) if row[each]["value"] < 0]
        row["value"][negative] *= -1
        return len(negative) % 2 == 1

    def gather_signs(at: int) -> None:
        if drop_signs(at):
            row["value"][next(numbers(at))] *= -1

    for at in range(row[0]["span"] - 1, -1, -1):
        op, first, end = row[at]["op"], at + 1, at + row[at]["span"]
        if names[op] in _EVEN:
            drop_signs(first)
        elif op in (ops.add, ops.sub) and ABSENT not in (ops.add, ops.sub):
            if drop_signs(first + row[first]["span"]):
                row["op"][at] = ops.add + ops.sub - op
            if row[at]["op"] == ops.add and drop_signs(first):
                row[first:end], row["op"][at] = (
                    np.roll(row[first:end], -row[first]["span"]),
                    ops.sub,
                )
        else:
            gather_signs(at)
