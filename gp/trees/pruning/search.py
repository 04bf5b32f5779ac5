"""Goes through a program from the root, and shrinks each subtree that it can."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from gp.engine.problem import Problem
from gp.trees.base import Programs
from gp.trees.nodes import Nodes
from gp.trees.parsing import parse
from gp.trees.program import Program
from gp.trees.pruning.draft import Draft
from gp.trees.pruning.trials import ByFitness, ByResults, Trial
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary

_MOST_BOOLEAN_INPUTS = 16


def prune(program: Program, on: Problem | Sequence[Sequence[Any]] | None = None) -> Program:
    """The program without the parts that make no difference.

    Args:
        program: It stays as it is.
        on: Rows of inputs, on which the results stay exactly the same; or a problem, whose
            fitness does. A program of truth values needs neither, as all its cases are tried.

    Each subtree gives way to the smallest of its own subtrees, or to a leaf, that will do. In a
    large one, only the 64 nearest its root are tried, and on rows those with the same values.
    """
    if not isinstance(program, Program) or program.vocabulary.structure.shared:
        raise TypeError(f"program must be a tree, such as result.best, not {program!r}")
    row, vocabulary = program.row, program.vocabulary
    if not isinstance(on, Problem):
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


def _cases(cases: Any, vocabulary: Vocabulary) -> Sequence[Sequence[Any]]:
    count = len(vocabulary.inputs)
    if cases is None:
        if count > _MOST_BOOLEAN_INPUTS or any(
            s.gives is not bool for s in vocabulary.symbols[:count]
        ):
            raise TypeError(
                "on must be a problem or rows of inputs, unless the inputs are a few bools"
            )
        cases = list(product((False, True), repeat=count))
    cases = cases.to_numpy() if hasattr(cases, "to_numpy") else cases
    if len(cases) == 0 or not all(
        hasattr(case, "__len__") and len(case) == count for case in cases
    ):
        raise ValueError(f"on must have rows of {count} inputs")
    return list(cases)


def _pruned(draft: Draft, trial: Trial) -> Nodes:
    size = len(draft.row) + 1
    while len(draft.row) < size:
        size, at = len(draft.row), 0
        while at < len(draft.row):
            if draft.spans[at] > 1:
                path = draft.path(at)
                pieces = draft.pieces(at, path, trial.likely(draft, at))
                draft = trial.shrunk(draft, at, path, pieces) or draft
            at += 1
    return _without_idle_subroutines(draft.row, draft.vocabulary)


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
