"""A fitted estimator as a run, with how each of its formulas fits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from gp.engine.genome import Floats
from gp.estimators.outcome import Outcome
from gp.estimators.training import numeric_target
from gp.formulas.goodness import on_chi_squared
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
    samples, confusions, remarks = {}, {}, on_time_scales(model.time_scales_)
    if outcome.outliers:
        counting = "" if outliers else " Rows are counted from 0."
        dropped = outcome.findings[0].dropped
        remarks.append(on_outliers(outliers or outcome.outliers, dropped) + counting)
    if outcome.reduced_chi_squared:
        remarks += filter(
            None, [on_chi_squared(model.reduced_chi_squared_, len(outcome.sample.actual))]
        )
    if is_classifier(model):
        confusions = _confusions(model, X, y)
    elif not len(outcome.classes):
        samples["training"] = _sample(*outcome.sample)
        if y is not None:
            samples["held-out"] = _sample(numeric_target(y, X), _predictions(model, X))
            fitted = samples["training"].r_squared[model.selected_]
            rows = X.index if isinstance(X, pd.DataFrame) else range(len(y))
            remarks += on_held_out(fitted, numeric_target(y), model.predict(X), rows)
    labels = [f"Log-odds of class {each}" for each in outcome.searched_classes] or [""]
    fits = [
        Fit(*each, samples, outcome.reduced_chi_squared)
        for each in zip(labels, outcome.findings, outcome.selected, strict=True)
    ]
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
    if y.shape not in ((len(X),), (len(X), 1)):
        raise ValueError(f"held_out has {len(X)} rows in X, but y has the shape {y.shape}")
    return X, y.ravel()


def _predictions(model: Any, X: Any) -> Iterator[Floats]:
    programs = [formula.program for formula in model.findings_.front]
    for start in range(0, len(programs), _FORMULAS_AT_ONCE):
        yield from model._outputs(programs[start : start + _FORMULAS_AT_ONCE], X)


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
    rows = [outcome.members.index(each) for each in enumerate(outcome.selected)]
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
