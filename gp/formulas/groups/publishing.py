"""A formula for groups as users hold it: each constant that differs is an input of its program."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import is_number
from gp.formulas.finishing.publishing import published
from gp.formulas.fitting.noise import noise_of
from gp.formulas.fitting.uncertainty import Errors
from gp.formulas.groups.fitting import GroupValues
from gp.formulas.groups.uncertainty import GroupUncertainty, columns_for
from gp.formulas.result import Constant, Formula
from gp.formulas.sensitivity import values_of
from gp.formulas.units.constraint import units_by_node
from gp.trees import PrimitiveSet, Program, Trees
from gp.trees.vocabulary import Vocabulary


def own_constants(row: Genes, groups: GroupValues, formulas: Formulas) -> dict[str, Floats]:
    """By name: a parameter's own, or else c1, c2 and so on."""
    names, first = formulas.structure.names, formulas.ops.first_parameter
    taken = {*names, *(each.label for each in formulas.vocabulary.symbols)}
    fresh: Iterator[str] = (name for number in count(1) if (name := f"c{number}") not in taken)
    ops = row["op"][groups.nodes].tolist()
    labels = [names[op - first] if op >= first else next(fresh) for op in ops]
    return dict(zip(labels, groups.values, strict=True))


def program_for_groups(
    row: Genes, groups: GroupValues, formulas: Formulas, names: Sequence[str]
) -> Program:
    """`names` are its further inputs, which include those of its own constants."""
    tree, inputs = formulas.program(row).row.copy(), formulas.ops.constant
    tree["op"][tree["op"] >= inputs] += len(names)
    for node, name in zip(groups.nodes, own_constants(row, groups, formulas), strict=True):
        tree[formulas.sharing(row, node)] = (inputs + names.index(name), 1, 0.0)
    return Program.from_row(formulas.vocabulary.cached(_with_inputs, tuple(names)), tree)


def _with_inputs(vocabulary: Vocabulary, names: tuple[str, ...]) -> Vocabulary:
    functions = {each.label: each.meaning for each in vocabulary.symbols if each.takes}
    return Trees(
        PrimitiveSet([*vocabulary.inputs, *names], functions, constants=(-2, 2))
    ).vocabulary


def values_for_groups(row: Genes, groups: GroupValues, formulas: Formulas, data: Dataset) -> Floats:
    own = own_constants(row, groups, formulas)
    program = program_for_groups(row, groups, formulas, list(own))
    return values_of(program, columns_for(program, own, data))


def formula_for_groups(
    row: Genes,
    groups: GroupValues,
    formulas: Formulas,
    data: Dataset,
    loss: float,
    names: list[str],
) -> Formula:
    """A snapped constant counts as free, as it does without groups."""
    program, own = (
        program_for_groups(row, groups, formulas, names),
        own_constants(row, groups, formulas),
    )
    tree, freed = row[: row[0]["span"]], formulas.freed(row)
    nodes = np.flatnonzero(
        is_number(tree["op"], formulas.ops)
        & (program.row["op"] >= formulas.ops.constant + len(names))
    )
    shared = [each for each in formulas.varying(freed) if each in nodes]
    directions = np.array([np.isin(nodes, formulas.sharing(freed, each)) for each in shared], float)
    directions = directions.reshape(len(shared), len(nodes))
    uncertainty = GroupUncertainty(program, own, data, formulas.loss)
    found = uncertainty.shared(directions, formulas)
    errors = np.where(directions, found.errors[:, None], 0.0).sum(axis=0)
    fields = tree["value"][nodes], errors, tree["op"][nodes] == formulas.ops.fixed
    loadings = map(tuple, (directions.T @ found.loadings).tolist())
    constants = list(map(Constant, *(each.tolist() for each in fields), loadings))
    noise, fit_noise = (
        noise_of(uncertainty.predictions, each, len(shared) + uncertainty.fitted, formulas)
        for each in (data, uncertainty.as_least_squares())
    )
    found_errors = Errors(dict(zip(nodes.tolist(), constants, strict=True)), noise)
    columns, units = columns_for(program, own, data), units_by_node(row, formulas)
    formula = published(row, program, found_errors, loss, formulas, data, columns)
    pairs = zip(uncertainty.own(constants, fit_noise), groups.nodes.tolist(), strict=True)
    return formula._replace(by_group=tuple(c._replace(unit=units.get(at, "")) for c, at in pairs))
