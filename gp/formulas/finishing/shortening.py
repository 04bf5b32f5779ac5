"""The shortest way to write an exact formula, by a beam search over its equivalents."""

from itertools import count

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing import tuning
from gp.formulas.finishing.neighbours import rearranged, without_a_function
from gp.formulas.fitting.objective import Objective


def shorter_equivalents(row: Genes, formulas: Formulas, data: Dataset) -> Genes:
    """Those with its values on the first rows, shortest first. The way may lead through longer.

    The data decides what is equivalent, so sqrt(x**2) is x if that is positive. Each pole at an
    input's 0 counts as some nodes, so x*y + z is shorter than x*(y + z/x).
    """
    row, objective = formulas.freed(row), Objective(formulas, data[slice(tuning.COMPARED_ROWS)])
    loss = tuning.ROUNDING_GROWTH * max(objective.criterion.floor, objective.losses(row[None])[0])
    zeros = rows_with_a_zero(row, formulas, data)

    def length(each: Genes) -> int:
        return _size(each) + tuning.NODES_PER_POLE * poles(each, formulas, zeros)

    waiting, found, seen = [(length(row), row)], list[Genes](), {_form(row)}
    (least, shortest), stalled = waiting[0], 0
    for step in count():
        beam, waiting = [each for _, each in waiting[: tuning.BEAM]], waiting[tuning.BEAM :]
        if not beam or stalled >= tuning.SHORTENING_PATIENCE:
            break
        drafts = [rearranged(np.stack(beam), formulas, step), *map(without_a_function, beam)]
        genes = formulas.simplified(np.concatenate(drafts))
        genes = genes[genes["span"][:, 0] <= _size(shortest) + tuning.DETOUR]
        genes = genes[[_form(each) not in seen for each in genes]]
        new = {_form(each): each for each in genes[objective.losses(genes) <= loss]}
        seen.update(new)
        waiting += [(length(each), each) for each in new.values()]
        waiting.sort(key=lambda each: each[0])
        stalled += 1
        if waiting and waiting[0][0] < least:
            (least, shortest), stalled = waiting[0], 0
            found.append(shortest)
    return formulas.padded(found[::-1])


def rows_with_a_zero(row: Genes, formulas: Formulas, data: Dataset) -> Dataset:
    """The first row as it is, and with each of the formula's inputs in turn at 0."""
    inputs = formulas.inputs_in(row)
    rows = data[np.zeros(len(inputs) + 1, np.int64)]
    rows.columns[inputs, np.arange(len(inputs))] = 0.0
    return rows


def poles(row: Genes, formulas: Formulas, rows: Dataset) -> int:
    return int(np.count_nonzero(~np.isfinite(formulas.values(row, rows))))


def _size(row: Genes) -> int:
    return int(row["span"][0])


def _form(row: Genes) -> bytes:
    return row["op"][: _size(row)].tobytes()
