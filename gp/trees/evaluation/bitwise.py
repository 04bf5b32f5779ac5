"""Runs Boolean programs on 64 cases a machine word: Poli and Langdon's sub-machine-code GP.

Every function is a truth table, found by calling it, so nothing is compiled for a user's own. A
subroutine becomes one too: its body runs once, on all the values that its arguments can have.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.utils.bitsets import count_ones, to_words
from gp.trees.evaluation.tape import row_address
from gp.trees.nodes import Integers, Nodes
from gp.trees.structure import MAX_ARGUMENTS, MAX_SUBROUTINES
from gp.trees.symbols import Kind
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel

Words = NDArray[np.int64]

NOT_BOOLEAN = -1
"""The score of a program with a written number other than 0 or 1."""

_BLOCK_WORDS = 64  # a program's intermediate results stay in the cache
_INPUT, _, _, _, _REFERENCE, _PARAMETER, _CALL, _DEFINITION, _BUNDLE = map(int, Kind)


class Gates(NamedTuple):
    """Each op's `Kind`, arity, `Symbol.index` and truth table."""

    kinds: Integers
    arities: Integers
    indices: Integers
    tables: Words
    """Bit i is the result when argument j is bit j of i."""


class Cases(NamedTuple):
    """A row of words for each input and each output."""

    inputs: Words
    outputs: Words
    mask: Words
    """The bits that are cases, rather than padding."""
    fixed: Words
    """A block of false, one of true, and then each parameter's column of a truth table."""


def as_cases(inputs: NDArray[np.bool_], outputs: NDArray[np.bool_]) -> Cases:
    """From tables with a row for each case."""
    patterns = np.arange(64)[:, None] >> np.arange(MAX_ARGUMENTS) & 1
    fixed = np.concatenate(([[0], [-1]], _as_words(patterns))).repeat(_BLOCK_WORDS, axis=1)
    mask = _as_words(np.ones((len(inputs), 1), bool))[0]
    return Cases(_as_words(inputs), _as_words(outputs), mask, fixed)


def _as_words(table: NDArray[Any]) -> Words:
    return to_words(table.T).view(np.int64)


@inner
def _address(rows: Words, row: int, word: int) -> Any:
    return row_address(rows, row) + 8 * word


@inner
def _select(test: int, then: int, otherwise: int) -> int:
    return otherwise ^ (test & (then ^ otherwise))


@inner
def _look_up(table: int, a: int, b: int) -> int:
    """The function of two arguments whose truth table is the lowest four bits."""
    low = _select(a, -(table >> 1 & 1), -(table & 1))
    return _select(b, _select(a, -(table >> 3 & 1), -(table >> 2 & 1)), low)


@inner
def _apply(table: int, arity: int, arguments: Integers, target: int, words: int) -> None:
    """`arguments` has addresses. For an arity under 2, the rest point to a block of false."""
    out, a, b = pointer(target, table), pointer(arguments[0], table), pointer(arguments[1], table)
    if arity <= 2:
        for word in range(words):
            out[word] = _look_up(table, a[word], b[word])
        return
    c = pointer(arguments[2], table)
    if arity == 3:
        for word in range(words):
            high = _look_up(table >> 4, a[word], b[word])
            out[word] = _select(c[word], high, _look_up(table, a[word], b[word]))
        return
    for word in range(words):
        result = 0
        for rest in range(1 << arity - 2):  # each value of the arguments after the second
            term = _look_up(table >> 4 * rest, a[word], b[word])
            for position in range(2, arity):
                term &= pointer(arguments[position], table)[word] ^ (rest >> position - 2 & 1) - 1
            result |= term
        out[word] = result


class _Workspace(NamedTuple):
    results: Words
    addresses: Integers
    """The address of each node's result."""
    arguments: Integers
    subroutines: Words


@inner
def _run(
    tree: Nodes, gates: Gates, cases: Cases, first: int, words: int, workspace: _Workspace
) -> bool:
    """Fill in the addresses of the nodes' results on a block. False if one is not Boolean."""
    addresses, arguments, false = (
        workspace.addresses,
        workspace.arguments,
        _address(cases.fixed, 0, 0),
    )
    main_end = tree[0]["span"]
    if gates.kinds[tree[0]["op"]] == _BUNDLE and len(cases.outputs) == 1:
        main_end = 1 + tree[1]["span"]
    used = 0
    for node in range(tree[0]["span"] - 1, -1, -1):
        op, value = tree[node]["op"], tree[node]["value"]
        kind, arity = gates.kinds[op], gates.arities[op]
        if kind == _INPUT:
            addresses[node] = _address(cases.inputs, op, first)
        elif kind == _PARAMETER:
            addresses[node] = _address(cases.fixed, 2 + gates.indices[op], 0)
        elif kind == _REFERENCE:
            addresses[node] = addresses[node + int(value)]
        elif kind == _DEFINITION:
            workspace.subroutines[gates.indices[op]] = pointer(addresses[node + 1], false)[0]
        elif kind < Kind.FUNCTION.value:
            if value != 0 and value != 1:
                return False
            addresses[node] = _address(cases.fixed, int(value), 0)
        elif kind != _BUNDLE:
            arguments[0], arguments[1], child = false, false, node + 1
            for position in range(arity):
                arguments[position] = addresses[child]
                child += tree[child]["span"]
            table = workspace.subroutines[gates.indices[op]] if kind == _CALL else gates.tables[op]
            addresses[node], used = _address(workspace.results, used, 0), used + 1
            _apply(table, arity, arguments, addresses[node], words if node < main_end else 1)
    return True


@kernel
def count_hits(rows: Nodes, gates: Gates, cases: Cases) -> Integers:
    """For each program, how many of its outputs on all the cases are right."""
    total, width = len(cases.mask), rows.shape[1]
    workspace = _Workspace(
        np.empty((width, min(total, _BLOCK_WORDS)), np.int64),
        np.empty(width, np.int64),
        np.empty(MAX_ARGUMENTS, np.int64),
        np.empty(MAX_SUBROUTINES, np.int64),
    )
    hits = np.zeros(len(rows), np.int64)
    for first in range(0, total, _BLOCK_WORDS):
        words = min(_BLOCK_WORDS, total - first)
        for index in range(len(rows)):
            tree, found = rows[index], 0
            if not _run(tree, gates, cases, first, words, workspace):
                hits[index] = NOT_BOOLEAN
                continue
            node = int(gates.kinds[tree[0]["op"]] == _BUNDLE)
            for output in range(len(cases.outputs)):
                results = pointer(workspace.addresses[node], total)
                wanted = pointer(_address(cases.outputs, output, first), total)
                mask = pointer(row_address(cases.mask, first), total)
                for word in range(words):
                    found += count_ones(np.uint64(~(results[word] ^ wanted[word]) & mask[word]))
                node += tree[node]["span"]
            hits[index] += found
    return hits
