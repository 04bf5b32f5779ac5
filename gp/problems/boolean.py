"""Boolean benchmarks (multiplexer, parity, multiplier), and any other truth table."""

from collections.abc import Callable

import numpy as np
from deap.gp import PrimitiveSetTyped
from numpy.typing import ArrayLike, NDArray

from gp.encodings.cartesian import Cartesian
from gp.engine import Problem, checks
from gp.engine.settings import Settings
from gp.trees.base import Programs, Representation, TreeGenome
from gp.trees.evaluation.inputs import genome_for_table
from gp.trees.evaluation.truth_table import TruthTable
from gp.trees.genome import Trees
from primitives import PrimitiveSet

MAX_INPUTS = 20

_TREE_DEFAULTS: Settings = {"population": 2000, "generations": 1000}


def truth_table(
    pset: PrimitiveSetTyped,
    inputs: ArrayLike,
    outputs: ArrayLike,
    *,
    genome: Representation = Trees,
    name: str = "Truth table",
) -> Problem:
    """Find a Boolean program that gives `outputs` on the rows of `inputs`.

    Fitness is the number of outputs that are right, and the target is all of them.

    Args:
        pset: A primitive set of truth values, ours or plain DEAP's.
        inputs: A row of truth values, or of 0 and 1, for each case. A data frame's columns are
            found by name.
        outputs: The wanted result of each case, or a row of them for several outputs.
        genome: A genome of programs, or a class that makes one from `pset`, such as
            `gp.Subroutines`.
        name: The problem's title in reports.
    """
    programs = genome_for_table(pset, genome)
    fitness = TruthTable(programs, inputs, outputs)
    defaults = _TREE_DEFAULTS.copy() if isinstance(programs, TreeGenome) else None
    return Problem(programs, fitness, "max", fitness.outputs.size, name=name, defaults=defaults)


def multiplexer(address_bits: int = 3, *, genome: Representation = Trees) -> Problem:
    """Give the data bit that the address bits point to, with `and`, `or`, `not` and `if`.

    The inputs are a0, a1, ..., lowest first, and then d0, d1, ... Three address bits make the
    11-multiplexer, with 2,048 cases.
    """
    bits = checks.whole_number("address_bits", address_bits, 1, 4)
    names = [f"a{i}" for i in range(bits)] + [f"d{i}" for i in range(2**bits)]
    cases = _all_cases(len(names))
    addresses = np.arange(len(cases)) % 2**bits
    pset = PrimitiveSet(dict.fromkeys(names, bool), ["and", "or", "not", "if"], output=bool)
    outputs = cases[np.arange(len(cases)), bits + addresses]
    genome = Trees(pset, max_size=2 ** (bits + 4)) if genome is Trees else genome
    return truth_table(pset, cases, outputs, genome=genome, name=f"{len(names)}-multiplexer")


def parity(n: int = 5, *, genome: Representation = Trees) -> Problem:
    """Tell whether an even number of d0, d1, ... are true, with `and`, `or`, `nand` and `nor`.

    Past five bits it needs `genome=gp.Subroutines`.
    """
    cases = _all_cases(checks.whole_number("n", n, 1, MAX_INPUTS))
    inputs = {f"d{i}": bool for i in range(n)}
    pset = PrimitiveSet(inputs, ["and", "or", "nand", "nor"], output=bool)
    genome = Trees(pset, max_size=256) if genome is Trees else genome
    even = cases.sum(axis=1) % 2 == 0
    return truth_table(pset, cases, even, genome=genome, name=f"Even-{n} parity")


def multiplier(bits: int = 2, *, genome: Programs | Callable[..., Programs] = Cartesian) -> Problem:
    """Give the bits of the product of two numbers, with `and`, `or`, `xor` and `nand`.

    The inputs are a0, a1, ... and b0, b1, ..., lowest first, as are the outputs. `genome` must
    take `outputs=`, as `gp.Cartesian`, `gp.Linear` and `gp.Stack` do.
    """
    bits = checks.whole_number("bits", bits, 1, MAX_INPUTS // 2)
    names = [f"{factor}{i}" for factor in "ab" for i in range(bits)]
    pset = PrimitiveSet(dict.fromkeys(names, bool), ["and", "or", "xor", "nand"], output=bool)
    cases = _all_cases(2 * bits)
    b, a = np.divmod(np.arange(len(cases)), 2**bits)
    programs = genome(pset, outputs=2 * bits) if callable(genome) else genome
    return truth_table(pset, cases, cases[a * b], genome=programs, name=f"{bits}-bit multiplier")


def _all_cases(inputs: int) -> NDArray[np.bool_]:
    numbers = np.arange(2**inputs)
    return np.column_stack([numbers >> bit & 1 == 1 for bit in range(inputs)])
