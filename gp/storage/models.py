"""A fitted estimator as plain values."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gp.engine import checks
from gp.engine.history import logbook
from gp.estimators import SymbolicClassifier, SymbolicRegressor, SymbolicTransformer
from gp.estimators.base import SymbolicEstimator
from gp.estimators.inputs import Column, Inputs
from gp.estimators.outcome import FitSample, Outcome
from gp.estimators.starting import initial_texts
from gp.formulas.result import Constant, Formula, SearchResult
from gp.storage.functions import Named, name_of
from gp.storage.predictors import columns_in
from gp.storage.values import checked, checked_rows, checked_texts
from gp.trees import Program
from gp.trees.structure import TREE
from primitives.catalogue import built_in_name

_KINDS: dict[str, type[SymbolicEstimator]] = {
    "regressor": SymbolicRegressor,
    "classifier": SymbolicClassifier,
    "transformer": SymbolicTransformer,
}
_FACTS = {"chosen": int, "loss": str, "stopped_by": str, "evaluations": int, "seed": int}
_FACTS |= {"dropped": bool}


def described(model: Any) -> tuple[str, dict[str, Any]]:
    kind = next((name for name, each in _KINDS.items() if isinstance(model, each)), None)
    if kind is None:
        raise TypeError(f"gp.save takes a program, result or fitted estimator, not {model!r:.200}")
    check_is_fitted(model)
    outcome: Outcome = model.outcome_
    parameters = {each.name: getattr(model, each.name) for each in fields(_KINDS[kind])}
    return kind, {
        "columns": [
            {"name": name, "labels": list(labels), "time": time and time._asdict(), "unit": unit}
            for name, labels, time, unit in outcome.inputs.columns
        ],
        "named": outcome.inputs.named,
        "labelled": outcome.inputs.labelled,
        "classes": outcome.classes,
        "selected": list(outcome.selected),
        "features": list(outcome.features),
        "searches": list(map(_search, outcome.findings)),
        "parameters": _plain(parameters, outcome.seed),
        "seed": outcome.seed,
        "versions": outcome.versions,
        "base_rates": list(outcome.base_rates),
        "reduced_chi_squared": list(outcome.reduced_chi_squared),
        "sample": outcome.sample._asdict(),
        "outliers": list(outcome.outliers),
    }


def rebuilt(kind: str, content: Mapping[str, Any]) -> SymbolicEstimator:
    columns = tuple(Column(*each) for each in columns_in(content))
    sample = content["sample"]
    outcome = Outcome(
        Inputs(columns, checked(content["named"], bool), checked(content["labelled"], bool)),
        tuple(map(_findings, content["searches"])),
        tuple(content["selected"]),
        checked(content["seed"], int),
        FitSample(np.asarray(sample["actual"], float), np.asarray(sample["predicted"], float)),
        checked(content["classes"], np.ndarray),
        tuple(map(float, content["base_rates"])),
        tuple(map(float, content["reduced_chi_squared"])),
        tuple(checked(each, Program) for each in content["features"]),
        checked_texts(content["versions"]),
        _outliers(content),
    )
    _check(kind, outcome)
    model = _KINDS[kind](**content["parameters"])
    if model.n_jobs is not None:
        checks.whole_number("n_jobs", model.n_jobs, -(2**16))
    model.outcome_ = outcome
    return model


def _plain(parameters: dict[str, Any], seed: int) -> dict[str, Any]:
    def named(function: Any, name: str | None = None) -> Any:
        if not callable(function):
            return function
        return built_in_name(function) or Named(name or name_of(function))

    functions, initial = parameters["functions"], parameters["initial"]
    if isinstance(functions, Mapping):
        functions = {name: named(each, name) for name, each in functions.items()}
    else:
        functions = (tuple if isinstance(functions, tuple) else list)(map(named, functions))
    plain = {name: named(value) for name, value in parameters.items()} | {"functions": functions}
    plain["initial"] = initial if isinstance(initial, str | None) else initial_texts(initial)
    return plain if parameters["random_state"] is None else plain | {"random_state": seed}


def _search(findings: SearchResult) -> dict[str, Any]:
    front = [
        {"formula": program, "loss": loss, "constants": [each._asdict() for each in constants]}
        for program, loss, constants in findings.front
    ]
    facts = {name: getattr(findings, name) for name in (*_FACTS, "seconds")}
    return {
        "front": front,
        **facts,
        "history": list(findings.history),
        "outliers": list(findings.outliers),
    }


def _findings(search: Mapping[str, Any]) -> SearchResult:
    front = tuple(
        Formula(
            checked(each["formula"], Program),
            float(each["loss"]),
            tuple(
                Constant(float(c["value"]), float(c["error"]), bool(c["snapped"]))
                for c in each["constants"]
            ),
        )
        for each in search["front"]
    )
    facts: dict[str, Any] = {name: checked(search[name], kind) for name, kind in _FACTS.items()}
    history = logbook(checked_rows(search["history"]))
    facts |= {"seconds": float(search["seconds"]), "outliers": _outliers(search)}
    return SearchResult(front, history=history, **facts)


def _outliers(record: Mapping[str, Any]) -> tuple[int, ...]:
    return tuple(checked(row, int) for row in record["outliers"])


def _check(kind: str, outcome: Outcome) -> None:
    """The kernels trust that each formula reads just the model's inputs."""
    for findings, row in zip(outcome.findings, outcome.selected, strict=True):
        for each in (row, findings.chosen):
            checks.whole_number("the selected row", each, 0, len(findings.front) - 1)
    programs = [formula.program for each in outcome.findings for formula in each.front]
    [vocabulary] = {program.vocabulary for program in (*programs, *outcome.features)}
    classes, searches = len(outcome.classes), len(outcome.findings)
    agreements = {
        "columns": vocabulary.inputs == outcome.inputs.names and vocabulary.types == {float},
        "structure": vocabulary.structure == TREE and vocabulary.numeric,
        "classes": outcome.classes.ndim == 1 and searches == (classes if classes > 2 else 1),
        "base_rates": len(outcome.base_rates) == searches * (classes > 1),
        "kind": kind == "transformer" or (kind == "classifier") == (classes > 1),
        "features": (kind == "transformer") == bool(outcome.features),
        "reduced_chi_squared": len(outcome.reduced_chi_squared) in (0, len(programs)),
        "sample": outcome.sample.predicted.shape == (len(programs), len(outcome.sample.actual)),
    }
    for name, agrees in agreements.items():
        if not agrees:
            raise ValueError(f"{name} does not go with the formulas")
