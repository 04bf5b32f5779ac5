"""Mutation that inserts, deletes, replaces and borrows subtrees, and keeps variables in scope."""

from typing import NamedTuple

import numpy as np

from gp.engine.genome import Indices
from gp.engine.utils.streams import Stream, below, new_stream, normal, restart, uniform
from gp.problems.program_synthesis.library import LARGEST
from gp.problems.program_synthesis.material import (
    Material,
    bound_count,
    draw_variable,
    grow,
    scope_within,
)
from gp.trees.generic.scopes import NONE, Scopes
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, height, put, replace_subtree
from primitives.compiler.jit import inner, int64, kernel
from primitives.generic.primitive_set import MAX_ARGUMENTS
from primitives.generic.types import BOOL, INT

REPLACE, INSERT, DELETE, CHANGE, BORROW, BRANCH = range(6)
SEARCHING = np.repeat(np.arange(6), (5, 8, 1, 3, 3, 2))
"""The kinds of edit, each as often as its chance of being drawn."""
SHRINKING = np.repeat(np.arange(5), (5, 2, 4, 3, 1))

_CALLS = np.repeat(np.arange(4), (8, 10, 3, 1))  # the functions that a new subtree is given
_LARGEST_GROWN = 6 * MAX_ARGUMENTS * LARGEST
_ATTEMPTS = 20
_ROOT_CHANCE = 0.1
_IDLE_CHANCE = 0.1  # that a child is kept although it has one more call that does nothing new


class _Scratch(NamedTuple):
    child: Nodes
    subtree: Nodes
    pending: Integers
    scopes: Integers
    """For each node of a tree."""
    stream: Stream


@inner
def _find_scopes(tree: Nodes, scope: int, scopes: Scopes, found: Integers) -> None:
    found[0] = scope
    for at in range(tree[0]["span"]):
        op, child = int64(tree[at]["op"]), at + 1
        for argument in range(scopes.arities[op]):
            found[child] = scope_within(found[at], op, argument, scopes)
            child += tree[child]["span"]


@inner
def _draw_node(
    tree: Nodes, start: int, end: int, code: int, gives: Integers, stream: Stream
) -> int:
    """A random node of this type between two positions, or `NONE`."""
    chosen, seen = NONE, 0
    for at in range(start, end):
        if gives[tree[at]["op"]] == code:
            seen += 1
            chosen = at if below(stream, seen) == 0 else chosen
    return chosen


@inner
def _graft(donor: Nodes, start: int, scope: int, material: Material, work: _Scratch) -> bool:
    """Put a donor's subtree inside the new one. In a loop, an input of it may become the item."""
    tree, gives, stream = work.subtree, material.scopes.gives, work.stream
    at = _draw_node(
        tree, int64(1), int64(tree[0]["span"]), gives[donor[start]["op"]], gives, stream
    )
    if at == NONE:
        return False
    if material.scopes.binds[tree[0]["op"], 0, 0] != NONE and uniform(stream) < 0.5:
        at = int64(1) if gives[tree[1]["op"]] == gives[tree[at]["op"]] else at  # the loop's body
    _find_scopes(tree, scope, material.scopes, work.scopes)
    replace_subtree(tree, at, donor[start:])
    end = at + tree[at]["span"]
    for _ in range(4 * (work.scopes[at] != scope and uniform(stream) < 0.7)):
        op = tree[at + below(stream, end - at)]["op"]
        if op < material.input_count and bound_count(work.scopes[at] - scope, gives[op]):
            for index in range(at, end):
                if tree[index]["op"] == op:
                    tree[index]["op"] = material.variables[gives[op], 0]
            break
    return True


@inner
def _inherit_arguments(tree: Nodes, at: int, gives: Integers, new: Nodes) -> None:
    """Give a new function the old one's arguments, as far as their types allow."""
    place, used = int64(1), 0
    while place < new[0]["span"]:
        old, bit = at + 1, 1
        while old < at + tree[at]["span"]:
            if not used & bit and gives[tree[old]["op"]] == gives[new[place]["op"]]:
                replace_subtree(new, place, tree[old:])
                used |= bit
                break
            old, bit = old + tree[old]["span"], 2 * bit
        place += new[place]["span"]


@inner
def _branch(tree: Nodes, at: int, donor: Nodes, material: Material, work: _Scratch) -> bool:
    """Make a choice, by a new test, between the old subtree and one that is borrowed or new."""
    gives, new, stream, scope = material.scopes.gives, work.subtree, work.stream, work.scopes[at]
    code, place = gives[tree[at]["op"]], int64(1)
    if material.conditionals[code] == NONE:
        return False
    borrowed = _draw_node(donor, int64(0), int64(donor[0]["span"]), code, gives, stream)
    kept, borrows = 1 + below(stream, int64(2)), uniform(stream) < 0.6
    for argument in range(3):
        if argument == kept:
            copy_subtree(tree, at, new, place)
        elif argument and borrows and borrowed != NONE:
            copy_subtree(donor, borrowed, new, place)
        else:
            wanted, calls = (
                code if argument else BOOL,
                int64(uniform(stream) < (0.2 if argument else 0.5)),
            )
            grow(new[place:], wanted, scope, calls, material, work.pending, stream)
        place += new[place]["span"]
    put(new, int64(0), material.conditionals[code], place, 0.0)
    return True


@inner
def _nudge(tree: Nodes, at: int, material: Material, work: _Scratch) -> bool:
    """Add Gaussian noise of a random scale, if the leaf is a number."""
    op, value, stream = tree[at]["op"], tree[at]["value"], work.stream
    code = material.scopes.gives[op]
    if op < material.input_count or material.scopes.indices[op] != NONE:
        return False
    value += normal(stream) * (1 + abs(value) * 10 ** (-3 * uniform(stream)))
    value = np.rint(value) + 0.0 if code == INT else value
    put(work.subtree, int64(0), material.numbers[code], int64(1), value)
    return material.numbers[code] != NONE


@inner
def _new_subtree(
    edit: int, tree: Nodes, at: int, mate: Nodes, material: Material, work: _Scratch
) -> bool:
    """Make what is to take the place of the node at `at`. Returns whether that was possible."""
    gives, new, stream = material.scopes.gives, work.subtree, work.stream
    code, scope, span = gives[tree[at]["op"]], work.scopes[at], int64(tree[at]["span"])
    donor = mate if uniform(stream) < 0.6 else tree
    if edit in (DELETE, BORROW):
        start, end = (at + 1, at + span) if edit == DELETE else (0, int64(donor[0]["span"]))
        donor = tree if edit == DELETE else donor
        chosen = _draw_node(donor, start, end, code, gives, stream)
        return chosen != NONE and copy_subtree(donor, chosen, new, int64(0)) > 0
    if edit == CHANGE and span == 1:
        return _nudge(tree, at, material, work)
    if edit == BRANCH:
        return _branch(tree, at, donor, material, work)
    calls = 1 if edit == CHANGE else _CALLS[below(stream, len(_CALLS))]
    grow(new, code, scope, calls, material, work.pending, stream)
    if edit == CHANGE:
        _inherit_arguments(tree, at, gives, new)
    elif uniform(stream) < 0.25:
        _graft(donor, below(stream, int64(donor[0]["span"])), scope, material, work)
    if edit != INSERT:
        return True
    return _graft(tree, at + below(stream, span) * (uniform(stream) < 0.3), scope, material, work)


@inner
def _rebind(tree: Nodes, material: Material, work: _Scratch) -> bool:
    """Give each variable that is out of scope the place of one that is in it, if there is one."""
    scopes = material.scopes
    _find_scopes(tree, int64(0), scopes, work.scopes)
    for at in range(tree[0]["span"]):
        code = scopes.gives[tree[at]["op"]]
        if scopes.indices[tree[at]["op"]] >= bound_count(work.scopes[at], code):
            tree[at]["op"] = draw_variable(code, work.scopes[at], material, work.stream)
            if tree[at]["op"] == NONE:
                return False
    return True


@inner
def _idle_calls(tree: Nodes, material: Material) -> int:
    """How many calls take only constants, or are loops whose bodies have no variable."""
    scopes, idle, next_variable, next_input = material.scopes, 0, len(tree), len(tree)
    for at in range(tree[0]["span"] - 1, -1, -1):
        op = tree[at]["op"]
        next_variable = at if scopes.indices[op] != NONE else next_variable
        next_input = at if op < material.input_count else next_input
        if scopes.binds[op, 0, 0] != NONE:
            idle += next_variable > at + tree[at + 1]["span"]
        elif scopes.arities[op]:
            idle += min(next_variable, next_input) >= at + tree[at]["span"]
    return idle


@kernel
def mutate_programs(
    genes: Nodes,
    rows: Indices,
    edits: Integers,
    max_size: int,
    max_depth: int,
    material: Material,
    key: int,
) -> None:
    """Each row borrows from the next. One that is past `max_size` may only shrink."""
    room = 4 * genes.shape[1] + _LARGEST_GROWN
    work = _Scratch(
        np.empty(room, NODE),
        np.empty(room, NODE),
        np.empty((room, 2), np.int64),
        np.empty(room, np.int64),
        new_stream(),
    )
    child, stream = work.child, work.stream
    for row in rows:
        restart(stream, key, row)
        tree, mate = genes[row], genes[(row + 1) % len(genes)]
        size, idle = int64(tree[0]["span"]), _idle_calls(tree, material)
        for _ in range(_ATTEMPTS):
            at = 0 if uniform(stream) < _ROOT_CHANCE else below(stream, size)
            _find_scopes(tree, int64(0), material.scopes, work.scopes)
            if not _new_subtree(edits[below(stream, len(edits))], tree, at, mate, material, work):
                continue
            if size - tree[at]["span"] + work.subtree[0]["span"] > max(max_size, size - 1):
                continue
            copy_subtree(tree, int64(0), child, int64(0))
            replace_subtree(child, at, work.subtree)
            if _idle_calls(child, material) > idle and uniform(stream) > _IDLE_CHANCE:
                continue
            is_shallow = child[0]["span"] <= max_depth or height(child, 0, work.scopes) <= max_depth
            if _rebind(child, material, work) and is_shallow:
                replace_subtree(tree, int64(0), child)
                break
