"""The content of a saved model. It is read without importing scikit-learn.

A record's fields are named as the attributes of the object that it stands for, and `models.py`
copies them by name. So a new attribute is saved and loaded once it has a line here.
"""

from typing import Annotated, Any

import numpy as np
from deap.tools import Logbook
from msgspec import Meta, field

from gp.formulas.result import Verdict
from gp.formulas.times import TimeScale
from gp.storage.records import Index, Record
from gp.trees import Program
from gp.trees.structure import TREE


class TimeScaleRecord(Record):
    unit: str
    origin: str | None

    def __post_init__(self) -> None:
        TimeScale.read(self.unit, self.origin)


class GroupingRecord(Record):
    constants: tuple[str, ...]
    kind: str


class ColumnRecord(Record):
    name: str
    labels: tuple[str, ...]
    time: TimeScaleRecord | None
    unit: str
    grouping: GroupingRecord | None = None


class ConstantRecord(Record):
    value: float
    error: float
    snapped: bool
    loadings: tuple[float, ...] = ()
    name: str = ""
    unit: str = ""


class GroupConstantRecord(Record):
    name: str
    values: np.ndarray
    errors: np.ndarray
    loadings: np.ndarray
    unit: str

    def __post_init__(self) -> None:
        self.values, self.errors, self.loadings = (
            np.asarray(each, float) for each in (self.values, self.errors, self.loadings)
        )


class NoiseRecord(Record):
    scale: float
    power: float
    least: float
    fitted: float
    freedom: float
    is_whole: bool
    of_inputs: tuple[float, ...]


class FormulaRecord(Record):
    program: Program = field(name="formula")
    loss: float
    constants: tuple[ConstantRecord, ...]
    digits: Annotated[int, Meta(ge=1, le=17)] | None = None
    noise: NoiseRecord | None = None
    parameters: tuple[ConstantRecord, ...] = ()
    by_group: tuple[GroupConstantRecord, ...] = ()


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
    stated_variance: float = 0.0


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
    targets: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()

    @property
    def formulas(self) -> list[FormulaRecord]:
        """The selected one of each search."""
        pairs = zip(self.findings, self.selected, strict=True)
        return [search.front[row] for search, row in pairs]

    @property
    def programs(self) -> list[Program]:
        return [each.program for each in self.formulas]

    @property
    def sources(self) -> list[tuple[ColumnRecord, int | None]]:
        """For each input of the formulas but the groups' constants: its column, and for an
        indicator its label's index."""
        columns = [each for each in self.columns if not each.grouping]
        return [(each, at) for each in columns for at in range(len(each.labels)) or [None]]

    @property
    def groups(self) -> ColumnRecord | None:
        return next((each for each in self.columns if each.grouping), None)


def read_model(kind: str, content: Any) -> ModelRecord:
    """Validate the fields, and then that they agree, since the kernels check no bounds."""
    model = ModelRecord.validated(content)
    fronts, classes = [search.front for search in model.findings], model.classes.size
    programs = [formula.program for front in fronts for formula in front]
    if len(vocabularies := {each.vocabulary for each in (*programs, *model.features)}) != 1:
        raise ValueError("`searches` must have formulas, all of one primitive set")
    [vocabulary] = vocabularies
    inputs = [c.name if at is None else f"{c.name}={c.labels[at]}" for c, at in model.sources]
    groups, targets = model.groups, len(model.targets)
    own = list(groups.grouping.constants) if groups and groups.grouping else []
    formulas = [formula for front in fronts for formula in front]
    agreements = {
        "selected": len(model.selected) == len(fronts)
        and all(row < len(front) for row, front in zip(model.selected, fronts, strict=True)),
        "chosen": all(search.chosen < len(search.front) for search in model.findings),
        "columns": vocabulary.inputs == inputs + own
        and vocabulary.output is float
        and vocabulary.types <= {float, bool},
        "structure": vocabulary.structure == TREE and vocabulary.numeric,
        "classes": model.classes.ndim == 1
        and len(fronts) == (classes if classes > 2 else targets or 1),
        "targets": model.sample.actual.shape[1:] == (targets,) * bool(targets),
        "by_group": all(
            _has_its_groups(each, own, len(groups.labels) if groups else 0) for each in formulas
        ),
        "base_rates": len(model.base_rates) == len(fronts) * (classes > 1),
        "kind": kind in ("transformer", "classifier" if classes > 1 else "regressor"),
        "features": (kind == "transformer") == bool(model.features),
        "reduced_chi_squared": len(model.reduced_chi_squared) in (0, len(programs)),
        "verdicts": len(model.verdicts) in (0, len(programs)),
        "sample": model.sample.predicted.shape == (len(programs), len(model.sample.actual)),
    }
    for name, agrees in agreements.items():
        if not agrees:
            raise ValueError(f"`{name}` does not go with the formulas")
    return model


def _has_its_groups(formula: FormulaRecord, names: list[str], groups: int) -> bool:
    """Whether it has a table for each of the groups' constants that it reads."""
    inputs, ops = formula.program.vocabulary.inputs, set(formula.program.row["op"].tolist())
    read = {name for op, name in enumerate(inputs) if op in ops and name in names}
    return read == {each.name for each in formula.by_group} and all(
        each.values.shape == each.errors.shape == each.loadings.shape[:-1] == (groups,)
        for each in formula.by_group
    )
