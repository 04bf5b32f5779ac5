"""A run's result as plain values. Loaded, it has its individuals but not its fitness function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from gp.engine import Problem, Result, checks
from gp.engine.cautions import caution
from gp.engine.genome import Genes, Genome
from gp.engine.history import logbook
from gp.engine.population import Population
from gp.engine.state import Milestone, State
from gp.engine.versions import installed_versions
from gp.storage.values import Text, checked, checked_rows, checked_texts

_COUNTS = ("generation", "evaluations", "improved_at", "evaluated_at")


class Saved(Genome):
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
    """Of the packages that made the run."""
    return result.versions if isinstance(result, SavedResult) else installed_versions()


def described(result: Result) -> dict[str, Any]:
    problem, state = result.problem, result.state

    def members(population: Population) -> list[dict[str, Any]]:
        individuals = problem.genome.unpack(population.genes)
        rows = zip(individuals, population.values.tolist(), population.violations, strict=True)
        return [dict(zip(("individual", "fitness", "violation"), row, strict=True)) for row in rows]

    return {
        "name": problem.name or f"Evolution of {type(problem.genome).__name__}",
        "problem": repr(problem),
        "genome": repr(problem.genome),
        "direction": problem.direction,
        "target": problem.target,
        "settings": {name: _setting(value) for name, value in result.settings.items()},
        "versions": versions_of(result),
        "stopped_by": result.stopped_by,
        **{name: getattr(state, name) for name in _COUNTS},
        "seconds": float(state.seconds),
        "noise_found": state.noise_found,
        "front": members(state.front),
        "view": problem.view(result.best) if problem.view else None,
        "milestones": [
            {"generation": when, "evaluations": spent, **members(best)[0]}
            for when, spent, best in state.milestones
        ],
        "history": list(result.history),
    }


def rebuilt(content: Mapping[str, Any]) -> Result:
    genome, view = Saved(checked(content["genome"], str)), content["view"]
    problem = SavedProblem(
        genome,
        None,
        content["direction"],
        content["target"],
        name=checked(content["name"], str),
        view=None if view is None else lambda _: view,
    )
    problem.text = checked(content["problem"], str)

    def population(members: Sequence[Mapping[str, Any]]) -> Population:
        genes = np.arange(len(members)) + len(genome.individuals)
        genome.individuals += [member["individual"] for member in members]
        values = np.array([member["fitness"] for member in members], float)
        if values.shape != (len(members), len(problem.weights)):
            raise ValueError("each individual must have a fitness for each direction")
        violations = np.array([float(member["violation"]) for member in members])
        costs = values * np.negative(problem.weights)
        return Population(genes, costs, violations, costs[:, :0], problem.weights)

    front = population(content["front"])
    milestones = tuple(
        Milestone(int(each["generation"]), int(each["evaluations"]), population([each]))
        for each in content["milestones"]
    )
    counts = {name: checked(content[name], int) for name in _COUNTS}
    state = State(
        seconds=float(content["seconds"]),
        population=front,
        front=front,
        milestones=milestones,
        noise_found=checked(content["noise_found"], bool),
        **counts,
    )
    settings = {"seed": None} | content["settings"]
    history, versions = (
        logbook(checked_rows(content["history"])),
        checked_texts(content["versions"]),
    )
    result = SavedResult(problem, state, history, content["stopped_by"], settings, versions)
    caution(result.violation, result.noise_found)
    return result


def _setting(value: Any) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Sequence | np.ndarray):
        return Text(f"{len(value)} given")
    return Text(checks.name_of(value) if " at 0x" in repr(value) else repr(value))
