"""The linear and additive models that a searched formula has to beat.

Nothing about them is searched for, so their leave-one-out loss is nearly honest. They pay only a
small price beside it, where a searched formula pays for every node.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.baselines import shrinkage, tuning
from gp.formulas.baselines.shrinkage import LinearFit, Path, fit_linear
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder, possible
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.covariance import covariance_of
from gp.formulas.fitting.noise import noise_of, robust_residuals
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.uncertainty import Errors, residual_variance, row_variance
from gp.formulas.result import Constant
from gp.formulas.selection.description_length import residual_nats
from gp.trees.nodes import Nodes


@dataclass(frozen=True, eq=False)
class Rival:
    """A sum of given terms and a constant."""

    row: Genes
    terms: list[Nodes]
    fit: LinearFit
    nats: float
    """To compare with a description length, once that of a constant's node is added."""
    is_shrunk: bool

    @property
    def is_line(self) -> bool:
        return all(len(term) == 1 for term in self.terms)

    def errors(self, objective: Objective) -> Errors:
        """Those of ridge are the Bayesian posterior's, and so include its bias.

        The numbers within a term are quantiles or means of an input, and are not fitted.
        """
        formulas, data, fit = objective.formulas, objective.data, self.fit
        loss, means = formulas.loss.for_linear_models(), formulas.values(self.row, data)
        sums = means if loss is formulas.loss else np.log(means)
        roots = loss.for_covariance().linearised(sums, data.target)[0]
        roots *= np.sqrt(data.normalised_weights)
        count, rows = len(self.terms), len(data)
        jacobian = np.zeros((count + 1, rows + count))  # the penalty counts as a row for each term
        for index, term in enumerate(self.terms):
            values = formulas.values(term, data)
            jacobian[index, :rows] = values * roots
            jacobian[index, rows + index] = values.std() * math.sqrt(fit.penalty * (roots @ roots))
        jacobian[count, :rows], residuals = roots, None
        variance = residual_variance(means, data, fit.freedom, formulas.loss)
        if formulas.options.robust_errors and variance > objective.criterion.floor:
            residuals = np.append(robust_residuals(means, data, formulas), np.full(count, np.nan))
        found = covariance_of(jacobian, row_variance(variance, fit.freedom, objective), residuals)
        nodes = np.flatnonzero(self.row["op"] == formulas.ops.constant).tolist()
        constants = {node: Constant(float(self.row["value"][node]), 0.0, False) for node in nodes}
        numbers = [1 + np.count_nonzero(each["op"] == formulas.ops.constant) for each in self.terms]
        places = np.cumsum([0, *numbers])
        for place, coefficient, loadings, error in zip(
            places, fit.coefficients, *found, strict=True
        ):
            value = constants[nodes[place]].value  # its sign may have gone to the operator
            loadings = tuple((loadings if value == coefficient else -loadings).tolist())
            constants[nodes[place]] = Constant(value, float(error), False, loadings)
        return Errors(constants, noise_of(means, data, fit.freedom, formulas))

    def refitted(self, objective: Objective) -> "Rival":
        """The same terms, with the same ridge, on other rows."""
        path = shrinkage.with_penalty(self.fit.penalty)
        return next(_fitted(self.terms, objective, [path]), self)


def rivals_of(objective: Objective) -> list[Rival]:
    formulas, data = objective.formulas, objective.data
    is_plain = data.groups is None and data.sigma_parts is None
    if not (
        formulas.is_free
        and is_plain
        and possible(linear_model([1.0], [Builder(formulas.ops).input(0)], formulas))
    ):
        return []
    line, shrunk = sparse_line(objective), shrunk_model(objective)
    if line and shrunk and not shrunk.fit.penalty and _keys(line) == _keys(shrunk):
        line, shrunk = replace(line, nats=min(line.nats, shrunk.nats)), None  # the lasso agrees
    return list(filter(None, (line, sparse_quadratic(objective), shrunk)))


def linear_model(coefficients: list[float], terms: list[Nodes], formulas: Formulas) -> Nodes:
    """Their sum, or for a deviance its exponential."""
    build, loss = Builder(formulas.ops), formulas.loss
    total = build.linear(coefficients, terms)
    return total if loss.for_linear_models() is loss else build.call("exp", total)


def _keys(rival: Rival) -> set[tuple[tuple[int, int, float], ...]]:
    return {tuple(term.tolist()) for term in rival.terms}


def sparse_line(objective: Objective) -> Rival | None:
    """Least squares on the inputs that earn their place."""
    return _sparse(_inputs(objective), objective)


def sparse_quadratic(objective: Objective) -> Rival | None:
    """The same among the inputs, their squares and their products."""
    inputs, build = _inputs(objective), Builder(objective.formulas.ops)
    if len(inputs) > tuning.MAX_MULTIPLIED:
        return None
    squares = [build.square(inputs[each]) for each in _curved(objective.data)]
    products = [build.call("mul", *pair) for pair in combinations(inputs, 2)]
    rival = _sparse(inputs + squares + products, objective)
    if not rival or rival.is_line:
        return None
    # A square stands in for any gentle curve, so a searched formula should win a near tie.
    has_square = not _keys(rival).isdisjoint(tuple(each.tolist()) for each in squares)
    price = tuning.ADDITIVE_NATS + has_square * tuning.SMALL_TABLE_NATS / objective.criterion.rows
    return replace(rival, nats=rival.nats + price)


def _sparse(terms: list[Nodes], objective: Objective) -> Rival | None:
    for rival in _fitted(terms, objective, [shrinkage.subset_selection]):
        count, size = len(terms), len(rival.terms)
        price = tuning.LINE_NATS + shrinkage.log_choices(count, size) * (size < count)
        price += size * tuning.SELECTED_PRICE * math.log(objective.criterion.rows)
        return replace(rival, nats=rival.nats + price, is_shrunk=False)
    return None


def shrunk_model(objective: Objective) -> Rival | None:
    """The best of ridge and the lasso, on the inputs alone, with their squares and with hinges."""
    entries, rows = [], objective.criterion.rows
    additive = tuning.ADDITIVE_NATS + tuning.SMALL_TABLE_NATS / rows
    for terms in _designs(objective):
        paths: list[Path] = [shrinkage.ridge] * (len(terms) <= tuning.MAX_TERMS)
        for rival in _fitted(terms, objective, paths + [shrinkage.lasso] * (len(terms) > 2)):
            selected = 0 if rival.fit.penalty else len(rival.terms)
            nats = tuning.SHRUNK_NATS + tuning.TERM_NATS * (len(rival.terms) + selected)
            nats += rival.nats + additive * (not rival.is_line)
            if rival.is_line and not selected and len(terms) > tuning.FEW_INPUTS:
                nats = min(nats, _plain_ridge_nats(rival.fit, objective))
            entries.append((nats, tuning.LASSO_PRICE * math.log(len(terms)) * selected, rival))
    if not entries:
        return None
    # The lasso lets in idle inputs, so a sparse formula has a lead over it that ridge has not.
    best = min(entries, key=lambda entry: entry[0])[2]
    return replace(best, nats=min(nats + lead for nats, lead, _ in entries))


def _plain_ridge_nats(fit: LinearFit, objective: Objective) -> float:
    """Ridge on all inputs picks nothing, so its leave-one-out loss needs little beside it."""
    rows = objective.criterion.rows
    nats = residual_nats(fit.left_out, min(fit.freedom, 2), objective.criterion)
    return nats + tuning.RIDGE_SHARE * rows / 2 if nats < -tuning.MIN_GAIN else math.inf


def _inputs(objective: Objective) -> list[Nodes]:
    return list(map(Builder(objective.formulas.ops).input, range(len(objective.data.columns))))


def _curved(data: Dataset) -> list[int]:
    """The inputs with three values or more."""
    low, high = data.extremes
    return np.flatnonzero(((low < data.columns) & (data.columns < high)).any(axis=1)).tolist()


def _designs(objective: Objective) -> Iterator[list[Nodes]]:
    data, build, inputs = objective.data, Builder(objective.formulas.ops), _inputs(objective)
    yield inputs
    if len(inputs) > tuning.MAX_CURVED or not (curved := _curved(data)):
        return
    low, high = data.extremes
    means = data.columns @ data.normalised_weights
    yield inputs + [build.square(build.shifted(inputs[each], means[each])) for each in curved]
    hinges = [
        build.call("max", inputs[each], knot)
        for each in curved
        for knot in np.unique(np.quantile(data.columns[each], tuning.HINGES, method="lower"))
        if low[each, 0] < knot < high[each, 0]
    ]
    if hinges and possible(hinges[0]):
        yield inputs + hinges


def _fitted(terms: list[Nodes], objective: Objective, paths: list[Path]) -> Iterator[Rival]:
    """Those that the search's limits allow."""
    formulas, build = objective.formulas, Builder(objective.formulas.ops)
    values = np.stack([formulas.values(term, objective.data) for term in terms])
    spreads = values.std(axis=1)
    varying = np.flatnonzero((np.ptp(values, axis=1) > 0) & (spreads > 0) & (spreads < np.inf))
    values, start = values if len(varying) == len(values) else values[varying], None
    for path in paths if len(varying) else ():
        if (fit := fit_linear(values, objective, path, start)) and len(fit.used):
            used, start = [terms[each] for each in varying[fit.used]], fit.predictions
            row = linear_model(fit.coefficients.tolist(), [*used, build.constant(1.0)], formulas)
            if np.isfinite(row["value"]).all() and _is_allowed(row, fit, objective):
                nats = residual_nats(fit.left_out, fit.freedom, objective.criterion)
                yield Rival(row, used, fit, nats, is_shrunk=True)


def _is_allowed(row: Genes, fit: LinearFit, objective: Objective) -> bool:
    formulas, options = objective.formulas, objective.formulas.options
    if formulas.loss.variance_power:  # the exponential of a line may run wild just beyond the rows
        probes = objective.probes
        values = formulas.evaluator.on_table(row, probes.table)[0, : probes.rows]
        if not values.max() < tuning.WILDEST_MEAN * objective.data.target.max():
            return False
    if options.long_rivals and not options.constraints:
        return bool(np.all(formulas.nesting.admits(row[None], formulas)))
    if len(row) > formulas.max_size:
        return False
    genes = formulas.padded([row])
    losses = np.where(formulas.admits(genes), fit.left_out, np.nan)
    for constraint in options.constraints:
        losses = constraint.penalised(genes, losses, objective)
    return bool(losses[0] <= fit.left_out)
