"""`predict`: a saved model on a table's rows."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gp
from gp.cli.tables import Dialect, Table, read_table
from gp.cli.tables.column import Column
from gp.cli.tables.names import key, tidy
from gp.cli.terminal import say, show_json
from gp.engine.files import atomic_write
from gp.reports.wording import counted, listed
from gp.trees.structure import unused
from primitives.jit import announce_compilation

# A spreadsheet runs a cell that starts like this, unless it is a number or a bare sign.
_FORMULA = re.compile(r"^(?![-+][\d.,]*(?:[eE][-+]?\d+)?$)(?=[-+=@\t\r])")


def predictions(
    saved: Path, path: Path, dialect: Dialect, keep: Sequence[str], probabilities: bool
) -> pd.DataFrame:
    """A row for each of the table's, indexed by its number in the file."""
    announce_compilation()
    model = gp.load(saved)
    if not hasattr(model, "predict"):
        raise ValueError(f"{saved} holds nothing that predicts; save a model with fit --save")
    if probabilities and not hasattr(model, "predict_proba"):
        raise ValueError(f"--probabilities is for a classifier, and {saved} holds a regression")
    labels = {column.name: column.labels for column in model.outcome_.inputs.columns}
    table = read_table(path, [*labels, *keep], dialect, [*filter(labels.get, labels), *keep])
    kept = {each.name: each.text().to_numpy() for each in table.pick(keep)}
    inputs = _inputs(table, labels, _needed(model))
    complete = inputs.dropna()
    answers = _answers(model, complete, probabilities).reindex(inputs.index)
    unanswered = inputs.index[answers.iloc[:, 0].isna()]
    causes = {
        "with an empty cell": inputs.index.difference(complete.index),
        "where the formula is undefined": unanswered.intersection(complete.index),
    }
    for note in table.notes:
        say(note)
    if skipped := int(table.rows[-1] - table.rows[0]) + 1 - len(table.rows):
        say(f"Skipped {counted(skipped, 'empty row')}; --keep shows which row is which.")
    for cause, rows in causes.items():
        if len(rows):
            say(f"No prediction for {counted(len(rows), 'row')} {cause}: {listed(rows)}.")
    answers.columns = [unused(name, set(kept)) for name in answers]
    return pd.concat([pd.DataFrame(kept, inputs.index), answers], axis=1)


def write_predictions(frame: pd.DataFrame, path: Path | None, as_json: bool) -> None:
    if path is not None:
        with atomic_write(path) as file:
            compression = "gzip" if path.suffix.lower() == ".gz" else None
            separator = "\t" if ".tsv" in map(str.lower, path.suffixes) else ","
            _inert(frame).to_csv(file, sep=separator, index=False, compression=compression)
        say(f"Wrote {counted(len(frame), 'row')} to {path}")
    if as_json:
        columns = frame.astype(object).where(frame.notna(), None).to_dict("list")
        show_json({unused("row", set(frame)): frame.index, **columns})
    elif path is None:
        _inert(frame).to_csv(sys.stdout, index=False, lineterminator="\n")


def _needed(model: Any) -> set[str]:
    """The columns that its formulas read."""
    inputs, programs = model.outcome_.inputs, model.outcome_.programs
    sources = (inputs.sources[op][0] for program in programs for op in inputs.read_by(program))
    return {inputs.columns[source].name for source in sources}


def _inputs(table: Table, labels: dict[str, tuple[str, ...]], needed: set[str]) -> pd.DataFrame:
    """Every column of the model. One that is not needed holds a filler."""
    values: dict[str, Any] = {}
    spellings = Counter(map(key, labels))
    for name, known in labels.items():
        if name in needed:
            column = table[name]
            rivals = spellings[key(name)]  # such as `M` and `m`, which must be spelt exactly
            if column.name != tidy(name) and rivals > 1:
                raise ValueError(f"there is no column {name!r}")
            values[name] = _known_labels(column, known) if known else column.numbers()
        elif known:
            if name in table:  # a new label is refused, since the formula may not hold for it
                _known_labels(table[name], known)
            values[name] = pd.Categorical.from_codes(np.zeros(len(table.rows), np.int8), known)
        else:
            values[name] = np.zeros(len(table.rows), np.int8)
    return pd.DataFrame(values, table.rows, copy=False)


def _known_labels(column: Column, known: Sequence[str]) -> pd.Categorical:
    """The column in the spelling of a model, which may have been fitted in Python."""
    spellings = {label.lower(): label for label in known if label in ("True", "False")}
    spellings |= {f"{label}.0": label for label in known if label.isdigit()}
    spellings |= {tidy(label): label for label in known} | {label: label for label in known}
    cells = column.labels()
    places = pd.Index(known).get_indexer([spellings.get(each) for each in cells.categories])
    codes = np.append(places, -1)[cells.codes]
    if (unknown := (codes < 0) & (cells.codes >= 0)).any():
        problem = f"is no label that the model was fitted on; it knows {listed(known, 20)}"
        raise column.error(int(unknown.argmax()), problem)
    return pd.Categorical.from_codes(codes, known)


def _answers(model: Any, inputs: pd.DataFrame, probabilities: bool) -> pd.DataFrame:
    classes = getattr(model, "classes_", [])
    names = [f"probability of {label}" for label in classes if probabilities]
    if inputs.empty:
        return pd.DataFrame(columns=["prediction", *names])
    rows = inputs if model.outcome_.inputs.named else inputs.rename(columns=lambda x: int(x[1:]))
    values = pd.Series(model.predict(rows), inputs.index, object if len(classes) else float)
    chances = model.predict_proba(rows).T if probabilities else []
    return pd.DataFrame({"prediction": values, **dict(zip(names, chances, strict=True))})


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would take for a formula."""

    def guarded(cell: Any) -> Any:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    columns = [
        cells if cells.dtype == float else pd.Series(list(map(guarded, cells)), cells.index, object)
        for _, cells in frame.items()
    ]
    return pd.concat(columns, axis=1, keys=list(map(guarded, frame)))
