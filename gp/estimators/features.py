"""Features for another model, taken from the parts of evolved formulas."""

from collections.abc import Iterator, Sequence

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.result import SearchResult
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from gp.trees.structure import children
from gp.trees.vocabulary import Vocabulary

_JUDGED_ROWS = 4096
_NOVELTY = 1e-4  # the least share of a feature that those before it may leave unexplained


def pick_features(
    findings: Sequence[SearchResult],
    data: Dataset,
    targets: Sequence[Floats],
    count: int,
    seed: int,
) -> tuple[Program, ...]:
    """Up to `count`, each adding the most to a linear fit of the targets on those before it.

    The chosen formulas' terms come first, or the formulas themselves if their terms are too many.
    Then come the terms of the rest of the front, and the plain inputs.
    """
    chosen = [each.front[each.chosen].program for each in findings]
    terms = [term for program in chosen for term in _terms(program)]
    others = [
        term for each in findings for formula in each.front for term in _terms(formula.program)
    ]
    rows = np.random.default_rng(seed).permutation(len(data))[:_JUDGED_ROWS]
    sample, picked = data[rows], list[Program]()
    roots = np.sqrt(sample.normalised_weights)
    basis, wanted = roots[None], np.stack([target[rows] * roots for target in targets])
    wanted /= np.abs(wanted).max() or 1.0
    for group in (terms if len(terms) <= count else chosen, [*_inputs(chosen[0]), *others]):
        candidates = sorted({str(each): each for each in group}.values(), key=len)
        values = np.array([_unit(each(*sample.columns), sample) for each in candidates]).reshape(
            -1, len(rows)
        )
        while len(picked) < count:
            values -= values @ basis.T @ basis
            left = np.square(values).sum(axis=1)
            if not (left > _NOVELTY).any():
                break
            gains = np.square(values @ wanted.T).sum(axis=1) / np.maximum(left, _NOVELTY)
            best = int(np.where(left > _NOVELTY, gains, -1).argmax())
            picked.append(candidates[best])
            basis = np.vstack([basis, values[best] / np.sqrt(left[best])])
    return tuple(picked or chosen[:1])


def _unit(values: Floats, data: Dataset) -> Floats:
    """Weighted, centred and of length 1; zeros if they do not vary."""
    if not np.isfinite(values).all() or not np.ptp(values):
        return np.zeros(len(values))
    centred = values - data.normalised_weights @ values
    centred *= np.sqrt(data.normalised_weights) / np.abs(centred).max()
    return centred / (np.linalg.norm(centred) or 1.0)


def _terms(program: Program) -> Iterator[Program]:
    """What the formula adds up, without the numbers that scale it."""
    vocabulary, waiting = program.vocabulary, [program.row]
    while waiting:
        row = _unscaled(waiting.pop(), vocabulary)
        if vocabulary.symbols[row[0]["op"]].built_in in ("+", "-"):
            waiting += children(row)[::-1]
        elif row[0]["op"] != vocabulary.constant:
            yield Program.from_row(vocabulary, row)


def _unscaled(row: Nodes, vocabulary: Vocabulary) -> Nodes:
    """Without a number that the whole is multiplied or divided by."""
    at, parents = 0, list[int]()
    while (function := vocabulary.symbols[row[at]["op"]].built_in) in ("*", "/"):
        left, right = at + 1, at + 1 + int(row[at + 1]["span"])
        leading = function == "*" and row[left]["op"] == vocabulary.constant
        if leading or row[right]["op"] == vocabulary.constant:
            shorter = np.delete(row, [at, left if leading else right])
            shorter["span"][parents] -= 2
            return shorter
        at, parents = left, [*parents, at]
    return row


def _inputs(like: Program) -> list[Program]:
    rows = [np.array([(op, 1, 0.0)], like.row.dtype) for op in range(len(like.vocabulary.inputs))]
    return [Program.from_row(like.vocabulary, row) for row in rows]
