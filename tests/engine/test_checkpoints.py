import errno
import os
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import gp
from gp.engine.checkpoints import checkpoint
from gp.engine.utils import signals
from gp.engine.utils.files import atomic_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs signals")


def onemax(fitness=sum, n=30, **options):
    return gp.Problem(gp.Bits(n), fitness, "max", **options)


def trees(functions=("+", "*", "-")):
    genome = gp.Trees(gp.PrimitiveSet(["x"], list(functions), constants=(-1, 1)), max_size=15)
    return gp.Problem(genome, lambda program: abs(program(3.0) - 17.3), "min")


def outcome(result):
    milestones = [(m.generation, m.best.genes.tobytes()) for m in result.state.milestones]
    individuals = [str(each) for each in result.front + result.population]
    return individuals, result.fitness, list(result.history), milestones, result.stopped_by


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(signals, "_SECOND_INTERRUPT_SECONDS", 0)
    return tmp_path / "run.ckpt"


RUNS = {
    "bits": (onemax, {}),
    "trees": (trees, {}),
    "cache": (lambda: onemax(n=8, cache=True), {}),
    "noise": (lambda: onemax(lambda bits, rng: sum(bits) + rng.normal(), noisy=True), {}),
    "cases": (lambda: onemax(gp.cases(list)), {"select": gp.lexicase()}),
    "front": (lambda: gp.Problem(gp.Reals(2, 0, 1), tuple, ("min", "max")), {}),
    "islands": (lambda: onemax(cache=True), {"islands": 3, "migration": gp.ring(4)}),
}


@pytest.mark.parametrize("kind", RUNS)
@pytest.mark.parametrize(
    ("budget", "steps"), [("generations", (0, 4, 6, 11)), ("max_evaluations", (7, 95, 333, 500))]
)
def test_a_larger_budget_extends_a_run_as_if_it_had_never_stopped(kind, budget, steps, path):
    make, settings = RUNS[kind]
    settings = {"population": 20, "seed": 3, **settings}
    for limit in steps:
        straight = gp.evolve(make(), **settings, **{budget: limit})
        resumed = gp.evolve(make(), checkpoint=path, resume=True, **settings, **{budget: limit})
        assert outcome(resumed) == outcome(straight)


def test_a_finished_run_only_scores_its_best_again(path):
    calls = []
    problem = onemax(lambda bits: calls.append(bits) or sum(bits))
    first = gp.evolve(problem, max_evaluations=250, checkpoint=path)
    again = gp.evolve(problem, max_evaluations=250, checkpoint=path, resume=True)
    assert calls[250:] == [first.best]
    assert (outcome(again), again.seed) == (outcome(first), first.seed)


@pytest.mark.parametrize("islands", [None, 2])
@pytest.mark.parametrize("at", [5, 150])
@pytest.mark.parametrize("exception", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_and_errors_keep_the_best_and_the_run(exception, at, islands, path):
    seen = []

    def fitness(bits):
        if len(seen) == at:
            raise exception
        seen.append(sum(bits))
        return seen[-1]

    settings = {"population": 20, "generations": 15, "seed": 1, "islands": islands}
    try:
        cut_short = gp.evolve(onemax(fitness), checkpoint=path, **settings)
    except ZeroDivisionError as error:
        cut_short = error.result
    assert cut_short.fitness == gp.read_checkpoint(path).fitness == max(seen)
    assert cut_short.evaluations == at
    resumed = gp.evolve(onemax(), checkpoint=path, resume=True, **settings)
    assert outcome(resumed) == outcome(gp.evolve(onemax(), **settings))


SCRIPT = """
import os, sys, gp
calls = 0
def fitness(bits):
    global calls
    calls += 1
    if calls == 150:
        os.kill(os.getpid(), int(sys.argv[2]))
    return sum(bits)
problem = gp.Problem(gp.Bits(30), fitness, "max")
gp.evolve(problem, population=20, generations=15, seed=1, checkpoint=sys.argv[1])
"""


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_process_is_resumed_to_the_same_result(name, path):
    number = int(getattr(signal, name))
    assert subprocess.run([sys.executable, "-c", SCRIPT, path, str(number)]).returncode == -number
    straight = gp.evolve(onemax(), population=20, generations=15, seed=1)
    if name == "SIGTERM":
        finished = [row for row in straight.history if row["evaluations"] < 150]
        assert gp.read_checkpoint(path).history == finished
    resumed = gp.evolve(onemax(), population=20, generations=15, checkpoint=path, resume=True)
    assert outcome(resumed) == outcome(straight)


@posix_only
def test_a_handler_of_the_users_own_still_gets_sigterm(path):
    saved = []

    def own(*_):
        saved.append(gp.read_checkpoint(path).generations)

    def terminate(generation):
        if generation.number == 3:
            signal.raise_signal(signal.SIGTERM)

    earlier = signal.signal(signal.SIGTERM, own)
    try:
        gp.evolve(onemax(), generations=5, callback=terminate, checkpoint=path)
        assert (saved, signal.getsignal(signal.SIGTERM)) == ([3], own)
    finally:
        signal.signal(signal.SIGTERM, earlier)


@pytest.mark.parametrize(
    ("problem", "settings", "message"),
    [
        (onemax(), {"resume": False}, "exists. Pass resume=True"),
        (onemax(n=31), {}, r"genome was Bits\(30\), but is now Bits\(31\)"),
        (onemax(), {"population": 50}, "population was 100, but is now 50"),
        (onemax(), {"select": gp.tournament(4)}, "select was .*3.*4"),
        (onemax(), {"seed": 2}, "seed was 1, but is now 2"),
        (onemax(), {"islands": 2}, "islands was None"),
        (onemax(), {"initial": [[0] * 30]}, "initial was None"),
        (gp.Problem(gp.Bits(30), sum, "min"), {}, "direction was max"),
        (onemax(lambda bits: sum(bits) + 1), {}, "fitness.*changed.*now scores"),
    ],
)
def test_another_run_is_refused_and_the_file_kept(problem, settings, message, path):
    gp.evolve(onemax(), generations=2, seed=1, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        gp.evolve(problem, checkpoint=path, **{"resume": True, **settings})
    assert path.read_bytes() == before
    allowed = {"generations": 3, "n_jobs": 1, "progress": False}
    assert gp.evolve(onemax(target=30), checkpoint=path, resume=True, **allowed).generations == 3


def test_other_data_and_other_primitives_are_refused(path):
    x = np.linspace(0, 1, 1000)
    pset = gp.PrimitiveSet(["x"], ["+", "*"])
    gp.evolve(gp.problems.regression(pset, x, x**2 + 0.5), generations=2, checkpoint=path)
    edited = x**2 + 0.5 + 1e-6 * (x == 1)
    with pytest.raises(ValueError, match="data have changed"):
        gp.evolve(gp.problems.regression(pset, x, edited), checkpoint=path, resume=True)
    with pytest.raises(ValueError, match="the genome was"):
        gp.evolve(trees(), checkpoint=path, resume=True)


def test_two_runs_cannot_share_a_file_until_one_pauses(path):
    run = gp.Evolution(onemax(), generations=9, checkpoint=path)
    for generation in run:
        with pytest.raises(ValueError, match="in use by another run"):
            gp.evolve(onemax(), checkpoint=path, resume=True)
        if generation.number == 2:
            break
    assert gp.Evolution(onemax(), checkpoint=path, resume=True).state.generation == 2
    assert [generation.number for generation in run][-1] == gp.read_checkpoint(path).generations


def test_ask_and_tell_resume_from_a_checkpoint(path):
    problem, settings = onemax(None), {"generations": 4, "population": 10, "seed": 1}
    while not (run := gp.Evolution(problem, checkpoint=path, resume=True, **settings)).done:
        run.tell([sum(bits) for bits in run.ask()])
        run.close()
    assert outcome(run.result) == outcome(gp.evolve(onemax(), **settings))


def test_a_full_disk_leaves_the_last_good_checkpoint(path, monkeypatch):
    gp.evolve(onemax(), generations=2, checkpoint=path)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match=r"run\.ckpt: No space.*unchanged") as caught:
            gp.evolve(onemax(), generations=5, checkpoint=path, resume=True)
    assert caught.value.result.generations == 3
    assert gp.read_checkpoint(path).generations == 2
    assert not list(path.parent.glob(".*draft"))
    assert gp.evolve(onemax(), generations=5, checkpoint=path, resume=True).generations == 5


def test_a_damaged_file_is_named_and_left_alone(path):
    gp.evolve(onemax(), generations=2, checkpoint=path)
    good = path.read_bytes()
    at = good.index(b"Bits(30)")
    for bad in [b"", good[:100], good[:-30], good[:at] + b"b" + good[at + 1 :], b"x,y\n1,2\n"]:
        path.write_bytes(bad)
        with pytest.raises(ValueError, match="cut off, damaged or not a checkpoint"):
            gp.evolve(onemax(), checkpoint=path, resume=True)
        assert path.read_bytes() == bad


def test_another_version_is_refused(path, monkeypatch):
    gp.evolve(onemax(), generations=0, checkpoint=path)
    monkeypatch.setattr(checkpoint, "VERSION", 2)
    with pytest.raises(ValueError, match="version 1, but this release reads version 2"):
        gp.read_checkpoint(path)


def test_the_file_describes_the_run_without_any_pickle(path):
    problem = trees()
    problem.name = "Seventeen"
    result = gp.evolve(problem, generations=3, population=30, checkpoint=path)
    saved = gp.read_checkpoint(path)
    assert (saved.name, saved.best, saved.fitness) == (
        "Seventeen",
        str(result.best),
        result.fitness,
    )
    assert (saved.history, saved.stopped_by) == (result.history, "generations")
    assert saved.settings["population"] == "30"
    with np.load(path, allow_pickle=False) as archive, zipfile.ZipFile(path) as members:
        assert len(dict(archive)) == len(members.namelist())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"resume": True}, "needs the file"),
        ({"checkpoint": True}, "path of a file"),
        ({"checkpoint": "no/such/folder"}, "folder that exists"),
        ({"checkpoint": "run.ckpt", "resume": "no"}, "True or False"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.Evolution(onemax(), **settings)


def test_python_objects_are_refused_at_the_start(path):
    problem = gp.Problem(gp.Objects(lambda rng: [rng.random()]), pytest.fail, "min")
    with pytest.raises(TypeError, match="holds no pickle"):
        gp.evolve(problem, checkpoint=path)
    assert not path.exists()


def test_saving_takes_under_two_percent_of_the_time(path, monkeypatch):
    now, saves = [0.0], []
    monkeypatch.setattr(checkpoint.time, "monotonic", lambda: now[0])

    def slow_snapshot():
        now[0] += 0.5
        saves.append(now[0])
        return checkpoint.Snapshot({}, {})

    with checkpoint.Checkpoint(path, {}, resume=False) as file:
        while now[0] < 1000:
            now[0] += 0.1
            file.offer(slow_snapshot)
    assert 0.003 < 0.5 * len(saves) / now[0] < 0.02


@posix_only
def test_an_atomic_write_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o600)
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
        assert target.read_bytes() == b"old"
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)
