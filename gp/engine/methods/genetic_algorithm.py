"""The genetic algorithm as a method."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gp.engine.loop.breeding import breed
from gp.engine.methods import Memory, Method, Proposal, Situation
from gp.engine.problem import Problem


@dataclass(frozen=True)
class genetic_algorithm(Method):
    """Selection, crossover, mutation and survival, by the run's operators. It suits any problem."""

    breeds = True

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        offspring = breed(run.population, run.settings, run.buffer, run.context, run.problem.noisy)
        return Proposal(offspring, run.population, run.settings["survive"], lambda _: None)

    def most_children(self, settings: Mapping[str, Any]) -> int:
        return settings["survive"].brood_size(settings["population"])

    def check(self, problem: Problem) -> None:
        pass
