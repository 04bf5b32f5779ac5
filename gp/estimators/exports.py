"""A fitted model as LaTeX, and as source that reads a table's columns as the model does."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Literal

from gp.engine import checks
from gp.estimators.inputs import Column, Inputs
from gp.estimators.outcome import Outcome
from gp.formulas.result import Formula
from gp.formulas.times import UNITS, TimeScale
from gp.trees.program import Program
from gp.trees.text import latex
from gp.trees.text.c_source import CSource
from gp.trees.text.excel_source import ExcelSource
from gp.trees.text.numpy_source import NumPySource
from gp.trees.text.tensor_source import JaxSource, TorchSource
from gp.trees.text.traced_source import Model, TracedSource

Digits = int | Literal["auto"] | None
Language = Literal["c", "excel", "jax", "torch"]

_WRITERS: dict[str, type[TracedSource]] = {
    "c": CSource,
    "excel": ExcelSource,
    "jax": JaxSource,
    "torch": TorchSource,
}


def _digits(wanted: Digits, formula: Formula) -> int | None:
    return formula.digits if wanted == "auto" else wanted


def formula_texts(outcome: Outcome, digits: Digits) -> list[str]:
    return [each.program.infix(_digits(digits, each)) for each in outcome.formulas]


def formula_latex(outcome: Outcome, digits: Digits, errors: bool) -> str:
    formulas = [
        latex.latex(
            each.program, _digits(digits, each), [c.error for c in each.constants if errors]
        )
        for each in outcome.formulas
    ]
    if len(formulas) == 1:
        return formulas[0]
    labels = [latex.text(str(label)) for label in outcome.labels]
    names = labels if outcome.targets else [f"z_{{{label}}}" for label in labels]
    lines = [f"{name} &= {text}" for name, text in zip(names, formulas, strict=True)]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def front_latex(outcome: Outcome, digits: Digits) -> str:
    """The Pareto front as a table, with the size of each selected formula in bold."""
    several = len(outcome.findings) > 1
    lines = [r"\begin{tabular}{" + "l" * several + "rrl}", r"\hline"]
    lines += [
        ("Target & " if outcome.targets else "Class & ") * several + r"Size & Loss & Formula \\",
        r"\hline",
    ]
    for search, member in outcome.members:
        program, loss, *_ = formula = outcome.findings[search].front[member]
        size = f"\\mathbf{{{len(program)}}}" if member == outcome.selected[search] else len(program)
        cells = [latex.text(str(outcome.labels[search]))] if several else []
        cells += [str(size), latex.number(loss, 3), program.latex(_digits(digits, formula))]
        lines.append(" & ".join(f"${cell}$" for cell in cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}"])


def export(outcome: Outcome, language: Language) -> str:
    writer = _WRITERS[checks.choice("language", language, tuple(_WRITERS))]
    programs, inputs = list(outcome.features or outcome.programs), outcome.inputs
    model = Model(programs, inputs.columns, inputs.sources, is_transform=bool(outcome.features))
    if not model.is_transform:
        model = model._replace(
            classes=tuple(outcome.classes.tolist()), base_rates=outcome.base_rates
        )
    return writer(model._replace(by_group=_by_group(outcome))).source()


def _by_group(outcome: Outcome) -> list[dict[int, list[float]]]:
    """For each formula, the inputs that are constants, with each group's value."""
    names = outcome.inputs.names
    for column in outcome.inputs.columns:
        if column.grouping and column.grouping.kind == "other":
            raise ValueError(
                f"groups can be exported only if they are text, numbers or truth values; convert "
                f"column {column.name!r}, as with astype(str), and fit again"
            )
    return [
        {names.index(each.name): each.values.tolist() for each in formula.by_group}
        for formula in (outcome.formulas if outcome.inputs.groups is not None else ())
    ]


def regressor_source(outcome: Outcome) -> str:
    result = "np.column_stack([{}])" if outcome.targets else "{}"
    return _module("predict", outcome.programs, outcome.inputs, result, _by_group(outcome))[0]


def transformer_source(outcome: Outcome) -> str:
    return _module("transform", outcome.features, outcome.inputs, "np.column_stack([{}])")[0]


def classifier_source(outcome: Outcome) -> str:
    source, has_keywords = _module(
        "log_odds", outcome.programs, outcome.inputs, "np.column_stack([{}])"
    )
    keywords = ", **functions" * has_keywords
    binary = "    z = np.column_stack([-z, z])\n" * (len(outcome.findings) == 1)
    return f"""{source}

def class_scores(X{keywords}):
    z = log_odds(X{keywords})
    z = np.where(np.isnan(z), {list(outcome.base_rates)}, z).clip(-1e300, 1e300)
{binary}    return z


def predict_proba(X{keywords}):
    logs = -np.logaddexp(0, -class_scores(X{keywords}))
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def predict(X{keywords}):
    return np.array({outcome.classes.tolist()!r})[class_scores(X{keywords}).argmax(axis=1)]
"""


def _module(
    name: str,
    programs: Sequence[Program],
    inputs: Inputs,
    result_template: str,
    by_group: Sequence[Mapping[int, list[float]]] = (),
) -> tuple[str, bool]:
    """The source of a function of a table X, and whether that takes users' functions by keyword."""
    writer = NumPySource(programs[0].vocabulary)
    results, groups = list[str](), writer.new_name("groups") if by_group else ""
    for program, own in zip_longest(programs, by_group):
        for op, values in (own or {}).items():
            writer.assignments.append(f"{writer.inputs[op]} = np.array({values})[{groups}]")
        results += writer.expressions(program)
        if by_group[1:]:  # the next target has constants of its own, by the same names
            writer.assignments.append(f"{(result := writer.new_name('y'))} = {results[-1]}")
            results[-1] = result
    used_inputs = list(map(inputs.read_by, programs))
    setup = [] if inputs.named else [*_column_selection(inputs, writer), "X = np.asarray(X)"]
    cells = [
        f"X[{c.name!r}]" if inputs.named else f"X[:, {i}]" for i, c in enumerate(inputs.columns)
    ]
    if inputs.groups is not None:
        column = inputs.columns[inputs.groups]
        setup += _label_array(groups, cells[inputs.groups], column)
        setup.append(f"{groups} = list(map({list(column.labels)!r}.index, {groups}))")
    label_arrays: dict[int, str] = {}
    for op in sorted(set().union(*used_inputs)):
        source, label = inputs.sources[op]
        if (column := inputs.columns[source]).grouping:
            continue
        if label is not None and source not in label_arrays:
            label_arrays[source] = writer.new_name(column.name)
            setup += _label_array(label_arrays[source], cells[source], column)
        value = cells[source]
        if label is not None:
            value = f"{label_arrays[source]} == {column.labels[label]!r}"
        if column.time:
            message = f"column {column.name!r} must hold dates or durations, not numbers"
            setup.append(f"if np.asarray({value}).dtype.kind in 'biuf':")
            setup.append(f"    raise ValueError({message!r})")
            value = _time_as_number(value, column.time)
        setup.append(f"{writer.inputs[op]} = np.asarray({value}, float)")
    results = [
        r if ops else f"np.full(len({cells[0]}), {r})"
        for r, ops in zip(results, used_inputs, strict=True)
    ]
    result = result_template.format(", ".join(results))
    return writer.module(name, ["X"], setup, result), bool(writer.keywords)


def _column_selection(inputs: Inputs, writer: NumPySource) -> list[str]:
    """Lines that pick a frame's columns by label, if the labels were not all strings in the fit."""
    if not inputs.labelled:
        return []
    found, names = writer.new_name("labels"), [column.name for column in inputs.columns]
    return [
        f"{found} = getattr(X, 'columns', ())",
        f"{found} = {{c if isinstance(c, str) else f'x{{c}}': c for c in {found}}}",
        f"if {found}.keys() >= {{*{names}}}:",
        f"    X = X[[{found}[c] for c in {names}]]",
    ]


def _time_as_number(cells: str, scale: TimeScale) -> str:
    """Dates or durations in the unit of the fit. NumPy converts any time zone to UTC."""
    unit = f"np.timedelta64(1, {UNITS[scale.unit]!r})"
    if scale.origin is None:
        return f"np.asarray({cells}, 'timedelta64[ns]') / {unit}"
    origin = f"np.datetime64({scale.origin.removesuffix('+00:00')!r})"
    tick = "ns" if scale.unit == "seconds" else "us"  # nanoseconds reach only from 1678 to 2262
    return f"(np.asarray({cells}, 'datetime64[{tick}]') - {origin}) / {unit}"


def _label_array(name: str, cells: str, column: Column) -> list[str]:
    """Lines that read a categorical column as strings, and refuse a label that is new."""
    message = f"column {column.name!r} has a label that was not seen in training"
    lines = [f"{name} = np.asarray({cells}).astype(str)"]
    if any(label.lstrip("-").isdigit() for label in column.labels):
        known = f"np.isin({name}, {list(column.labels)!r})"
        lines.append(f"{name} = np.where({known}, {name}, [s.removesuffix('.0') for s in {name}])")
    return [
        *lines,
        f"if not np.isin({name}, {list(column.labels)!r}).all():",
        f"    raise ValueError({message!r})",
    ]
