"""Which rows are kept from the search, to test its formula on."""

import numpy as np
from numpy.typing import NDArray

from gp.cli.selection import Selection

FEWEST_TO_SPLIT = 40
USUAL_SHARE = 0.25


def held_out_rows(selection: Selection, share: float | None, seed: int) -> NDArray[np.bool_]:
    """Drawn at random, except that each label and class keeps a row to be learnt from."""
    count = len(selection.target)
    if share is None:
        share = USUAL_SHARE if count >= FEWEST_TO_SPLIT else 0.0
    order = np.random.default_rng(seed).permutation(count)
    labelled = [each for _, each in selection.inputs.select_dtypes("category").items()]
    spare = np.ones(count, bool)
    for labels in labelled + [selection.target] * selection.classify:
        spare &= labels.iloc[order].duplicated().to_numpy()
    held = np.zeros(count, bool)
    held[order[spare][: round(share * count)]] = True
    if share and min(held.sum(), count - held.sum()) < 2:
        raise ValueError(
            f"--held-out {share} would test on {held.sum():,} of the {count:,} rows and fit on the "
            "rest, and each needs at least 2; give another share, or 0 to fit them all"
        )
    return held
