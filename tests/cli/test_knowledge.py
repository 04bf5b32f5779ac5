"""Telling `fit` what is known gives what the regressor would."""

import io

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
    assert "run 8: a = (8.0" in command(line).out.replace("(7.99", "(8.0")
    written = pd.read_csv(io.StringIO(command("predict m.json t.csv --interval 0.9").out))
    np.testing.assert_allclose(written.prediction, model.predict(TABLE))
    np.testing.assert_allclose(written[["low", "high"]].T, model.predict_interval(TABLE, 0.9), 1e-6)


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
        ("--sigma dy --unit y=mg --unit dy=ug", "are in ug, but 'y' is in mg"),
        ("--unit t=s", "the target needs a unit"),
        ("--increasing t --decreasing t", "both name 't'"),
        ("--groups y", "--groups and --target both name 'y'"),
        ("--target z --sigma dy", "once for each of 2 targets"),
    ],
)
def test_a_mistake_gets_one_line(refusal, options, message):
    assert message in refusal(f"fit t.csv --target y {options}")
