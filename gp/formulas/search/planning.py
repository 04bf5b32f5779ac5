"""What the next episode does.

It either explores, from scratch with few rows and small formulas, or deepens the archive on many
rows. Exploring finds laws, since only a fresh start escapes a good approximation. Deepening pays
on noisy tables, where a small gain shows only in many rows.
"""

import numpy as np

from gp.formulas.mutation.operator import Mix
from gp.formulas.search.budget import Usage
from gp.formulas.search.episodes import Plan
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.model_selection import ModelSelection

_FEW_ROWS, _SOME_ROWS, _MANY_ROWS = 128, 512, 4096
_SMALL_SIZES = (14, 17, 20, 24, 29, 38)  # a low cap leaves no room for a series in place of a law
_SCANT_EVIDENCE = 24.0  # rows; so an explorer pays dearly for each constant
_GENERATIONS = 60
_FOR_LAWS = Mix(graft=0.18, reshape=0.66, rearrange=0.1, powers=0.4)
_FOR_SHORTENING = Mix(graft=0.0, reshape=0.35, rearrange=0.6, powers=0.5)
_FOR_TABLES = Mix(graft=0.35, reshape=0.45, rearrange=0.12, powers=0.05)


def next_plan(
    tally: Usage, selection: ModelSelection, seeded: bool, rng: np.random.Generator
) -> Plan:
    number, archives, favoured = tally.episodes, selection.archives, selection.pursued
    # The rows in doubt may be faults that hide the law, or an effect that one more term explains.
    if underdog := selection.underdog:
        if number == 1:
            return _deepening(favoured if selection.trimming else underdog, number, rng)
        if number % 3 == 2:
            return _deepening(underdog, number, rng)
    if number == 0:
        deepen = seeded
    elif favoured.exact:
        deepen = tally.stalled % 2 == 0
    else:
        deepen = number % 4 != 0 if favoured.noisy else number % 4 == 3
    if deepen:
        return _deepening(favoured, number, rng)
    return _exploring(archives[number % len(archives)], number, rng)


def _exploring(archive: Archive, number: int, rng: np.random.Generator) -> Plan:
    sample = archive.data.sample(_FEW_ROWS, rng)
    return Plan(
        sample,
        seeds=None,
        max_size=min(archive.formulas.max_size, int(rng.choice(_SMALL_SIZES))),
        evidence=float(min(_SCANT_EVIDENCE, len(sample))),
        mix=_FOR_LAWS,
        gain=0.05,
        generations=_GENERATIONS if number else 8,  # the first only finds out what the data is like
    )


def _deepening(archive: Archive, number: int, rng: np.random.Generator) -> Plan:
    """Samples and episodes grow as the search goes on, so that a short one is well spent too."""
    rows, mix = (_FEW_ROWS, _FOR_SHORTENING) if archive.exact else (_SOME_ROWS, _FOR_LAWS)
    if archive.noisy:
        rows, mix = min(_MANY_ROWS, 256 * 2 ** min(number, 8)), _FOR_TABLES
    sample = archive.data.sample(rows, rng)
    return Plan(
        sample,
        seeds=archive.seeds(),
        max_size=archive.formulas.max_size,
        evidence=float(len(sample)),
        mix=mix,
        gain=min(0.05, 4 / len(sample)),
        generations=min(_GENERATIONS, 12 * (number + 1)),
    )
