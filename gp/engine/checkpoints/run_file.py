"""The checkpoint of `evolve`: what it saves, resuming from it, and reading it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from deap.tools import Logbook

from gp.engine import checks
from gp.engine.checkpoints import identity, serialization
from gp.engine.checkpoints.checkpoint import Arrays, Checkpoint, Snapshot, read_snapshot
from gp.engine.context import Context
from gp.engine.evaluation.reevaluation import reserved_calls
from gp.engine.loop.history import Row, logbook, plain, updated_row
from gp.engine.loop.state import ResumePoint, State
from gp.engine.loop.termination import reason_to_stop
from gp.engine.population import Population
from gp.engine.problem import Problem, target_costs
from gp.engine.settings import Resolved
from gp.engine.utils.files import FilePath
from gp.engine.warnings import warn_about_result


@dataclass(frozen=True)
class SavedRun:
    """A run at its last checkpoint, as text and numbers."""

    feasible: bool = field(kw_only=True)
    """False if nothing had met the constraints; `best` is then the least violating."""
    name: str | None
    problem: str
    settings: dict[str, str]
    direction: list[str]
    best: str
    fitness: Any
    violation: float
    front: list[Any]
    """The fitness of each individual that none dominated."""
    history: Logbook
    generations: int
    evaluations: int
    seconds: float
    stopped_by: str | None
    """`None` if the run had not come to its end."""
    objectives: Sequence[str] = ()
    """Their names, if the problem's `direction` gave any."""
    target: Any = None
    noise_found: bool = False
    """Whether the fitness proved noisy without `noisy=True`."""


def read_checkpoint(path: FilePath) -> SavedRun:
    """Look into the checkpoint of `evolve`, without its problem. The run may still be going."""
    _, (facts, arrays) = read_snapshot(path)
    if "summary" not in facts:
        raise ValueError(f"{path} is a checkpoint, but not one that evolve wrote")
    front = [plain(values) for values in arrays["front"]]
    history = logbook(serialization.load_history(facts["history"], arrays))
    summary, fitness = facts["summary"], front[facts.get("best_row", 0)]
    feasible = summary["violation"] == 0
    saved = SavedRun(feasible=feasible, fitness=fitness, front=front, history=history, **summary)
    if saved.stopped_by:
        warn_about_result(saved.violation, saved.noise_found)
    return saved


def saved_identity(path: FilePath) -> Mapping[str, str | None] | None:
    """What shaped the search that a checkpoint holds, if one is there."""
    with suppress(OSError, ValueError):  # opening the checkpoint says what is wrong with it
        return read_snapshot(path)[0] if Path(path).expanduser().is_file() else None
    return None


class RestoredRun(NamedTuple):
    point: ResumePoint | None
    history: list[Row]
    complete: bool = True
    stopped_by: str | None = None


class RunCheckpoint:
    """Saves a run's last complete generation, to resume from, and any incomplete one after it."""

    def __init__(self, path: FilePath, problem: Problem, settings: Resolved, seeded: bool) -> None:
        """Unless the user has `seeded` the run, the seed in `settings` becomes the file's."""
        self._path, self._problem, self._settings = path, problem, settings
        self._sample = _storable_sample(problem)
        self._complete: ResumePoint | None = None
        self._recorded: tuple[State | None, str | None] = None, None
        wanted = identity.identity_of(problem, settings) | ({} if seeded else {"seed": None})
        checkpoint = Checkpoint(path, wanted, settings["resume"])
        self._checkpoint: Checkpoint | None = checkpoint
        self._identity = checkpoint.identity
        settings["seed"] = int(self._identity["seed"] or str(settings["seed"]))
        self._identity["seed"] = str(settings["seed"])

    def restore(self) -> RestoredRun:
        """The run as it was saved. One that ended mid-generation, and still would, stays ended."""
        checkpoint = self._acquire()
        if checkpoint.found is None:
            return RestoredRun(None, [])
        (facts, arrays), checkpoint.found = checkpoint.found, None
        complete, incomplete = (
            facts[name] and serialization.load_resume_point(facts[name], name, arrays, self._sample)
            for name in ("whole", "cut")
        )
        same_machine, n_jobs = facts["machine"] == identity.machine(), self._settings["n_jobs"]
        # In a noisy run, only a complete generation has a validated best.
        latest = complete if self._problem.noisy else incomplete or complete
        if latest and not latest.state.noise_found:
            change = identity.fitness_change(self._problem, latest.state, same_machine, n_jobs)
            if change:
                raise checkpoint.refusal(change)
        self._complete, history = complete, serialization.load_history(facts["history"], arrays)
        ended = facts["summary"]["stopped_by"]
        if incomplete and self._still_ends(incomplete.state, ended):
            self._recorded = incomplete.state, ended
            return RestoredRun(incomplete, history, False, ended)
        self._recorded = complete and complete.state, ended
        if not complete:
            return RestoredRun(None, [])
        *earlier, last = history[: complete.state.generation + 1]
        last = last if complete.state.brood else updated_row(last, complete.state)
        return RestoredRun(complete, [*earlier, last], True, ended)

    def _acquire(self) -> Checkpoint:
        """Lock the file again, if a pause in the run had released it."""
        if self._checkpoint is None:
            self._checkpoint = Checkpoint(self._path, self._identity, resume=True)
        return self._checkpoint

    def record(
        self, point: ResumePoint, complete: bool, history: Sequence[Row], stopped_by: str | None
    ) -> None:
        if self._recorded[0] is point.state and self._recorded[1] == stopped_by:
            return
        if complete and not (self._complete and self._complete.state is point.state):
            self._complete = point  # only the first time: the cache may have grown since
        self._recorded = point.state, stopped_by
        self._acquire().offer(
            partial(self._snapshot, self._complete, point.state, history, stopped_by)
        )

    def release(self) -> None:
        checkpoint, self._checkpoint = self._checkpoint, None
        if checkpoint is not None:
            checkpoint.close()

    def _still_ends(self, state: State, ended: str | None) -> bool:
        problem, settings = self._problem, self._settings
        target = target_costs(problem)
        if ended and ended != "target" and (problem.noisy or state.noise_found):
            target = None  # which the final re-evaluation may have met by chance
        reason = partial(reason_to_stop, state, settings, target)
        if ended:
            return reason() == ended
        awaits_last_round = problem.noisy and not problem.evaluator.validates
        return awaits_last_round and reason(reserved_calls(problem, settings)) is not None

    def _snapshot(
        self,
        complete: ResumePoint | None,
        latest: State,
        history: Sequence[Row],
        stopped_by: str | None,
    ) -> Snapshot:
        problem = self._problem
        incomplete = None if complete and complete.state is latest else ResumePoint(latest)
        arrays: Arrays = {"front": latest.front.values}
        best_row = latest.front.first_at(target_costs(problem)) or 0
        summary = {
            "name": problem.name,
            "problem": identity.text_of(problem),
            "settings": {name: _setting_text(name, each) for name, each in self._settings.items()},
            "direction": identity.directions(problem),
            "objectives": problem.objectives,
            "best": str(problem.genome.unpack(latest.front.genes[[best_row]])[0]),
            "target": _plain_target(problem),
            "noise_found": latest.noise_found,
            "violation": float(latest.front.violations[0]),
            "generations": latest.generation,
            "evaluations": latest.evaluations,
            "seconds": latest.seconds,
            "stopped_by": stopped_by,
        }
        facts = {
            "summary": summary,
            "best_row": best_row,
            "machine": identity.machine(),
            "history": serialization.store_history(history[: latest.generation + 1], arrays),
            "whole": complete and serialization.store_resume_point(complete, "whole", arrays),
            "cut": incomplete and serialization.store_resume_point(incomplete, "cut", arrays),
        }
        return Snapshot(facts, arrays)


def _setting_text(name: str, value: Any) -> str:
    if value is not None and name == "initial":
        return f"{len(value)} individuals"
    if value is not None and name == "statistics":
        return str(list(value))
    if value is not None and name == "callback":
        return checks.name_of(value)
    return str(value) if name == "checkpoint" else identity.text_of(value)


def _plain_target(problem: Problem) -> Any:
    goals = [
        goal if goal is None else float(goal) for goal in np.array(problem.target, object).flat
    ]
    return goals if len(goals) > 1 else goals[0]


def _storable_sample(problem: Problem) -> Population:
    genome = problem.genome
    genes = genome.create(1, Context(genome, seed=0))
    if genes.dtype.hasobject or (problem.cache and not isinstance(genome.keys(genes)[0], bytes)):
        raise TypeError(
            f"checkpoint cannot store the individuals of {genome!r}: they are Python objects, and "
            "a checkpoint holds no pickle. Use a genome of numbers or trees, or leave it out"
        )
    return Population(genes, np.empty((1, 0)), np.zeros(1), np.empty((1, 0)), problem.weights)
