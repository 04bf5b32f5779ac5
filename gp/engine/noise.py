"""Noisy problems: instances that rivals share, and fixed ones on which the best is chosen."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Instance(NamedTuple):
    """The conditions under which a noisy fitness is called."""

    seed: int | None
    generation: int
    validating: bool = False

    def arguments(self, names: Sequence[str]) -> dict[str, Any]:
        """Each call gets a generator of its own, so what one draws takes nothing from the next."""
        entropy = np.random.SeedSequence(self.seed, spawn_key=(self.generation, self.validating))
        offered = {"rng": np.random.default_rng(entropy), "generation": self.generation}
        return {name: offered[name] for name in names}


def validation_instances(count: int, individuals: int) -> list[Instance]:
    """The same for every run and seed, so that results can be compared."""
    return [Instance(0, number, True) for number in range(count) for _ in range(individuals)]


def noise_parameters(function: Any) -> dict[str, inspect.Parameter]:
    """Which of `rng` and `generation` a fitness takes after its individual."""
    while hasattr(function, "per_case") and hasattr(function, "function"):  # batch, cases
        function = function.function
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # some built-ins have no signature
        return {}
    return {each.name: each for each in parameters[1:] if each.name in ("rng", "generation")}


def meeting(function: Callable[..., Any], instances: Iterable[Instance]) -> Callable[[Any], Any]:
    """The fitness as a function of one argument, whose calls meet `instances` in turn."""
    names, remaining = list(noise_parameters(function)), iter(instances)
    if not names:
        return function
    return lambda individual: function(individual, **next(remaining).arguments(names))
