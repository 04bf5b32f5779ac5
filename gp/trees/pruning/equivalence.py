"""Tests of whether a smaller program is equivalent: in fitness, or in its results on cases."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Protocol

import numpy as np

from gp.engine.context import Context
from gp.engine.problem import Problem
from gp.trees.evaluation.calling.general import run_on_any
from gp.trees.nodes import NODE, Nodes
from gp.trees.program import Program
from gp.trees.pruning.candidates import IndexedTree, Site
from gp.trees.pruning.incremental import Counterexample, same

_FIRST_BATCH = 8  # later ones grow fourfold; an early candidate often passes
_MAX_COUNTEREXAMPLES = 24
_TOLERANCE = 1e-9


class EquivalenceTest(Protocol):
    def deep_candidates(self, site: Site) -> Iterable[int]:
        """Subtrees below the site that are worth trying, however far down they are."""

    def replace(self, site: Site, candidates: list[int]) -> IndexedTree | None:
        """The tree with the first equivalent candidate at the site, if there is one."""

    def accept(self, row: Nodes) -> bool:
        """Whether this program is equivalent up to rounding. If so, it becomes the reference."""


class SameFitness:
    """A fitness is a black box, so each variant of the program is evaluated in full."""

    def __init__(self, tree: IndexedTree, problem: Problem) -> None:
        self._problem, self._vocabulary = problem, tree.vocabulary
        [self._reference] = self._evaluate([Program.from_row(tree.vocabulary, tree.row)])

    def deep_candidates(self, site: Site) -> Iterable[int]:
        return ()

    def replace(self, site: Site, candidates: list[int]) -> IndexedTree | None:
        count = _FIRST_BATCH
        while candidates:
            variants = [site.tree.replaced(site, candidate) for candidate in candidates[:count]]
            for variant, fitness in zip(variants, self._try_evaluate(variants), strict=True):
                if fitness is not None and same(fitness, self._reference):
                    return IndexedTree(variant, self._vocabulary)
            candidates, count = candidates[count:], 4 * count
        return None

    def accept(self, row: Nodes) -> bool:
        [fitness] = self._try_evaluate([row])
        if close := _close(fitness, self._reference):
            self._reference = fitness
        return close

    def _evaluate(self, programs: list[Program]) -> list[Any]:
        """Each one's costs, followed by its violation of the constraints."""
        genome = self._problem.genome
        scored = self._problem.evaluator.final_population(
            genome.pack_to_score(programs), Context(genome)
        )
        return np.column_stack((scored.costs, scored.violations)).tolist()

    def _try_evaluate(self, variants: list[Nodes]) -> list[Any]:
        """The same, with None for a variant that makes a function raise."""
        longest = max(variant.nbytes for variant in variants)
        padded = b"".join(variant.tobytes().ljust(longest, b"\0") for variant in variants)
        rows = np.frombuffer(padded, NODE).reshape(len(variants), -1)
        with suppress(Exception):
            return self._evaluate(Program.from_rows(self._vocabulary, rows))
        return [None] if len(variants) == 1 else [self._try_evaluate([v])[0] for v in variants]


class SameResults:
    """A variant runs on all the cases only if it passes the counterexamples to earlier variants."""

    def __init__(self, tree: IndexedTree, cases: Sequence[Sequence[Any]]) -> None:
        self._vocabulary, self._cases = tree.vocabulary, cases
        columns = zip(*cases, strict=True) if tree.vocabulary.numeric else ()
        self._columns = [np.array(column) for column in columns]
        self._reference = self._results(tree.row)
        self._counterexamples: deque[Counterexample] = deque(maxlen=_MAX_COUNTEREXAMPLES)

    def deep_candidates(self, site: Site) -> Iterable[int]:
        tree, at, _ = site
        if at not in tree.main or not self._counterexamples:
            return ()
        below: Iterable[int] = range(at + 1, at + tree.spans[at])
        for example in self._counterexamples:
            below = example.equal_to(at, below)
        return below

    def replace(self, site: Site, candidates: list[int]) -> IndexedTree | None:
        in_main = site.at in site.tree.main
        for example in self._counterexamples if in_main else ():
            candidates = candidates and example.passing(site, candidates)
        while candidates:
            candidate, *candidates = candidates
            variant = site.tree.replaced(site, candidate)
            with suppress(Exception):  # a smaller program may make a function raise
                case = self._first_difference(self._results(variant[: variant.item(0)[1]]))
                if case is None:
                    self._update_counterexamples(site, candidate)
                    return IndexedTree(variant, self._vocabulary)
                if in_main:
                    self._counterexamples.appendleft(Counterexample(site.tree, self._cases[case]))
                    candidates = self._counterexamples[0].passing(site, candidates)
        return None

    def accept(self, row: Nodes) -> bool:
        with suppress(Exception):  # a function may raise for a number that is rounded differently
            if _close(results := self._results(row), self._reference):
                self._reference = results
                self._counterexamples.clear()
                return True
        return False

    def _update_counterexamples(self, site: Site, candidate: int) -> None:
        """A change in a subroutine may alter any value, so it discards them all."""
        examples, self._counterexamples = self._counterexamples, deque(maxlen=_MAX_COUNTEREXAMPLES)
        if site.at in site.tree.main:
            for example in examples:
                example.update(site, candidate)
            self._counterexamples = examples

    def _results(self, row: Nodes) -> Any:
        if self._columns:
            return np.atleast_2d(run_on_any(row, self._vocabulary, self._columns)).T
        program = Program.from_row(self._vocabulary, row)
        return [program(*case) for case in self._cases]

    def _first_difference(self, results: Any) -> int | None:
        wanted = self._reference
        if self._columns:
            agree = ((results == wanted) | (results != results) & (wanted != wanted)).all(axis=1)
        else:
            agree = np.array(list(map(same, results, wanted)))
        return None if agree.all() else int(agree.argmin())


def _close(found: Any, wanted: Any) -> bool:
    with suppress(TypeError, ValueError):  # they are not all numbers
        return same(found, wanted) or np.allclose(found, wanted, _TOLERANCE, 0, equal_nan=True)
    return False
