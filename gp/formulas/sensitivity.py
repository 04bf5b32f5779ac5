"""How a finished formula's predictions move with its constants, by central differences."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.result import Constant
from gp.trees.program import Program

_CHANGE = 1e-5  # of a number, which balances curvature against rounding
_STEPS = (1e-7, 1.0)  # the least and the greatest, as shares of a direction


def values_of(program: Program, columns: Sequence[Floats]) -> Floats:
    """`columns` has a contiguous one for each input."""
    return program.vocabulary.evaluator().outputs(program.row, columns, len(columns[0]), 1)


def slope(
    program: Program,
    columns: Sequence[Floats],
    numbers: Floats | float = 0.0,
    inputs: Mapping[int, Floats] | None = None,
) -> Floats:
    """The derivative along a direction, which has a part for each number and for some inputs."""
    row, evaluator, inputs = program.row, program.vocabulary.evaluator(), inputs or {}
    is_number, sides = row["op"] == program.vocabulary.constant, []
    pairs = [(numbers, row["value"][is_number]), *((v, columns[op]) for op, v in inputs.items())]
    with np.errstate(all="ignore"):
        largest = max(np.nan_to_num(np.abs(part / size)).max(initial=0.0) for part, size in pairs)
        step = float(np.clip(np.divide(_CHANGE, largest), *_STEPS))
        for change in step, -step:
            moved, tree = list(columns), row.copy()
            tree["value"][is_number] += change * numbers
            for op, part in inputs.items():
                moved[op] = columns[op] + change * part
            sides.append(evaluator.outputs(tree, moved, len(columns[0]), 1))
        return (sides[0] - sides[1]) / (2 * step)


def loadings_of(constants: Sequence[Constant], sources: int = 0) -> Floats:
    """A row for each, with a column for at least this many sources of error."""
    table = np.zeros((len(constants), max([sources, *(len(c.loadings) for c in constants)])))
    for row, constant in zip(table, constants, strict=True):
        row[: len(constant.loadings)] = constant.loadings
    return table


def deviations(
    program: Program,
    constants: Sequence[Constant],
    columns: Sequence[Floats],
    inputs: Mapping[int, Floats] | None = None,
) -> Iterator[Floats]:
    """How far each source of error moves the predictions. `inputs` may have loadings by row."""
    inputs = inputs or {}
    sources = max((each.shape[1] for each in inputs.values()), default=0)
    for source, numbers in enumerate(loadings_of(constants, sources).T):
        yield slope(program, columns, numbers, {op: v[:, source] for op, v in inputs.items()})
