"""From a run's result to its record, and back. It keeps individuals, but no fitness function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from deap.tools import Logbook

from gp.engine import Problem, Result, checks
from gp.engine.genome import Genes, Genome
from gp.engine.loop.state import Milestone, State
from gp.engine.population import Population
from gp.engine.utils.versions import installed_versions
from gp.engine.warnings import warn_about_result
from gp.storage.records import Record
from gp.storage.tagged_json import Text

_FROM_STATE = ("generation", "evaluations", "improved_at", "evaluated_at", "seconds", "noise_found")


class MemberRecord(Record, kw_only=True):
    individual: Any
    fitness: list[float]
    violation: float


class MilestoneRecord(MemberRecord):
    generation: int
    evaluations: int


class ResultRecord(Record):
    name: str
    problem: str
    genome: str
    direction: Any
    target: Any
    settings: dict[str, Any]
    versions: dict[str, str]
    stopped_by: str | None
    generation: int
    evaluations: int
    improved_at: int
    evaluated_at: int
    seconds: float
    noise_found: bool
    front: tuple[MemberRecord, ...]
    view: Any
    milestones: tuple[MilestoneRecord, ...]
    history: Logbook
    hall_of_fame: tuple[MemberRecord, ...] = ()


class SavedGenome(Genome):
    """Stands for a loaded result's genome. A gene is a position among the saved individuals."""

    def __init__(self, text: str) -> None:
        self.individuals: list[Any] = []
        self._text = text

    def __repr__(self) -> str:
        return self._text

    def unpack(self, genes: Genes) -> list[Any]:
        return [self.individuals[position] for position in genes]

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a loaded result cannot evolve; pass its front as initial= to your problem")

    create = pack = defaults = _refuse


class SavedProblem(Problem):
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class SavedResult(Result):
    versions: Mapping[str, str]


def versions_of(result: Result) -> Mapping[str, str]:
    """The versions of the packages that made the run."""
    return result.versions if isinstance(result, SavedResult) else installed_versions()


def to_record(result: Result) -> ResultRecord:
    problem, state = result.problem, result.state

    def members(kind: Any, population: Population, *when: int) -> tuple[Any, ...]:
        individuals = problem.genome.unpack(population.genes)
        rows = zip(individuals, population.values.tolist(), population.violations, strict=True)
        return tuple(kind(*when, individual=i, fitness=f, violation=float(v)) for i, f, v in rows)

    return ResultRecord(
        name=problem.name or f"Evolution of {type(problem.genome).__name__}",
        problem=repr(problem),
        genome=repr(problem.genome),
        direction=problem.direction,
        target=problem.target,
        settings={name: _setting(value) for name, value in result.settings.items()},
        versions=dict(versions_of(result)),
        stopped_by=result.stopped_by,
        front=members(MemberRecord, state.front),
        view=problem.view(result.best) if problem.view else None,
        milestones=tuple(
            members(MilestoneRecord, best, when, spent)[0] for when, spent, best in state.milestones
        ),
        history=result.history,
        hall_of_fame=members(MemberRecord, state.hall_of_fame) if state.hall_of_fame else (),
        **{name: getattr(state, name) for name in _FROM_STATE},
    )


def from_record(record: ResultRecord) -> Result:
    genome, view = SavedGenome(record.genome), record.view
    problem = SavedProblem(
        genome,
        None,
        record.direction,
        record.target,
        name=record.name,
        view=None if view is None else lambda _: view,
    )
    problem.text = record.problem

    def population(members: Sequence[MemberRecord]) -> Population:
        genes = np.arange(len(members)) + len(genome.individuals)
        genome.individuals += [member.individual for member in members]
        values = np.array([member.fitness for member in members])
        if values.shape != (len(members), len(problem.weights)):
            raise ValueError("each individual must have a `fitness` for each direction")
        violations = np.array([member.violation for member in members])
        costs = values * np.negative(problem.weights)
        return Population(genes, costs, violations, costs[:, :0], problem.weights)

    front = population(record.front)
    milestones = tuple(
        Milestone(each.generation, each.evaluations, population([each]))
        for each in record.milestones
    )
    progress = {name: getattr(record, name) for name in _FROM_STATE}
    hall = population(record.hall_of_fame) if record.hall_of_fame else None
    state = State(
        population=front, front=front, milestones=milestones, hall_of_fame=hall, **progress
    )
    settings = {"seed": None} | record.settings
    result = SavedResult(
        problem, state, record.history, record.stopped_by, settings, record.versions
    )
    warn_about_result(result.violation, result.noise_found)
    return result


def _setting(value: Any) -> Any:
    """A number or a string as it is, and anything else as a short description."""
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Mapping):
        return Text(str(list(value)))
    if isinstance(value, Sequence | np.ndarray):
        return Text(f"{len(value)} given")
    return Text(checks.name_of(value) if " at 0x" in repr(value) else repr(value))
