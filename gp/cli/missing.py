"""Rows with an empty cell, which cannot be fitted."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gp.reports.formatting import counted, listed
from gp.tables.column import Values


def complete_rows(
    columns: Mapping[str, Values], rows: NDArray[np.int64], optional: Sequence[str]
) -> tuple[NDArray[np.bool_], list[str]]:
    """A mask of the rows with no empty cell, and a note on the others.

    `optional` are the inputs that the fit could do without.
    """
    incomplete, places, notes = np.zeros(len(rows), bool), [], []
    for name, values in columns.items():
        if (gaps := pd.isna(values)).any():
            incomplete |= gaps
            places.append(f"{np.count_nonzero(gaps):,} in {name!r}")
    kept = ~incomplete
    if (left := np.count_nonzero(kept)) < 2:
        cause = f"; cells are empty: {listed(places)}" if places else ""
        raise ValueError(f"a fit needs at least 2 complete rows, not {left}{cause}")
    if places:
        count, which = counted(int(incomplete.sum()), "row"), listed(rows[incomplete])
        notes.append(f"Left out {count} with an empty cell ({listed(places)}): {which}.")
        notes[-1] += _advice_to_drop(columns, optional, incomplete) if optional else ""
    return kept, notes


def _advice_to_drop(
    columns: Mapping[str, Values], inputs: Sequence[str], incomplete: NDArray[np.bool_]
) -> str:
    """Name the input whose removal would make the most rows complete."""
    gaps = {name: pd.isna(values[incomplete]) for name, values in columns.items()}
    alone = np.sum(list(gaps.values()), axis=0) == 1
    saved, name = max((np.count_nonzero(gaps[name] & alone), name) for name in inputs)
    return f" --drop {name!r} would keep {saved:,} of them." if saved else ""
