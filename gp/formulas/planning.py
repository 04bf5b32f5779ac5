"""What the next episode does.

It either explores, from scratch with few rows and small formulas, or deepens the archive on many
rows. Exploring finds laws, since only a fresh start escapes a good approximation. Deepening pays
on noisy tables, where a small gain shows only in many rows.
"""

import numpy as np

from gp.formulas.archive import Archive
from gp.formulas.episodes import Plan, E

_FEW_ROWS = 128
_MANY_ROWS = E("MANY", 4096)
_SMALL_SIZES = eval(E("CAPS", "(18, 24, 30, 40)"))
_SCANT_EVIDENCE = E("EFF", 24.0)  # rows; so an explorer pays dearly for each constant
_NOISY = 0.01  # of the target's variation left unexplained
_GENERATIONS = E("LONG", 60)
_FIRST_GENERATIONS = E("FIRST", 8)


def next_plan(
    number: int,
    archives: list[Archive],
    favoured: Archive,
    max_size: int,
    seeded: bool,
    rng: np.random.Generator,
) -> Plan:
    """The plan for episode `number`. Explorers take the archives' weightings in turn."""
    noisy = favoured.unexplained > _NOISY
    deepen = favoured.exact or (number % 4 != 0 if noisy else number % 4 == 3)
    if not (deepen if number else seeded):
        sample = archives[number % len(archives)].data.sample(_FEW_ROWS, rng)
        size = min(max_size, int(rng.choice(_SMALL_SIZES)))
        generations = _GENERATIONS if number else _FIRST_GENERATIONS
        return Plan(
            sample,
            None,
            size,
            min(_SCANT_EVIDENCE, len(sample)),
            E("PSHARE", 0.3),
            E("GAIN", 0.05),
            generations,
        )
    rows = (
        min(_MANY_ROWS, 256 * 2 ** min(number, 8))
        if noisy
        else _FEW_ROWS
        if favoured.exact
        else 512
    )
    sample = favoured.data.sample(rows, rng)
    generations = min(_GENERATIONS, E("DEEP", 12) * (number + 1))
    return Plan(
        sample,
        favoured.seeds(),
        max_size,
        len(sample),
        E("PDEEP", 0.09) if noisy else 0.3,
        4 / len(sample),
        generations,
    )
