"""The fitness of a program on examples, which also prunes the programs that get them all right."""

import copy
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from gp.engine.context import Context
from gp.engine.evaluation.domain import Domain
from gp.engine.evaluation.fitness import Scores
from gp.engine.genome import Floats, Genes, Genome
from gp.problems.program_synthesis.errors import Stages, score_programs
from gp.problems.program_synthesis.examples import Examples, size_of
from gp.problems.program_synthesis.library import LARGEST, enumerate_library
from gp.problems.program_synthesis.material import Material, material_for
from gp.problems.program_synthesis.sampling import informed_sample
from gp.trees import Trees
from gp.trees.evaluation.fitness import ProgramFitness
from gp.trees.generic.cases import MAX_STEPS, Cases
from gp.trees.generic.code import Code
from gp.trees.nodes import NODE, Nodes
from primitives.generic.primitive_set import CLASSES
from primitives.generic.runtime.memory import MAX_LENGTH

SAMPLE = 32
"""How many examples every program is tried on."""

_SUMS = 6  # columns for the other examples
_CONSIDERED = 300  # examples, from which the sample is chosen
_INFORMANTS = 1500  # the programs by which it is chosen
_PYTHON_EFFORT = 0.05  # of the usual library, if a function runs in Python


class ExampleErrors(ProgramFitness):
    """A value for each example of an informed sample, and a few more for sums over the others."""

    per_case = rewrites = True
    genome: Trees

    def __init__(self, genome: Trees, examples: Examples, tolerance: float) -> None:
        self.genome, self.examples, self.tolerance = genome, examples, tolerance
        contains = partial(_has_symbols, _symbols(genome))
        self.domain = Domain("gp.Trees over the problem's own pset", contains)
        self.__name__ = f"errors on {len(examples.rows)} examples"

    def __reduce__(self) -> tuple[Any, ...]:
        return ExampleErrors, (self.genome, self.examples, self.tolerance)

    def _made_for(self, genome: Any) -> Self:
        adapted = copy.copy(self)
        vars(adapted).update(vars(self), genome=genome)  # with the library, as the ops are the same
        return adapted

    @cached_property
    def _by_size(self) -> list[tuple[Any, ...]]:
        def size(row: tuple[Any, ...]) -> tuple[int, float]:
            return size_of(row), sum(abs(each) for each in row if isinstance(each, int | float))

        return sorted(self.examples.rows, key=size)

    @cached_property
    def material(self) -> Material:
        vocabulary = self.genome.vocabulary
        effort = _PYTHON_EFFORT if vocabulary.cached(Code, vocabulary.pooled).calls_python else 1.0
        library = enumerate_library(vocabulary, self._by_size, effort)
        return material_for(vocabulary, library, self.examples.inputs_only())

    @cached_property
    def _programs(self) -> Nodes:
        return self.material.library.programs(CLASSES.index(self.genome.vocabulary.output))

    def enumerated(self, genome: Trees, start: int, count: int) -> Nodes:
        """A run of the library's programs, from the smallest, without those that are too large."""
        programs, most = self._programs[start : start + count], min(genome.max_size, LARGEST)
        programs = programs[genome.sizes(programs) <= min(most, genome.max_depth + 1)]
        genes = np.zeros((len(programs), genome.max_size), NODE)
        genes[:, :most] = programs[:, :most]
        return genes

    @cached_property
    def _staged(self) -> tuple[Cases, Stages]:
        everyone = list(range(len(self._by_size)))
        sample = self._informed_sample() if len(everyone) > SAMPLE else everyone
        rest = np.random.default_rng(0).permutation(np.setdiff1d(everyone, sample)).tolist()
        return self._laid_out(sample + rest, len(sample))

    def _laid_out(self, positions: list[int], stage: int) -> tuple[Cases, Stages]:
        """The limits follow the examples' sizes, so that a runaway loop costs little."""
        rows = [self._by_size[at] for at in positions]
        cases, sizes = Cases(self.genome.vocabulary, rows), list(map(size_of, rows))
        starts, types = np.append(np.arange(0, len(rows), stage), len(rows)), self.examples.outputs
        steps = min(1000 * max(stage, SAMPLE) + 30 * sum(sizes[:stage]), MAX_STEPS)
        most_steps = min(30 * steps + 100 * stage * max(sizes), MAX_STEPS)
        limits = steps, min(200 + 3 * max(sizes[:stage]), MAX_LENGTH), most_steps
        return cases, Stages(starts, cases.extras, np.array(types), self.tolerance, *limits)

    def _informed_sample(self) -> list[int]:
        count, outputs = len(self._by_size), len(self.examples.outputs)
        considered = np.unique(np.linspace(0, count - 1, _CONSIDERED).astype(int))
        cases, stages = self._laid_out(considered.tolist(), len(considered))
        programs = self._programs[:_INFORMANTS]
        errors = np.zeros((len(programs), len(considered), outputs))
        cases.call(score_programs, programs, stages, errors.reshape(-1, len(considered) * outputs))
        return considered[informed_sample(errors.sum(axis=2).T == 0, SAMPLE)].tolist()

    def score_rows(self, rows: Nodes) -> Floats:
        self.genome.check_output(rows)
        cases, stages = self._staged
        width = stages.starts[1] * len(stages.types) + min(_SUMS, len(stages.starts) - 2)
        table = np.zeros((len(rows), width))
        cases.call(score_programs, rows, stages, table)
        return table

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        before, self.thread_safe = scores.count, not self._staged[0].code.calls_python
        super().run(genes, scores, context)
        had_answer = context.parents is not None and not context.parents.population.costs.all()
        if context.seed is None or had_answer or scores.count == before:  # only a search has a seed
            return
        if len(right := np.flatnonzero(~scores.table()[before:].any(axis=1))):
            from gp.problems.program_synthesis.pruning import pruned  # which imports this module

            # Of equals, the engine takes the first as its best.
            genes[right[0]] = pruned(genes[right], self, context)

    def are_right(self, rows: Nodes) -> Any:
        return ~self.score_rows(rows).any(axis=1)


def _has_symbols(wanted: list[Any], genome: Genome) -> bool:
    return isinstance(genome, Trees) and _symbols(genome) == wanted


def _symbols(genome: Trees) -> list[Any]:
    """What the library's ops mean."""
    return [(s.label, s.takes, s.gives, s.meaning) for s in genome.vocabulary.symbols]
