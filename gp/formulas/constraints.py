"""Constraints, which bar a formula by its form or penalise it by its behaviour."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.genome import Floats, Genes
from gp.formulas.expression.ops import MAX_ARGUMENTS, Ops, is_number
from gp.trees.nodes import Nodes
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import kernel

if TYPE_CHECKING:
    from gp.formulas.dataset import Dataset
    from gp.formulas.expression.genome import Formulas
    from gp.formulas.fitting.objective import Objective
    from gp.formulas.units.buckingham import DimensionlessGroups

Mask = NDArray[np.bool_]


class Constraint:
    """A subclass overrides any of the methods. They may be called on several threads at once."""

    def __repr__(self) -> str:
        """A checkpoint knows its constraints by this, so it must show every argument."""
        return checks.described(self)

    def admits(self, genes: Genes, formulas: "Formulas") -> Mask | bool:
        """Which formulas have an allowed form. The others are not even fitted."""
        return True

    def penalised(self, genes: Genes, losses: Floats, objective: "Objective") -> Floats:
        """The losses that fitted formulas are ranked by: raised, or infinite to bar one.

        A formula whose loss is NaN has failed already, and stays so.
        """
        return losses

    def starts(self, formulas: "Formulas", data: "Dataset") -> Genes:
        """Formulas to start from, in case it bars every input and the fitted constant."""
        return formulas.padded([])

    def substitution(
        self, formulas: "Formulas", data: "Dataset", rng: np.random.Generator
    ) -> "DimensionlessGroups | None":
        """Other variables for one episode, in which every formula meets the constraint."""
        return None


class Nesting(Constraint):
    """The estimators' `forbid_nesting` and `constant_arguments`.

    Attributes:
        forbidden: By outer and inner op, whether the inner is barred anywhere inside the outer.
        numbers_only: By op and argument, whether the argument must be a plain number.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        ops: Ops,
        forbid_nesting: Mapping[str, Sequence[str]] | None,
        constant_arguments: Mapping[str, Sequence[int] | int] | None,
    ) -> None:
        functions = {
            symbol.label: op for op, symbol in enumerate(vocabulary.symbols) if symbol.takes
        }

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
        count, arities = ops.fixed + 1, vocabulary.arities
        self.forbidden = np.zeros((count, count), np.bool_)
        for outer, inners in (forbid_nesting or {}).items():
            barred = [op_of("forbid_nesting", name) for name in np.atleast_1d(inners).tolist()]
            self.forbidden[op_of("forbid_nesting", outer), barred] = True
        self.numbers_only = np.zeros((count, max(1, arities.max())), np.bool_)
        for name, positions in (constant_arguments or {}).items():
            op = op_of("constant_arguments", name)
            for position in np.atleast_1d(positions).tolist():
                what = f"the position in constant_arguments[{name!r}]"
                index = checks.whole_number(what, position, 0, arities[op] - 1)
                self.numbers_only[op, index] = True
        self._restricted = np.asarray(np.hstack((self.forbidden, self.numbers_only)).any(axis=1))
        self._restricts = bool(self._restricted.any())

    def admits(self, genes: Genes, formulas: "Formulas") -> Mask | bool:
        tables = self._restricted, self.forbidden, self.numbers_only
        return _nested_as_allowed(genes, *tables, formulas.ops) if self._restricts else True


@kernel
def _nested_as_allowed(
    genes: Nodes, restricted: Mask, forbidden: Mask, numbers_only: Mask, ops: Ops
) -> Mask:
    allowed = np.ones(len(genes), np.bool_)
    for row in range(len(genes)):
        tree = genes[row]
        for index in range(tree[0]["span"]):
            op, child, argument = min(tree[index]["op"], ops.fixed), index + 1, 0
            for inside in range(index + 1, index + tree[index]["span"] if restricted[op] else 0):
                inner_op = min(tree[inside]["op"], ops.fixed)  # any later op is barred anyway
                allowed[row] &= not forbidden[op, inner_op]
                if inside == child:
                    allowed[row] &= is_number(inner_op, ops) or not numbers_only[op, argument]
                    child, argument = child + tree[child]["span"], argument + 1
    return allowed


def truth_tables(vocabulary: Vocabulary, ops: Ops) -> tuple[Mask, Mask]:
    """By op, whether it gives a truth value. By op and argument, whether it takes one."""
    gives = np.zeros(ops.first_log + ops.constant, np.bool_)
    takes = np.zeros((len(gives), MAX_ARGUMENTS), np.bool_)
    for op, symbol in enumerate(vocabulary.symbols):
        gives[op] = symbol.gives is bool
        takes[op, : len(symbol.takes)] = [kind is bool for kind in symbol.takes]
    return gives, takes


@kernel
def are_well_typed(genes: Nodes, gives: Mask, takes: Mask) -> Mask:
    """Mutations know no types, so in a set with `>` and `if` some children are not."""
    typed = np.empty(len(genes), np.bool_)
    for row in range(len(genes)):
        tree = genes[row]
        typed[row] = not gives[tree[0]["op"]]
        for index in range(tree[0]["span"]):
            child, argument = index + 1, 0
            while child < index + tree[index]["span"]:
                typed[row] &= gives[tree[child]["op"]] == takes[tree[index]["op"], argument]
                child, argument = child + tree[child]["span"], argument + 1
    return typed
