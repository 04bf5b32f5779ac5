"""Telling `fit` what is known gives what the regressor would."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gp

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"run": np.repeat([7, 8, 9], 20), "t": RNG.uniform(0, 4, 60), "dy": 0.02})
TABLE["y"] = TABLE.run * np.exp(-0.6 * TABLE.t) + RNG.normal(0, 0.02, 60)
TABLE["z"], TABLE["dt"] = 3 * TABLE.t, 0.001
TABLE["remark"] = np.where(TABLE.index % 5, 1.0, np.nan)
DECAY = "--target y --parameter a=1 --parameter k=1,low=0 --template a*exp(-k*t)"


@pytest.fixture(autouse=True)
def _table(_in_empty_folder):
    TABLE.to_csv("t.csv", index=False)


def test_a_template_is_fitted_to_every_row_and_predicts_with_intervals(command):
    line = f"fit t.csv {DECAY} --groups run --sigma dy --sigma-x t=dt --save m.json"
    facts = command(f"{line} --json").json
    parameters = {"a": 1, "k": gp.Parameter(1, low=0)}
    model = gp.SymbolicRegressor(template="a*exp(-k*t)", parameters=parameters, groups="run")
    model.fit(TABLE[["run", "t"]], TABLE.y, sigma=0.02, sigma_x={"t": 0.001})
    assert facts["fitted_count"] == 60
    pd.testing.assert_frame_equal(
        pd.DataFrame(facts["parameters"]).set_index("name"), model.parameters_
    )
    assert "run 8: a = 8.0" in command(line).out.replace("= 7.99", "= 8.0")
    out = command("predict m.json t.csv --interval 0.9 --confidence 0.8").out
    written, of_curve = (
        pd.read_csv(io.StringIO(out)),
        model.predict_interval(TABLE, 0.8, kind="mean"),
    )
    np.testing.assert_allclose(written[["mean low", "mean high"]].T, of_curve, 1e-6)
    np.testing.assert_allclose(written.prediction, model.predict(TABLE))
    np.testing.assert_allclose(written[["low", "high"]].T, model.predict_interval(TABLE, 0.9), 1e-6)


def test_the_output_and_the_report_say_what_was_given_and_left_out(command):
    table = TABLE.assign(t=TABLE.t.mask(TABLE.index == 3)).rename(columns={"t": "t (min)"})
    table.to_csv("u.csv", index=False)
    line = f"fit u.csv {DECAY}+a*0 --groups run --unit y=mg --unit t=min --report r.html"
    out = command(line.replace("a=1", "a=1,shared")).out
    page = Path("r.html").read_text("utf-8")
    assert "--drop" not in out and ">y (mg)<" in page
    [value] = (each.partition(" = ")[2] for each in out.splitlines() if each.startswith("    a = "))
    for text in out, page:
        assert "a*exp(-k*`t (min)`)+a*0" in text
        assert "Left out 1 row with an empty cell" in text
        assert text.count(value) == 1


def test_trajectories_have_their_labels_and_states_their_short_names(command, refusal):
    table = pd.DataFrame({"flask": np.repeat(["left", "right"], 10), "t": [*range(10)] * 2})
    table["m (g)"] = np.repeat([1, 3], 10) * np.exp(-table.t / 4) + RNG.normal(0, 0.01, 20)
    table.to_csv("u.csv", index=False)
    line = "fit u.csv --dynamics t --groups flask --template m=-k*m --parameter k=1"
    out, page = command(f"{line} --report r.html").out, Path("r.html").read_text("utf-8")
    assert ">left<" in page and ">right<" in page
    assert all(
        "d(m (g))/dt = -k*`m (g)`" in text and text.count("± 0.") == 1 for text in (out, page)
    )
    table.loc[19, "flask"] = "Right"
    table.to_csv("u.csv", index=False)
    assert "'Right' is 'right' in other rows" in refusal(line)
    assert "3 trajectories" in command(f"{line} --categorical flask").out


def test_several_targets_with_a_shape(command):
    line = "fit t.csv --target y --target z --use t --increasing t --min-output 0 --generations 5"
    facts = command(f"{line} --save m.json --json").json
    assert facts["target"] == ["y", "z"] and facts["formula"]["z"] == "3*t"
    written = pd.read_csv(io.StringIO(command("predict m.json t.csv").out))
    assert list(written) == ["prediction of y", "prediction of z"]
    assert np.diff(written["prediction of y"][TABLE.t.argsort()]).min() >= 0


def test_units_come_from_options_or_headers(command):
    TABLE.rename(columns={"t": "t (min)", "y": "y [mg]"}).to_csv("u.csv", index=False)
    lines = f"fit t.csv {DECAY} --unit t=min --unit y=mg", f"fit u.csv {DECAY} --header-units"
    for line, template in zip(lines, ("a*exp(-k*t)", "a*exp(-k*`t (min)`)"), strict=True):
        found = command(f"{line} --json --template", template).json["parameters"]
        assert [each["unit"] for each in found] == ["mg", "1/min"]


def test_a_saved_model_is_exported(command):
    command(f"fit t.csv {DECAY} --save m.json")
    assert command("export m.json --to c").out == gp.load("m.json").export("c")
    assert (
        command("export m.json --to latex --json")
        .json["source"]
        .startswith(gp.load("m.json").latex())
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--template a*t --parameter a", "takes NAME=VALUE"),
        ("--template a*t --parameter a=1,lo=0", "any of low=, high="),
        ("--template a*t --parameter a=1,low=2", "--parameter a: value must be from 2"),
        ("--template a*t", "position 0"),
        ("--template 2*t --drop t", "--drop has 't', which the template reads"),
        ("--sigma dy --unit y=mg --unit dy=ug", "are in ug, but 'y' is in mg"),
        ("--unit t=s", "the target needs a unit"),
        ("--increasing t --decreasing t", "both name 't'"),
        ("--groups y", "--groups and --target both name 'y'"),
        ("--target z --sigma dy", "once for each of 2 targets"),
    ],
)
def test_a_mistake_gets_one_line(refusal, options, message):
    assert message in refusal(f"fit t.csv --target y {options}")
