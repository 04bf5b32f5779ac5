"""What a released version saved still opens, reports and resumes.

Never replace a sample. For a new format version, run this file as a script with that release: it
writes the samples of the current version, and what that release read from them.
"""

import contextlib
import json
import math
import operator
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from deap import gp as deap_gp
from sklearn.base import clone

import gp
from gp.storage import files

SAMPLES = Path(__file__).resolve().parent / "samples"

pytestmark = pytest.mark.filterwarnings(
    *(f"ignore::gp.{kind}Warning" for kind in ("Outlier", "Infeasible", "PoorFit"))
)

ROWS = np.arange(60)
X = pd.DataFrame({"mass": 1 + ROWS / 16, "speed": 1 + ROWS * 7 % 11 / 4})
X["kind"] = np.where(ROWS % 3, "a", "b")
Y = 2.25 * X.mass * X.speed + 4 * (X.kind == "b") + (ROWS * 13 % 17 - 8) / 64
SLIPPED = Y.where(ROWS != 20, 100 * Y)
GRADES = np.array(["low", "middle", "high"])[np.digitize(Y, [10, 18])]


def bump(x):
    return math.exp(-x * x)


def cubic_error(program):
    return sum(abs(program(x) - (x**3 + x + 0.25)) for x in (-2.0, 0.5, 1.0, 3.0))


def profit(stock, rng):
    return (3 * rng.poisson(40, size=5).clip(max=stock[0]) - stock[0]).mean()


def on_programs(genome):
    return gp.Problem(genome(gp.PrimitiveSet(["x"], ["+", "-", "*"])), cubic_error, "min")


def on_a_deap_set():
    pset = deap_gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addPrimitive(operator.mul, 2)
    pset.addTerminal(0.5)
    return gp.Problem(gp.Trees(pset), cubic_error, "min", defaults={"initial": ["ARG0*ARG0"]})


MIXED = {"depth": (1, 10), "rate": (1e-5, 0.1, "log"), "loss": ["l1", "l2"], "bias": bool}
PROBLEMS = {
    "bits": lambda: gp.Problem(gp.Bits(80), sum, "max", cache=True),
    "reals": lambda: gp.problems.rastrigin(4),
    "permutation": lambda: gp.problems.queens(30, local_search=False),
    "mixed": lambda: gp.Problem(gp.Mixed(MIXED), lambda s: s["depth"] + s["rate"], "min"),
    "objectives": lambda: gp.problems.zdt1(4),
    "infeasible": lambda: gp.Problem(gp.Bits(9), sum, "max", constraints=lambda b: sum(b) + 1),
    "noisy": lambda: gp.Problem(gp.Integers(1, 0, 100), profit, "max", noisy=True),
    "islands": lambda: gp.Problem(gp.Bits(80), sum, "max"),
    "trees": lambda: on_programs(gp.Trees),
    "subroutines": lambda: on_programs(gp.Subroutines),
    "cartesian": lambda: on_programs(gp.Cartesian),
    "grammar": lambda: on_programs(gp.Grammar),
    "deap": on_a_deap_set,
    "world": lambda: gp.problems.ant(),
}
FITS = {
    "formula": (gp.SymbolicRegressor, Y, {}),
    "outlier": (gp.SymbolicRegressor, SLIPPED, {"sigma": 0.1}),
    "classes": (gp.SymbolicClassifier, GRADES, {}),
    "features": (gp.SymbolicTransformer, Y, {}),
}
GENERATIONS, FIT_GENERATIONS = 4, 30


def evolved(name, **settings):
    if name == "islands":
        settings |= {"islands": 3, "migration": gp.ring(every=2)}
    return gp.evolve(PROBLEMS[name](), population=10, seed=1, **settings)


def fitted(name, **settings):
    estimator, y, extra = FITS[name]
    return estimator(max_size=15, random_state=0, **settings).fit(X, y, **extra)


def facts_of(thing):
    """What a user can read from it, as JSON holds it."""
    if isinstance(thing, gp.Program):
        return {"text": str(thing), "value": thing(0.5)}
    if isinstance(thing, gp.Result):
        return {
            "front": [repr(each) for each in thing.front],
            "fitness": np.ravel(thing.fitness).tolist(),
            "violation": thing.violation,
            "evaluations": thing.history.select("evaluations"),
        }
    if isinstance(thing, gp.SymbolicTransformer):
        return {"names": list(thing.get_feature_names_out()), "row": list(thing.transform(X)[0])}
    return {
        "front": thing.front_["formula"].map(str).tolist(),
        "constants": thing.constants_["value"].tolist(),
        "outliers": np.array(getattr(thing, "outliers_", []), int).tolist(),
        "answers": thing.predict(X).tolist()[:12],
    }


def recorded(kinds=None):
    """Each sample's name, version and facts."""
    return [
        pytest.param(name, file.stem.rpartition("-")[2], facts, id=f"{name} of {file.stem}")
        for file in sorted(SAMPLES.glob("facts-*.json"))
        for name, facts in json.loads(file.read_text()).items()
        if kinds is None or name in kinds
    ]


def copy_of_checkpoint(name, version, folder):
    for file in SAMPLES.glob(f"{name}-{version}.ckpt*"):
        shutil.copy(file, folder)
    return folder / f"{name}-{version}.ckpt"


@pytest.mark.parametrize(("name", "version", "facts"), recorded())
def test_a_saved_file_opens_whole_and_can_be_saved_again(name, version, facts, tmp_path):
    loaded = gp.load(SAMPLES / f"{name}-{version}.json", functions=[bump])
    gp.save(loaded, tmp_path / "again.json")
    for thing in (loaded, gp.load(tmp_path / "again.json", functions=[bump])):
        assert facts_of(thing) == {key: pytest.approx(value) for key, value in facts.items()}


@pytest.mark.parametrize("suffix", ["json", "ckpt"])
@pytest.mark.parametrize(("name", "version", "facts"), recorded(PROBLEMS | FITS))
def test_a_saved_file_gives_a_report(name, version, facts, suffix, tmp_path):
    gp.report(SAMPLES / f"{name}-{version}.{suffix}", page := tmp_path / "page.html")
    assert "<svg" in page.read_text("utf-8")


@pytest.mark.parametrize(("name", "version", "facts"), recorded(PROBLEMS))
def test_a_run_resumes_under_its_saved_settings(name, version, facts, tmp_path):
    path = copy_of_checkpoint(name, version, tmp_path)
    before = gp.read_checkpoint(path)
    best = facts["front"][0]
    if name == "deap" and version != "1":  # version 1 wrote DEAP's programs in infix
        best = str(on_a_deap_set().genome.parse(best))
    assert (before.generations, before.best) == (GENERATIONS, best)
    result = evolved(name, generations=GENERATIONS + 2, checkpoint=path, resume=True)
    assert result.generations == GENERATIONS + 2
    assert result.history[: GENERATIONS + 1] == before.history[:]
    after = gp.read_checkpoint(path).settings
    for setting in ("select", "crossover", "crossover_rate", "mutate", "mutation_rate", "survive"):
        assert after[setting] == before.settings[setting]


@pytest.mark.parametrize(("name", "version", "facts"), recorded(["formula", "outlier", "classes"]))
def test_a_formula_search_resumes(name, version, facts, tmp_path):
    path = copy_of_checkpoint(name, version, tmp_path)
    saved = gp.load(SAMPLES / f"{name}-{version}.json").findings_
    model = fitted(name, generations=FIT_GENERATIONS + 5, checkpoint=path, resume=True)
    found = model.findings_
    if isinstance(saved, dict):
        saved, found = saved["high"], found["high"]
    assert found.history[0] == saved.history[0] and found.evaluations > saved.evaluations
    assert facts_of(model)["outliers"] == facts["outliers"]


def test_what_version_1_left_out_stays_out(tmp_path):
    path = copy_of_checkpoint("outlier", 1, tmp_path)
    resumed = fitted("outlier", generations=FIT_GENERATIONS + 5, checkpoint=path, resume=True)
    loaded = gp.load(SAMPLES / "outlier-1.json")
    for model in (resumed, loaded, clone(loaded).set_params(checkpoint=None).fit(X, SLIPPED)):
        assert model.findings_.dropped and model.score(X, Y) > 0.99


def write_samples():
    """Those that the current version lacks."""
    version, pset = files.VERSION, gp.PrimitiveSet(["x"], ["+", "*", bump])
    makers = {name: partial(evolved, name, generations=GENERATIONS) for name in PROBLEMS}
    makers |= {name: partial(fitted, name, generations=FIT_GENERATIONS) for name in FITS}
    makers["program"] = lambda **_: gp.Trees(pset).parse("1.5*x*bump(x)")
    makers["branches"] = lambda **_: gp.Subroutines(pset).parse("f(a) = a + a; f(f(x))*x")
    record = SAMPLES / f"facts-{version}.json"
    facts = json.loads(record.read_text()) if record.exists() else {}
    for name in sorted(makers.keys() - facts):
        thing = makers[name](checkpoint=f"{name}-{version}.ckpt")
        gp.save(thing, SAMPLES / f"{name}-{version}.json")
        facts[name] = facts_of(thing)
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in facts.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for lock in SAMPLES.glob(".*.lock"):
        lock.unlink()


if __name__ == "__main__":
    with contextlib.chdir(SAMPLES), mock.patch("platform.node", str):  # samples name no machine
        write_samples()
