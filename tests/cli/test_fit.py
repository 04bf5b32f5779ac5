import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit
from sklearn.metrics import r2_score

import gp
from gp.engine.utils.progress import Progress


@pytest.fixture
def pipes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"flow rate": rng.uniform(1, 5, 80), "metal": ["steel", "brass"] * 40})
    frame["drop"] = 3 * frame["flow rate"] + 5 * (frame.metal == "steel") + rng.normal(0, 0.1, 80)
    frame.to_csv("pipes.csv", index=False)
    return frame.set_axis(range(2, 82))


def test_the_planets_give_keplers_law_and_a_report(command):
    status, out, _ = command("fit planets --target period --report kepler.html")
    [law] = [line.split("=")[1] for line in out.splitlines() if line.startswith("  period =")]
    assert status == 0
    assert sympy.sympify(law) == sympy.sympify("distance**(3/2)")
    assert "Left out column 'planet'" in out
    assert "fitted on all 8 rows" in out
    page = Path("kepler.html").read_text("utf-8")
    assert "<h1>A formula for period, from planets</h1>" in page
    assert "Chart: against distance" in page


def test_a_file_wins_over_the_built_in_table(refusal):
    Path("planets").write_text("mass,radius\n1,2\n3,4\n")
    assert "Choose from mass, radius" in refusal("fit planets --target period")


def test_the_stated_scores_are_those_of_the_saved_model_on_the_stated_rows(command, pipes):
    facts = command("fit pipes.csv --target drop --generations 5 --save m.json --json").json
    model, held = gp.load("m.json"), pipes.loc[facts["held_out_rows"]]
    fitted = pipes.drop(held.index)
    assert (len(held), facts["fitted_count"]) == (20, 60)
    assert facts["formula"] == str(model.program_)
    for rows, score in ((held, "held_out_score"), (fitted, "fitted_score")):
        assert facts[score] == pytest.approx(r2_score(rows["drop"], model.predict(rows)), rel=1e-12)
    assert facts["held_out_score"] > 0.99
    assert sorted(model.outcome_.sample.actual) == pytest.approx(sorted(fitted["drop"]))
    out = command("fit pipes.csv --target drop --generations 5 --report r.html").out
    printed = float(out.split("R² on the held-out rows: ")[1].split()[0])
    assert printed == pytest.approx(facts["held_out_score"], abs=1e-4)
    assert "fitted on 60 rows drawn at random; 20 were held out" in out
    assert "held-out" in Path("r.html").read_text("utf-8")


def test_error_bars_and_search_settings_reach_the_estimator(command, pipes):
    pipes.assign(error=0.1).to_csv("pipes.csv", index=False)
    line = "fit pipes.csv --target drop --sigma error --held-out 0 --max-size 11 --generations 30"
    facts = command(f"{line} --json --seed 7 --functions", "+ *").json
    assert (facts["inputs"], facts["seed"]) == (["flow rate", "metal"], 7)
    assert facts["held_out_score"] is None
    assert 0.6 < facts["reduced_chi_squared"] < 1.5
    for member in facts["front"]:
        assert member["size"] <= 11
        assert not any(word in member["formula"] for word in ("/", "sin", "exp", "sqrt", "log"))


def test_a_text_target_is_classified(command, pipes):
    line = "fit pipes.csv --target metal --generations 10 --report r.html"
    status, out, _ = command(line)
    assert status == 0
    assert "log-odds(metal is steel) = " in out
    assert "Accuracy on the held-out rows: 1" in out


def test_ctrl_c_prints_and_writes_the_best_so_far(command, pipes, monkeypatch):
    def interrupt(_, state, __):
        if state.generation == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "update", interrupt)
    monkeypatch.setattr("time.sleep", lambda _: None)
    status, out, _ = command("fit pipes.csv --target drop --save m.json")
    assert status == 130
    assert "interrupted" in out
    assert "  drop = " in out
    assert gp.load("m.json").score(pipes, pipes["drop"]) > 0.9


def test_a_resumed_fit_ends_as_an_unbroken_one(command, pipes):
    line = "fit pipes.csv --target drop --json --generations"
    command(f"{line} 60 --checkpoint fit.ckpt")
    assert Path("fit.ckpt").exists()
    resumed = command(f"{line} 90 --checkpoint fit.ckpt --resume").json
    assert resumed["front"] == command(f"{line} 90").json["front"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--report nowhere/r.html", "folder that does not exist"),
        ("--report r.pdf", "--report must end in .html"),
        ("--save .", "is a folder"),
        ("--save pipes.csv", "would overwrite the table"),
        ("--save a.json --checkpoint a.json", "would overwrite --save"),
        ("--drop metall", "Did you mean 'metal'"),
        ("--held-out 25", "--held-out must be a share"),
        ("--held-out 0.001", "each needs at least 2"),
        ("--generations many", "--generations"),
        ("--encoding klingon", "--encoding"),
        ("--functions sine", "Did you mean 'sin'"),
        ("--tagret drop", "--target"),
    ],
)
def test_a_mistake_is_one_line_before_the_search(refusal, pipes, monkeypatch, arguments, message):
    monkeypatch.setattr(Progress, "update", lambda *_: pytest.fail("the search began"))
    assert message in refusal(f"fit pipes.csv --target drop {arguments}")


def test_control_characters_in_a_table_do_not_reach_the_terminal(command):
    Path("t.csv").write_text("kind,y\n" + "".join(f"\x1b[2J{'ab'[i % 2]},{i}\n" for i in range(6)))
    out = command("fit t.csv --target y --generations 1").out
    assert "\x1b" not in out
    assert r"\x1b[2Ja" in out


def test_python_m_gp_exits_with_the_commands_status():
    line = [sys.executable, "-m", "gp", "fit", "none.csv", "--target", "y", "--save", "a/b.json"]
    finished = subprocess.run(line, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout, finished.stderr.count("\n")) == (2, "", 1)


def test_each_class_has_a_checkpoint_and_a_tree(command, refusal):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x},{'abc'[x // 10]}\n" for x in range(30)))
    line = "fit t.csv --target y --json --generations 2 --checkpoint fit.ckpt"
    command(f"{line} --save m.json")
    dot = command("draw m.json --json").json["dot"]
    assert all(f"log-odds of class {label}" in dot for label in "abc")
    Path("fit.ckpt").unlink()
    assert "fit.ckpt.1 exists" in refusal(line)
    assert not Path("fit.ckpt").exists()  # so no search had begun


@pytest.mark.parametrize("option", ["--time 0", "--time nan", "--max-size 0"])
def test_a_wrong_limit_is_refused_by_the_name_that_was_typed(refusal, option):
    assert option.split()[0] in refusal(f"fit planets --target period {option}")


def test_the_version_is_printed(command):
    assert command("--version")[:2] == (0, f"gp-evolve {version('gp-evolve')}\n")


def test_constants_are_printed_with_their_errors(command):
    x = np.linspace(1, 5, 30)
    y = 1.8347 * x + np.random.default_rng(0).normal(0, 0.01, 30)
    pd.DataFrame({"x": x, "y": y}).to_csv("t.csv", index=False)
    [[slope], [[variance]]] = curve_fit(lambda x, a: a * x, x, y)
    out = command("fit t.csv --target y --max-size 3 --generations 3").out
    assert f"standard errors: {slope:.4f} ± {variance**0.5:.4f}" in out


def test_the_loss_is_the_users_choice(command, refusal, pipes):
    line = "fit pipes.csv --generations 1 --target"
    assert command(f"{line} drop --json --loss absolute_error").json["loss"] == "absolute_error"
    assert "--loss is for regression" in refusal(f"{line} metal --loss huber")
    assert "--outliers is for regression" in refusal(f"{line} metal --outliers drop")
    assert "huber" in refusal(f"{line} drop --loss hubber")


def test_outliers_are_named_by_their_rows_in_the_file(command, pipes):
    line = "fit pipes.csv --target drop --generations 30"
    held = command("fit pipes.csv --target drop --generations 1 --json").json["held_out_rows"]
    slip, tested = int(pipes.index.difference(held)[40]), held[3]
    pipes.loc[[slip, tested], "drop"] *= 10
    pipes.to_csv("pipes.csv", index=False)
    facts = command(f"{line} --json").json
    assert (facts["outlier_rows"], facts["fitted_count"]) == ([slip], 60)
    line += " --outliers drop"
    facts = command(f"{line} --json --save m.json").json
    model, rest = gp.load("m.json"), pipes.drop([*held, slip])
    assert (facts["outlier_rows"], facts["fitted_count"]) == ([slip], 59)
    assert (model.outliers_.tolist(), model.findings_.outliers) == ([40], (40,))
    assert facts["fitted_score"] == pytest.approx(r2_score(rest["drop"], model.predict(rest)))
    _, out, err = command(f"{line} --report r.html")
    assert "warning" not in err
    assert f"all the others: row {slip}." in out
    assert f"because of row {tested} alone" in out
    page = Path("r.html").read_text("utf-8")
    assert f"all the others: row {slip}." in page
    assert f"because of row {tested} alone" in page
    assert f"R², training</dt><dd>{facts['fitted_score']:.4f}" in page
    assert facts["fitted_score"] > 0.99
