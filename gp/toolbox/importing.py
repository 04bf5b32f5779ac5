"""An existing DEAP toolbox as a problem, with the toolbox's own operators."""

import array
import copy
import functools
import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
from deap import base, tools
from deap.gp import PrimitiveTree
from numpy.typing import NDArray

from gp.engine import (
    Problem,
    cases,
    epsilon_lexicase,
    lexicase,
    roulette,
    stochastic_universal,
    tournament,
)
from gp.engine.context import Context
from gp.engine.deap_operators import DeapSelection, seeded_globals
from gp.engine.genome import Genes, Indices
from gp.engine.problem import Options
from gp.engine.settings import Settings
from gp.toolbox.cloning import clone, is_flat
from gp.toolbox.evaluating import MappedCalls, SeededCalls
from gp.toolbox.objects import Objects

Operator = Callable[..., Any]

_SWAPPING_SLICES = (tools.cxOnePoint, tools.cxTwoPoint)


def from_toolbox(
    toolbox: base.Toolbox,
    target: float | Sequence[float | None] | None = None,
    **options: Unpack[Options],
) -> Problem:
    """The problem that a DEAP toolbox describes.

    A `select` that keeps the best, such as `selNSGA2`, chooses the survivors. Runs seed the
    global generators for the toolbox's functions, and put them back afterwards.

    Args:
        toolbox: It needs `evaluate`, and `individual` or `population`, whose fitness weights give
            the directions. `mate`, `mutate`, `select`, `clone` and `map` are used if it has them.
        target: A fitness that is good enough to stop at.
        **options: The keywords of `Problem`.
    """
    if not isinstance(toolbox, base.Toolbox):
        raise TypeError(f"toolbox must be a deap.base.Toolbox, not {toolbox!r}")
    if not hasattr(toolbox, "evaluate"):
        raise ValueError("toolbox has no evaluate: register the fitness under that name")
    genome = ToolboxIndividuals(toolbox)
    directions = tuple("max" if weight > 0 else "min" for weight in genome.weights)
    selection = _our_selection(getattr(toolbox, "select", None), len(directions))
    has_own_map = _function_of(toolbox.map) is not map
    fitness: Any = MappedCalls(toolbox) if has_own_map else SeededCalls(toolbox.evaluate)
    if isinstance(selection, lexicase) and len(set(directions)) == 1:
        fitness, directions = cases(fitness), directions[:1]
    direction = directions[0] if len(directions) == 1 else directions
    problem = Problem(genome, fitness, direction, target, **options)
    own: Settings = {"select": selection} if selection else _place_selection(toolbox, problem)
    problem.defaults = own | problem.defaults
    return problem


class ToolboxIndividuals(Objects):
    """The individuals that a toolbox makes."""

    def __init__(self, toolbox: base.Toolbox) -> None:
        if not hasattr(toolbox, "individual") and not hasattr(toolbox, "population"):
            raise ValueError("toolbox has neither individual nor population: register one")
        self._toolbox = toolbox
        super().__init__(self._new)
        with seeded_globals(Context(self, seed=0)):
            self._sample = self._new()
        if not isinstance(getattr(self._sample, "fitness", None), base.Fitness):
            raise TypeError(
                "the toolbox's individuals must have a fitness, as those from "
                f"creator.create(..., fitness=...) do, but it made a {type(self._sample).__name__}"
            )
        self._kind = type(self._sample)
        self._unscored = copy.deepcopy(self._sample.fitness)
        del self._unscored.values
        self.weights: tuple[float, ...] = self._unscored.weights
        self._own_clone = None if _function_of(toolbox.clone) is copy.deepcopy else toolbox.clone

    def __repr__(self) -> str:
        return f"ToolboxIndividuals({self._kind.__name__})"

    def _copy(self, individual: Any) -> Any:
        if type(individual) is not tuple:
            return self._own_clone(individual) if self._own_clone else clone(individual)
        twin = list.__new__(self._kind)
        list.extend(twin, individual)
        twin.fitness = fitness = object.__new__(type(self._unscored))
        fitness.__dict__.update(self._unscored.__dict__)
        return twin

    def pack(self, individuals: Sequence[Any]) -> Genes:
        """Plain lists will do in place of the toolbox's class."""
        kind = self._kind
        return self.from_deap(
            [self._copy(each if hasattr(each, "fitness") else kind(each)) for each in individuals]
        )

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        return super().from_deap(list(map(self._stored, individuals)))

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        return ~np.fromiter(map(_alike, children, genes[parents]), np.bool_)

    def _stored(self, individual: Any) -> Any:
        """One that has only its genes is kept as a tuple, which is quick to copy and compare."""
        individual.fitness = self._unscored  # DEAP's penalty decorators read its weights
        bare = type(individual) is self._kind and len(individual.__dict__) == 1
        return (
            tuple(individual)
            if bare and not self._own_clone and is_flat(individual)
            else individual
        )

    def defaults(self) -> Settings:
        return {
            "crossover": self._operator("mate"),
            "crossover_rate": 0.5,
            "mutate": self._operator("mutate"),
            "mutation_rate": 0.2,
            "population": 300,
        }

    def statistics(self, genes: Genes) -> dict[str, float]:
        if isinstance(self._sample, PrimitiveTree):
            return {"size": sum(map(len, genes)) / len(genes)}
        if _is_forest(self._sample):
            return {"size": sum(len(tree) for trees in genes for tree in trees) / len(genes)}
        return {}

    def _new(self, _: random.Random | None = None) -> Any:
        toolbox = self._toolbox
        return toolbox.individual() if hasattr(toolbox, "individual") else toolbox.population(1)[0]

    def _operator(self, name: str) -> Operator | None:
        if (operator := getattr(self._toolbox, name, None)) is None:
            return None
        function = _function_of(operator)
        varied = operator
        if _is_forest(self._sample) and getattr(function, "__module__", "") == "deap.gp":
            varied = functools.partial(_on_one_tree, operator, self._psets_for(operator))
        elif isinstance(self._sample, np.ndarray) and inspect.unwrap(function) in _SWAPPING_SLICES:
            varied = functools.partial(_on_lists, operator)
        return _Registered(varied, operator)

    def _psets_for(self, operator: Any) -> Sequence[Any] | None:
        """The set of each tree in a list, if the operator has yet to be given one."""
        pset = inspect.signature(operator).parameters.get("pset")
        if pset is None or pset.default is not pset.empty:
            return None
        keywords = getattr(getattr(self._toolbox, "compile", None), "keywords", {})
        if "psets" not in keywords:
            raise ValueError(
                "the toolbox's operators need each tree's primitive set: "
                "register compile as gp.compileADF with psets=..."
            )
        return keywords["psets"]


class _Registered:
    """An operator under the name that it was registered with."""

    def __init__(self, varied: Operator, registered: Operator) -> None:
        self._varied = varied
        self.func, self.keywords = _function_of(registered), getattr(registered, "keywords", {})

    def __call__(self, *parents: Any) -> Any:
        return self._varied(*parents)


def _function_of(registered: Any) -> Any:
    return getattr(registered, "func", registered)


def _alike(child: Any, parent: Any) -> bool:
    """False if in doubt, as for one with attributes beside its fitness."""
    if child is parent or type(child) is not type(parent):
        return child is parent
    if isinstance(child, np.ndarray | array.array):
        return len(vars(child)) == len(vars(parent)) == 1 and np.array_equal(child, parent)
    return type(child) is tuple and child == parent


def _is_forest(individual: Any) -> bool:
    """Whether it is a list of trees, as a program with automatically defined functions is."""
    return isinstance(individual, list) and any(isinstance(x, PrimitiveTree) for x in individual)


def _on_one_tree(operator: Operator, psets: Sequence[Any] | None, *parents: Any) -> Any:
    place = random.randrange(len(parents[0]))
    keywords = {"pset": psets[place]} if psets else {}
    trees = operator(*(parent[place] for parent in parents), **keywords)
    for parent, tree in zip(parents, trees, strict=True):
        parent[place] = tree
    return parents


def _on_lists(operator: Operator, *parents: Any) -> Any:
    """Slices of arrays are views, so swapping them would lose one parent's genes."""
    children = operator(*(parent.tolist() for parent in parents))
    for parent, child in zip(parents, children, strict=True):
        parent[:] = child
    return parents


def _our_selection(select: Any, objectives: int) -> Any:
    """Our twin of DEAP's selection, which copies no individuals and is right when minimising."""
    function, keywords = _function_of(select), getattr(select, "keywords", {})
    if objectives > 1:
        if function is tools.selLexicase:
            return lexicase()
        if function in (tools.selEpsilonLexicase, tools.selAutomaticEpsilonLexicase):
            return epsilon_lexicase(keywords.get("epsilon"))
        return None
    if function is tools.selTournament and keywords.keys() == {"tournsize"}:
        return tournament(keywords["tournsize"])
    wheels = {
        tools.selRoulette: roulette,
        tools.selStochasticUniversalSampling: stochastic_universal,
    }
    return next((ours() for theirs, ours in wheels.items() if function is theirs), None)


def _place_selection(toolbox: base.Toolbox, problem: Problem) -> Settings:
    if not hasattr(toolbox, "select"):
        return {}
    try:
        DeapSelection(toolbox.select).check(problem)
    except ValueError:  # it puts no pressure on a whole population
        return {"survive": toolbox.select, "select": tournament(2), "crossover_rate": 0.9}
    return {"select": toolbox.select}
