import numpy as np
import pandas as pd
import pytest

from gp.cli.selection import held_out_rows

X = [0.5, 2.5, 1.0, 4.0, 3.5, 9.0]


def table(**columns):
    return pd.DataFrame({"x": X, **columns, "y": columns.get("y", [3, 1, 4, 1, 5, 9])}).to_csv(
        index=False
    )


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("z", ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], "names"),
        ("z", ["2024-01-05", "2024-01-06"] * 3, "dates"),
        ("z", ["31.01.2024", "1.2.2024"] * 3, "dates"),
        ("z", ["5 Jan 2024", "Feb 6, 2024"] * 3, "dates"),
        ("z", ["9:30", "14:05"] * 3, "dates or times"),
        ("Start date", range(45300, 45360, 10), "day numbers"),
        ("day", range(45300, 45360, 10), "day numbers"),
        ("z", [""] * 6, "is empty"),
        ("z", [1.5, *["NA"] * 5], "mostly empty"),
        ("z", ["checked"] * 6, "one label"),
    ],
)
def test_a_column_that_is_no_input_is_left_out_and_named(selected, name, cells, reason):
    selection = selected(table(**{name: cells}))
    assert selection.inputs.to_dict("list") == {"x": X}
    assert reason in selection.columns_left_out[name]
    assert f"Left out column {name!r}" in selection.notes[0]


@pytest.mark.parametrize("name", ["visits_per_day", "day rate", "sales to date"])
def test_a_count_is_not_taken_for_day_numbers(selected, name):
    assert list(selected(table(**{name: range(25_000, 65_000, 7000)})).inputs) == ["x", name]


def test_dates_are_an_input_on_request_or_for_want_of_another(selected):
    days = pd.date_range("2024-01-30", periods=6)
    text = table(when=days)
    assert "--use" in selected(text).columns_left_out["when"]
    assert selected(text, use=["x,when"]).inputs["when"].tolist() == days.tolist()
    assert selected(text, drop=["x"]).inputs["when"].tolist() == days.tolist()


def test_durations_are_inputs_and_as_a_target_are_seconds(selected):
    minutes = pd.to_timedelta(X, "min")
    selection = selected(table(took=minutes, y=minutes))
    assert selection.inputs["took"].tolist() == minutes.tolist()
    assert selection.target.tolist() == [60 * x for x in X]


def test_a_few_prices_are_a_regression_and_units_are_stated(selected):
    text = table(y=["$2.50", "$4.00", "$7.25"] * 2).replace("\n", "\nkg,\n", 1)
    selection = selected(text)
    assert (selection.classify, selection.target[3]) == (False, 2.5)
    assert selection.notes == ["Units: 'x' in kg, 'y' in $."]


def test_the_index_that_pandas_writes_is_no_input(selected):
    assert list(selected(pd.DataFrame({"x": X, "y": X}).to_csv()).inputs) == ["x"]


def test_labels_and_truth_values(selected):
    regions = ["NA", "Zürich", " NA", "Zu\u0308rich", "None", "None"]
    inputs = selected(table(region=regions, ok=["TRUE", "false", "True"] * 2)).inputs
    assert inputs["region"].tolist() == ["NA", "Zürich", "NA", "Zürich", "None", "None"]
    assert inputs["ok"].tolist() == [1, 0, 1] * 2


def test_labels_that_differ_only_in_case_are_neither_merged_nor_split_unasked(selected):
    text = table(gene=["aa", "aa", "Aa", "aa", "bb", "bb"])
    with pytest.raises(ValueError, match=r"row 4, column 'gene': 'Aa' is 'aa'.*--categorical"):
        selected(text)
    assert selected(text, categorical=["gene"]).inputs["gene"].nunique() == 3


def test_numbers_as_labels_keep_their_spelling(selected):
    inputs = selected(table(zone=["01", "02", "1"] * 2), categorical=["Zone"]).inputs
    assert inputs["zone"].cat.categories.tolist() == ["01", "02", "1"]


def test_rows_with_an_empty_cell_in_a_used_column_are_left_out(selected):
    text = table(a=[1, "", 3, "n/a", 5, 7], b=[2, 4, "", 8, 9, 3], y=[1, 2, 3, 4, 5, "NaN"])
    selection = selected(text, drop=["b"])
    assert selection.target.tolist() == [1, 3, 5]
    assert selection.rows_left_out == [3, 5, 7]
    assert selection.notes == [
        "Left out 3 rows with an empty cell (2 in 'a', 1 in 'y'): 3, 5, 7. "
        "--drop 'a' would keep 2 of them."
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, "oops", 4, 5, 6], "row 4, column 'z': 'oops' is not a number"),
        ([1, 1, 1, 0, 0, "?"], r"row 7, column 'z': '\?' is not a number"),
        (["kg", 2, 3, 4, 5, 6], "row 2, column 'z': 'kg' .* if it holds units"),
        ([f"{x} kg" for x in X], "row 2, column 'z': '0.5 kg' is not a number, like 5 more"),
        ([1, 2, 3, "inf", 5, 6], "row 5, column 'z': 'inf' is not a finite number"),
        ([1, 2, "3,5", 4, 5, 6], r"row 4, column 'z': '3,5' .* decimal mark is '\.'"),
    ],
)
def test_a_word_in_a_numeric_column_is_refused_unless_the_column_is_dropped(
    selected, cells, message
):
    with pytest.raises(ValueError, match=message):
        selected(table(z=cells))
    assert list(selected(table(z=cells), drop=["z"]).inputs) == ["x"]


def test_a_long_column_is_judged_by_rows_from_every_part_of_its_cycle(selected):
    cells = ["NA", "1.5", "2.5"] * 700 + ["oops"]
    with pytest.raises(ValueError, match="row 2102, column 'x': 'oops'"):
        selected("x,y\n" + "".join(f"{cell},1\n" for cell in cells))


def test_columns_are_found_whatever_their_case_and_spaces(selected):
    text = table(**{"Flow Rate": X, "a, b": X, "M": X, "m": X})
    assert list(selected(text, use=["flow_rate,m", "A,B"]).inputs) == ["Flow Rate", "a, b", "m"]
    with pytest.raises(ValueError, match=r"no column 'FLOW RAT'. Did you mean 'Flow Rate'"):
        selected(text, target="FLOW RAT")


def test_error_bars_are_no_input_and_must_be_positive(selected):
    selection = selected(table(dy=[0.1, 0.2] * 3), sigma=["dy"])
    assert list(selection.inputs) == ["x"]
    assert selection.sigma[0].tolist() == [0.1, 0.2] * 3
    with pytest.raises(ValueError, match=r"row 3, column 'dy'.*above 0"):
        selected(table(dy=[1, 0] * 3), sigma=["dy"])


def test_a_column_that_counts_the_rows_is_pointed_out(selected):
    selection = selected(table(id=range(1, 7), n=[1, 3, 2, 4, 5, 6]))
    assert list(selection.inputs) == ["x", "id", "n"]
    assert selection.notes == [
        "Column 'id' only counts the rows; unless that matters, add --drop 'id'."
    ]


@pytest.mark.parametrize(
    ("cells", "task", "classes"),
    [
        (["yes", "no"] * 3, None, ["no", "yes"]),
        (["TRUE", "false"] * 3, None, ["false", "true"]),
        ([0, 1] * 3, None, [0, 1]),
        ([0, 1] * 3, "regression", None),
        ([1, 2, 3] * 2, None, None),
        ([0.5, 2, 3] * 2, "classification", ["0.5", "2.0", "3.0"]),
    ],
)
def test_the_task_follows_the_target(selected, cells, task, classes):
    selection = selected(table(y=cells), task=task)
    assert (sorted(set(selection.target)) if selection.classify else None) == classes


@pytest.mark.parametrize(("rows", "share", "held"), [(39, None, 0), (40, None, 10), (20, 0.5, 10)])
def test_the_share_held_out(selected, rows, share, held):
    selection = selected("x,y\n" + "".join(f"{i * i},{i}\n" for i in range(rows)))
    assert held_out_rows(selection, share, 0).sum() == held


def test_a_rare_label_or_class_is_never_only_held_out(selected):
    rows = ["rare,no", "usual,seldom", *["usual,yes", "usual,no"] * 20]
    selection = selected("\n".join(["kind,y", *rows]))
    held = np.array([held_out_rows(selection, 0.5, seed) for seed in range(20)])
    assert held.any(axis=0).tolist() == [False, False] + [True] * 40


def test_a_name_without_its_unit_is_enough_if_it_fits_one_column(selected):
    header = "Date,[S] (mM),Rate (µM/min),SD [1/s],c (J/(kg K)),T (in),T (out),m,m (g)"
    rows = [",".join(str(row * row + place) for place in range(9)) for row in range(1, 5)]
    text = "\n".join(["Rates (March)", "a,b,c2,d,e,f,g,h,i,j", header, *rows])
    selection = selected(text, "Rate", use=["[s],c", "m"], sigma=["sd"])
    assert (selection.target.name, selection.sigma[0].name) == ("Rate (µM/min)", "SD [1/s]")
    assert list(selection.inputs) == ["[S] (mM)", "c (J/(kg K))", "m"]
    with pytest.raises(ValueError, match=r"'T \(in\)' and 'T \(out\)' could each be 'T'; give"):
        selected(text, "T")
    with pytest.raises(ValueError, match=r"Did you mean 'Rate \(µM/min\)'"):
        selected("Date,Rate (µM/min)\n1,2", "Rates")


@pytest.mark.parametrize(
    ("usual", "rare", "is_slip"),
    [
        ("PASS", "PSAS", True),
        ("steel", "Stele", True),
        ("brass", "bras", True),
        ("male", "female", False),
        ("S235", "S275", False),
        ("type A", "type B", False),
        ("plot_A", "plot_B", False),
        ("CD4+", "CD4-", False),
    ],
)
@pytest.mark.parametrize("name", ["z", "y"])
def test_a_rare_near_spelling_of_a_common_label_is_refused(selected, name, usual, rare, is_slip):
    columns = {"x": np.arange(13) ** 2, "y": range(13), name: [usual, "other"] * 6 + [rare]}
    text = pd.DataFrame(columns).to_csv(index=False)
    if is_slip:
        with pytest.raises(ValueError, match=f"row 14, .*'{rare}' .* for '{usual}'.*--categorical"):
            selected(text)
    kept = selected(text, categorical=[name] * is_slip)
    assert kept.inputs.assign(y=kept.target)[name].nunique() == 3


def test_invalid_cells_of_all_columns_are_listed_together_in_row_order(selected):
    text = table(a=[1, 2, 3, 4, "late", 6], b=["1", "early", 3, 4, 5, 6], y=[1, 2, "mid", 4, 5, 6])
    cells = r"row 3, column 'b': 'early' .* 2 more \(row 4, column 'y': 'mid'; row 6, column 'a'"
    with pytest.raises(ValueError, match=cells):
        selected(text)
    with pytest.raises(ValueError, match=r"like 29 more.*row 11, column 'x': '9 kg'; \.\.\.\)"):
        selected("x,y\n" + "".join(f"{i} kg,{i}\n" for i in range(30)))


@pytest.mark.parametrize(
    ("usual", "rare", "is_slip"),
    [
        ("HeLa", "HeLA", True),
        ("liver", "livre", True),
        ("A1", "A2", False),
        ("run 10", "run 11", False),
    ],
)
def test_the_labels_of_groups_are_checked_too(selected, usual, rare, is_slip):
    labels = [usual] * 6 + [rare, *(f"g{index}" for index in range(150))]
    text = pd.DataFrame({"g": labels, "x": np.arange(157) ** 2, "y": range(157)}).to_csv(
        index=False
    )
    if is_slip:
        with pytest.raises(ValueError, match=f"row 8, .*'{rare}' .*'{usual}'.*--categorical"):
            selected(text, groups="g")
    assert selected(text, groups="g", categorical=["g"] * is_slip).inputs["g"].nunique() == 152
