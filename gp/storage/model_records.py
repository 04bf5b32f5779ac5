"""The content of a saved model. It is read without importing scikit-learn.

A record's fields are named as the attributes of the object that it stands for, and `models.py`
copies them by name. So a new attribute is saved and loaded once it has a line here.
"""

from typing import Annotated, Any

import numpy as np
from deap.tools import Logbook
from msgspec import Meta, field

from gp.formulas.times import TimeScale
from gp.storage.records import Index, Record
from gp.trees import Program
from gp.trees.structure import TREE


class TimeScaleRecord(Record):
    unit: str
    origin: str | None

    def __post_init__(self) -> None:
        TimeScale.read(self.unit, self.origin)


class ColumnRecord(Record):
    name: str
    labels: tuple[str, ...]
    time: TimeScaleRecord | None
    unit: str


class ConstantRecord(Record):
    value: float
    error: float
    snapped: bool


class FormulaRecord(Record):
    program: Program = field(name="formula")
    loss: float
    constants: tuple[ConstantRecord, ...]
    digits: Annotated[int, Meta(ge=1, le=17)] | None = None


class SearchRecord(Record):
    front: tuple[FormulaRecord, ...]
    chosen: Index
    loss: str
    stopped_by: str
    evaluations: int
    seed: int
    dropped: bool
    seconds: float
    history: Logbook
    outliers: tuple[int, ...]


class SampleRecord(Record):
    actual: np.ndarray
    predicted: np.ndarray

    def __post_init__(self) -> None:
        self.actual = np.asarray(self.actual, float)
        self.predicted = np.asarray(self.predicted, float)


class ModelRecord(Record):
    """An estimator's `parameters`, and its `Outcome` with the fields of `Inputs` inline."""

    columns: tuple[ColumnRecord, ...]
    named: bool
    labelled: bool
    classes: np.ndarray
    selected: tuple[Index, ...]
    features: tuple[Program, ...]
    findings: tuple[SearchRecord, ...] = field(name="searches")
    parameters: dict[str, Any]
    seed: int
    versions: dict[str, str]
    base_rates: tuple[float, ...]
    reduced_chi_squared: tuple[float, ...]
    sample: SampleRecord
    outliers: tuple[int, ...]

    @property
    def programs(self) -> list[Program]:
        """The selected formula of each search."""
        pairs = zip(self.findings, self.selected, strict=True)
        return [search.front[row].program for search, row in pairs]

    @property
    def sources(self) -> list[tuple[ColumnRecord, int | None]]:
        """For each input of the formulas, its column and, for an indicator, its label's index."""
        return [(each, at) for each in self.columns for at in range(len(each.labels)) or [None]]


def read_model(kind: str, content: Any) -> ModelRecord:
    """Validate the fields, and then that they agree, since the kernels check no bounds."""
    model = ModelRecord.validated(content)
    fronts, classes = [search.front for search in model.findings], model.classes.size
    programs = [formula.program for front in fronts for formula in front]
    if len(vocabularies := {each.vocabulary for each in (*programs, *model.features)}) != 1:
        raise ValueError("`searches` must have formulas, all of one primitive set")
    [vocabulary] = vocabularies
    inputs = [c.name if at is None else f"{c.name}={c.labels[at]}" for c, at in model.sources]
    agreements = {
        "selected": len(model.selected) == len(fronts)
        and all(row < len(front) for row, front in zip(model.selected, fronts, strict=True)),
        "chosen": all(search.chosen < len(search.front) for search in model.findings),
        "columns": vocabulary.inputs == inputs
        and vocabulary.output is float
        and vocabulary.types <= {float, bool},
        "structure": vocabulary.structure == TREE and vocabulary.numeric,
        "classes": model.classes.ndim == 1 and len(fronts) == (classes if classes > 2 else 1),
        "base_rates": len(model.base_rates) == len(fronts) * (classes > 1),
        "kind": kind in ("transformer", "classifier" if classes > 1 else "regressor"),
        "features": (kind == "transformer") == bool(model.features),
        "reduced_chi_squared": len(model.reduced_chi_squared) in (0, len(programs)),
        "sample": model.sample.predicted.shape == (len(programs), len(model.sample.actual)),
    }
    for name, agrees in agreements.items():
        if not agrees:
            raise ValueError(f"`{name}` does not go with the formulas")
    return model
