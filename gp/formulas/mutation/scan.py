"""Changes that blind mutation seldom hits on, found by rating all of their kind at every node.

A part that only imitates a simpler one, as 900*(exp(u/900) - 1) does u, is replaced. A wave of many
periods, whose frequency no gradient leads to, is found in a periodogram of the residuals.
"""

import math
from collections.abc import Callable, Iterator
from itertools import chain, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder, possible, with_subtree
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import ABSENT
from gp.formulas.expression.workspace import MAX_CONSTANTS
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation import tuning
from gp.trees.nodes import NODE, Nodes

_FUNCTIONS = {name: getattr(np, name) for name in ("square", "sqrt", "exp", "log", "sin", "cos")}
_FUNCTIONS["div"] = np.reciprocal


class _Term(NamedTuple):
    values: Floats
    size: int
    tree: Callable[[], Nodes]


def scanned(row: Genes, formulas: Formulas, data: Dataset, rng: np.random.Generator) -> Genes:
    """The changed formulas that are worth fitting."""
    if 3 * row[0]["span"] > min(formulas.width, MAX_CONSTANTS):  # no room for its derivatives
        return formulas.padded([])
    scan = _Scan(row, formulas, data.sample(tuning.SCANNED_ROWS, rng))
    waves = () if formulas.ops.sin == ABSENT else scan.with_waves()
    drafts = chain(scan.with_replaced_parts(), scan.with_straightened_functions(), waves)
    return formulas.simplified(formulas.padded([*filter(possible, drafts)]), scaled=True)


class _Scan:
    """Everything is to first order, and weighted as in the formula's next step of least squares."""

    def __init__(self, row: Genes, formulas: Formulas, data: Dataset) -> None:
        self._formulas, self._data, self._build = formulas, data, Builder(formulas.ops)
        self._tree = tree = formulas.freed(row)[: row[0]["span"]]
        self._parts = [tree[at : at + span] for at, span in enumerate(tree["span"])]
        self._values = self._evaluated(self._parts)
        roots, residuals = formulas.loss.linearised(self._values[0], data.target)
        self._residuals = _finite(roots * residuals * np.sqrt(data.normalised_weights))
        self._slopes = self._slopes_by_node()
        count = formulas.ops.constant
        inputs = range(count) if count <= tuning.SCANNED_INPUTS else formulas.inputs_in(row)
        self._inputs = [self._build.input(each) for each in inputs[: tuning.SCANNED_INPUTS]]
        own = (each for each in self._parts if 1 < len(each) <= tuning.SCANNED_NODES)
        self._own = list({each.tobytes(): each for each in own}.values())

    def with_replaced_parts(self) -> Iterator[Nodes]:
        """The formula with b*t or a + b*t in some part's place, for the best terms t."""
        build, atoms = self._build, self._inputs + self._own
        # The terms are many, so their trees are built only when they are wanted.
        plain = [
            _Term(self._formulas.values(each, self._data), len(each), each.copy) for each in atoms
        ]
        simple = self._functions_of(plain[: len(self._inputs)])
        terms = plain + self._functions_of(plain + simple)
        links = {"mul": np.multiply} | ({} if build.ops.div == ABSENT else {"div": np.divide})
        pairs, values = list(product(links, atoms, atoms)), np.array([e.values for e in terms])
        own = values[: len(atoms)]
        linked = (each for link in links.values() for each in link(own[:, None], own))
        values = _unit(np.vstack((values, *linked)))
        sizes = np.array([e.size for e in terms] + [1 + len(a) + len(b) for _, a, b in pairs])
        wanted = _finite(self._slopes * self._values) + self._residuals
        loss = self._residuals @ self._residuals + tuning.SCAN_ROUNDING * wanted[0] @ wanted[0]
        for has_intercept, losses in enumerate(_least_squares(self._slopes, values, wanted)):
            growth = sizes + 2 + 2 * has_intercept - self._tree["span"][:, None]
            costs = np.log(losses / loss + tuning.REFIT_SLACK) + tuning.NODE_COST * growth
            costs[(growth > 1) | np.isnan(costs)] = np.inf
            for at in np.argsort(costs.min(axis=1), kind="stable")[: tuning.REPLACEMENTS]:
                if costs[at, best := costs[at].argmin()] < np.inf:
                    is_pair = best >= len(terms)
                    term = build.call(*pairs[best - len(terms)]) if is_pair else terms[best].tree()
                    ones = [build.constant(1.0)] * has_intercept
                    yield from self._fitted_in(at, [term, *ones], wanted[at])

    def with_straightened_functions(self) -> Iterator[Nodes]:
        """The formula with a line in place of a function that hardly bends over its argument."""
        for at in np.flatnonzero(np.diff(self._tree["span"]) == -1).tolist():
            outputs, arguments = self._values[at], self._values[at + 1]
            if abs(np.corrcoef(outputs, arguments)[0, 1]) > tuning.STRAIGHT:
                terms = [self._parts[at + 1], self._build.constant(1.0)]
                yield from self._fitted_in(at, terms, self._slopes[at] * outputs)

    def with_waves(self) -> Iterator[Nodes]:
        """The formula with a sine added to some node or multiplied in there, if one stands out."""
        build, residuals = self._build, self._residuals
        pairs = combinations_with_replacement(self._inputs, 2)
        arguments = self._inputs + [build.call("mul", *each) for each in pairs]
        effects = np.vstack((self._slopes, _finite(self._slopes * self._values)))
        products = _unit(effects) * residuals
        most = np.quantile(abs(products), tuning.WAVE_CLIP, axis=1, keepdims=True)
        series = _unit(products.clip(-most, most)).astype(np.float32)
        peaks = [(_peak(series, self._evaluated([each])[0]), each) for each in arguments]
        peaks.sort(key=lambda each: -each[0].power)
        for (power, frequency, phase), argument in peaks[: tuning.WAVES]:
            if power > tuning.WAVE_POWER:
                wave = build.call(
                    "sin", build.call("add", build.scaled(frequency, argument), phase)
                )
                changes = effects * self._evaluated([wave])
                site = int(np.abs(_unit(changes) @ residuals).argmax())
                change, (is_factor, at) = changes[site], divmod(site, len(self._tree))
                wave = build.call("mul", change @ residuals / (change @ change), wave)
                name, wave = ("mul", build.call("add", wave, 1.0)) if is_factor else ("add", wave)
                yield with_subtree(self._tree, at, build.call(name, self._parts[at], wave))

    def _fitted_in(self, at: int, terms: list[Nodes], wanted: Floats) -> Iterator[Nodes]:
        effects = self._evaluated(terms) * self._slopes[at]
        lengths = np.linalg.norm(effects, axis=1)
        if np.isfinite(lengths).all() and lengths.all():
            coefficients = np.linalg.lstsq(effects.T / lengths, wanted, rcond=None)[0] / lengths
            yield with_subtree(self._tree, at, self._build.linear(coefficients, terms))

    def _slopes_by_node(self) -> Floats:
        """The formula's derivative by each node, as that by a 0 which is added to it."""
        tree, ops = self._tree, self._formulas.ops
        probed = np.zeros((len(tree), 3), NODE)
        probed[:, 0], probed[:, 1], probed[:, 2] = (ops.add, 0, 0.0), (ops.constant, 1, 0.0), tree
        probed["op"][tree["op"] == ops.constant, 2] = ops.fixed
        probed["span"][:, 0], probed["span"][:, 2] = 3 * tree["span"], 3 * tree["span"] - 2
        [row] = self._formulas.padded([probed.ravel()])
        nodes, slopes = Objective(self._formulas, self._data).jacobian(row)
        return _finite(slopes[np.argsort(nodes)])

    def _functions_of(self, terms: list[_Term]) -> list[_Term]:
        def applied(name: str, term: _Term) -> _Term:
            first = [1.0] * (name == "div")
            values, size = _FUNCTIONS[name](term.values), 1 + len(first) + term.size
            return _Term(values, size, lambda: self._build.call(name, *first, term.tree()))

        names = [name for name in _FUNCTIONS if getattr(self._formulas.ops, name) != ABSENT]
        return [applied(name, each) for each in terms for name in names]

    def _evaluated(self, trees: list[Nodes]) -> Floats:
        return np.array([self._formulas.values(each, self._data) for each in trees])


def _least_squares(slopes: Floats, terms: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """By node and term, the squares that slope*b*term and slope*(a + b*term) leave of `wanted`."""
    weights, products = slopes**2, slopes * wanted
    weight, total, squares = (x.sum(axis=1, keepdims=True) for x in (weights, products, wanted**2))
    agreement, length, means = products @ terms.T, weights @ terms.T**2, weights @ terms.T / weight
    spread = length - means**2 * weight
    spread[spread < tuning.MIN_NOVELTY * length] = np.inf
    with_intercept = total**2 / weight + (agreement - means * total) ** 2 / spread
    return (squares - agreement**2 / length).clip(0), (squares - with_intercept).clip(0)


class _Peak(NamedTuple):
    power: float
    frequency: float = 0.0
    phase: float = 0.0


def _peak(series: NDArray[np.float32], times: Floats) -> _Peak:
    """The highest in the periodograms of several series, each of length 1."""
    if not 0 < (spread := times.std()) < np.inf:
        return _Peak(0.0)
    frequencies, centre = np.arange(*tuning.WAVE_FREQUENCIES) / spread, times.mean()
    angles = np.outer(times - centre, frequencies).astype(np.float32)
    sines, cosines = series @ np.sin(angles), series @ np.cos(angles)
    powers = sines**2 + cosines**2
    _, at = best = np.unravel_index(powers.argmax(), powers.shape)
    phase = math.atan2(cosines[best], sines[best]) - frequencies[at] * centre
    return _Peak(powers[best], frequencies[at], math.remainder(phase, math.tau))


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def _unit(rows: Floats) -> Floats:
    """Each of length 1, or zeros if it is not finite."""
    return _finite(rows / np.linalg.norm(rows, axis=1, keepdims=True))
