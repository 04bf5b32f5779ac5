"""A fitted estimator as a run, with how each of its formulas fits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from gp.engine.genome import Floats
from gp.estimators.diagnostics import notes_on_fits
from gp.estimators.outcome import Outcome
from gp.estimators.training import numeric_target
from gp.formulas.goodness import ON_VERDICTS
from gp.formulas.result import Formula
from gp.formulas.table import require_unmasked
from gp.reports.formatting import loss_name
from gp.reports.runs.diagnostics import on_held_out, on_outliers, on_time_scales, r_squared
from gp.reports.runs.run import Confusion, Fit, Run, Sample, formula_improvements
from gp.reports.runs.settings import settings_as_text

_MAX_DOTS = 300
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
        verdicts = [ON_VERDICTS.get(each, "") for each in outcome.verdicts[members]]
        label = labels[index] if labels else ""
        fits.append(Fit(label, search, selected, samples, chi_squared, verdicts))
    confusions = _confusions(model, X, y) if is_classifier(model) else {}
    first, reasons = fits[0], [each.stopped_by for each in outcome.findings]
    settings = {"estimator": type(model), **model.get_params(), "random_state": outcome.seed}
    return Run(
        title="Symbolic regression" if is_regressor(model) else _title(model),
        best=first.formula.program,
        fitness=first.formula.loss,
        directions=("min",),
        stopped_by="interrupt" if "interrupt" in reasons else max(reasons, key=reasons.count),
        generations=sum(each.history[-1]["gen"] for each in outcome.findings if each.history),
        evaluations=sum(each.evaluations for each in outcome.findings),
        seconds=sum(each.seconds for each in outcome.findings),
        seed=outcome.seed,
        history=first.search.history or [_only_row(first)],
        improvements=formula_improvements(first.search.history),
        settings=settings_as_text(settings),
        measure=loss_name(first.search.loss),
        fits=fits,
        groups=next(((e.name, e.labels) for e in outcome.inputs.columns if e.grouping), None),
        confusions=confusions,
        remarks=remarks,
        features=outcome.features,
        versions=outcome.versions,
    )


def _only_row(fit: Fit) -> dict[str, Any]:
    """A formula that was only refitted has no history."""
    return {"gen": 0, "evaluations": fit.search.evaluations, "best": fit.formula.loss}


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
    shown = np.random.default_rng(0).choice(len(actual), min(len(actual), _MAX_DOTS), False)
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
