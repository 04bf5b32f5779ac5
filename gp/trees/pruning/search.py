"""Goes through a program from the root, and shrinks each subtree that it can."""

import reprlib
import warnings
from collections.abc import Sequence, Sized
from itertools import product
from typing import Any

from gp.engine.problem import Problem
from gp.trees.base import Programs
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from gp.trees.pruning.algebra import collected
from gp.trees.pruning.draft import Draft
from gp.trees.pruning.trials import ByFitness, ByResults, Trial
from gp.trees.symbols import Kind
from gp.trees.text.parsing import parse
from gp.trees.vocabulary import Vocabulary

_MOST_BOOLEAN_INPUTS = 16


def prune(program: Program, on: Problem | Sequence[Sequence[Any]] | None = None) -> Program:
    """The program without the parts that make no difference, and with like terms collected.

    Args:
        program: It stays as it is.
        on: Rows of inputs, on which the results stay the same; or a problem, whose fitness does.
            Without it, a program of truth values is tried on all its cases, and one of numbers is
            shortened by algebra alone.

    Each subtree gives way to the smallest of its own subtrees, or to a leaf, that will do. In a
    large one, only the 64 nearest its root are tried, and on rows those with the same values.
    That changes no digit. Collecting terms rounds differently, so it is kept only if the results
    or the fitness agree to nine digits.
    """
    if not isinstance(program, Program) or program.vocabulary.structure.shared:
        raise TypeError(f"program must be a tree, such as result.best, not {program!r}")
    row, vocabulary = program.row, program.vocabulary
    if on is None and vocabulary.repeatable and not _has_few_cases(vocabulary):
        return Program.from_row(vocabulary, collected(row, vocabulary))
    if not isinstance(on, Problem):
        if hasattr(program, "world"):
            raise TypeError("a world's program is pruned by fitness: gp.prune(program, problem)")
        draft = Draft.of(row, vocabulary)
        return Program.from_row(
            vocabulary, _pruned(draft, ByResults(draft, _cases(on, vocabulary)))
        )
    if not isinstance(genome := on.genome, Programs):
        raise TypeError(f"on must be a problem of programs, not {on!r}")
    if genome.vocabulary is not vocabulary and not genome.vocabulary.structure.shared:
        # Once, rather than for each rival that the problem is given.
        row, vocabulary = parse(program.prefix(), genome.vocabulary), genome.vocabulary
    draft = Draft.of(row, vocabulary)
    pruned = Program.from_row(vocabulary, _pruned(draft, ByFitness(draft, on)))
    return genome.unpack(genome.pack_to_score([pruned]))[0]


def _has_few_cases(vocabulary: Vocabulary) -> bool:
    kinds = [symbol.gives for symbol in vocabulary.symbols if symbol.kind is Kind.INPUT]
    return set(kinds) == {bool} and len(kinds) <= _MOST_BOOLEAN_INPUTS


def _cases(cases: Any, vocabulary: Vocabulary) -> Sequence[Sequence[Any]]:
    count = len(vocabulary.inputs)
    if cases is None and _has_few_cases(vocabulary):
        cases = list(product((False, True), repeat=count))
    if cases is None:
        raise TypeError(
            "algebra alone cannot prune a program whose functions run in Python: use "
            "gp.prune(program, rows) with rows of inputs, or gp.prune(program, problem)"
        )
    if not isinstance(cases, Sized):
        raise TypeError(
            f"on must be rows of inputs or a problem, not {reprlib.repr(cases)}: to keep a "
            "fitness, pass the gp.Problem that has it"
        )
    cases = cases.to_numpy() if hasattr(cases, "to_numpy") else cases
    if len(cases) == 0 or not all(
        hasattr(case, "__len__") and len(case) == count for case in cases
    ):
        raise ValueError(f"on must have rows of {count} inputs")
    return list(cases)


def _pruned(draft: Draft, trial: Trial) -> Nodes:
    with warnings.catch_warnings(action="ignore"):  # they would be about programs nobody sees
        row, vocabulary = _shrunk(draft, trial), draft.vocabulary
        shorter = collected(row, vocabulary)
        if len(shorter) < len(row) and trial.adopts(shorter):
            row = _pruned(Draft.of(shorter, vocabulary), trial)
    return _without_idle_subroutines(row, vocabulary)


def _shrunk(draft: Draft, trial: Trial) -> Nodes:
    size = len(draft.row) + 1
    while len(draft.row) < size:
        size, at = len(draft.row), 0
        while at < len(draft.row):
            if draft.spans[at] > 1:
                path = draft.path(at)
                pieces = draft.pieces(at, path, trial.likely(draft, at))
                draft = trial.shrunk(draft, at, path, pieces) or draft
            at += 1
    return draft.row


def _without_idle_subroutines(row: Nodes, vocabulary: Vocabulary) -> Nodes:
    """The text of a program may name its subroutines as it likes, so parsing renumbers them."""
    *subroutines, (_, main) = Program.from_row(vocabulary, row).branches.items()
    statements, called = [main.prefix()], set(main.row["op"].tolist())
    for index, (heading, body) in reversed(list(enumerate(subroutines))):
        symbols = [vocabulary.symbols[op] for op in called]
        if any(symbol.kind is Kind.CALL and symbol.index == index for symbol in symbols):
            statements.insert(0, f"{heading} = {body.prefix()}")
            called |= set(body.row["op"].tolist())
    return parse("; ".join(statements), vocabulary) if subroutines else row
