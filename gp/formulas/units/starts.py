"""The simplest formulas that are dimensionally right, or an error if there is none."""

from typing import TYPE_CHECKING

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.expression.building import Builder, possible
from gp.formulas.units.inference import System, equations_of, solve
from gp.formulas.units.monomials import (
    exponents_for,
    independent,
    times_monomial,
    with_fixed_exponents,
)
from gp.trees.nodes import Nodes

if TYPE_CHECKING:
    from gp.formulas.expression.genome import Formulas

_STARTS = 8


def right_starts(formulas: "Formulas", system: System) -> Genes:
    """Those whose unknown parts are each a product of powers of the inputs."""
    build, ops, dimensions = Builder(formulas.ops), formulas.ops, system.dimensions
    [row] = formulas.structure.around(formulas.padded([build.constant(1.0)]))
    row, lenient = row[: row[0]["span"]], system._replace(dimensionless_constants=False)
    _require_right(row, lenient, formulas)
    if formulas.has_constants and not system.dimensionless_constants:
        return formulas.padded([])

    # The unknowns are the dimensions of a template's numbers, and each part's exponents.
    left, right, columns, free = equations_of(row, lenient, ops)
    parts, inputs = (
        np.flatnonzero(row["op"] == ops.constant).tolist(),
        system.units[:-1, :dimensions],
    )
    numbers = np.setdiff1d(np.arange(free), columns[parts])
    effects = [np.kron(left.T[numbers], np.eye(dimensions))]
    for at in parts:
        drafts = formulas.padded([_replaced(row, at, build.input(op)) for op in range(len(inputs))])
        is_readable = np.reshape(formulas.structure.admits(drafts, formulas), (-1, 1))
        effects.append(np.kron(left[:, columns[at]], inputs * is_readable))
    rows, first, starts = np.vstack(effects), len(effects[0]), []
    for seed in range(_STARTS):
        order = [*range(first), *first + np.random.default_rng(seed).permutation(len(rows) - first)]
        found = exponents_for(right[:, :dimensions].reshape(1, -1), rows, independent(rows, order))
        if found is None:
            within = f" within {formulas.structure}" * bool(formulas.structure.size)
            raise ValueError(
                f"no product of powers of the inputs has the target_unit{within}, so no formula "
                "with dimensionless constants has. Check units, add an input such as a physical "
                "constant, or let the constants have units"
            )
        start = row
        for at, exponents in zip(
            parts[::-1], found[0, first:].reshape(-1, len(inputs))[::-1], strict=True
        ):
            start = _replaced(start, at, times_monomial(build.constant(1.0), exponents, build))
        starts.append(start)
    genes = formulas.simplified(formulas.padded(list(filter(possible, starts))), scaled=True)
    return with_fixed_exponents(genes, inputs, ops)


def _require_right(row: Nodes, system: System, formulas: "Formulas") -> None:
    """A template may be wrong whatever its parameters and unknown functions are."""
    [at] = solve(row[None], system, formulas.ops)[0]
    if at == len(row):
        raise ValueError(f"{formulas.structure} cannot have the target_unit")
    if at >= 0:
        raise ValueError(
            f"the units do not match in {formulas.program(row[at:]).infix(4)!r}, which is part of "
            f"{formulas.structure}. Terms need one unit, and the argument of a function such as "
            "exp needs none; a named parameter can convert them"
        )


def _replaced(tree: Nodes, leaf: int, subtree: Nodes) -> Nodes:
    grown = np.concatenate((tree[:leaf], subtree, tree[leaf + 1 :]))
    grown["span"][:leaf] += (np.arange(leaf) + tree["span"][:leaf] > leaf) * (len(subtree) - 1)
    return grown
