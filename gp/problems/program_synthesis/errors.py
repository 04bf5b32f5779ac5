"""A program's error on each example: 0 if it is right, from 0.5 up if wrong, and 1 if it fails."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.problems.program_synthesis.distances import BUCKETS, distance
from gp.trees.generic.interpreter import Workspace, link, run
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel
from primitives.generic.runtime.memory import MAX_LENGTH, failed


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
                gap = distance(m, found[case], wanted, code, case, stages.tolerance, masks)
                error = 1 - 0.5 / (1 + math.sqrt(gap)) if gap else 0.0
            errors[case * outputs + output] = error


@kernel
def score_programs(genes: Nodes, stages: Stages, table: Floats, work: Workspace) -> None:
    """Fill a column for each result in the first stage. Those left have the later stages' sums."""
    outputs, starts = len(stages.types), stages.starts
    width, masks = starts[1] * outputs, np.zeros(BUCKETS, np.int64)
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
