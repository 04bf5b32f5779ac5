from pathlib import Path

import pytest

import gp
from gp.engine.utils.progress import Progress
from gp.problems.catalogue import CATALOGUE


def test_without_a_problem_all_are_listed(command):
    assert [line.split()[0] for line in command("run").out.splitlines()] == list(CATALOGUE)


def test_a_run_is_that_of_the_library(command):
    facts = command("run onemax --size 30 --seed 3 --population 20 --evaluations 200 --json").json
    result = gp.evolve(gp.problems.onemax(30), seed=3, population=20, max_evaluations=200)
    assert facts["best"] == list(result.best)
    assert (facts["fitness"], facts["evaluations"]) == (sum(result.best), result.evaluations)


def test_the_result_is_printed_saved_and_reported(command):
    status, out, _ = command("run onemax --size 12 --seed 1 --save r.json --report r.html")
    assert status == 0
    assert "Best: 111111111111\nFitness: 12 (target 12)\n" in out
    assert gp.load("r.json").fitness == 12
    assert "OneMax" in Path("r.html").read_text("utf-8")


def test_an_infeasible_run_shows_no_best(command, monkeypatch):
    def evolve(problem, **settings):
        return gp.evolve(problem.replace(constraints=lambda bits: 2), **settings)

    monkeypatch.setattr("gp.cli.run.evolve", evolve)
    lines = command("run onemax --generations 0").out.splitlines()
    assert "no solution" in lines[1] and "Violation: 2" in lines
    assert not any(line.startswith(("Best", "Fitness")) for line in lines)
    facts = command("run onemax --generations 0 --json").json
    assert (facts["feasible"], facts["violation"]) == (False, 2)


def test_a_resumed_run_ends_as_an_unbroken_one(command, refusal):
    line = "run onemax --size 300 --seed 1 --json --generations"
    command(f"{line} 3 --checkpoint run.ckpt")
    assert "add --resume" in refusal(f"{line} 8 --checkpoint run.ckpt")
    resumed, whole = (
        command(f"{line} 8 --checkpoint run.ckpt --resume").json,
        command(f"{line} 8").json,
    )
    assert resumed | {"seconds": 0} == whole | {"seconds": 0}


def test_ctrl_c_keeps_the_best_so_far(command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "update", interrupt)
    monkeypatch.setattr("gp.engine.utils.progress._is_shown", lambda wanted: wanted is not False)
    monkeypatch.setattr("time.sleep", lambda _: None)
    status, out, _ = command("run onemax --save r.json")
    assert status == 130
    assert f"Fitness: {gp.load('r.json').fitness:.0f} " in out


def test_a_file_that_cannot_be_written_does_not_cost_the_others(command, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(gp, "save", fail)
    status, out, err = command("run onemax --generations 1 --save r.json --report r.html")
    assert (status, "Fitness" in out, Path("r.html").exists()) == (2, True, True)
    assert err.endswith("error: No space left on device\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("queen", "Did you mean 'queens'"),
        ("onemax --size 0", "size must be at least 1"),
        ("onemax --file x.tsp", "reads no file"),
        ("tsp --file x.tsp", "x.tsp"),
        ("onemax --resume", "--resume needs"),
    ],
)
def test_a_mistake_is_one_line(refusal, arguments, message):
    assert message in refusal(f"run {arguments}")
