import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import gp


def save_model(formula, X, y):
    gp.save(gp.SymbolicRegressor(initial=formula, generations=0).fit(X, y), "m.json")


def rows_of(finished, separator=","):
    assert finished.status == 0, finished.err
    return list(csv.reader(io.StringIO(finished.out), delimiter=separator))


@pytest.fixture
def model():
    X = pd.DataFrame({"flow rate": np.arange(1.0, 9), "metal": ["steel", "brass"] * 4})
    save_model("sqrt(`flow rate`) + `metal=steel`", X, X["flow rate"] ** 0.5 + (X.metal == "steel"))


def test_columns_go_by_name_and_each_row_gets_a_row(command, model):
    lines = ["id;METAL;Flow_Rate", "007;steel;2,25", "008;;4", ";;", "009;brass;-1", "010;brass;9"]
    Path("t.csv").write_text("\n".join(lines))
    finished = command("predict m.json t.csv --keep id")
    expected = [["007", "2,5"], ["008", ""], ["", ""], ["009", ""], ["010", "3"]]
    assert rows_of(finished, ";") == [["id", "prediction"], *expected]
    assert "2 rows with an empty cell in 'Flow_Rate', 'METAL': 3, 4." in finished.err
    assert "1 row where the formula is undefined: 5." in finished.err
    document = command("predict m.json t.csv --json -o out.csv").json
    assert document == {"row": [2, 3, 4, 5, 6], "prediction": [2.5, None, None, None, 3.0]}
    written = pd.read_csv("out.csv", sep=";", decimal=",")
    np.testing.assert_array_equal(written["prediction"], [2.5, np.nan, np.nan, np.nan, 3])


def test_semicolons_with_decimal_points_keep_both(command, model):
    Path("t.csv").write_text("metal;flow rate\nsteel;2.25\n")
    assert command("predict m.json t.csv --keep metal").out == "metal;prediction\nsteel;2.5\n"


def test_a_workbook_gets_numbers_and_text_that_stays_text(command, model, monkeypatch):
    notes = ["=1+1", "{=1+1}", "#N/A", "007", "bell\a!"]
    table = pd.DataFrame({"=note": notes, "metal": "steel", "flow rate": [2.25, -1, 4, 4, 4]})
    table.to_csv("t.csv", index=False)
    assert command("predict m.json t.csv --keep =note -o p.xlsx").status == 0
    texts, numbers = openpyxl.load_workbook("p.xlsx").active.columns
    assert [cell.value for cell in texts] == ["=note", *notes[:4], "bell\\x07!"]
    assert {cell.data_type for cell in texts} == {"s"}
    assert [cell.value for cell in numbers] == ["prediction", 2.5, None, 3, 3, 3]
    monkeypatch.setattr("gp.tables.writing._MAX_SHEET_ROWS", 4)
    assert "4 rows, not 5" in command("predict m.json t.csv -o p.xlsx").err


def test_a_unit_may_follow_a_models_column_unless_that_is_another_of_them(command, refusal):
    X = pd.DataFrame({"x": [1.0, 2, 3, 4], "x (error)": [2.0, 7, 1, 8]})
    Path("t.csv").write_text("id (lab),x (error)\n007,3\n")
    save_model("x*x", X, X.x**2)
    assert "no column 'x'" in refusal("predict m.json t.csv")
    save_model("x*x", X[["x"]], X.x**2)
    finished = command("predict m.json t.csv --keep id")
    assert rows_of(finished) == [["id (lab)", "prediction"], ["007", "9"]]
    assert "Took column 'x (error)' for the model's 'x'" in finished.err


def test_a_table_with_no_complete_row_gets_empty_predictions(command, model):
    Path("t.csv").write_text("metal,flow rate\nsteel,\n")
    assert rows_of(command("predict m.json t.csv")) == [["prediction"], [""]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("metal,flow rate\nsteel,1\ngold,2\n", "row 3, column 'metal': 'gold' is no label"),
        ("metal,flow rate\nsteel,fast\n", "row 2, column 'flow rate': 'fast' is not a number"),
        ("metal,flow rat\nsteel,1\n", "no column 'flow rate'. Did you mean 'flow rat'"),
    ],
)
def test_a_table_that_does_not_suit_the_model_is_refused(refusal, model, text, message):
    Path("t.csv").write_text(text)
    assert message in refusal("predict m.json t.csv")


def test_only_the_columns_in_the_formula_are_needed(command, refusal):
    X = pd.DataFrame({"id": [1, 2, 3, 4], "x": [2.0, 7, 1, 8], "metal": ["steel", "brass"] * 2})
    save_model("x*x", X, X.x**2)
    for text in ("x\n3\n", "id,x,metal\nA7,3,\n"):
        Path("t.csv").write_text(text)
        assert rows_of(command("predict m.json t.csv")) == [["prediction"], ["9"]]
    Path("t.csv").write_text("x,metal\n3,gold\n")
    assert "'gold' is no label" in refusal("predict m.json t.csv")


@pytest.mark.parametrize("formula", ["M*m", "m"])
def test_one_column_does_not_stand_for_two_that_differ_in_case(refusal, formula):
    X = pd.DataFrame({"M": [1.0, 2, 3, 4], "m": [2.0, 7, 1, 8]})
    save_model(formula, X, X.eval(formula))
    Path("t.csv").write_text("M,r\n1,2\n")
    assert "no column 'm'" in refusal("predict m.json t.csv")


def test_a_model_fitted_on_an_array_reads_x0_and_x1(command):
    X = np.array([[1.0, 2], [2, 7], [3, 1], [4, 8]])
    save_model("x0 - x1", X, X[:, 0] - X[:, 1])
    Path("t.csv").write_text("x1,x0\n1,5\n")
    finished = command("predict m.json t.csv")
    assert (rows_of(finished)[1], "warning" in finished.err) == (["4"], False)


def test_text_that_a_spreadsheet_would_run_stays_text(command):
    x = np.linspace(-1, 1, 20)
    frame = pd.DataFrame({"x": x, "@note": ["-1.5", "+cmd"] * 10})
    frame.assign(y=np.where(x < 0, "=1+1", 'say "hi", twice')).to_csv("t.csv", index=False)
    command("fit t.csv --target y --use x --generations 3 --save m.json")
    header, first, *_, last = rows_of(command("predict m.json t.csv --keep @note --probabilities"))
    assert header[:3] == ["'@note", "prediction", "probability of =1+1"]
    assert (first[:2], last[:2]) == (["-1.5", "'=1+1"], ["'+cmd", 'say "hi", twice'])
    assert float(first[2]) > 0.5 > float(last[2])
    assert command("predict m.json t.csv --json").json["prediction"][0] == "=1+1"


def test_wrong_files_are_refused(command, refusal, model):
    Path("t.csv").write_text("metal,flow rate\nsteel,1\n")
    command("run onemax --generations 1 --save run.json")
    assert "nothing that predicts" in refusal("predict run.json t.csv")
    assert "t.csv" in refusal("predict t.csv m.json")
    assert "none.csv: No such file" in refusal("predict m.json none.csv")
    assert "would overwrite the table" in refusal("predict m.json t.csv -o ./t.csv")
    assert "is for a classifier" in refusal("predict m.json t.csv --probabilities")


@pytest.mark.parametrize("labels", [[False, True], ["lo", "mid", "hi"], [3, 7, 11]])
def test_classes_and_probabilities_are_the_estimators(command, labels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0.1, 9, 60), "metal": ["steel", "brass"] * 30})
    y = np.array(labels)[pd.qcut(X.x + rng.normal(size=60), len(labels), labels=False)]
    initial = "2*sqrt(x) + 3*`metal=steel` - 1"
    gp.save(model := gp.SymbolicClassifier(initial=initial, generations=0).fit(X, y), "m.json")
    (X := X.assign(x=X.x - 1)).to_csv("t.csv", index=False)  # so that some roots are undefined
    _, classes, *chances = command("predict m.json t.csv --probabilities --json").json.values()
    assert classes == model.predict(X).tolist()
    assert chances == model.predict_proba(X).T.tolist()


@pytest.mark.parametrize(("name", "separator"), [("o.csv", ","), ("o.tsv.gz", "\t")])
def test_a_long_table_comes_back_cell_for_cell(command, model, name, separator):
    rng = np.random.default_rng(0)
    notes = rng.choice(["plain", "a,b", 'say "hi"', "two\nlines", "a\tb", "流量", ""], 70_000)
    X = pd.DataFrame({"flow rate": rng.lognormal(0, 30, len(notes)), "metal": "brass"})
    X.assign(note=notes).to_parquet("t.parquet")
    assert command(f"predict m.json t.parquet --keep note -o {name}").status == 0
    written = pd.read_csv(name, sep=separator, na_filter=False, dtype=str)
    assert written["note"].tolist() == notes.tolist()
    assert list(map(float, written["prediction"])) == gp.load("m.json").predict(X).tolist()


def test_predicting_imports_no_library_that_it_does_not_use(model):
    Path("t.csv").write_text("metal,flow rate\nsteel,4\n")
    script = """
import sys, gp.cli
gp.cli.main(["predict", "m.json", "t.csv"])
print(*{"sklearn", "sympy", "matplotlib", "joblib", "graphviz"} & set(sys.modules))
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.stdout.split() == ["prediction", "3"], finished.stderr


@pytest.mark.parametrize("name", ["t.csv", "two.csv", "blank.csv", "t.parquet"])
def test_empty_rows_at_either_end_get_rows(command, name):
    frame = pd.DataFrame({"x": [np.nan, 2, 3, np.nan]})
    save_model("x*x", X := pd.DataFrame({"x": [1.0, 2, 5]}), X.x**2)
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    frame.assign(z=frame.x).to_csv("two.csv", index=False)
    Path("blank.csv").write_text("x\n\n2\n3\n\n")
    assert command(f"predict m.json {name} --json").json["prediction"] == [None, 4, 9, None]


@pytest.mark.parametrize("gap", ["\n\n", "\r\r\n", "\n  \n"])
def test_blank_lines_between_rows_change_nothing(command, gap):
    save_model("x*x", X := pd.DataFrame({"x": [1.0, 2, 5]}), X.x**2)
    Path("t.csv").write_bytes(gap.join(["id,x", "a,2", "b,", "c,3"]).encode())
    assert command("predict m.json t.csv --json").json["prediction"] == [4, None, 9]


def test_a_workbooks_long_codes_are_kept_and_an_infinite_prediction_is_named(command):
    save_model("x*x", X := pd.DataFrame({"x": [1.0, 2, 5]}), X.x**2)
    pd.DataFrame({"id": [4006381333931, 1.5], "x": [2, 1e200]}).to_excel("t.xlsx", index=False)
    assert "infinite for 1 row: 3." in command("predict m.json t.xlsx --keep id -o p.xlsx").err
    written = [*openpyxl.load_workbook("p.xlsx").active.values]
    assert written[1:] == [("4006381333931", 4), ("1.5", "inf")]


def test_durations_have_one_unit_whatever_the_file_keeps_them_in(command, refusal):
    took = pd.to_timedelta([5, 10, 20, 40], "s")
    pd.DataFrame({"took": took.as_unit("s"), "y": [5, 10, 20, 40]}).to_parquet("t.parquet")
    command("fit t.parquet --target y --generations 1 --save m.json")
    (new := pd.DataFrame({"took": [took[2], pd.NaT]}, dtype="m8[ns]")).to_parquet("new.parquet")
    new.to_csv("new.csv", index=False)
    for name in "new.parquet", "new.csv":
        assert command(f"predict m.json {name} --json").json["prediction"] == [20, None]
    Path("new.csv").write_text("took\n20\n")
    assert "column 'took' must hold durations" in refusal("predict m.json new.csv")


def test_dates_count_from_the_origin_of_the_fit(command, refusal):
    Path("t.csv").write_text("day,y\n" + "".join(f"{d + 10}/01/2024,{d}\n" for d in range(8)))
    out = command("fit t.csv --target y --generations 1 --save m.json").out
    assert "days since 2024-01-10" in out
    Path("new.csv").write_text("day\n01/02/2024\n")
    assert "--date-format" in refusal("predict m.json new.csv")
    assert rows_of(command("predict m.json new.csv --date-format %d/%m/%Y"))[1] == ["22"]


def test_swapped_arguments_are_put_right(refusal):
    assert refusal("predict new.xlsx m.json").endswith("python -m gp predict m.json new.xlsx")


@pytest.mark.parametrize(
    ("units", "cell", "other"),
    [
        ("", "{}%", "r\n%\n5"),
        ("%,\n", "{}", "r\n5%"),
        ("", "${}", "r\n¥5"),
        ("kg,\n", "{}", "r\ng\n5"),
    ],
)
def test_another_unit_than_the_models_is_refused(command, refusal, units, cell, other):
    rows = "".join(f"{cell.format(x)},{x}\n" for x in range(1, 9))
    Path("t.csv").write_text(f"r,y\n{units}{rows}", "utf-8")
    assert command("fit t.csv --target y --generations 1 --save m.json").status == 0
    for same in "r\n5", f"r,y\n{units}{rows}":
        Path("new.csv").write_text(same, "utf-8")
        assert command("predict m.json new.csv").status == 0
    for text in "r (lb)\n5", other:
        Path("new.csv").write_text(text, "utf-8")
        assert "but the model was fitted on it in" in refusal("predict m.json new.csv")
    with pytest.raises(ValueError, match="but the model was fitted on it in"):
        gp.load("m.json").predict(gp.read_table("new.csv"))


def test_the_header_may_be_given(command, refusal, model):
    Path("t.csv").write_text("1,2\nflow rate,metal\n4,brass\n")
    assert "--header" in refusal("predict m.json t.csv")
    assert command("predict m.json t.csv --header 2").out == "prediction\n2\n"
