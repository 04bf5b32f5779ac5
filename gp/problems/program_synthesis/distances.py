"""How far a result is from the one that is wanted. It is 0 only for a right one.

Text and lists of ints are measured in several ways, which the examples take in turn, so that
lexicase keeps programs that are right in different respects.
"""

import numpy as np

from gp.trees.nodes import Integers
from primitives.compiler.jit import inner, int64
from primitives.generic.runtime.memory import Cells, Machine, cells, length
from primitives.generic.types import FLOAT, FLOATS, STRS

BUCKETS = 4096
"""The length of `masks`, a hash table that is all zeros between calls."""

_WORD_BITS = 63
_START, _END, _GRAMS, _MEASURES = range(2, 6)  # the first two are edit distance


@inner
def _edit_distance(m: Machine, first: float, second: float, masks: Integers) -> int:
    """Levenshtein's, by Myers's bit vectors. After 63 items that differ, all the rest count."""
    a, b, n, k, start = cells(m, first), cells(m, second), length(first), length(second), 0
    while start < min(n, k) and a[start] == b[start]:
        start += 1
    while start < min(n, k) and a[n - 1] == b[k - 1]:
        n, k = n - 1, k - 1
    rows, columns = min(n - start, _WORD_BITS), min(k - start, _WORD_BITS)
    if rows == 0 or columns == 0:
        return max(n, k) - start
    for row in range(rows):
        masks[int64(a[start + row]) % BUCKETS] |= 1 << row
    up, down, edits = np.uint64(2**64 - 1), np.uint64(0), rows
    one, last = np.uint64(1), np.uint64(rows - 1)
    for column in range(columns):
        equal = np.uint64(masks[int64(b[start + column]) % BUCKETS])
        diagonal = ((equal & up) + up ^ up) | equal | down
        right, left = down | ~(diagonal | up), diagonal & up
        edits += int64(right >> last & one) - int64(left >> last & one)
        right = right << one | one
        up, down = left << one | ~(diagonal | right), diagonal & right
    for row in range(rows):
        masks[int64(a[start + row]) % BUCKETS] = 0
    return max(1, edits + max(n - rows, k - columns) - start)  # two items may share a bucket


@inner
def _unmatched(m: Machine, found: float, wanted: float, backwards: bool) -> int:
    """How much of what is wanted lies beyond the start, or the end, that the two share."""
    a, b, n, k, same = cells(m, found), cells(m, wanted), length(found), length(wanted), 0
    i, j, step = (n - 1, k - 1, -1) if backwards else (0, 0, 1)
    while same < min(n, k) and a[i + step * same] == b[j + step * same]:
        same += 1
    return k - same


@inner
def _gram(given: Cells, end: int, width: int) -> int:
    """The bucket of the two or three items that end here."""
    second = int64(given[end - 1]) if end else 0
    third = int64(given[end - 2]) if width == 3 and end > 1 else -width
    return (int64(given[end]) + 37 * second + 1021 * third) % BUCKETS


@inner
def _missing_grams(m: Machine, found: float, wanted: float, masks: Integers) -> int:
    """How many of the wanted pairs and triples of items are nowhere in what was found."""
    a, b, missing = cells(m, found), cells(m, wanted), 0
    for mark in (1, 0):  # the second pass clears the table
        for end in range(length(found)):
            masks[_gram(a, end, int64(2))] = masks[_gram(a, end, int64(3))] = mark
        for end in range(length(wanted) * mark):
            missing += 2 - masks[_gram(b, end, int64(2))] - masks[_gram(b, end, int64(3))]
    return missing


@inner
def _shortfall(m: Machine, found: float, wanted: float, measure: int, masks: Integers) -> float:
    """What is missing counts, and what is too much only breaks ties.

    So a program that writes the right things among others survives, to be cut or filtered later.
    """
    missing = float(_unmatched(m, found, wanted, measure == _END))
    if measure == _GRAMS and missing:
        missing = 0.5 + _missing_grams(m, found, wanted, masks)
    excess = abs(length(found) - length(wanted))
    return missing + 0.5 * excess / (1 + excess)


@inner
def distance(
    m: Machine, found: float, wanted: float, code: int, case: int, tolerance: float, masks: Integers
) -> float:
    if code <= FLOAT:
        gap = abs(found - wanted)
        return 0.0 if code == FLOAT and gap <= tolerance else gap
    if code < FLOATS and case % _MEASURES >= _START:
        return _shortfall(m, found, wanted, case % _MEASURES, masks)
    if code < FLOATS:
        return _edit_distance(m, found, wanted, masks)
    a, b, total = cells(m, found), cells(m, wanted), float(abs(length(found) - length(wanted)))
    for index in range(min(length(found), length(wanted))):
        if code == STRS:
            gap = float(_edit_distance(m, a[index], b[index], masks))
        else:
            gap = abs(a[index] - b[index]) * (abs(a[index] - b[index]) > tolerance)
        total += 1 - 0.5 / (1 + gap) if gap else 0.0
    return total
