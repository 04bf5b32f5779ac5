"""The content of a saved `SymbolicODE`."""

from dataclasses import fields
from typing import Any

import numpy as np

from gp.dynamics.result import Dynamics, Excerpt, Variables
from gp.dynamics.trajectories import Interpolation
from gp.estimators.ode import SymbolicODE
from gp.formulas.expression.workspace import LARGEST_FORMULA
from gp.formulas.fitting.parameters import Parameter
from gp.storage.model_records import FormulaRecord, TimeScaleRecord
from gp.storage.models import _copied, _saveable
from gp.storage.records import Record
from gp.trees.structure import TREE


class VariablesRecord(Record):
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    time: str
    reads_time: bool
    time_scale: TimeScaleRecord | None


class ExcerptRecord(Record):
    times: np.ndarray
    observed: np.ndarray
    inputs: np.ndarray
    simulated_times: np.ndarray
    simulated: np.ndarray


class DynamicsRecord(Record):
    """The estimator's `parameters`, and the fields of its `Dynamics`."""

    parameters: dict[str, Any]
    variables: VariablesRecord
    formulas: tuple[FormulaRecord, ...]
    interpolations: tuple[Interpolation, ...]
    scales: np.ndarray
    starts: np.ndarray
    explained: np.ndarray
    has_process_noise: bool
    stopped_by: str
    generations: int
    systems: int
    seconds: float
    seed: int
    excerpts: tuple[ExcerptRecord, ...]
    versions: dict[str, str]


def to_record(ode: SymbolicODE) -> DynamicsRecord:
    dynamics, given = (
        ode._fitted,
        {each.name: getattr(ode, each.name) for each in fields(SymbolicODE)},
    )
    parameters = _saveable(given | {"initial": None}, dynamics.seed)
    return _copied(
        DynamicsRecord,
        dynamics,
        parameters={name: parameters[name] for name in given},
        variables=_copied(VariablesRecord, dynamics.variables),
        excerpts=tuple(_copied(ExcerptRecord, each) for each in dynamics.excerpts),
    )


def from_record(record: DynamicsRecord) -> SymbolicODE:
    ode, variables = SymbolicODE(**record.parameters), _copied(Variables, record.variables)
    if isinstance(given := ode.parameters, dict):
        ode.parameters = {n: Parameter(**p) if isinstance(p, dict) else p for n, p in given.items()}
    excerpts = tuple(_copied(Excerpt, each) for each in record.excerpts)
    ode.dynamics_ = _copied(Dynamics, record, variables=variables, excerpts=excerpts)
    _require_agreement(ode.dynamics_)
    return ode


def _require_agreement(dynamics: Dynamics) -> None:
    """The integrator checks no bounds."""
    (names, count), programs = (dynamics.variables.names, len(dynamics.formulas)), dynamics.programs
    vocabulary = programs[0].vocabulary
    agreements = {
        "variables": vocabulary.inputs == names and len(dynamics.variables.states) == count,
        "formulas": all(e.vocabulary is vocabulary and len(e) <= LARGEST_FORMULA for e in programs)
        and (vocabulary.structure, vocabulary.output) == (TREE, float)
        and vocabulary.types <= {float, bool}
        and vocabulary.numeric,
        "interpolations": len(dynamics.interpolations) == len(names) - count,
        "scales": dynamics.scales.shape == (count,) == dynamics.starts.shape[1:]
        and dynamics.scales.dtype == float,
        "explained": dynamics.explained.shape == (count,),
        "excerpts": bool(dynamics.excerpts)
        and all(
            each.observed.shape == (*each.times.shape, count)
            and each.inputs.shape == (*each.times.shape, len(dynamics.variables.inputs))
            and each.simulated.shape == (*each.simulated_times.shape, count)
            for each in dynamics.excerpts
        ),
    }
    for name, agrees in agreements.items():
        if not agrees:
            raise ValueError(f"`{name}` does not go with the equations")
