"""Which term would best explain a formula's residuals, out of far more than could be fitted.

Binned means pick the inputs that are worth a closer look, as in sure independence screening. Their
shapes are then rated by orthogonal least squares, alone and times a part of the formula (MARS).
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.formulas.baselines import tuning
from gp.formulas.baselines.shapes import peaks_at, shapes_of, stepped
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.genome import Formulas
from gp.trees.nodes import Nodes


class Draft(NamedTuple):
    gain: float
    """By how much the loss is expected to fall."""
    trees: Callable[[], list[Nodes]]
    """Most drafts are never wanted, and building one takes longer than rating it."""


class _Residuals(NamedTuple):
    """All weighted by `roots`."""

    roots: Floats
    basis: Floats
    """Orthonormal rows that span the formula's terms and a constant."""
    values: Floats
    """What the basis leaves of the working residuals."""

    def novel(self, terms: Floats) -> Floats:
        """What the basis leaves of each term: zeros for one that is not finite or adds nothing."""
        terms = terms * self.roots
        rest = terms - terms @ self.basis.T @ self.basis
        adds = _squares(rest) > tuning.MIN_NOVELTY * _squares(terms)
        rest[~adds] = 0.0
        return rest


class Screen:
    def __init__(self, formulas: Formulas, data: Dataset) -> None:
        rows = np.clip(tuning.MAX_CELLS // len(data.columns), tuning.MIN_ROWS, tuning.SCREENED_ROWS)
        self._data = data[slice(rows)] if len(data) > rows else data
        self._formulas, self._build = formulas, Builder(formulas.ops)
        self._shapes: dict[int, tuple[list[Nodes], Floats]] = {}

    def promising_inputs(self, row: Genes, count: int) -> Indices:
        """Those that best explain the formula's residuals, alone or with a part of it."""
        residuals = self._residuals(row)
        scores = self._binned_gains(residuals, self._multipliers(row)[1]).max(axis=0)
        return np.argsort(-scores, kind="stable")[:count]

    def drafts(self, row: Genes) -> Iterator[Nodes]:
        """The formula with one more term, or a few that belong together. The best come first."""
        tree, residuals = row[: row[0]["span"]], self._residuals(row)
        multipliers, values = self._multipliers(row)
        gains = self._binned_gains(residuals, values)
        alone = np.argsort(-gains[0], kind="stable")[: tuning.SHORTLIST]
        products = np.argsort(-gains[1:], axis=None, kind="stable")[: tuning.SHORTLIST]
        drafts = list(self._with_products(tree, residuals))
        for place in (*alone, *(products + gains.shape[1])):
            which, index = divmod(int(place), gains.shape[1])
            drafts += self._with_shape(tree, residuals, index, multipliers[which], values[which])
            drafts += self._with_step(tree, residuals, index, multipliers[which], values[which])
        for draft in sorted(drafts, key=lambda each: -each.gain):
            yield from draft.trees() if draft.gain > 0 else ()

    def _residuals(self, row: Genes) -> _Residuals:
        formulas, data = self._formulas, self._data
        roots, working = formulas.loss.linearised(formulas.values(row, data), data.target)
        roots = np.nan_to_num(roots * np.sqrt(data.normalised_weights), posinf=0.0)
        terms = self._values([self._build.constant(1.0), *self._build.terms(row)]) * roots
        terms = np.nan_to_num(terms / np.sqrt(_squares(terms))[:, None], posinf=0.0, neginf=0.0)
        _, sizes, basis = np.linalg.svd(terms, full_matrices=False)
        basis, working = basis[sizes > 1e-10], np.nan_to_num(working * roots, posinf=0, neginf=0)
        return _Residuals(roots, basis, working - basis @ working @ basis)

    def _values(self, trees: list[Nodes]) -> Floats:
        return np.stack([self._formulas.values(tree, self._data) for tree in trees])

    def _multipliers(self, row: Genes) -> tuple[list[Nodes], Floats]:
        """1, and then some of the formula's terms and inputs."""
        build = self._build
        parts = [term for term in build.terms(row) if len(term) > 3]
        parts += map(build.input, self._formulas.inputs_in(row))
        trees = [build.constant(1.0), *parts[: tuning.MULTIPLIERS]]
        return trees, self._values(trees)

    @cached_property
    def _order(self) -> Indices:
        return np.argsort(self._data.columns, axis=1, kind="stable")

    @cached_property
    def _bins(self) -> Floats:
        """For each input and bin, which rows are in it. Equal values share a bin."""
        columns = self._data.columns
        edges = np.quantile(columns, np.arange(1, tuning.BINS) / tuning.BINS, axis=1)[..., None]
        bins = ((columns > edges).sum(axis=0) + (columns >= edges).sum(axis=0) + 1) // 2
        return (bins[:, None] == np.arange(tuning.BINS)[:, None]).astype(np.float32)

    def _binned_gains(self, residuals: _Residuals, multipliers: Floats) -> Floats:
        """By multiplier and input, the gain from giving the multiplier a factor in each bin."""
        factors = multipliers.copy()
        factors[1:] -= factors[1:].mean(axis=1, keepdims=True)
        factors = _unit(factors * residuals.roots)
        products = np.vstack((factors * _unit(residuals.values[None]), factors**2))
        sums = self._bins.reshape(-1, len(self._data)) @ products.T.astype(np.float32)
        agreement, length = np.split(sums.reshape(-1, tuning.BINS, len(products)), 2, axis=2)
        return (agreement**2 / np.maximum(length, 1e-9)).sum(axis=1).T

    def _with_shape(
        self, tree: Nodes, residuals: _Residuals, index: int, multiplier: Nodes, factor: Floats
    ) -> Iterator[Draft]:
        """The input, its best shape, and the best shape together with the input."""
        build, column = self._build, self._data.columns[index]
        if index not in self._shapes:
            shapes = shapes_of(index, column, build)
            self._shapes[index] = shapes, self._values(shapes)
        shapes, values = self._shapes[index]
        worst = float(column[np.abs(residuals.values * factor).argmax()])
        if len(shapes) > 1 and (peaks := peaks_at(worst, index, column, build)):
            shapes, values = shapes + peaks, np.vstack((values, self._values(peaks)))
        novel = residuals.novel(values * factor)
        line = _unit(novel[:1])[0]
        alone, beside = (
            _gains(novel, residuals),
            _gains(novel - np.outer(novel @ line, line), residuals),
        )
        beside[_squares(novel) - (novel @ line) ** 2 < tuning.MIN_NOVELTY * _squares(novel)] = 0
        for group in {(0,), (int(alone.argmax()),), (0, int(beside.argmax()))}:
            chosen = sorted(set(group))
            terms = [shapes[each] for each in chosen]
            yield from self._extended(tree, multiplier, terms, novel[chosen], residuals)

    def _with_step(
        self, tree: Nodes, residuals: _Residuals, index: int, multiplier: Nodes, factor: Floats
    ) -> Iterator[Draft]:
        """Running sums rate every threshold at once."""
        order = self._order[index][::-1]
        column, term = self._data.columns[index, order], (factor * residuals.roots)[order]
        agreement, length = np.cumsum(term * residuals.values[order]), np.cumsum(term**2)
        novelty = length - np.square(np.cumsum(term * residuals.basis[:, order], axis=1)).sum(
            axis=0
        )
        allowed = np.append(column[:-1] > column[1:], False)
        if np.count_nonzero(allowed) < 2:  # then the input is a step itself
            return
        allowed[: tuning.MIN_SIDE - 1] = allowed[-tuning.MIN_SIDE :] = False
        allowed &= novelty > tuning.MIN_NOVELTY * length
        gains = np.where(allowed, agreement**2 / novelty, 0.0)
        if gains[best := gains.argmax()] > 0:
            build, size = self._build, agreement[best] / novelty[best]

            def trees() -> list[Nodes]:
                jumps, at = [build.scaled(size, multiplier)], column[best : best + 2].mean()
                if multiplier[0]["op"] != build.ops.constant:  # the level may jump with the slope
                    jumps.append(build.call("add", jumps[0], 1e-3 * size * np.abs(factor).mean()))
                return [each for jump in jumps for each in stepped(tree, jump, index, at, build)]

            yield Draft(gains[best], trees)

    def _with_products(self, tree: Nodes, residuals: _Residuals) -> Iterator[Draft]:
        """The pair of inputs whose interaction gains most, though neither may matter alone."""
        columns = self._data.columns[: tuning.MAX_PAIRED]
        centred = _unit(columns - columns.mean(axis=1, keepdims=True))
        agreement = centred * (residuals.values * residuals.roots) @ centred.T
        lengths = np.square(centred * residuals.roots) @ np.square(centred).T
        pair = np.unravel_index(np.nan_to_num(agreement**2 / lengths).argmax(), lengths.shape)
        inputs = [self._build.input(int(each)) for each in pair]
        terms = [self._build.call("mul", *inputs), *inputs]
        novel = residuals.novel(self._values(terms))
        one = self._build.constant(1.0)
        yield from self._extended(tree, one, terms[:1], novel[:1], residuals)
        yield from self._extended(tree, one, terms, novel, residuals)

    def _extended(
        self,
        tree: Nodes,
        multiplier: Nodes,
        terms: list[Nodes],
        novel: Floats,
        residuals: _Residuals,
    ) -> Iterator[Draft]:
        """With each of the terms times the multiplier, if any of them adds something."""
        build, lengths = self._build, np.sqrt(_squares(novel))
        if not len(useful := np.flatnonzero(lengths)):
            return
        units = novel[useful] / lengths[useful, None]
        agreement = units @ residuals.values
        shares = np.linalg.solve(units @ units.T + 1e-9 * np.eye(len(units)), agreement)

        def trees() -> list[Nodes]:
            products = [build.call("mul", multiplier, terms[each]) for each in useful]
            added = build.linear(shares / lengths[useful], products)
            with_intercept = build.call("add", added, 1e-9 * float(np.abs(shares).max()))
            return [build.call("add", tree, with_intercept)]

        # Several terms gain more by luck alone.
        luck = (len(useful) - 1) * tuning.LUCK * _squares(residuals.values) / len(self._data)
        yield Draft(float(shares @ agreement - luck), trees)


def _squares(rows: Floats) -> Floats:
    return np.einsum("...i,...i", rows, rows)


def _unit(rows: Floats) -> Floats:
    """Each of length 1, or zeros."""
    return np.nan_to_num(rows / np.sqrt(_squares(rows))[:, None], posinf=0.0, neginf=0.0)


def _gains(novel: Floats, residuals: _Residuals) -> Floats:
    return np.nan_to_num((novel @ residuals.values) ** 2 / _squares(novel), posinf=0.0)
