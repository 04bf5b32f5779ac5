"""Noisy problems: common random numbers within a generation, and fixed ones for validation."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence


class Instance(NamedTuple):
    """The conditions under which a noisy fitness is called."""

    seed: int | None
    generation: int
    validating: bool = False

    def entropy(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.generation, self.validating))

    def arguments(self, names: Sequence[str]) -> dict[str, Any]:
        """Each call gets a generator of its own, so what one draws takes nothing from the next."""
        arguments: dict[str, Any] = {"generation": self.generation} if "generation" in names else {}
        if "rng" in names:
            entropy: Any = _CachedSeedSequence(self)  # NumPy's types name only its own kind
            arguments["rng"] = np.random.Generator(np.random.PCG64(entropy))
        return arguments


class _CachedSeedSequence(ISpawnableSeedSequence):
    """An instance's seed sequence with its state cached, which is 90% of making a generator."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    @cached_property
    def _parent(self) -> np.random.SeedSequence:
        return self._instance.entropy()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return _seed_words(self._instance, n_words, dtype).copy()

    def spawn(self, n_children: int) -> Any:
        return self._parent.spawn(n_children)


@lru_cache(maxsize=64)
def _seed_words(instance: Instance, count: int, dtype: Any) -> Any:
    return instance.entropy().generate_state(count, dtype)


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


def with_instances(
    function: Callable[..., Any], instances: Iterable[Instance]
) -> Callable[[Any], Any]:
    """The fitness as a function of one argument, whose calls use `instances` in turn."""
    names, remaining = list(noise_parameters(function)), iter(instances)
    if not names:
        return function
    return lambda individual: function(individual, **next(remaining).arguments(names))
