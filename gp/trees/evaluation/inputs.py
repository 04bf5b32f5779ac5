"""Matching the columns of a table to the inputs of programs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.engine.utils.frames import frame_columns, masked_as_nan
from gp.trees.base import Programs, Representation, genome_over


def input_table(name: str, given: Any, inputs: list[str]) -> NDArray[Any]:
    """A column for each input: by name if a data frame has them all, and else in order."""
    columns = frame_columns(given)
    if columns is None:
        table = masked_as_nan(given)
    elif inputs and columns.keys() >= set(inputs):
        table = np.column_stack([columns[each].to_numpy() for each in inputs])
    else:
        _check_order(f"the columns of {name}", list(columns), inputs)
        table = np.array([column.to_numpy() for column in columns.values()]).T
    table = table.reshape(-1, 1) if table.ndim == 1 else table
    if table.ndim != 2 or table.shape[1] != len(inputs) or len(table) == 0:
        raise ValueError(
            f"{name} must have rows, and a column for each of the inputs {inputs}, "
            f"not the shape {table.shape}"
        )
    return table


def genome_for_table(pset: Any, genome: Representation) -> Programs:
    """`genome_over`, for a table whose columns are in the order of `pset`'s inputs."""
    made, labels = genome_over(pset, genome), getattr(pset, "labels", {})
    names = [labels.get(each, each) for each in getattr(pset, "arguments", ())]
    _check_order("the problem's inputs", names, made.vocabulary.inputs)
    return made


def _check_order(what: str, names: Sequence[str], inputs: list[str]) -> None:
    """Columns may have any names, except the name of an input in another position."""
    for place, name in enumerate(names):
        if name in inputs and inputs.index(name) != place:
            raise ValueError(
                f"{what} are {names}, but programs take {inputs}: {name!r} would be read as "
                "another input. Give both the same names, or the same order"
            )
