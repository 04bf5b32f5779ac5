"""Several methods that take turns at one budget."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gp.engine import checks
from gp.engine.methods import Memory, Method, Proposal, Situation, Standing, standing
from gp.engine.population import Population
from gp.engine.problem import Problem

_LARGEST = sys.float_info.max
_LEAST_GAIN = 1e-3  # of all that a turn has gained; less does not count as progress
_IDLE_SHARE = 1 / 3  # of a long turn, which may pass without progress
_PATIENCE_WITH_RUNS = 10  # times as much, since a run lags behind the best for most of its length


class _Turn(NamedTuple):
    method: int
    runs: int | None
    """Those that the method had finished when it began."""
    began: int
    progressed: int
    """The last generation with progress."""
    first: Standing
    """The best's, when it began."""
    latest: Standing
    """The same at `progressed`."""


class _Memory(NamedTuple):
    turn: _Turn
    leader: int
    """The method with the best individual. Its population is the run's, and takes in migrants."""
    idle: tuple[int, ...]
    """The generations that each method has had since it last made progress."""
    populations: tuple[Population, ...]
    memories: tuple[Memory, ...]


class portfolio(Method):
    """Methods that take turns, each with a population of its own. The first begins.

    A method keeps its turn for as long as it improves on the best so far, or for one of its runs
    if it restarts. The next is the one that has had least for its share since its last progress.

    Args:
        methods: Each method's share, as in `{gp.cma_es(): 3, gp.genetic_algorithm(): 1}`. A list
            makes them equal.
        patience: The generations without progress that end a turn. A long turn gets more.
    """

    def __init__(
        self, methods: Mapping[Method, float] | Sequence[Method], patience: int = 10
    ) -> None:
        self.methods = list(methods) if isinstance(methods, Mapping | Sequence) else []
        if not self.methods or not all(isinstance(each, Method) for each in self.methods):
            raise TypeError(f"portfolio takes methods such as [gp.cma_es()], not {methods!r}")
        shares = methods.values() if isinstance(methods, Mapping) else [1] * len(methods)
        self.shares = [checks.real_number("a share", each, 1e-9, 1e9) for each in shares]
        self.patience = checks.whole_number("patience", patience, 1)
        self.breeds = any(each.breeds for each in self.methods)

    def __repr__(self) -> str:
        pairs = zip(self.methods, self.shares, strict=True)
        shares = ", ".join(f"{method!r}: {share:g}" for method, share in pairs)
        return f"portfolio({{{shares}}}, patience={self.patience})"

    def check(self, problem: Problem) -> None:
        super().check(problem)
        for method in self.methods:
            method.check(problem)

    def most_children(self, settings: Mapping[str, Any]) -> int:
        return max(method.most_children(settings) for method in self.methods)

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        state = _Memory(_Turn(*memory[0]), *memory[1:]) if memory else self._start(run)
        if run.starts_generation:
            populations = _with(state.populations, state.leader, run.population)
            turn = _updated(state.turn, run)
            state = _Memory(turn, state.leader, state.idle, populations, state.memories)
            if self._is_over(state, run.context.generation):
                state = self._next_turn(state, run)
        index = state.turn.method
        if (own := state.populations[index]) is not run.population:
            run = run._replace(population=own)
        proposal = self.methods[index].propose(state.memories[index], run)

        def learn(children: Population) -> Memory:
            return _Memory(*state[:-1], _with(state.memories, index, proposal.learn(children)))

        return Proposal(proposal.offspring, proposal.parents, proposal.survival, learn)

    def end_generation(self, memory: Memory, survivors: Population) -> tuple[Memory, Population]:
        if memory is None:  # the first round was cut short
            return memory, survivors
        turn, leader, idle, populations, memories = memory
        index = _Turn(*turn).method
        own, survivors = self.methods[index].end_generation(memories[index], survivors)
        if index != leader and standing(survivors) < standing(populations[leader]):
            leader = index
        populations, memories = _with(populations, index, survivors), _with(memories, index, own)
        return _Memory(turn, leader, idle, populations, memories), populations[leader]

    def _start(self, run: Situation) -> _Memory:
        count, turn = len(self.methods), self._turn_of(0, None, run)
        return _Memory(turn, 0, (0,) * count, (run.population,) * count, (None,) * count)

    def _turn_of(self, index: int, own: Memory, run: Situation) -> _Turn:
        now, best = run.context.generation, _finite_standing(run.front)
        return _Turn(index, self.methods[index].finished_runs(own), now, now, best, best)

    def _is_over(self, state: _Memory, now: int) -> bool:
        turn, patience = state.turn, self.patience
        if turn.runs is not None:
            if turn.runs != self.methods[turn.method].finished_runs(state.memories[turn.method]):
                return True
            patience *= _PATIENCE_WITH_RUNS
        return now - turn.progressed >= max(patience, _IDLE_SHARE * (now - turn.began))

    def _next_turn(self, state: _Memory, run: Situation) -> _Memory:
        turn, leader, idle, populations, memories = state
        waited = idle[turn.method] + run.context.generation - turn.began
        progressed = turn.progressed > turn.began
        idle = _with(idle, turn.method, 0 if progressed else waited)
        used = np.divide(idle, self.shares)
        if progressed:  # it has just stalled, so another may do better from here
            used[turn.method] = np.inf
        index = int(used.argmin())
        own, best = populations[index], populations[leader].front(1)
        if self.methods[index].breeds and standing(best) < standing(own):  # others read `run.best`
            populations = _with(populations, index, best + own[own.best(len(own) - 1)])
        turn = self._turn_of(index, memories[index], run)
        return _Memory(turn, leader, idle, populations, memories)


def _updated(turn: _Turn, run: Situation) -> _Turn:
    best, part = _finite_standing(run.front), 0 if turn.latest[0] else 1  # feasibility comes first
    if turn.latest[part] - best[part] > _LEAST_GAIN * abs(turn.first[part] - best[part]):
        return _Turn(turn.method, turn.runs, turn.began, run.context.generation, turn.first, best)
    return turn


def _finite_standing(front: Population) -> Standing:
    violation, cost = standing(front)
    return min(violation, _LARGEST), min(cost, _LARGEST)


def _with(items: tuple[Any, ...], index: int, item: Any) -> tuple[Any, ...]:
    return (*items[:index], item, *items[index + 1 :])
