"""A fitted formula as users hold it, with its constants, their errors and its digits."""

from collections.abc import Sequence

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.digits import digits_needed
from gp.formulas.fitting.uncertainty import Errors
from gp.formulas.result import Constant, Formula
from gp.formulas.units.constraint import units_by_node
from gp.trees.program import Program


def published(
    row: Genes,
    program: Program,
    errors: Errors,
    loss: float,
    formulas: Formulas,
    data: Dataset,
    columns: Sequence[Floats] = (),
) -> Formula:
    """`program` has the nodes of `row`, and reads the data's inputs or else these `columns`."""
    (by_node, noise), columns = errors, columns or list(data.columns)
    names, first, ops = formulas.structure.names, formulas.ops.first_parameter, row["op"].tolist()
    if units := units_by_node(row, formulas):
        by_node = {node: each._replace(unit=units[node]) for node, each in by_node.items()}
    named = {ops[node] - first: each for node, each in by_node.items()}
    parameters = [named[at]._replace(name=name) for at, name in enumerate(names) if at in named]
    program, constants = _without_negated_numbers(program, dict(by_node))
    digits = digits_needed(program, columns, data, formulas)
    if formulas.origins:
        constants = formulas.origins.with_origins(row, constants)
        program = formulas.published(row)
    return Formula(program, loss, constants, digits, noise, tuple(parameters))


def _without_negated_numbers(
    program: Program, by_node: dict[int, Constant]
) -> tuple[Program, tuple[Constant, ...]]:
    """A template's -k becomes one number."""
    row, negation = program.row, program.vocabulary.ops.get("neg")
    signs = [node - 1 for node in by_node if node and row["op"][node - 1] == negation]
    if signs:
        row = row.copy()
        for at in signs:
            value, _, _, loadings, *_ = constant = by_node[at + 1]
            by_node[at + 1] = constant._replace(value=-value, loadings=tuple(-x for x in loadings))
            row["value"][at + 1] = -value
        before = np.searchsorted(signs, np.arange(len(row) + 1))
        row["span"] = row["span"] - before[np.arange(len(row)) + row["span"]] + before[:-1]
        program = Program.from_row(program.vocabulary, np.delete(row, signs))
    return program, tuple(by_node.values())
