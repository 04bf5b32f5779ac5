"""What mutation makes new subtrees from, and how it makes one that suits a type and a scope."""

import random
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from gp.engine.utils.streams import Stream, below, uniform
from gp.problems.program_synthesis.constants import leaves_of
from gp.problems.program_synthesis.library import LARGEST, Library
from gp.problems.program_synthesis.priors import likely_rank, weight
from gp.trees.generic.scopes import NONE, Scopes, scopes_of
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, measure_spans, put
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, int64
from primitives.generic.functions import choose
from primitives.generic.types import INT, STR, TUPLE

_TABLE_SIZE = 1024
_SCOPE_BITS = 8
_SIZES = np.repeat(np.arange(1, LARGEST + 1), (22, 10, 10, 4, 2, 1, 1))  # of an argument, by chance
_VARIABLE_CHANCE = 0.5
_REPEAT_CHANCE = 0.2
_LEAF_SHARES = 0.4, 0.48, 0.12  # inputs, constants and numbers that are small or among the inputs


class Material(NamedTuple):
    scopes: Scopes
    library: Library
    functions: Integers
    """`[type, random index]`: ops, each as often as its chance of being drawn, or `NONE`."""
    leaves: Nodes
    """The same for inputs, which come first, and constants."""
    variables: Integers
    """`[type, de Bruijn index]`: the op, or `NONE`."""
    numbers: Integers
    """`[type]`: the op of a constant that may have any value, or `NONE`."""
    conditionals: Integers
    """`[type]`: the op of `if`, or `NONE`."""
    input_count: int


def material_for(vocabulary: Vocabulary, library: Library, rows: list[Any]) -> Material:
    scopes, symbols, rng = vocabulary.cached(scopes_of), vocabulary.symbols, random.Random(0)
    functions = np.full((TUPLE + 1, _TABLE_SIZE), NONE)
    leaves = np.zeros((TUPLE, _TABLE_SIZE), NODE)
    variables, numbers = np.full((TUPLE + 1, 4), NONE), np.full(TUPLE + 1, NONE)
    for code in range(TUPLE + 1):
        ops = np.flatnonzero(scopes.gives == code).tolist()
        if calls := [op for op in ops if symbols[op].takes]:
            sharing = Counter(symbols[op].meaning for op in calls)
            weights = [weight(symbols[op]) / sharing[symbols[op].meaning] for op in calls]
            functions[code] = _lookup_table(calls, weights)
        inputs, constants, drawn = [], [], []
        for op in ops:
            if scopes.indices[op] != NONE:
                variables[code, scopes.indices[op]] = op
            elif symbols[op].kind is Kind.INPUT:
                inputs.append((op, 1, 0.0))
            elif symbols[op].kind is Kind.VALUE:
                constants.append((op, 1, symbols[op].number))
            elif symbols[op].kind is Kind.CONSTANT and code in vocabulary.pset.types:
                numbers[code], seen = op, list(leaves_of(rows, symbols[op].holds)) or [3]
                small = [*range(3, 10), 16, 32, 100] if code == INT else [0.5, 3.0, 10.0, 100.0]
                drawn = [(op, 1, rng.choice(each)) for each in (seen, small) for _ in range(64)]
        if constants:
            shares = zip((inputs, constants, drawn), _LEAF_SHARES, strict=True)
            weights = [share / len(group) for group, share in shares for _ in group]
            leaves[code] = _lookup_table(np.array(inputs + constants + drawn, NODE), weights)
    conditionals = np.full(TUPLE + 1, NONE)
    ifs = [op for op, symbol in enumerate(symbols) if symbol.meaning is choose]
    conditionals[scopes.gives[ifs]] = ifs
    tables = functions, leaves, variables, numbers, conditionals
    return Material(scopes, library, *tables, len(vocabulary.inputs))


def _lookup_table(options: Any, weights: list[float]) -> Any:
    marks = (np.arange(_TABLE_SIZE) + 0.5) / _TABLE_SIZE * sum(weights)
    return np.asarray(options)[np.cumsum(weights).searchsorted(marks)]


@inner
def bound_count(scope: int, code: int) -> int:
    """A scope packs the number of variables of each type that are bound."""
    return scope >> _SCOPE_BITS * code & 2**_SCOPE_BITS - 1


@inner
def scope_within(scope: int, op: int, argument: int, scopes: Scopes) -> int:
    for slot in range(2):
        if scopes.binds[op, argument, slot] != NONE:
            scope += 1 << _SCOPE_BITS * scopes.binds[op, argument, slot]
    return scope


@inner
def draw_variable(code: int, scope: int, material: Material, stream: Stream) -> int:
    """The op of one that is in scope, or `NONE`."""
    count = min(bound_count(scope, code), material.variables.shape[1])
    while count and material.variables[code, count - 1] == NONE:
        count -= 1
    return material.variables[code, below(stream, count)] if count else NONE


@inner
def _add_leaf(
    tree: Nodes, at: int, code: int, scope: int, material: Material, stream: Stream
) -> None:
    variable = draw_variable(code, scope, material, stream)
    if variable != NONE and uniform(stream) < _VARIABLE_CHANCE:
        put(tree, at, variable, int64(1), 0.0)
    else:
        tree[at] = material.leaves[code, below(stream, int64(_TABLE_SIZE))]


@inner
def _add_small(
    tree: Nodes, at: int, code: int, scope: int, material: Material, stream: Stream
) -> int:
    """Write a tree of the library, or a leaf. Returns where it ends."""
    size, own, needs = _SIZES[below(stream, len(_SIZES))], 0, 0
    # A lone True or an empty list is seldom of use.
    has_leaves = INT <= code <= STR or material.leaves[code, 0]["op"] < material.input_count
    for _ in range(0 if has_leaves or bound_count(scope, code) else 3):
        size = _SIZES[below(stream, len(_SIZES))] if size == 1 else size
    for _ in range(6 if scope else 0):  # attempts at a type that has a variable in scope
        if not needs:
            own = INT + below(stream, int64(STR))
            needs = min(bound_count(scope, own), 1 + below(stream, int64(2)))
    places = material.library.ranges[code, size, own if needs else 0, needs]
    start, end = places[0], places[1]
    if size > 1 and end > start:
        chosen = material.library.trees[start + likely_rank(stream, end - start)]
        return copy_subtree(chosen, int64(0), tree, at)
    _add_leaf(tree, at, code, scope, material, stream)
    return at + 1


@inner
def _add_repeat(
    tree: Nodes, source: int, at: int, scope: int, material: Material, stream: Stream
) -> int:
    """Write an earlier argument again, often with another leaf, as in `len(a) < len(b)`."""
    end = copy_subtree(tree, source, tree, at)
    changed = at + below(stream, end - at)
    if tree[changed]["span"] == 1:
        code = material.scopes.gives[tree[changed]["op"]]
        _add_leaf(tree, changed, code, scope, material, stream)
    return end


@inner
def grow(
    tree: Nodes,
    code: int,
    scope: int,
    calls: int,
    material: Material,
    pending: Integers,
    stream: Stream,
) -> None:
    """Write a tree that has up to `calls` random functions, with small trees for arguments."""
    scopes, waiting, size, last = material.scopes, 1, int64(0), int64(0)
    pending[0, 0], pending[0, 1] = code, scope
    while waiting:
        waiting -= 1
        code, scope = pending[waiting, 0], pending[waiting, 1]
        op = material.functions[code, below(stream, int64(_TABLE_SIZE))]
        if code == TUPLE or (op != NONE and below(stream, waiting + 1) < calls):
            put(tree, size, op, int64(1), 0.0)
            size, calls = size + 1, calls - 1
            for argument in range(scopes.arities[op] - 1, -1, -1):
                pending[waiting, 0] = scopes.takes[op, argument]
                pending[waiting, 1] = scope_within(scope, op, argument, scopes)
                waiting += 1
        elif last and scopes.gives[tree[last]["op"]] == code and uniform(stream) < _REPEAT_CHANCE:
            last, size = size, _add_repeat(tree, last, size, scope, material, stream)
        else:
            last, size = size, _add_small(tree, size, code, scope, material, stream)
    measure_spans(tree, size, scopes.arities)
