"""A formula's neighbours: small changes that finishing tries one by one, not yet simplified."""

import math

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.editing import coefficient_of, combine, is_product, is_sum
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.finishing import tuning
from gp.formulas.mutation.rearrange import rearrange_rows
from gp.trees.nodes import Integers, Nodes, locate, replace_subtree
from gp.trees.structure import children


def with_other_powers(row: Nodes, ops: Ops) -> Nodes:
    """A copy for each bracket and power.

    In noise, 2/(2 - u) fits as well as 1/sqrt(1 - u) and is shorter, so the search keeps only it.
    Which of them has simple constants shows only when both are finished.
    """
    drafts = []
    open_nodes: list[tuple[int, int]] = []
    for at, (op, span, _) in enumerate(row[: row[0]["span"]].tolist()):
        open_nodes = [(parent, end) for parent, end in open_nodes if end > at]
        if is_sum(op, ops) and (not open_nodes or is_product(open_nodes[-1][0], ops)):
            for power in tuning.OTHER_POWERS:
                drafts.append(row.copy())
                combine(drafts[-1], at, ops.raised, ops.fixed, power)
        open_nodes.append((op, at + span))
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def with_rounded_constant(row: Nodes, nodes: Integers, errors: Floats) -> Nodes:
    """A copy for each of the constants at `nodes` that could most easily be 0, 1 or a half."""
    values = row["value"][nodes]
    wholes = np.stack([np.zeros_like(values), np.sign(values), np.rint(2 * values) / 2])
    with np.errstate(all="ignore"):
        distance = np.nan_to_num(np.abs(wholes - values) / errors, nan=np.inf)
    distance[2, (wholes[2] == wholes[0]) | (wholes[2] == wholes[1])] = np.inf
    likely = np.argsort(distance, axis=None, kind="stable")[: tuning.ROUNDINGS]
    kinds, which = np.unravel_index(
        likely[distance.flat[likely] < tuning.FURTHEST_ROUNDING], wholes.shape
    )
    drafts = np.repeat(row[None], len(which), axis=0)
    drafts["value"][np.arange(len(which)), nodes[which]] = wholes[kinds, which]
    return drafts


def without_a_phase(row: Nodes, nodes: Integers, errors: Floats, ops: Ops) -> Nodes:
    """A copy for each phase that may be whole quarter turns, as from cos(x + 1.57) to -sin(x)."""
    drafts = []
    for at, error in zip(nodes.tolist(), errors.tolist(), strict=True):
        wave, phase = at, float(row[at]["value"])
        while wave and (wave == at or is_sum(row[wave]["op"], ops)):
            _, wave, argument = locate(row, wave)
            phase *= -1 if argument and row[wave]["op"] == ops.sub else 1
        if row[wave]["op"] not in (ops.sin, ops.cos) or ABSENT in (ops.sin, ops.cos):
            continue
        turns = round(2 * phase / math.pi) if abs(phase) < tuning.LARGEST_PHASE else 0
        if turns and abs(phase - turns * math.pi / 2) < tuning.FURTHEST_ROUNDING * error:
            turns += row[wave]["op"] == ops.cos
            drafts.append(row.copy())
            drafts[-1]["value"][at], drafts[-1]["op"][wave] = 0, (ops.sin, ops.cos)[turns % 2]
            combine(drafts[-1], wave, ops.mul, ops.constant, 1.0 if turns % 4 < 2 else -1.0)
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def rearranged(genes: Nodes, formulas: Formulas, key: int = 0) -> Nodes:
    """Copies with a factor moved into or out of a bracket, as from a*(b/a + 1) to b + a."""
    drafts = np.repeat(genes, tuning.REARRANGEMENTS, axis=0)
    rows, ops = np.arange(len(drafts)), formulas.parts.ops
    formulas.structure.edit(drafts, lambda parts: rearrange_rows(parts, rows, ops, key))
    return drafts


def without_a_function(row: Nodes) -> Nodes:
    """A copy for each function of one argument, or two nested ones, with those left out."""
    spans, drafts = row["span"], []
    for at in range(spans[0]):
        for inner in (at + 1, at + 2):
            if spans[inner] == 0 or inner + spans[inner] != at + spans[at]:
                break
            drafts.append(row.copy())
            replace_subtree(drafts[-1], at, row[inner:])
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def without_a_kink(row: Nodes, ops: Ops) -> Nodes:
    """A copy for each argument of each `min` and `max`, with that in the function's place.

    A `step` gives way to each of its two values.
    """
    drafts = []
    for at in np.flatnonzero(row["op"][: row[0]["span"]] == ops.step).tolist():
        for value in (0.0, 1.0):
            drafts.append(row.copy())
            replace_subtree(drafts[-1], at, np.array([(ops.constant, 1, value)], row.dtype))
    for at in _kinks(row, ops):
        for argument in children(row[at:]):
            drafts.append(row.copy())
            replace_subtree(drafts[-1], at, argument)
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def with_a_mirrored_kink(row: Nodes, ops: Ops) -> Nodes:
    """A copy for each `min` and `max`, as from max(a, b) to -min(-a, -b)."""
    drafts = []
    for at in _kinks(row, ops) if ABSENT not in (ops.min, ops.max) else ():
        drafts.append(draft := row.copy())
        draft["op"][at] = ops.min + ops.max - row[at]["op"]
        for start in (at + 1 + row[at + 1]["span"], at + 1, at):
            combine(draft, start, ops.mul, ops.constant, -1.0)
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def with_a_rescaled_kink(row: Nodes, ops: Ops) -> Nodes:
    """A copy for each factor within a `min` or `max`, as from max(2*a, b) to 2*max(a, b/2)."""
    drafts = []
    for at in _kinks(row, ops):
        starts = at + 1, at + 1 + int(row[at + 1]["span"])
        for start, other in (starts, starts[::-1]):
            node = coefficient_of(row, start, ops)
            if node > start and (factor := float(row[node]["value"])) > 0:
                drafts.append(draft := row.copy())
                draft["value"][node] = 1.0
                combine(draft, other, ops.mul, ops.constant, 1 / factor)
                combine(draft, at, ops.mul, ops.constant, factor)
    return np.array(drafts, row.dtype).reshape(-1, len(row))


def _kinks(row: Nodes, ops: Ops) -> list[int]:
    return np.flatnonzero(np.isin(row["op"][: row[0]["span"]], (ops.min, ops.max))).tolist()
