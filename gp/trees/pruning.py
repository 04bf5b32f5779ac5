"""Makes a program smaller without changing what it does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

import numpy as np

from gp.engine.problem import Problem
from gp.trees.base import Programs
from gp.trees.nodes import Nodes
from gp.trees.parsing import parse
from gp.trees.program import Program
from gp.trees.structure import children
from gp.trees.symbols import Kind, fits
from gp.trees.vocabulary import Vocabulary

_MOST_BOOLEAN_INPUTS = 16
_MOST_OUTSIDE_LEAVES = 24  # tried at each node; a large program has as many numbers as nodes

Outcome = Callable[[Program], Any]


def prune(program: Program, on: Problem | Sequence[Sequence[Any]] | None = None) -> Program:
    """The program without the parts that make no difference.

    Args:
        program: It stays as it is.
        on: Rows of inputs, on which the results stay exactly the same; or a problem, whose
            fitness does. A program of truth values needs neither, as all its cases are tried.

    Each subtree gives way to the smallest of its own subtrees, or to a leaf, that will do.
    """
    if not isinstance(program, Program) or program.vocabulary.structure.shared:
        raise TypeError(f"program must be a tree, such as result.best, not {program!r}")
    if isinstance(on, Problem):
        if not isinstance(on.genome, Programs):
            raise TypeError(f"on must be a problem of programs, not {on!r}")
        row = _pruned(program.row, program.vocabulary, lambda each: on.evaluate([each]))
        return on.genome.unpack(
            on.genome.pack_to_score([Program.from_row(program.vocabulary, row)])
        )[0]
    row = _pruned(program.row, program.vocabulary, _results_on(on, program.vocabulary))
    return Program.from_row(program.vocabulary, row)


def _results_on(cases: Any, vocabulary: Vocabulary) -> Outcome:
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
    if vocabulary.numeric and count:
        columns = [np.array(column) for column in zip(*cases, strict=True)]
        return lambda program: program(*columns)
    return lambda program: [program(*case) for case in cases]


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list | tuple) and type(first) is type(second):
        return len(first) == len(second) and all(map(_same, first, second))
    return bool(np.all((first == second) | ((first != first) & (second != second))))


def _pruned(row: Nodes, vocabulary: Vocabulary, outcome: Outcome) -> Nodes:
    wanted = outcome(Program.from_row(vocabulary, row))
    size = len(row) + 1
    while len(row) < size:
        size, at = len(row), 0
        while at < len(row):
            for piece in _pieces(row, at, vocabulary):
                rival = _replaced(row, at, piece)
                # A smaller program may give a function what it refuses.
                with suppress(Exception):
                    if _same(outcome(Program.from_row(vocabulary, rival)), wanted):
                        row = rival
                        break
            at += 1
    return _without_idle_subroutines(row, vocabulary)


def _pieces(row: Nodes, at: int, vocabulary: Vocabulary) -> list[Nodes]:
    """The smaller trees that could stand at `at`, smallest first."""
    symbols, spans = vocabulary.symbols, row["span"]
    if spans[at] == 1 or symbols[row[at]["op"]].kind in (Kind.BUNDLE, Kind.DEFINITION):
        return []
    wanted, branch = vocabulary.output, row
    for above in np.flatnonzero(np.arange(at) + spans[:at] > at):
        starts = above + 1 + np.cumsum([0, *map(len, children(row[above:]))])
        position = starts.searchsorted(at, side="right") - 1
        wanted = symbols[row[above]["op"]].takes[position]
        if symbols[row[above]["op"]].kind is Kind.BUNDLE:
            branch = row[starts[position] : starts[position + 1]]
    pieces = [row[start : start + spans[start]] for start in range(at + 1, at + spans[at])]
    leaves = dict.fromkeys(branch[branch["span"] == 1].tolist())
    pieces += [np.array([leaf], row.dtype) for leaf in islice(leaves, _MOST_OUTSIDE_LEAVES)]
    pieces += [
        np.array([(op, 1, s.number)], row.dtype)
        for op, s in enumerate(symbols)
        if s.kind is Kind.VALUE
    ]
    fitting = {p.tobytes(): p for p in pieces if fits(symbols[p[0]["op"]].gives, wanted)}
    return sorted(fitting.values(), key=len)


def _replaced(row: Nodes, at: int, piece: Nodes) -> Nodes:
    span = row[at]["span"]
    result = np.concatenate((row[:at], piece, row[at + span :]))
    result["span"][:at][np.arange(at) + row["span"][:at] > at] += len(piece) - span
    return result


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
