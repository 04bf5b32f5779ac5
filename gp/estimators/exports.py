"""A fitted model as LaTeX, and as source that reads a table as the model does."""

from collections.abc import Sequence

from gp.estimators.inputs import Column, Inputs
from gp.estimators.outcome import Outcome
from gp.formulas.times import UNITS, TimeScale
from gp.trees.program import Program
from gp.trees.text import typesetting
from gp.trees.text.numpy_source import SourceWriter


def formula_latex(outcome: Outcome, digits: int | None, errors: bool) -> str:
    formulas = [
        typesetting.latex(program, digits, [each.error for each in numbers if errors])
        for program, _, numbers in outcome.formulas
    ]
    if len(formulas) == 1:
        return formulas[0]
    labels = [typesetting.text(str(label)) for label in outcome.searched_classes]
    lines = [f"z_{{{label}}} &= {text}" for label, text in zip(labels, formulas, strict=True)]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def front_latex(outcome: Outcome, digits: int | None) -> str:
    several = len(outcome.findings) > 1
    lines = [r"\begin{tabular}{" + "l" * several + "rrl}", r"\hline"]
    lines += ["Class & " * several + r"Size & Loss & Formula \\", r"\hline"]
    for search, member in outcome.members:
        program, loss, _ = outcome.findings[search].front[member]
        size = f"\\mathbf{{{len(program)}}}" if member == outcome.selected[search] else len(program)
        cells = [typesetting.text(str(outcome.classes[search]))] if several else []
        cells += [str(size), typesetting.number(loss, 3), program.latex(digits)]
        lines.append(" & ".join(f"${cell}$" for cell in cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}"])


def regressor_source(outcome: Outcome) -> str:
    return _function("predict", outcome.programs, outcome.inputs, "{}")[0]


def transformer_source(outcome: Outcome) -> str:
    return _function("transform", outcome.features, outcome.inputs, "np.column_stack([{}])")[0]


def classifier_source(outcome: Outcome) -> str:
    source, passed = _function(
        "log_odds", outcome.programs, outcome.inputs, "np.column_stack([{}])"
    )
    own = ", **functions" * passed
    both = "    z = np.column_stack([-z, z])\n" * (len(outcome.findings) == 1)
    return f"""{source}

def class_scores(X{own}):
    z = log_odds(X{own})
    z = np.where(np.isnan(z), {list(outcome.base_rates)}, z).clip(-1e300, 1e300)
{both}    return z


def predict_proba(X{own}):
    logs = -np.logaddexp(0, -class_scores(X{own}))
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def predict(X{own}):
    return np.array({outcome.classes.tolist()!r})[class_scores(X{own}).argmax(axis=1)]
"""


def _function(
    name: str, programs: Sequence[Program], inputs: Inputs, form: str
) -> tuple[str, bool]:
    """A function of a table X, and whether it has to be handed any function of the user's."""
    writer = SourceWriter(programs[0].vocabulary)
    results = [writer.expressions(program)[0] for program in programs]
    reads = list(map(inputs.read_by, programs))
    setup = [] if inputs.named else [*_by_label(inputs, writer), "X = np.asarray(X)"]
    cells = [
        f"X[{c.name!r}]" if inputs.named else f"X[:, {i}]" for i, c in enumerate(inputs.columns)
    ]
    texts: dict[int, str] = {}
    for op in sorted(set().union(*reads)):
        source, label = inputs.sources[op]
        column = inputs.columns[source]
        if label is not None and source not in texts:
            texts[source] = writer.new_name(column.name)
            setup += _labels(texts[source], cells[source], column)
        value = cells[source] if label is None else f"{texts[source]} == {column.labels[label]!r}"
        if column.time:
            complaint = f"column {column.name!r} must hold dates or durations, not numbers"
            setup.append(f"if np.asarray({value}).dtype.kind in 'biuf':")
            setup.append(f"    raise ValueError({complaint!r})")
            value = _time(value, column.time)
        setup.append(f"{writer.inputs[op]} = np.asarray({value}, float)")
    results = [
        r if ops else f"np.full(len({cells[0]}), {r})"
        for r, ops in zip(results, reads, strict=True)
    ]
    return writer.module(name, ["X"], setup, form.format(", ".join(results))), bool(writer.wanted)


def _by_label(inputs: Inputs, writer: SourceWriter) -> list[str]:
    """For a model of a frame whose labels are not all text."""
    if not inputs.labelled:
        return []
    found, names = writer.new_name("labels"), [column.name for column in inputs.columns]
    return [
        f"{found} = getattr(X, 'columns', ())",
        f"{found} = {{c if isinstance(c, str) else f'x{{c}}': c for c in {found}}}",
        f"if {found}.keys() >= {{*{names}}}:",
        f"    X = X[[{found}[c] for c in {names}]]",
    ]


def _time(cells: str, scale: TimeScale) -> str:
    """NumPy gives dates that have a time zone in UTC."""
    unit = f"np.timedelta64(1, {UNITS[scale.unit]!r})"
    if scale.origin is None:
        return f"np.asarray({cells}, 'timedelta64[ns]') / {unit}"
    origin = f"np.datetime64({scale.origin.removesuffix('+00:00')!r})"
    tick = "ns" if scale.unit == "seconds" else "us"  # nanoseconds reach only from 1678 to 2262
    return f"(np.asarray({cells}, 'datetime64[{tick}]') - {origin}) / {unit}"


def _labels(name: str, cells: str, column: Column) -> list[str]:
    complaint = f"column {column.name!r} has a label that was not seen in training"
    lines = [f"{name} = np.asarray({cells}).astype(str)"]
    if any(label.lstrip("-").isdigit() for label in column.labels):
        known = f"np.isin({name}, {list(column.labels)!r})"
        lines.append(f"{name} = np.where({known}, {name}, [s.removesuffix('.0') for s in {name}])")
    return [
        *lines,
        f"if not np.isin({name}, {list(column.labels)!r}).all():",
        f"    raise ValueError({complaint!r})",
    ]
