"""Lexicase's inner loop: filtering candidates by the cases in a random order, using bit sets."""

from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Indices
from gp.engine.utils.bitsets import Words, count_ones, to_words
from gp.engine.utils.streams import Stream, below, new_stream, restart
from primitives.compiler.jit import inner, kernel

_PREFIXES = 64  # as a word has bits, so that the last prefix holds everyone
_MAX_LISTED = 64  # from more survivors than this, rejection sampling is quicker than listing them
_MIN_TO_SORT = 1000  # in a smaller population, listing the pool is quicker than sorting


class _Table(NamedTuple):
    """A row for each case, and a column or a bit for each group of equal individuals."""

    errors: Floats
    tolerances: Floats
    elite: Words
    """Those with the least error on the case."""
    passing: Words
    """Those within the tolerance of that."""
    ranked: Indices
    """All, by rising error. It has no rows if sorting them would not pay."""
    prefixes: Words
    """For each case, ever longer prefixes of `ranked` as bit sets."""


def filter_by_cases(
    errors: Floats, tolerances: Floats, groups: Indices, count: int, key: int
) -> Indices:
    """`count` winning columns of `errors`. `groups` has each individual's column."""
    sizes = np.bincount(groups)
    least = errors.min(axis=1, keepdims=True)
    with np.errstate(over="ignore"):
        passing = to_words(errors <= least + tolerances[:, None])
    # Without tolerances, a large pool seldom loses all of a case's leaders.
    sorts = tolerances.any() and len(sizes) >= _MIN_TO_SORT and count > 10 * len(errors)
    ranked = errors.argsort(axis=1) if sorts else np.empty((0, len(sizes)), np.int64)
    prefixes = np.zeros((len(ranked), _PREFIXES, passing.shape[1]), np.uint64)
    table = _Table(errors, tolerances, to_words(errors == least), passing, ranked, prefixes)
    winners = np.empty(count, np.int64)
    _find_winners(table, groups, sizes, key, winners)
    return winners


@inner
def _bit(member: int) -> np.uint64:
    return np.uint64(1) << np.uint64(member & 63)


@inner
def _fill_prefixes(ranked: Indices, prefixes: Words) -> None:
    """Each prefix is longer than the last by as many members as a bit set has words."""
    words = prefixes.shape[1]
    for prefix in range(len(prefixes)):
        for word in range(words if prefix else 0):
            prefixes[prefix, word] = prefixes[prefix - 1, word]
        for member in ranked[prefix * words : (prefix + 1) * words]:
            prefixes[prefix, member >> 6] |= _bit(member)


@inner
def _filter_sorted(table: _Table, case: int, alive: Words) -> int:
    """Keep those within the tolerance of the best that is alive, and count them."""
    errors, ranked, last = table.errors[case], table.ranked[case], 0
    while not alive[ranked[last] >> 6] & _bit(ranked[last]):
        last += 1
    threshold, failing = errors[ranked[last]] + table.tolerances[case], len(ranked)
    while failing - last > 1:
        middle = (last + failing) >> 1
        last, failing = (middle, failing) if errors[ranked[middle]] <= threshold else (last, middle)
    prefix = last // len(alive)
    for member in ranked[failing : (prefix + 1) * len(alive)]:
        alive[member >> 6] &= ~_bit(member)
    return _intersect(alive, table.prefixes[case, prefix])


@inner
def _overlap(first: Words, second: Words) -> bool:
    common = np.uint64(0)
    for word in range(len(first)):
        common |= first[word] & second[word]
    return bool(common)


@inner
def _intersect(alive: Words, passing: Words) -> int:
    count = 0
    for word in range(len(alive)):
        alive[word] &= passing[word]
        count += count_ones(alive[word])
    return count


@inner
def _list_members(alive: Words, pool: Indices, count: int) -> None:
    word, bits, one = 0, alive[0], np.uint64(1)
    for index in range(count):
        while not bits:
            word += 1
            bits = alive[word]
        pool[index] = 64 * word + count_ones(~bits & (bits - one))
        bits &= bits - one


@inner
def _keep_best(errors: Floats, tolerance: float, pool: Indices, count: int) -> int:
    """Move those of the first `count` in the pool that pass to its front. Returns how many."""
    best = np.inf
    for index in range(count):
        best = min(best, errors[pool[index]])
    kept = 0
    for index in range(count):
        pool[kept] = member = pool[index]
        kept += errors[member] <= best + tolerance
    return kept


@inner
def _draw_by_size(pool: Indices, count: int, sizes: Indices, stream: Stream) -> int:
    winner, total = pool[0], 0
    for index in range(count):
        total += sizes[pool[index]]
        if below(stream, total) < sizes[pool[index]]:
            winner = pool[index]
    return winner


@inner
def _draw_by_rejection(alive: Words, groups: Indices, stream: Stream) -> int:
    while True:
        drawn = groups[below(stream, len(groups))]
        if alive[drawn >> 6] & _bit(drawn):
            return drawn


@inner
def _filter(table: _Table, order: Indices, alive: Words, pool: Indices, stream: Stream) -> int:
    """Leave those who pass the cases in a random order at the front of `pool`, and count them.

    A large pool is filtered as a set of bits, 64 at a time, for as long as the table allows.
    If many pass so, they stay in `alive` and the count is 0.
    """
    count, listed = len(pool), False
    alive[:] = ~np.uint64(0)
    for done in range(len(order)):
        if count == 1:
            break
        drawn = done + below(stream, len(order) - done)  # shuffle only as far as is needed
        order[done], order[drawn] = order[drawn], order[done]
        case = order[done]
        if not listed and count > len(alive) and _overlap(alive, table.elite[case]):
            count = _intersect(alive, table.passing[case])
            continue
        if not listed and count > len(alive) and len(table.ranked):
            count = _filter_sorted(table, case, alive)
            continue
        if not listed:
            _list_members(alive, pool, count)
            listed = True
        count = _keep_best(table.errors[case], table.tolerances[case], pool, count)
    if not listed:
        if count > _MAX_LISTED:
            return 0
        _list_members(alive, pool, count)
    return count


@kernel
def _find_winners(
    table: _Table, groups: Indices, sizes: Indices, key: int, winners: Indices
) -> None:
    for case in range(len(table.ranked)):
        _fill_prefixes(table.ranked[case], table.prefixes[case])
    stream, order = new_stream(), np.arange(len(table.errors))
    alive, pool = np.empty(table.elite.shape[1], np.uint64), np.empty(len(sizes), np.int64)
    for slot in range(len(winners)):
        restart(stream, key, slot)
        count = _filter(table, order, alive, pool, stream)
        if count:
            winners[slot] = _draw_by_size(pool, count, sizes, stream)
        else:
            winners[slot] = _draw_by_rejection(alive, groups, stream)
