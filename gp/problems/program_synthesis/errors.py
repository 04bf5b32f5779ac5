"""A program's error on each example: 0 if it is right, from 0.5 up if wrong, and 1 if it fails."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.trees.generic.interpreter import Workspace, link, run
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64, kernel
from primitives.generic.runtime.memory import MAX_LENGTH, Cells, Machine, cells, failed, length
from primitives.generic.types import FLOAT, FLOATS, STR, STRS

_WORD_BITS, _BUCKETS = 63, 4096
_START, _END, _GRAMS, _MEASURES = range(2, 6)  # which cases take in turn, after two of edit distance


class Stages(NamedTuple):
    """The examples in runs. A program goes on to the next only if it has few wrong so far."""

    starts: Integers
    """With one more entry, for the end."""
    wanted: Floats
    """A row for each output."""
    types: Integers
    tolerance: float
    steps: int
    """With `longest`, the limits of a first attempt at the first stage."""
    longest: int
    most_steps: int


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
        masks[int64(a[start + row]) % _BUCKETS] |= 1 << row
    up, down, distance = np.uint64(2**64 - 1), np.uint64(0), rows
    one, last = np.uint64(1), np.uint64(rows - 1)
    for column in range(columns):
        equal = np.uint64(masks[int64(b[start + column]) % _BUCKETS])
        diagonal = ((equal & up) + up ^ up) | equal | down
        right, left = down | ~(diagonal | up), diagonal & up
        distance += int64(right >> last & one) - int64(left >> last & one)
        right = right << one | one
        up, down = left << one | ~(diagonal | right), diagonal & right
    for row in range(rows):
        masks[int64(a[start + row]) % _BUCKETS] = 0
    return max(1, distance + max(n - rows, k - columns) - start)  # two items may share a bucket


@inner
def _unmatched(m: Machine, found: float, wanted: float, backwards: bool) -> int:
    """How much of what is wanted lies beyond the start, or the end, that the two share."""
    a, b, n, k, same = cells(m, found), cells(m, wanted), length(found), length(wanted), 0
    while same < min(n, k) and (
        a[n - 1 - same] == b[k - 1 - same] if backwards else a[same] == b[same]
    ):
        same += 1
    return k - same


@inner
def _gram(given: Cells, end: int, width: int) -> int:
    """The bucket of the two or three items that end here."""
    third = given[end - 2] if width == 3 and end > 1 else -width
    return (int64(given[end]) + 37 * int64(given[end - 1] if end else 0) + 1021 * int64(third)) % _BUCKETS


@inner
def _missing_grams(m: Machine, found: float, wanted: float, masks: Integers) -> int:
    """How many of the wanted pairs and triples of items are nowhere in what was found."""
    a, b, missing = cells(m, found), cells(m, wanted), 0
    for mark in (1, 0):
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
def _distance(
    m: Machine, found: float, wanted: float, code: int, tolerance: float, masks: Integers
) -> float:
    if code <= FLOAT:
        gap = abs(found - wanted)
        return 0.0 if code == FLOAT and gap <= tolerance else gap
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


@inner
def _grade(stages: Stages, first: int, errors: Floats, masks: Integers, work: Workspace) -> None:
    """Write the errors of the latest run, with infinity for each result that is unknown."""
    m, outputs = work.machine[0], len(stages.types)
    for output in range(outputs):
        found, code = pointer(work.results[output], 0.0), stages.types[output]
        for case in range(work.root[0].count):
            if m.steps < 0 or failed(found[case]):
                error = 1.0 if m.steps >= 0 and math.isnan(found[case]) else math.inf
            else:
                wanted = stages.wanted[output, first + case]
                if STR <= code < FLOATS and case % _MEASURES >= _START:
                    gap = _shortfall(m, found[case], wanted, case % _MEASURES, masks)
                else:
                    gap = _distance(m, found[case], wanted, code, stages.tolerance, masks)
                error = 1 - 0.5 / (1 + math.sqrt(gap)) if gap else 0.0
            errors[case * outputs + output] = error


@kernel
def score_programs(genes: Nodes, stages: Stages, table: Floats, work: Workspace) -> None:
    """Fill a column for each result in the first stage. Those left have the later stages' sums."""
    outputs, starts = len(stages.types), stages.starts
    width, masks = starts[1] * outputs, np.zeros(_BUCKETS, np.int64)
    errors = np.empty(width)
    for row in range(len(genes)):
        tree, wrong = genes[row], 0
        link(tree, work)
        for stage in range(len(starts) - 1):
            first, count = starts[stage], starts[stage + 1] - starts[stage]
            goes_on, total, size = wrong <= first // 8, 0.0, count * outputs
            for generous in range(int(stage > 0), 2 * goes_on):
                steps = stages.most_steps if generous else stages.steps
                run(tree, work, first, count, steps, MAX_LENGTH if generous else stages.longest)
                _grade(stages, first, errors, masks, work)
                right, unknown = 0, 0
                for index in range(size):
                    right, unknown = right + (errors[index] == 0), unknown + failed(errors[index])
                if not unknown or right < size // 4 or size - right - unknown > size // 8:
                    break  # else it seems to be held back only by the limits
            for index in range(size):
                error = min(errors[index], 1.0) if goes_on else 1.0
                wrong, total = wrong + (error > 0), total + error
                if stage == 0:
                    table[row, index] = error
            if stage:
                table[row, width + (stage - 1) % (table.shape[1] - width)] += total
