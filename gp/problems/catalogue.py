"""The problems that `python -m gp run` knows by name."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from gp.engine import Problem, checks
from gp.problems import binary, continuous
from gp.problems.ant import ant
from gp.problems.block_stacking import block_stacking
from gp.problems.boolean import multiplexer, multiplier, parity
from gp.problems.inputs import File
from gp.problems.knapsack import knapsack, read_knapsack
from gp.problems.queens import queens
from gp.problems.rule_learning.problem import learn_rules, monk1
from gp.problems.text_matching import match_text
from gp.problems.tsp import tsp
from gp.problems.tsp.tsplib import MAX_CITIES, read_tsplib
from gp.trees import Subroutines

_SENTENCE = "Nothing in biology makes sense except in the light of evolution. "


@dataclass(frozen=True)
class Entry:
    description: str
    make: Callable[..., Problem]
    """Builds the problem. It takes a size, unless `size` is `None`."""
    size: int | None = None
    """The default size."""
    read: Callable[[File], Problem] | None = None

    def build(self, size: int | None = None, file: File | None = None) -> Problem:
        """The problem at the given or the default size, or the instance in a file."""
        if file is not None:
            if self.read is None:
                raise ValueError(f"this problem reads no file, but was given {str(file)!r}")
            if size is not None:
                raise ValueError("give a size or a file, not both: a file has its own size")
            return self.read(file)
        if self.size is not None:
            return self.make(self.size if size is None else checks.whole_number("size", size, 1))
        if size is not None:
            raise ValueError(f"this problem has one size only, but was given {size}")
        return self.make()


def _sentence(letters: int) -> Problem:
    return match_text("".join(islice(cycle(_SENTENCE), letters)))


def _random_knapsack(items: int) -> Problem:
    weights, bonuses = np.random.default_rng(0).integers(1, 100, (2, items))
    return knapsack(weights.tolist(), (weights + bonuses).tolist(), int(weights.sum()) // 3)


def _random_cities(count: int) -> Problem:
    count = checks.whole_number("size", count, 1, MAX_CITIES)
    x, y = np.random.default_rng(0).uniform(0, 1000, (2, count))
    return tsp(np.hypot(x - x[:, None], y - y[:, None]), coordinates=np.column_stack((x, y)))


def _nk(bits: int) -> Problem:
    return binary.nk(bits, min(3, bits - 1))


def _parity(bits: int) -> Problem:
    return parity(bits, genome=Subroutines)


def _monk1() -> Problem:
    rows, classes, names = monk1()
    return learn_rules(rows, classes, names=names)


CATALOGUE: dict[str, Entry] = {
    "onemax": Entry("Make every bit 1; size: bits", binary.onemax, 100),
    "text": Entry("Evolve a sentence; size: letters", _sentence, len(_SENTENCE.strip())),
    "knapsack": Entry(
        "Pack the most value; size: items, or a Pisinger file", _random_knapsack, 100, read_knapsack
    ),
    "queens": Entry("Place queens so that none attacks another; size: queens", queens, 8),
    "tsp": Entry(
        "Find the shortest tour; size: cities, or a TSPLIB file", _random_cities, 100, read_tsplib
    ),
    "royal-road": Entry("Assemble blocks of 8 bits; size: blocks", binary.royal_road, 8),
    "trap": Entry("Escape deceptive traps of 4 bits; size: traps", binary.trap, 10),
    "nk": Entry("Climb a rugged NK landscape with K = 3; size: bits", _nk, 32),
    "rules": Entry("Learn if-then rules for the first MONK problem", _monk1),
    "multiplexer": Entry("Evolve a Boolean multiplexer; size: address bits", multiplexer, 3),
    "parity": Entry("Evolve even parity, with subroutines; size: bits", _parity, 6),
    "multiplier": Entry("Evolve a circuit that multiplies; size: bits a factor", multiplier, 2),
    "blocks": Entry("Evolve a program that stacks blocks to spell a word", block_stacking),
    "ant": Entry("Evolve an ant that follows a trail of food; or a trail file", ant, read=ant),
    "sphere": Entry("Minimise a sum of squares; size: variables", continuous.sphere, 10),
    "rastrigin": Entry("Minimise a rippled bowl; size: variables", continuous.rastrigin, 10),
    "rosenbrock": Entry("Follow a curved valley; size: variables", continuous.rosenbrock, 2),
    "ackley": Entry("Find the hole in a rippled plain; size: variables", continuous.ackley, 10),
    "zdt1": Entry("Two objectives, a convex front; size: variables", continuous.zdt1, 30),
    "zdt2": Entry("Two objectives, a concave front; size: variables", continuous.zdt2, 30),
    "zdt3": Entry("Two objectives, a broken front; size: variables", continuous.zdt3, 30),
}
