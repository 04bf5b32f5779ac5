"""What the next episode does.

It either explores, from scratch with few rows and small formulas, or deepens an archive on many
rows. Exploring finds laws, since only a fresh start escapes a good approximation. Deepening pays
on noisy tables, where a small gain shows only in many rows. Some episodes take another view of the
data: a transformed equation, or a loss that poles do not rule.
"""

from dataclasses import replace

import numpy as np

from gp.engine.genome import Indices
from gp.formulas.mutation import weights
from gp.formulas.search import tuning
from gp.formulas.search.budget import Usage
from gp.formulas.search.episodes import Plan
from gp.formulas.search.transforms import transforms_of
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.model_selection import ModelSelection
from gp.formulas.selection.robust import RobustArchive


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
    if number >= tuning.PLAIN_EPISODES and not main.exact and allows_other_views(main):
        turn = number % tuning.VIEW_CYCLE
        if turn in tuning.ROBUST_TURNS and selection.has_heavy_tails:
            return _robust(selection.updated_robust(), number, rng)
        if turn in tuning.TRANSFORMED_TURNS and (plan := _transformed(main, number, rng)):
            return plan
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


def allows_other_views(archive: Archive) -> bool:
    """Whether it is a search for a law by least squares, on enough rows, with no more to obey."""
    formulas, data = archive.formulas, archive.data
    is_plain = formulas.loss.is_quadratic and data.groups is None and len(data) >= tuning.VIEW_ROWS
    return formulas.is_free and is_plain and not formulas.options.constraints


def _robust(archive: RobustArchive, number: int, rng: np.random.Generator) -> Plan:
    sample = archive.sample(tuning.SOME_ROWS, rng)
    plan = _deepening(archive, number, rng)
    return replace(
        plan, sample=sample, evidence=float(len(sample)), mutations=weights.FOR_POLES, view=archive
    )


def _transformed(archive: Archive, number: int, rng: np.random.Generator) -> Plan | None:
    """Each transform that suits the data has its turn."""
    if len(archive.data.columns) > tuning.MOST_TRANSFORMED:
        return None
    plan, transforms = _exploring(archive, number, rng), transforms_of(archive.formulas)
    samples = [(each, each.transformed(plan.sample)) for each in transforms]
    suited = [(each, sample) for each, sample in samples if sample]
    if not suited:
        return None
    cycles, turn = divmod(number, tuning.VIEW_CYCLE)
    turns = tuning.TRANSFORMED_TURNS
    transform, sample = suited[(cycles * len(turns) + turns.index(turn)) % len(suited)]
    size = min(archive.formulas.max_size, max(plan.max_size, tuning.TRANSFORMED_SIZE))
    return replace(plan, sample=sample, max_size=size, mutations=weights.FOR_LAWS, view=transform)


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
