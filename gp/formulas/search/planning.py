"""What the next episode does.

It either explores, from scratch with few rows and small formulas, or deepens an archive on many
rows. Exploring finds laws, since only a fresh start escapes a good approximation. Deepening pays
on noisy tables, where a small gain shows only in many rows.
"""

import numpy as np

from gp.engine.genome import Indices
from gp.formulas.mutation import weights
from gp.formulas.search import tuning
from gp.formulas.search.budget import Usage
from gp.formulas.search.episodes import Plan
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.model_selection import ModelSelection


def next_plan(
    usage: Usage, selection: ModelSelection, seeded: bool, rng: np.random.Generator
) -> Plan:
    number, archives, main = usage.episodes, selection.archives, selection.to_improve
    # Suspect rows may be faults that hide the law, or an effect that one more term explains.
    if alternative := selection.alternative:
        if number == 1:
            return _deepening(main if selection.has_outliers else alternative, number, rng)
        if (number + 1) % tuning.ALTERNATIVE_CYCLE == 0:
            return _deepening(alternative, number, rng)
    if number == 0:
        deepen = seeded
    elif main.exact:
        deepen = usage.stalled % 2 == 0
    elif main.noisy:
        deepen = number % tuning.EPISODE_CYCLE != 0
    else:
        deepen = (number + 1) % tuning.EPISODE_CYCLE == 0
    if deepen:
        return _deepening(main, number, rng)
    return _exploring(archives[number % len(archives)], number, rng)


def _exploring(archive: Archive, number: int, rng: np.random.Generator) -> Plan:
    formulas, sample = archive.formulas, archive.sample(tuning.FEW_ROWS, rng)
    return Plan(
        sample,
        seeds=None,
        max_size=min(
            formulas.max_size, formulas.structure.size + int(rng.choice(tuning.SMALL_SIZES))
        ),
        evidence=float(min(tuning.EXPLORING_EVIDENCE, len(sample))),
        mutations=weights.FOR_LAWS._replace(
            kinks=number % tuning.KINK_CYCLE == tuning.KINK_CYCLE - 1
        ),
        progress=tuning.PROGRESS,
        generations=tuning.MAX_GENERATIONS if number else tuning.FIRST_GENERATIONS,
        inputs=_likely_inputs(archive, rng),
    )


def _deepening(archive: Archive, number: int, rng: np.random.Generator) -> Plan:
    rows, mutations = tuning.SOME_ROWS, weights.FOR_LAWS._replace(kinks=True)
    if archive.exact:
        rows, mutations = tuning.FEW_ROWS, weights.FOR_SHORTENING
    elif archive.noisy:
        rows, mutations = (
            min(tuning.MANY_ROWS, tuning.FIRST_NOISY_ROWS << number),
            weights.FOR_NOISE,
        )
    sample = archive.sample(rows, rng)
    return Plan(
        sample,
        seeds=archive.seeds(),
        max_size=archive.formulas.max_size,
        evidence=float(len(sample)),
        mutations=mutations,
        progress=min(tuning.PROGRESS, tuning.PROGRESS_IN_NOISE / len(sample)),
        generations=min(tuning.MAX_GENERATIONS, tuning.GROWTH_IN_GENERATIONS * (number + 1)),
        inputs=_likely_inputs(archive, rng),
    )


def _likely_inputs(archive: Archive, rng: np.random.Generator) -> Indices | None:
    """In a wide table: the best formula's, those that may explain its residuals, and a few more."""
    formulas, count = archive.formulas, len(archive.data.columns)
    if count <= tuning.WIDE or not formulas.is_free:
        return None
    used = formulas.inputs_in(archive.best.row)
    promising = archive.screen.promising_inputs(archive.best.row, tuning.PROMISING_INPUTS)
    return np.concatenate((used, used, promising, rng.choice(count, tuning.RANDOM_INPUTS, False)))
