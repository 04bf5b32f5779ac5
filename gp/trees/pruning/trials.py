"""Whether a piece will do in place of a subtree: by a problem's fitness, or on rows of inputs."""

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
from gp.trees.pruning.draft import Draft, Step
from gp.trees.pruning.incremental import Witness, same

_FIRST_BATCH = 8  # each is four times the last, as an early piece often does
_MOST_WITNESSES = 24
_ROUNDING = 1e-9


class Trial(Protocol):
    def likely(self, draft: Draft, at: int) -> Iterable[int]:
        """Subtrees below `at` that are worth trying, however far down they are."""

    def shrunk(self, draft: Draft, at: int, path: list[Step], pieces: list[int]) -> Draft | None:
        """The draft with the first of these pieces that will do at `at`, if any will."""

    def adopts(self, row: Nodes) -> bool:
        """Whether this program will do but for rounding. If so, it is now the one to match."""


class ByFitness:
    """A fitness shows nothing of a program's inside, so each rival is scored whole."""

    def __init__(self, draft: Draft, problem: Problem) -> None:
        self._problem, self._vocabulary = problem, draft.vocabulary
        [self._wanted] = self._judged([Program.from_row(draft.vocabulary, draft.row)])

    def likely(self, draft: Draft, at: int) -> Iterable[int]:
        return ()

    def shrunk(self, draft: Draft, at: int, path: list[Step], pieces: list[int]) -> Draft | None:
        count = _FIRST_BATCH
        while pieces:
            rivals = [draft.replaced(at, path, piece) for piece in pieces[:count]]
            for rival, fitness in zip(rivals, self._scores(rivals), strict=True):
                if fitness is not None and same(fitness, self._wanted):
                    return Draft(rival, self._vocabulary)
            pieces, count = pieces[count:], 4 * count
        return None

    def adopts(self, row: Nodes) -> bool:
        [fitness] = self._scores([row])
        if close := _close(fitness, self._wanted):
            self._wanted = fitness
        return close

    def _judged(self, programs: list[Program]) -> list[Any]:
        """Each one's costs, and then how far it breaks the constraints."""
        genome = self._problem.genome
        scored = self._problem.evaluator.final_population(
            genome.pack_to_score(programs), Context(genome)
        )
        return np.column_stack((scored.costs, scored.violations)).tolist()

    def _scores(self, rivals: list[Nodes]) -> list[Any]:
        """None for one that fails: a smaller program may give a function what it refuses."""
        longest = max(rival.nbytes for rival in rivals)
        padded = b"".join(rival.tobytes().ljust(longest, b"\0") for rival in rivals)
        rows = np.frombuffer(padded, NODE).reshape(len(rivals), -1)
        with suppress(Exception):
            return self._judged(Program.from_rows(self._vocabulary, rows))
        return [None] if len(rivals) == 1 else [self._scores([rival])[0] for rival in rivals]


class ByResults:
    """A rival runs on all the cases only if it passes the witnesses: cases that refuted others."""

    def __init__(self, draft: Draft, cases: Sequence[Sequence[Any]]) -> None:
        self._vocabulary, self._cases = draft.vocabulary, cases
        columns = zip(*cases, strict=True) if draft.vocabulary.numeric else ()
        self._columns = [np.array(column) for column in columns]
        self._wanted = self._results(draft.row)
        self._witnesses: deque[Witness] = deque(maxlen=_MOST_WITNESSES)

    def likely(self, draft: Draft, at: int) -> Iterable[int]:
        if at not in draft.main or not self._witnesses:
            return ()
        below: Iterable[int] = range(at + 1, at + draft.spans[at])
        for witness in self._witnesses:
            below = witness.equals(at, below)
        return below

    def shrunk(self, draft: Draft, at: int, path: list[Step], pieces: list[int]) -> Draft | None:
        witnessed = at in draft.main
        for witness in self._witnesses if witnessed else ():
            pieces = pieces and witness.passed(draft, path, pieces)
        while pieces:
            piece, *pieces = pieces
            rival = draft.replaced(at, path, piece)
            with suppress(Exception):  # a smaller program may give a function what it refuses
                case = self._first_difference(self._results(rival[: rival.item(0)[1]]))
                if case is None:
                    self._follow(draft, at, path, piece)
                    return Draft(rival, self._vocabulary)
                if witnessed:
                    self._witnesses.appendleft(Witness(draft, self._cases[case]))
                    pieces = self._witnesses[0].passed(draft, path, pieces)
        return None

    def adopts(self, row: Nodes) -> bool:
        with suppress(Exception):  # a function may refuse a number that is rounded differently
            if _close(results := self._results(row), self._wanted):
                self._wanted = results
                self._witnesses.clear()
                return True
        return False

    def _follow(self, draft: Draft, at: int, path: list[Step], piece: int) -> None:
        """A change in a subroutine may alter any value, so no witness outlasts one."""
        witnesses, self._witnesses = self._witnesses, deque(maxlen=_MOST_WITNESSES)
        if at in draft.main:
            for witness in witnesses:
                witness.follow(draft, at, path, piece)
            self._witnesses = witnesses

    def _results(self, row: Nodes) -> Any:
        if self._columns:
            return np.atleast_2d(run_on_any(row, self._vocabulary, self._columns)).T
        program = Program.from_row(self._vocabulary, row)
        return [program(*case) for case in self._cases]

    def _first_difference(self, results: Any) -> int | None:
        wanted = self._wanted
        if self._columns:
            agree = ((results == wanted) | (results != results) & (wanted != wanted)).all(axis=1)
        else:
            agree = np.array(list(map(same, results, wanted)))
        return None if agree.all() else int(agree.argmin())


def _close(found: Any, wanted: Any) -> bool:
    with suppress(TypeError, ValueError):  # they are not all numbers
        return same(found, wanted) or np.allclose(found, wanted, _ROUNDING, 0, equal_nan=True)
    return False
