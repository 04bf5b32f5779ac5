"""A fitted estimator as a run, with how each of its formulas fits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from gp.engine.genome import Floats
from gp.estimators.diagnostics import notes_on_fits
from gp.estimators.excerpt import drawn_rows, name_of_target
from gp.estimators.outcome import Outcome
from gp.estimators.training import numeric_target
from gp.formulas.goodness import ON_VERDICTS
from gp.formulas.result import Formula
from gp.formulas.table import require_unmasked
from gp.reports.formatting import loss_name
from gp.reports.runs.diagnostics import on_held_out, on_outliers, on_time_scales, r_squared
from gp.reports.runs.probabilities import ClassSweeper, Probabilities
from gp.reports.runs.run import Confusion, Fit, Run, Sample, formula_improvements
from gp.reports.runs.settings import settings_as_text
from gp.reports.runs.slices import Rows, Slicer, Slices

_ROUNDING = 1e-14  # of a prediction
_CONVERGED = 1e-6  # of a loss; two fits of one formula may differ by as much
_FORMULAS_AT_ONCE = 8  # which bounds the memory that many held-out rows take


def run_of_model(model: Any, held_out: Any, outliers: Sequence[int] = ()) -> Run:
    """`outliers` may label the model's outliers, such as by their rows in a file."""
    check_is_fitted(model)
    outcome: Outcome = model.outcome_
    X, y = _checked(model, held_out)
    remarks = on_time_scales(model.time_scales_)
    if outcome.outliers:
        counting = "" if outliers else " Rows are counted from 0."
        dropped = any(each.dropped for each in outcome.findings)
        remarks.append(on_outliers(outliers or outcome.outliers, dropped) + counting)
    remarks += [note for _, note in notes_on_fits(outcome)]
    labels = list(outcome.targets) or [f"Log-odds of class {e}" for e in outcome.searched_classes]
    fits, start = [], 0
    for index, (search, selected) in enumerate(
        zip(outcome.findings, outcome.selected, strict=True)
    ):
        members, samples = slice(start, start := start + len(search.front)), {}
        if not len(outcome.classes):
            actual = outcome.sample.actual.reshape(-1, len(outcome.findings))[:, index]
            samples["training"] = _sample(actual, outcome.sample.predicted[members])
        if samples and y is not None:
            actual = numeric_target(y.reshape(len(y), -1)[:, index], X)
            samples["held-out"] = _sample(actual, _predictions(model, search.front, X))
            rows = X.index if isinstance(X, pd.DataFrame) else range(len(y))
            [predicted] = model._outputs([search.front[selected]], X)
            remarks += on_held_out(samples["training"].r_squared[selected], actual, predicted, rows)
        chi_squared = outcome.reduced_chi_squared[members]
        verdicts = [ON_VERDICTS[each] for each in outcome.verdicts[members]]
        label = labels[index] if labels else ""
        fits.append(Fit(label, search, selected, samples, chi_squared, verdicts))
    confusions = _confusions(model, X, y) if is_classifier(model) else {}
    first, reasons = fits[0], [each.stopped_by for each in outcome.findings]
    settings = {"estimator": type(model), **model.get_params(), "random_state": outcome.seed}
    target = name_of_target(held_out and held_out[1])
    run = Run(
        title="Symbolic regression" if is_regressor(model) else _title(model),
        best=first.formula.program,
        fitness=first.formula.loss,
        directions=("min",),
        stopped_by="interrupt" if "interrupt" in reasons else max(reasons, key=reasons.count),
        generations=sum(each.history[-1]["gen"] for each in outcome.findings if each.history),
        evaluations=sum(each.evaluations for each in outcome.findings),
        seconds=sum(each.seconds for each in outcome.findings),
        seed=outcome.seed,
        **_search(first),
        settings=settings_as_text(settings),
        fits=fits,
        template=getattr(model, "template", None),
        slices=lambda index: _slices(model, fits[index], index, X, y, target, outliers),
        probabilities=lambda: _probabilities(model, X, y) if confusions else None,
        groups=next(((e.name, e.labels) for e in outcome.inputs.columns if e.grouping), None),
        confusions=confusions,
        remarks=remarks,
        features=outcome.features,
        versions=outcome.versions,
    )
    return replace(run, searches=[replace(run, **_search(fit)) for fit in fits if fits[1:]])


def _search(fit: Fit) -> dict[str, Any]:
    """The fields of a `Run` about one search. A formula that was only refitted has no history."""
    search, sample = fit.search, fit.samples.get("training")
    only_row = {"gen": 0, "evaluations": search.evaluations, "best": fit.formula.loss}
    rounding = _ROUNDING * (1 if fit.is_relative or not sample else abs(sample.actual).max())
    return {
        "history": search.history or [only_row],
        "improvements": formula_improvements(search.history),
        "measure": loss_name(search.loss),
        "resolution": _CONVERGED * abs(fit.formula.loss)
        + rounding ** (1 if search.loss == "absolute_error" else 2),
    }


def _slices(
    model: Any, fit: Fit, index: int, X: Any, y: Any, target: str, outliers: Sequence[int]
) -> Slices | None:
    """Through the rows that the model still has in memory, and some of the held-out ones."""
    outcome: Outcome = model.outcome_
    if not fit.samples:
        return None
    tables, parts, sigma_x, names = [], [], None, outcome.inputs.names
    if excerpt := getattr(model, "_excerpt", None):
        actual, sigma_x, target = excerpt.targets[index], excerpt.sigma_x, excerpt.target_name
        found = sorted({row for each in outcome.findings for row in each.outliers})
        labels = dict(zip(found, map(str, outliers or outcome.outliers), strict=True))
        marks = [labels[row] if row in fit.search.outliers else "" for row in excerpt.rows]
        tables.append(excerpt.table)
        parts.append(
            Rows(actual, excerpt.sigma[index], np.zeros(len(actual), bool), np.array(marks))
        )
    if "held-out" in fit.samples:
        actual = fit.samples["held-out"].actual
        tables.append(model._table(X).take(drawn_rows(len(y)), axis=0))
        parts.append(Rows(actual, 0 * actual, np.ones(len(actual), bool), np.full(len(actual), "")))
    if not tables:
        return None
    if target in names:  # a series that is computed from a column keeps its name
        target = "y"
    target = fit.label or target
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    bars = np.zeros((len(names), len(rows.actual)))
    if sigma_x is not None:
        bars[: len(sigma_x), : sigma_x.shape[1]] = sigma_x
    unit = _unit_of(target, model, tables[0])
    with np.errstate(all="ignore"):
        return Slicer(outcome.inputs, fit, tables, rows, bars).slices(target, unit)


def _unit_of(target: str, model: Any, table: Any) -> str:
    """From `target_unit`, or else as the table that X was taken from states it."""
    stated = getattr(table, "attrs", {}).get("units")
    for given in getattr(model, "target_unit", None), stated:
        if isinstance(unit := given.get(target) if isinstance(given, Mapping) else given, str):
            return unit
    return ""


def _probabilities(model: Any, X: Any, y: Any) -> Probabilities | None:
    """Through the same rows as a regressor's slices."""
    outcome: Outcome = model.outcome_
    tables, actual = [], []
    if excerpt := getattr(model, "_excerpt", None):
        tables.append(excerpt.table)
        actual.append(excerpt.targets[0])
    if y is not None:
        tables.append(model._table(X).take(rows := drawn_rows(len(y)), axis=0))
        actual.append(_positions(outcome.classes.tolist(), y[rows]))
    if not tables:
        return None
    with np.errstate(all="ignore"):
        return ClassSweeper(outcome, tables, np.concatenate(actual)).probabilities()


def _title(model: Any) -> str:
    return "Symbolic classification" if is_classifier(model) else "Evolved features"


def _checked(model: Any, held_out: Any) -> tuple[Any, Any]:
    if held_out is None:
        return None, None
    if not (isinstance(held_out, tuple | list) and len(held_out) == 2):
        raise TypeError(f"held_out must be a pair (X, y), not a {type(held_out).__name__}")
    if not hasattr(model, "predict"):
        raise ValueError(f"held_out needs a model that predicts, not a {type(model).__name__}")
    require_unmasked(held_out[1], "held_out's y")
    X, y = held_out[0], np.asarray(held_out[1])
    targets = list(model.outcome_.targets)
    if targets and isinstance(held_out[1], pd.DataFrame) and set(targets) <= set(held_out[1]):
        y = held_out[1][targets].to_numpy()
    if y.shape not in ([(len(X), len(targets))] if targets else [(len(X),), (len(X), 1)]):
        raise ValueError(f"held_out has {len(X)} rows in X, but y has the shape {y.shape}")
    return X, y if targets else y.ravel()


def _predictions(model: Any, front: Sequence[Formula], X: Any) -> Iterator[Floats]:
    for start in range(0, len(front), _FORMULAS_AT_ONCE):
        yield from model._outputs(front[start : start + _FORMULAS_AT_ONCE], X)


def _sample(actual: Floats, predictions: Iterable[Floats]) -> Sample:
    """Each formula's R² on all rows, and its predictions for one random subset, to be drawn."""
    shown = drawn_rows(len(actual))
    dots, scores = [], []
    for predicted in predictions:
        dots.append(predicted[shown])
        scores.append(r_squared(actual, predicted))
    return Sample(actual[shown], np.array(dots), scores, len(actual))


def _confusions(model: Any, X: Any, y: Any) -> dict[str, Confusion]:
    outcome: Outcome = model.outcome_
    rows = outcome.selected_rows
    log_odds = outcome.sample.predicted[rows]
    predicted = log_odds[0] > 0 if len(rows) == 1 else log_odds.argmax(axis=0)
    classes = outcome.classes.tolist()
    confusions = {"training": _confusion(classes, outcome.sample.actual, predicted)}
    if y is not None:
        actual = _positions(classes, y)
        if (actual == len(classes)).all():
            raise ValueError(f"held_out's y has none of the model's classes, {classes}")
        named = [*classes, *["any other"] * (len(classes) in actual)]
        confusions["held-out"] = _confusion(named, actual, _positions(classes, model.predict(X)))
    return confusions


def _positions(classes: list[Any], labels: Any) -> Any:
    """Each label's index in `classes`, or `len(classes)` for an unknown label."""
    codes, found = pd.factorize(labels, use_na_sentinel=False)
    places = {label: place for place, label in enumerate(classes)}
    return np.array([places.get(label, len(classes)) for label in found.tolist()])[codes]


def _confusion(classes: Any, actual: Any, predicted: Any) -> Confusion:
    count = len(classes)
    cells = np.bincount(actual.astype(int) * count + predicted, minlength=count**2)
    return Confusion(list(map(str, classes)), cells.reshape(count, count).tolist())
