"""What `checkpoint=` keeps of a run, and going on from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from deap.tools import Logbook

from gp.engine import checks
from gp.engine.cautions import caution
from gp.engine.checkpoints import identity, snapshots
from gp.engine.checkpoints.checkpoint import Arrays, Checkpoint, Snapshot, read_snapshot
from gp.engine.context import Context
from gp.engine.evaluation.rescoring import reserved_calls
from gp.engine.files import FilePath
from gp.engine.history import Row, logbook, plain, restated
from gp.engine.population import Population
from gp.engine.problem import Problem, target_costs
from gp.engine.settings import Resolved
from gp.engine.state import Position, State
from gp.engine.stopping import reason_to_stop


@dataclass(frozen=True)
class SavedRun:
    """Where a run stood at its last checkpoint, as text and numbers."""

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
    history = logbook(snapshots.load_history(facts["history"], arrays))
    summary, fitness = facts["summary"], front[facts.get("best_row", 0)]
    feasible = summary["violation"] == 0
    saved = SavedRun(feasible=feasible, fitness=fitness, front=front, history=history, **summary)
    if saved.stopped_by:
        caution(saved.violation, saved.noise_found)
    return saved


class Resumption(NamedTuple):
    position: Position | None
    history: list[Row]
    whole: bool = True
    stopped_by: str | None = None


class RunFile:
    """Holds the last whole generation to go on from, and any later one that was cut short."""

    def __init__(self, path: FilePath, problem: Problem, settings: Resolved, seeded: bool) -> None:
        """Unless the user has `seeded` the run, the seed in `settings` becomes the file's."""
        self._path, self._problem, self._settings = path, problem, settings
        self._like = _storable_sample(problem)
        self._whole: Position | None = None
        self._recorded: tuple[State | None, str | None] = None, None
        wanted = identity.identity_of(problem, settings) | ({} if seeded else {"seed": None})
        checkpoint = Checkpoint(path, wanted, settings["resume"])
        self._checkpoint: Checkpoint | None = checkpoint
        self._identity = checkpoint.identity
        settings["seed"] = int(self._identity["seed"] or str(settings["seed"]))
        self._identity["seed"] = str(settings["seed"])

    def resumption(self) -> Resumption:
        """Where to go on from. A run that ended inside a generation, and still would, stays so."""
        checkpoint = self.hold()
        if checkpoint.found is None:
            return Resumption(None, [])
        (facts, arrays), checkpoint.found = checkpoint.found, None
        whole, cut = (
            facts[name] and snapshots.load_position(facts[name], name, arrays, self._like)
            for name in ("whole", "cut")
        )
        same_machine, n_jobs = facts["machine"] == identity.machine(), self._settings["n_jobs"]
        latest = whole if self._problem.noisy else cut or whole  # its best must be validated
        if latest and not latest.state.noise_found:
            edit = identity.edit_in(self._problem, latest.state, same_machine, n_jobs)
            if edit:
                raise checkpoint.refusal(edit)
        self._whole, history = whole, snapshots.load_history(facts["history"], arrays)
        ended = facts["summary"]["stopped_by"]
        if cut and self._still_ends(cut.state, ended):
            self._recorded = cut.state, ended
            return Resumption(cut, history, False, ended)
        self._recorded = whole and whole.state, ended
        if not whole:
            return Resumption(None, [])
        *earlier, last = history[: whole.state.generation + 1]
        return Resumption(whole, [*earlier, restated(last, whole.state)], True, ended)

    def hold(self) -> Checkpoint:
        """Take the file again, if a pause in the run had let it go."""
        if self._checkpoint is None:
            self._checkpoint = Checkpoint(self._path, self._identity, resume=True)
        return self._checkpoint

    def record(
        self, position: Position, whole: bool, history: Sequence[Row], stopped_by: str | None
    ) -> None:
        if self._recorded[0] is position.state and self._recorded[1] == stopped_by:
            return
        if whole and not (self._whole and self._whole.state is position.state):
            self._whole = position  # only at first sight: the cache may since have run ahead
        self._recorded = position.state, stopped_by
        self.hold().offer(partial(self._snapshot, self._whole, position.state, history, stopped_by))

    def release(self) -> None:
        checkpoint, self._checkpoint = self._checkpoint, None
        if checkpoint is not None:
            checkpoint.close()

    def _still_ends(self, state: State, ended: str | None) -> bool:
        problem, settings = self._problem, self._settings
        target = target_costs(problem)
        if ended and ended != "target" and (problem.noisy or state.noise_found):
            target = None  # which the last fresh scores may have met by chance
        reason = partial(reason_to_stop, state, settings, target)
        if ended:
            return reason() == ended
        awaits_last_round = problem.noisy and not problem.evaluator.validates
        return awaits_last_round and reason(reserved_calls(problem, settings)) is not None

    def _snapshot(
        self, whole: Position | None, latest: State, history: Sequence[Row], stopped_by: str | None
    ) -> Snapshot:
        problem = self._problem
        cut = None if whole and whole.state is latest else Position(latest)
        arrays: Arrays = {"front": latest.front.values}
        best_row = latest.meeting(target_costs(problem)) or 0
        summary = {
            "name": problem.name,
            "problem": identity.text_of(problem),
            "settings": {name: _setting_text(name, each) for name, each in self._settings.items()},
            "direction": ["max" if weight > 0 else "min" for weight in problem.weights],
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
            "history": snapshots.store_history(history[: latest.generation + 1], arrays),
            "whole": whole and snapshots.store_position(whole, "whole", arrays),
            "cut": cut and snapshots.store_position(cut, "cut", arrays),
        }
        return Snapshot(facts, arrays)


def _setting_text(name: str, value: Any) -> str:
    if value is not None and name == "initial":
        return f"{len(value)} individuals"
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
