"""From a fitted estimator to its record, and back."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from functools import cache
from inspect import Signature, signature
from typing import Any, TypeVar

from sklearn.utils.validation import check_is_fitted

from gp.engine import checks
from gp.estimators import SymbolicClassifier, SymbolicRegressor, SymbolicTransformer
from gp.estimators.base import SymbolicEstimator
from gp.estimators.inputs import Column, Grouping, Inputs
from gp.estimators.outcome import FitSample, Outcome
from gp.estimators.starting import initial_texts
from gp.formulas.fitting.parameters import Parameter
from gp.formulas.losses import Loss
from gp.formulas.result import Constant, Formula, GroupConstant, Noise, SearchResult
from gp.formulas.times import TimeScale
from gp.storage import model_records as records
from gp.storage.functions import Placeholder, name_of
from primitives.catalogue import built_in_name

T = TypeVar("T")

_ESTIMATORS: dict[str, type[SymbolicEstimator]] = {
    "regressor": SymbolicRegressor,
    "classifier": SymbolicClassifier,
    "transformer": SymbolicTransformer,
}
_RECORDS: dict[type, type] = {
    Column: records.ColumnRecord,
    TimeScale: records.TimeScaleRecord,
    SearchResult: records.SearchRecord,
    Formula: records.FormulaRecord,
    Constant: records.ConstantRecord,
    GroupConstant: records.GroupConstantRecord,
    Grouping: records.GroupingRecord,
    Noise: records.NoiseRecord,
    FitSample: records.SampleRecord,
}
_COUNTERPARTS = _RECORDS | {record: kind for kind, record in _RECORDS.items()}
_signature: Callable[[type], Signature] = cache(signature)


def to_record(model: Any) -> tuple[str, records.ModelRecord]:
    """The file's kind and content."""
    kind = next((name for name, each in _ESTIMATORS.items() if isinstance(model, each)), None)
    if kind is None:
        raise TypeError(f"gp.save takes a program, result or fitted estimator, not {model!r:.200}")
    check_is_fitted(model)
    outcome: Outcome = model.outcome_
    parameters = {each.name: getattr(model, each.name) for each in fields(_ESTIMATORS[kind])}
    parameters = _saveable(parameters, outcome.seed)
    return kind, _copied(
        records.ModelRecord, outcome, **vars(outcome.inputs), parameters=parameters
    )


def from_record(kind: str, record: records.ModelRecord) -> SymbolicEstimator:
    model: Any = _ESTIMATORS[kind](**record.parameters)
    if isinstance(given := record.parameters.get("parameters"), dict):
        model.parameters = {
            n: Parameter(**p) if isinstance(p, dict) else p for n, p in given.items()
        }
    if model.n_jobs is not None:
        checks.whole_number("n_jobs", model.n_jobs, -(2**16))
    model.outcome_ = _copied(Outcome, record, inputs=_copied(Inputs, record))
    return model


def _copied(kind: type[T], source: Any, /, **given: Any) -> T:
    """A `kind` whose fields, unless given, are the source's attributes of the same names."""
    names = _signature(kind).parameters
    values = {name: given[name] if name in given else getattr(source, name) for name in names}
    return kind(**{name: converted(value) for name, value in values.items()})


def converted(value: Any) -> Any:
    """An object as its record or a record as its object, also inside a tuple."""
    if type(value) is tuple and not (value and type(value[0]) in (float, str)):
        return tuple(map(converted, value))
    return _copied(_COUNTERPARTS[type(value)], value) if type(value) in _COUNTERPARTS else value


def _saveable(parameters: dict[str, Any], seed: int) -> dict[str, Any]:
    """The parameters with functions as names, programs as text and a generator as its seed."""

    def named(function: Any, name: str | None = None) -> Any:
        if isinstance(function, Loss):
            return Placeholder(function.name)
        if not callable(function):
            return function
        return built_in_name(function) or Placeholder(name or name_of(function))

    functions, initial = parameters["functions"], parameters["initial"]
    if isinstance(functions, Mapping):
        functions = {name: named(each, name) for name, each in functions.items()}
    else:
        functions = (tuple if isinstance(functions, tuple) else list)(map(named, functions))
    plain = {name: named(value) for name, value in parameters.items()} | {"functions": functions}
    if isinstance(given := parameters.get("parameters"), Mapping):
        plain["parameters"] = {
            n: asdict(p) if isinstance(p, Parameter) else p for n, p in given.items()
        }
    plain["initial"] = initial if isinstance(initial, str | None) else initial_texts(initial)
    return plain if parameters["random_state"] is None else plain | {"random_state": seed}
