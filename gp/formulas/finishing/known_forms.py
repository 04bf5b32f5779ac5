"""The last fit of formulas whose form is settled: to all rows, groups and errors in the inputs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing import tuning
from gp.formulas.finishing.convergence import converged
from gp.formulas.finishing.pareto import Front, pareto_front
from gp.formulas.finishing.publishing import published
from gp.formulas.finishing.refinement import Refiner
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.orthogonal import orthogonal_fit
from gp.formulas.fitting.uncertainty import Uncertainty
from gp.formulas.groups.fitting import Groups, GroupValues
from gp.formulas.groups.publishing import (
    formula_for_groups,
    own_constants,
    program_for_groups,
    values_for_groups,
)
from gp.formulas.groups.uncertainty import columns_for
from gp.formulas.result import Formula
from gp.formulas.selection.outliers import outliers_in, suspects_in
from gp.formulas.selection.stability import probes_for

_NO_GROUPS = GroupValues(np.arange(0), np.empty((0, 0)))


class _Fit(NamedTuple):
    row: Genes
    groups: GroupValues
    loss: float
    data: Dataset
    """Where inputs have errors, it is a stand-in with exact ones."""
    objective: Objective
    is_converged: bool


def _closest(fits: Iterable[_Fit | None]) -> _Fit | None:
    """Of one form from several starts. The first wins a tie."""
    best = None
    for fit in filter(None, fits):
        is_closer = best is None or fit.loss < best.loss * (1 - tuning.SAME_LOSS)
        best = fit if is_closer else best
    return best


class KnownForms:
    def __init__(self, formulas: Formulas, data: Dataset) -> None:
        self._formulas, self._data = formulas, data
        self._groups = 0 if data.groups is None else int(data.groups.max()) + 1

    def front(self, rows: Sequence[Genes], prices: Sequence[float] = (0.0,)) -> Front:
        """One of the first is chosen. Those have `prices`: the nats that their forms take."""
        formulas, data, outliers = self._formulas, self._data, np.arange(0)
        tried = [self._fitted(row, data) for row in rows[: len(prices)]]
        first = int(np.argmin(np.add([*map(self._nats, tried)], prices))) if tried[1:] else 0
        best, start = tried[first], rows[first]
        if best is None and len(rows) == 1:
            raise ValueError(self._why_it_failed(rows[0]))
        if best and formulas.options.outliers:
            outliers = self._outliers(best, start)
        if best and len(outliers) and formulas.options.outliers == "drop":
            data = data.without(outliers)
            best = _closest(self._fitted(each, data) for each in (best.row, start))
        data = best.data if best else data  # so that all losses are on one scale
        others = (self._to_exact_inputs(row, data) for row in rows[len(rows) == 1 :])
        fits = list(filter(None, [best, *others]))
        sizes, losses = [int(each.row[0]["span"]) for each in fits], [each.loss for each in fits]
        floor = fits[0].objective.criterion.floor if fits else 0.0
        kept, place = pareto_front(sizes, losses, 0, floor)
        own = (own_constants(fits[each].row, fits[each].groups, formulas) for each in kept)
        names = list(dict.fromkeys(name for each in own for name in each))
        members = tuple(
            self._with_input_errors(self._formula(fits[each], names), data) for each in kept
        )
        is_converged = fits[kept[place]].is_converged
        return Front(members, place, tuple(outliers.tolist()), data.stated_variance, is_converged)

    def _nats(self, fit: _Fit | None) -> float:
        """Of its residuals. A steep formula passes near any row, but widens the error bars."""
        if fit is None or fit.data.sigma is None:
            return math.inf
        chi_squared = max(fit.loss / fit.data.stated_variance, 1e-300)
        return len(fit.data) / 2 * math.log(chi_squared) + float(np.log(fit.data.sigma).sum())

    def _fitted(self, row: Genes, data: Dataset) -> _Fit | None:
        fit = self._to_exact_inputs(row, data)
        if fit is None or data.sigma_parts is None:
            return fit
        return orthogonal_fit(
            fit,
            data,
            lambda last, linear: self._to_exact_inputs(last.row, linear),
            lambda last: partial(self._values, last),
        )

    def _to_exact_inputs(self, row: Genes, data: Dataset) -> _Fit | None:
        formulas = self._formulas
        pooled = data if data.groups is None else replace(data, groups=None)
        objective = Objective(formulas, pooled)
        if (found := converged(row, objective)) is None:
            return None
        fits = [_Fit(found.row, _NO_GROUPS, found.loss, data, objective, found.is_minimum)]
        if data.groups is not None:
            # A fit to all groups alike can stray to where a parameter has no effect.
            has_second = formulas.structure.names and len(data) <= tuning.SECOND_START_ROWS
            starts = [found.row, row] if has_second else [found.row]
            fits[:0] = filter(None, [_closest(self._by_group(e, data, objective) for e in starts)])
        return next(filter(self._meets_constraints, fits), None)

    def _by_group(self, start: Genes, data: Dataset, pooled: Objective) -> _Fit | None:
        """`None` if no constant differs."""
        formulas, floor = self._formulas, pooled.criterion.floor
        thorough = Tolerances(tuning.GROUP_STEPS, tuning.GROUP_TOLERANCE / len(data), floor)
        row, groups, is_converged = Groups(formulas, data).fitted(start, thorough, self._groups)
        if not len(groups.nodes):
            return None
        predictions = values_for_groups(row, groups, formulas, data)
        loss = data.normalised_weights @ formulas.loss.per_row(predictions, data.target)
        return _Fit(row, groups, float(loss), data, pooled, is_converged)

    def _meets_constraints(self, fit: _Fit) -> bool:
        """In every group."""
        formulas, data = self._formulas, fit.objective.data
        if not formulas.options.constraints:
            return True
        genes = np.repeat(fit.row[None], max(1, fit.groups.values.shape[1]), axis=0)
        for node, values in zip(*fit.groups, strict=True):
            genes["value"][:, formulas.sharing(fit.row, node)] = values[:, None]
        objective = Objective(
            formulas, data, probes_for(data, 1, formulas, np.random.default_rng(0))
        )
        losses = np.full(len(genes), fit.loss)
        for constraint in formulas.options.constraints:
            losses = constraint.penalised(genes, losses, objective)
        return bool((losses < math.inf).all())

    def _values(self, fit: _Fit, data: Dataset) -> Floats:
        if len(fit.groups.nodes):
            return values_for_groups(fit.row, fit.groups, self._formulas, data)
        return self._formulas.values(fit.row, data)

    def _outliers(self, fit: _Fit, start: Genes) -> Indices:
        """They may have led the fit astray, so one without them begins at the `start` too."""
        if not len(suspects := suspects_in(self._values(fit, fit.data), fit.data)):
            return suspects
        others = fit.data.without(suspects)
        rest = _closest(self._to_exact_inputs(each, others) for each in (fit.row, start))
        return outliers_in(self._values(rest, fit.data), fit.data) if rest else np.arange(0)

    def _formula(self, fit: _Fit, names: list[str]) -> Formula:
        formulas, data, objective = self._formulas, fit.data, fit.objective
        if len(fit.groups.nodes):
            return formula_for_groups(fit.row, fit.groups, formulas, data, fit.loss, names)
        errors = Uncertainty(objective).of(fit.row, objective, Refiner(objective).tolerances)
        program, columns = formulas.program(fit.row), list(data.columns)
        if names:
            program = program_for_groups(fit.row, fit.groups, formulas, names)
            columns = columns_for(program, {}, data)
        return published(fit.row, program, errors, fit.loss, formulas, data, columns)

    def _with_input_errors(self, formula: Formula, fitted: Dataset) -> Formula:
        """A new row's scatter is that of y, and that of its inputs times the slopes there."""
        if self._data.sigma_parts is None or formula.noise is None or not formula.noise.freedom:
            return formula
        misfit = formula.loss / fitted.stated_variance * len(fitted) / formula.noise.freedom
        *inputs, target = np.square(self._data.sigma_parts).mean(axis=1) * max(misfit, 1.0)
        noise = formula.noise._replace(
            scale=float(target), of_inputs=tuple(np.sqrt(inputs).tolist())
        )
        return formula._replace(noise=noise)

    def _why_it_failed(self, row: Genes) -> str:
        formulas, data = self._formulas, self._data
        values = formulas.values(row, data)
        if len(wrong := np.flatnonzero(~np.isfinite(formulas.loss.per_row(values, data.target)))):
            inputs = formulas.inputs_in(row)
            where = (
                f"{formulas.vocabulary.inputs[i]} = {data.columns[i, wrong[0]]:g}" for i in inputs
            )
            return (
                f"with its starting values the template is {values[wrong[0]]:g} at "
                f"{', '.join(where) or 'every row'}, where no {formulas.loss.name} can be worked "
                "out; start from other values"
            )
        for constraint in formulas.options.constraints:
            constraint.starts(formulas, data)  # which raises if the form itself is at fault
        kinds = (f"the {type(each).__name__.lower()}" for each in formulas.options.constraints)
        constraints = " and ".join(kinds) or "a finite loss"
        return f"the template's best fit does not keep to {constraints}; bound its parameters"
