"""`predict`: a saved model on a table's rows."""

import gzip
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gp.cli.terminal import say, show_json
from gp.engine.utils.files import atomic_write
from gp.formulas import classification
from gp.formulas.column_units import require_unit
from gp.formulas.times import TimeScale
from gp.reports.formatting import counted, listed
from gp.storage.files import holds_dynamics, load_predictor
from gp.storage.model_records import ColumnRecord, FormulaRecord, ModelRecord
from gp.tables.column import Column, Kind, notes_on_units, require_numbers
from gp.tables.dialect import Dialect
from gp.tables.files import open_table
from gp.tables.names import key, keys_of, tidy, without_unit
from gp.tables.table import Table
from gp.tables.writing import Cells, csv_blocks, write_workbook
from gp.trees.structure import unique_name
from primitives.compiler.jit import announce_compilation


def predictions(
    saved: Path,
    path: Path,
    dialect: Dialect,
    keep: Sequence[str],
    probabilities: bool,
    levels: Mapping[str, float],
) -> tuple[Table, dict[str, Cells]]:
    """The table, and the columns to write for its rows. `levels` are by option."""
    if holds_dynamics(saved):
        from gp.cli.dynamics import rates

        for option in [*["probabilities"] * probabilities, *levels]:
            raise ValueError(f"--{option} is not for differential equations")
        return rates(saved, path, dialect, keep)
    announce_compilation()
    model = load_predictor(saved)
    if probabilities and not len(model.classes):
        raise ValueError(f"--probabilities is for a classifier, and {saved} holds a regression")
    for option, level in levels.items():
        if len(model.classes) or not 0 < level < 1:
            raise ValueError(f"--{option} takes a regression and a level such as 0.95, not {level}")
    names = [column.name for column in model.columns]
    categorical = [column.name for column in model.columns if column.labels]
    table = open_table(path, [*names, *keep], dialect, [*categorical, *keep])
    kept = {each.name: each.text() for each in table.pick(keep)}
    inputs, groups, gaps, with_gaps = _inputs(table, model)
    columns = [_with_group_constants(each, inputs, groups) for each in model.formulas]
    values = np.stack([each(*its) for each, its in zip(model.programs, columns, strict=True)])
    undefined = np.isnan(values).any(axis=0) & ~gaps & (not len(model.classes))
    for note in table.notes:
        say(note)
    empty = f"with an empty cell in {listed(with_gaps)}"
    for cause, at in (empty, gaps), ("where the formula is undefined", undefined):
        if len(rows := table.rows[at]):
            say(f"No prediction for {counted(len(rows), 'row')} {cause}: {listed(rows)}.")
    if not len(model.classes) and len(rows := table.rows[np.isinf(values).any(axis=0) & ~gaps]):
        say(f"The prediction is infinite for {counted(len(rows), 'row')}: {listed(rows)}.")
    outputs = _output_columns(model, values, gaps, probabilities)
    for option, level in levels.items():
        outputs |= _intervals(model, columns, groups, level, option == "interval", gaps)
    return table, kept | {unique_name(name, set(kept)): each for name, each in outputs.items()}


def write_predictions(
    table: Table, columns: Mapping[str, Cells], path: Path | None, as_json: bool
) -> None:
    """CSV has the table's own semicolons and decimal mark, so that the same program opens it."""
    is_tsv = path is not None and ".tsv" in map(str.lower, path.suffixes)
    separator = "\t" if is_tsv else ";" if table.separator == ";" else ","
    decimal = "." if separator == "," else table.columns[0].notation.decimal
    blocks = csv_blocks(columns, separator, decimal)
    if path is not None:
        with atomic_write(path) as file:
            if path.suffix.lower() == ".xlsx":
                write_workbook(columns, file)
            elif path.suffix.lower() == ".gz":  # whose members may follow each other
                file.writelines(gzip.compress(block, compresslevel=1) for block in blocks)
            else:
                file.writelines(blocks)
        say(f"Wrote {counted(len(table.rows), 'row')} to {path}")
    if as_json:
        show_json({unique_name("row", set(columns)): table.rows, **pa.table(columns).to_pydict()})
    elif path is None:
        sys.stdout.writelines(map(bytes.decode, blocks))


def _inputs(
    table: Table, model: ModelRecord
) -> tuple[list[NDArray[Any]], Any, NDArray[np.bool_], list[str]]:
    """The formulas' inputs, any groups, a mask of the rows with a gap, and the columns with one."""
    ops = {op for formula in model.programs for op in formula.row["op"].tolist()}
    needed = {column.name for op, (column, _) in enumerate(model.sources) if op in ops}
    if model.groups and any(each.by_group for each in model.formulas):
        needed.add(model.groups.name)
    numeric = [c.name for c in model.columns if c.name in needed and not (c.labels or c.time)]
    require_numbers(table[name] for name in numeric)
    notes = notes_on_units([table[name] for name in numeric])
    spellings = Counter(each for column in model.columns for each in keys_of(column.name))
    cells, gaps, with_gaps = {}, np.zeros(len(table.rows), bool), []
    for fitted in model.columns:
        name = fitted.name
        if name in needed:
            column = table[name]
            if column.name != tidy(name) and spellings[key(name)] > 1:  # such as `M` and `m`
                raise ValueError(f"there is no column {name!r}")
            unit = column.unit
            if key(column.name) != key(name):  # it has a unit in brackets
                unit = unit or column.name.removeprefix(without_unit(column.name)).strip()[1:-1]
                notes.append(f"Took column {column.name!r} for the model's {name!r}.")
            require_unit(column.name, fitted.unit, unit)
            cells[name] = _read(column, fitted)
            if (empty := cells[name] < 0 if fitted.labels else np.isnan(cells[name])).any():
                gaps |= empty
                with_gaps.append(repr(column.name))
        elif fitted.labels and name in table:
            _read(table[name], fitted)  # refuses a new label, for which the formula may not hold
    for note in notes:
        say(note)
    filler = np.broadcast_to(0.0, len(table.rows))
    inputs = [
        filler if op not in ops else cells[c.name] if label is None else cells[c.name] == label
        for op, (c, label) in enumerate(model.sources)
    ]
    return inputs, model.groups and cells.get(model.groups.name), gaps, with_gaps


def _with_group_constants(
    formula: FormulaRecord, inputs: list[NDArray[Any]], groups: Any
) -> list[NDArray[Any]]:
    own = {each.name: each.values[groups] for each in formula.by_group}
    names = formula.program.vocabulary.inputs[len(inputs) :]
    return [*inputs, *(own.get(name, inputs[0]) for name in names)]


def _intervals(
    model: ModelRecord,
    columns: list[Any],
    groups: Any,
    level: float,
    is_new: bool,
    gaps: NDArray[np.bool_],
) -> dict[str, Cells]:
    from gp.formulas.prediction_intervals import interval  # these are slow to import
    from gp.storage.models import converted

    outputs, sides = {}, ("low", "high") if is_new else ("mean low", "mean high")
    for index, formula in enumerate(map(converted, model.formulas)):
        ends = interval(formula, columns[index], groups, model.findings[index].loss, level, is_new)
        for side, end in zip(sides, ends, strict=True):
            name = f"{side} {model.targets[index]}" if model.targets else side
            outputs[name] = pa.array(end, mask=gaps | np.isnan(end))
    return outputs


def _read(column: Column, fitted: ColumnRecord) -> NDArray[Any]:
    """A table's column as the model reads it: numbers, or the codes of its labels."""
    if fitted.labels:
        return _label_codes(column, fitted.labels)
    if fitted.time is None or column.kind is Kind.EMPTY:
        return column.numbers()
    values = column.values()
    try:
        return TimeScale(fitted.time.unit, fitted.time.origin).numbers(values)
    except ValueError as error:
        raise ValueError(f"column {column.name!r} {error}") from None


def _label_codes(column: Column, known: Sequence[str]) -> NDArray[Any]:
    """Each cell's index in a model's labels, which may be spelt as in Python; -1 if empty."""
    places = dict(zip(known, range(len(known)), strict=True))
    spellings = {label.lower(): places[label] for label in known if label in ("True", "False")}
    spellings |= {f"{label}.0": places[label] for label in known if label.isdigit()}
    spellings |= {tidy(label): places[label] for label in known} | places
    cells = column.labels()
    codes = np.array([*(spellings.get(each, -1) for each in cells.categories), -1])[cells.codes]
    if (unknown := (codes < 0) & (cells.codes >= 0)).any():
        problem = f"is no label that the model was fitted on; it knows {listed(known, 20)}"
        raise column.error(int(unknown.argmax()), problem)
    return codes


def _output_columns(
    model: ModelRecord, values: NDArray[np.float64], empty: NDArray[np.bool_], probabilities: bool
) -> dict[str, Cells]:
    if not len(model.classes):
        names = [f"prediction of {each}" for each in model.targets] or ["prediction"]
        return {
            n: pa.array(e, mask=empty | np.isnan(e)) for n, e in zip(names, values, strict=True)
        }
    scores, classes = classification.class_scores(values, model.base_rates), model.classes.tolist()
    positions = pa.array(classification.likeliest(scores), mask=empty)
    outputs = {"prediction": pa.array(classes).take(positions)}
    if probabilities:
        for label, column in zip(classes, classification.probabilities(scores).T, strict=True):
            outputs[f"probability of {label}"] = pa.array(column, mask=empty)
    return outputs
