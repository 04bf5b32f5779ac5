"""From trajectories to a fitted system: the search, the finishing and the result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from gp.dynamics import finishing, tuning
from gp.dynamics.result import Dynamics, Excerpt, Variables
from gp.dynamics.search import SystemSearch
from gp.dynamics.trajectories import Trajectories, Trajectory, drive_of, subdivided, values_of
from gp.engine.genome import Floats
from gp.engine.utils.progress import Progress
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.origins import origins_of
from gp.formulas.result import Formula
from gp.formulas.search.budget import Budget
from gp.trees import PrimitiveSet, Trees
from gp.trees.nodes import MAX_DEPTH, MAX_NODES
from primitives.compiler.jit import clock


def discovered(
    spaces: Sequence[Formulas],
    variables: Variables,
    data: Trajectories,
    budget: Budget,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> Dynamics:
    if not any(space.structure.unknowns for space in spaces):
        data = replace(data, first_row_weight=0.0)  # a known form gets plain least squares
    origins = _origin_of_time(spaces, data) if variables.reads_time else {}
    shifted = data.since(*origins.values()) if origins else data
    search = SystemSearch(spaces, variables, shifted.sample(), budget, seed, n_jobs)
    layout, hidden = "{percentage:3.0f}%|{bar:20}| {elapsed}", not Progress(progress).shown
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=hidden) as bar:
        stopped_by = search.run(lambda share: bar.update(share - bar.n))
    for each in search.ranking.leaders()[: tuning.POLISHED]:
        search.ranking.offer(each.fit.system, each.fit.path, final=True)
    fit, shooting = finishing.fitted_to_all(search.ranking.best, search.shooting, shifted)
    fit = finishing.snapped(finishing.without_negligible_terms(fit, shooting), shooting)
    is_known = stopped_by == "fitted" or any(space.structure.names for space in spaces)
    if is_known and stopped_by != "interrupt" and not shooting.is_converged(fit):
        stopped_by = "unconverged"
    dynamics = Dynamics(
        variables,
        _in_one_set(finishing.formulas_of(fit, shooting, origins)),
        data.interpolations,
        data.scales,
        starts=fit.path.states[np.roll(data.durations == 0, 1)],
        explained=finishing.explained(fit, shooting),
        has_process_noise=bool(fit.path.variances[1].max() > tuning.NOTABLE_PROCESS_NOISE**2),
        stopped_by=stopped_by,
        generations=search.generations,
        systems=len(search.ranking.candidates),
        seconds=clock() - search.started,
        seed=seed,
    )
    shown = zip(data.parts[: tuning.EXCERPTS], dynamics.starts, strict=False)
    return replace(dynamics, excerpts=tuple(_excerpt(*e, data.stride, dynamics) for e in shown))


def _origin_of_time(spaces: Sequence[Formulas], data: Trajectories) -> dict[int, float]:
    """By its index, if it is far from 0. A template that reads it has chosen its own."""
    index, times = int(spaces[0].ops.constant) - 1, data.drive[:, -1, 0]
    if any(e.options.simple_constants or index in e.inputs_in(e.placeholder()[0]) for e in spaces):
        return {}
    found = origins_of(Dataset(times[None], times, times))
    return {index: found[0]} if found else {}


def _in_one_set(formulas: Sequence[Formula]) -> tuple[Formula, ...]:
    """Each template has a set of its own, with the functions that it calls."""
    vocabularies = [each.program.vocabulary for each in formulas]
    functions = {s.label: s.meaning for each in vocabularies for s in each.symbols if s.takes}
    trees = Trees(PrimitiveSet(vocabularies[0].inputs, functions), MAX_NODES, MAX_DEPTH)
    return tuple(each._replace(program=trees.parse(each.program.prefix())) for each in formulas)


def _excerpt(part: Trajectory, start: Floats, stride: int, dynamics: Dynamics) -> Excerpt:
    times, observed, inputs = part.at(slice(stride * tuning.EXCERPT_TIMES))
    fine, places = subdivided(times, max(1, tuning.EXCERPT_TIMES // len(times)))
    latest = np.searchsorted(places, np.arange(len(fine)), side="right") - 1
    drive = drive_of(times, inputs, dynamics.interpolations)
    simulated = dynamics.simulated(start, fine, values_of(drive[latest], fine - times[latest]))
    kept = np.union1d(places[::stride], np.arange(0, len(fine), stride))
    measured = inputs[::stride, : len(dynamics.variables.inputs)]
    return Excerpt(times[::stride], observed[::stride], measured, fine[kept], simulated[kept])
