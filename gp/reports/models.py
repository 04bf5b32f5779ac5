"""A fitted estimator as a run, with how each of its formulas fits."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from gp.formulas.findings import Findings
from gp.reports.run import Fit, Run, Sample, Step
from gp.reports.sources import as_typed, versions

_MOST_DOTS = 400


def run_of_model(model: Any, held_out: Any) -> Run:
    check_is_fitted(model)
    if held_out is not None and not (isinstance(held_out, tuple | list) and len(held_out) == 2):
        raise TypeError(f"held_out must be a pair (X, y), not a {type(held_out).__name__}")
    findings = model.findings_
    samples = {}
    if hasattr(model, "fit_sample_"):
        actual, predicted = model.fit_sample_
        samples["training"] = _sample(actual, predicted)
    if held_out is not None:
        X, y = validate_data(model, *held_out, reset=False, y_numeric=True, dtype=np.float64)
        columns = np.ascontiguousarray(X.T)
        samples["held-out"] = _sample(y, (each.program(*columns) for each in findings.front))
    fit = Fit("", findings, model.selected_, samples)
    return Run(
        title="Symbolic regression",
        best=fit.formula.program,
        fitness=fit.formula.loss,
        directions=("min",),
        stopped_by=findings.stopped_by,
        evaluations=findings.evaluations,
        seconds=findings.seconds,
        seed=findings.seed,
        history=findings.history,
        steps=_steps(findings),
        settings=as_typed(
            {"estimator": type(model), **model.get_params(), "random_state": findings.seed}
        ),
        measure=findings.loss.replace("_", " "),
        fits=[fit],
        versions=versions(),
    )


def _sample(actual: Any, predictions: Any) -> Sample:
    """R² counts every row. The dots are a choice of them that is the same for each formula."""
    actual = np.asarray(actual, np.float64)
    shown = np.random.default_rng(0).permutation(len(actual))[:_MOST_DOTS]
    unit = abs(actual).max() or 1.0  # so that no square overflows
    variance = np.var(actual / unit)
    dots, r_squared = [], []
    with np.errstate(all="ignore"):
        for each in predictions:
            predicted = np.broadcast_to(each, actual.shape)
            dots.append(predicted[shown])
            r_squared.append(float(1 - np.mean(((actual - predicted) / unit) ** 2) / variance))
    return Sample(actual[shown], np.array(dots), r_squared, len(actual))


def _steps(findings: Findings) -> list[Step]:
    steps: list[Step] = []
    for row in findings.history:
        if not steps or row["formula"] != steps[-1].individual:
            steps.append(Step(row["gen"], row["evaluations"], row["best"], row["formula"]))
    return steps
