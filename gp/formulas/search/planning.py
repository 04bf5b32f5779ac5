"""What the next round of episodes does.

Its main episode either explores, from scratch with few rows and small formulas, or deepens an
archive on many rows. Exploring finds laws, since only a fresh start escapes a good approximation.
Deepening pays on noisy tables, where a small gain shows only in many rows. The other episodes take
another view of the data: a transformed equation, or a loss that poles do not rule.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gp.engine.genome import Indices
from gp.formulas.mutation import weights
from gp.formulas.search import tuning
from gp.formulas.search.budget import Usage
from gp.formulas.search.episodes import Plan
from gp.formulas.search.symmetries import Substitution, substitution_for
from gp.formulas.search.transforms import Exchange, Transform, random_part
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.model_selection import ModelSelection
from gp.formulas.selection.robust import RobustArchive


def next_rounds(
    usage: Usage, selection: ModelSelection, seeded: bool, seed: int
) -> Iterator[tuple[list[Plan], np.random.Generator]]:
    """The plans and the random numbers of each. No plan depends on another's outcome.

    The longer the best formula has stood, the more rounds are planned from it at once.
    """
    main = selection.to_improve
    is_open = usage.episodes >= tuning.PLAIN_EPISODES and not main.exact
    has_views = is_open and allows_other_views(main)
    robust = selection.updated_robust() if has_views and selection.has_heavy_tails else None
    count = min(1 + usage.stalled, tuning.ROUNDS_AT_ONCE) if is_open else 1
    for number in range(usage.episodes, usage.episodes + count):
        rng = np.random.default_rng([seed, number + 1])
        plan = _main_plan(replace(usage, episodes=number), selection, seeded, rng)
        yield _with_views(plan, number, selection, robust, rng) if has_views else [plan], rng


def _with_views(
    plan: Plan,
    number: int,
    selection: ModelSelection,
    robust: RobustArchive | None,
    rng: np.random.Generator,
) -> list[Plan]:
    """There is a `robust` archive while the data seems to have poles."""
    main, plans = selection.to_improve, [plan]
    if robust:
        if number % tuning.ROBUST_CYCLE:  # least squares seldom gets further
            plans = [_regrowing(_robust(robust, number, rng), rng)]
        plans.append(_robust(robust, number, rng))
    is_early = number < tuning.PLAIN_EPISODES + tuning.EARLY_ROUNDS
    if main.noisy and not (robust or is_early or number % tuning.EPISODE_CYCLE == 0):
        return plans
    transformed = (_transformed(each, main, rng) for each in _transforms(selection, number, rng))
    return [*filter(None, transformed), *plans]


def _main_plan(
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


def allows_other_views(archive: Archive) -> bool:
    """Whether it is a search for a law by least squares, on enough rows, with no more to obey."""
    formulas, data = archive.formulas, archive.data
    is_plain = formulas.loss.is_quadratic and data.groups is None and len(data) >= tuning.VIEW_ROWS
    return formulas.is_free and is_plain and not formulas.options.constraints


def _robust(archive: RobustArchive, number: int, rng: np.random.Generator) -> Plan:
    sample = archive.sample(tuning.SOME_ROWS, rng)
    plan = _deepening(archive, number, rng)
    return replace(
        plan,
        sample=sample,
        evidence=float(len(sample)),
        mutations=weights.FOR_LONG_LAWS,
        view=archive,
    )


def _regrowing(plan: Plan, rng: np.random.Generator) -> Plan:
    """From the small formulas alone, as the large ones may have taken a wrong turn."""
    assert plan.seeds is not None
    is_small = plan.seeds["span"][:, 0] <= rng.choice(tuning.SMALL_SIZES[:3])
    return replace(plan, seeds=plan.seeds[is_small])


def _transforms(
    selection: ModelSelection, number: int, rng: np.random.Generator
) -> Iterator[Transform]:
    main, robust = selection.to_improve, selection.robust
    formulas, sample = main.formulas, main.sample(tuning.FEW_ROWS, rng)
    if len(sample.columns) > tuning.MOST_TRANSFORMED:
        return
    fronts = [main.front(), *([robust.written_out(robust.front())] if robust else [])]
    if merged := substitution_for(fronts[number % len(fronts)][-1], formulas, sample, rng):
        yield merged
    inputs, first = range(len(sample.columns)), tuning.EXCHANGES * (number - tuning.PLAIN_EPISODES)
    for each in inputs[first : first + tuning.EXCHANGES] or [number % len(inputs)]:
        yield Exchange(formulas, each)
    for index in range(tuning.PARTS):
        front = fronts[-1 - index % len(fronts)]
        row = front[-1 - int(rng.random() ** 2 * len(front))]  # the better, the likelier
        part = random_part(row[: row[0]["span"]], formulas, rng)
        yield part.under(robust.formulas, sample) if robust else part


def _transformed(transform: Transform, archive: Archive, rng: np.random.Generator) -> Plan | None:
    if (sample := transform.transformed(archive.sample(tuning.FEW_ROWS, rng))) is None:
        return None
    is_brief = not isinstance(transform, Substitution)  # the others are shots in the dark
    return Plan(
        sample,
        seeds=None,
        max_size=min(archive.formulas.max_size, int(rng.choice(tuning.TRANSFORMED_SIZES))),
        evidence=float(len(sample)),
        mutations=weights.FOR_TRANSFORMS,
        progress=tuning.BRIEF_PROGRESS if is_brief else tuning.PROGRESS,
        generations=tuning.BRIEF_GENERATIONS if is_brief else tuning.MAX_GENERATIONS,
        inputs=transform.inputs,
        patience=tuning.BRIEF_PATIENCE if is_brief else tuning.PATIENCE,
        view=transform,
    )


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
    elif archive.best.size > tuning.LONG_FORMULA:
        mutations = weights.FOR_LONG_LAWS._replace(kinks=True)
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
