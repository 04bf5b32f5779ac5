import multiprocessing
import os
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pytest

import gp
from gp.engine.parallel import pool
from gp.engine.parallel.threads import thread_count
from gp.engine.parallel.workers import map_on_workers


def onemax(fitness=sum, **options):
    return gp.Problem(gp.Bits(30), fitness, "max", **options)


def trees():
    pset = gp.PrimitiveSet(["x"], ["+", "*", lambda a: a / 2], constants=(-1, 1))
    return gp.Problem(gp.Trees(pset, max_size=15), lambda program: abs(program(3.0) - 17.3), "min")


def outcome(problem, **settings):
    result = gp.evolve(problem, **{"population": 16, "generations": 5, "seed": 1, **settings})
    return str(result.best), list(result.history), list(map(str, result.population))


ISLANDS = {"islands": 3, "migration": gp.ring(2)}
RUNS = {
    "bits": (onemax, {}),
    "trees": (trees, {}),
    "noise": (lambda: onemax(lambda bits, rng: sum(bits) + rng.normal(), noisy=True), {}),
    "failures": (lambda: onemax(lambda bits: sum(bits) / bits[0], on_error="last"), {}),
    "islands of bits": (lambda: onemax(cache=True), {**ISLANDS, "max_evaluations": 230}),
    "islands of trees": (trees, ISLANDS),
}


def dies_once(marker):
    """A fitness that ends its process, the first time that it meets a good individual."""

    def fitness(bits):
        if sum(bits) >= 22:
            with suppress(FileExistsError):
                marker.touch(exist_ok=False)  # atomic, or two workers could die
                os._exit(1)
        return sum(bits)

    return fitness


@pytest.mark.parametrize("kind", RUNS)
def test_two_jobs_give_the_result_of_one(kind):
    make, settings = RUNS[kind]
    assert outcome(make(), n_jobs=2, **settings) == outcome(make(), **settings)


@pytest.mark.parametrize("settings", [{}, ISLANDS])
@pytest.mark.filterwarnings("ignore::gp.NoiseWarning")  # a process id is no exact fitness
def test_one_pool_of_other_processes_serves_the_run(settings):
    problem, workers = onemax(lambda bits: os.getpid()), set()

    def note(now):
        workers.update(each.fitness.values[0] for each in now.population)

    outcome(problem, n_jobs=2, callback=note, **settings)
    assert 1 <= len(workers) <= 2 and os.getpid() not in workers


def test_workers_see_a_large_closure_and_the_changes_to_it():
    def run(n_jobs):
        table = np.ones(2**16)
        problem = onemax(lambda bits: sum(bits) * table[0])
        return outcome(problem, n_jobs=n_jobs, callback=lambda now: table.fill(now.number // 2))

    assert run(2) == run(1)


@pytest.mark.parametrize("settings", [{}, ISLANDS])
def test_an_error_comes_back_with_its_individual_traceback_and_the_best(settings):
    class Odd(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} {second}")

    def simulate(bits):
        if sum(bits) == 30:
            raise Odd("too", "good")
        return sum(bits)

    start = [[0] + [1] * 29, [1] * 30]
    with pytest.raises(RuntimeError, match="Odd: too good") as caught:
        outcome(onemax(simulate), n_jobs=2, initial=start, **settings)
    told = "".join(traceback.format_exception(caught.value))
    assert "in simulate" in told and str(start[1]) in told
    assert caught.value.result.best == start[0]


def test_a_fitness_that_cannot_be_sent_is_explained():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="leave n_jobs out"):
        outcome(onemax(lambda bits: lock.locked()), n_jobs=2)


def test_a_runtime_error_of_a_task_or_its_receiver_is_not_taken_for_a_lost_worker():
    def refuse(*_):
        raise RuntimeError("refused")

    for function, receive in (refuse, print), (pow, refuse):
        with pytest.raises(RuntimeError, match=r"^refused$"):
            map_on_workers(function, 2, [3, 4], pool.Pool(2), receive)


def test_a_fitness_that_always_kills_its_worker_ends_the_run(monkeypatch):
    monkeypatch.setattr("gp.engine.parallel.workers._MAX_ATTEMPTS", 1)
    with pytest.raises(RuntimeError, match="a worker died"):
        outcome(onemax(lambda bits: os._exit(1)), n_jobs=2)


def test_work_lost_with_its_process_is_done_again(tmp_path):
    problem = onemax(dies_once(tmp_path / "died"))
    assert outcome(problem, n_jobs=2, **ISLANDS) == outcome(onemax(), **ISLANDS)
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_two_runs_in_two_threads(n_jobs, tmp_path):
    def run(seed):
        return outcome(onemax(), seed=seed, n_jobs=n_jobs, checkpoint=tmp_path / f"{seed}.ckpt")

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, [1, 2])) == [outcome(onemax(), seed=seed) for seed in (1, 2)]


def test_joblib_gives_each_of_its_processes_a_share_of_the_cores():
    [threads] = joblib.Parallel(2)([joblib.delayed(thread_count)(None)])
    assert threads == min(max(1, joblib.cpu_count() // 2), thread_count(None))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_back_end_that_returns_only_lists():
    with joblib.parallel_config(backend="multiprocessing"):
        assert outcome(onemax(), n_jobs=2) == outcome(onemax())


def test_joblib_tells_which_back_end_is_configured():
    assert pool.configured_backend() is None
    with joblib.parallel_config(backend="threading"):
        assert pool.configured_backend().uses_threads
        assert pool.configured_backend().nesting_level == 0
    assert pool.configured_backend() is None


OUTLIVING = """
import threading
import gp

def work():
    threading.main_thread().join()
    from gp.engine.parallel.pool import Pool
    from gp.engine.parallel.threads import run_slices
    from gp.engine.parallel.workers import map_on_workers
    print(run_slices(lambda part: part.stop, [slice(1), slice(2)], 2))
    map_on_workers(pow, 2, [3, 4], Pool(2), print)
    print(gp.evolve(gp.Problem(gp.Bits(4), sum, "max", 4), n_jobs=2, seed=1).fitness)

threading.Thread(target=work).start()
"""


def test_a_run_in_a_thread_that_outlives_the_main_one():
    root = Path(gp.__file__).parents[1]
    ended = subprocess.run([sys.executable, "-c", OUTLIVING], cwd=root, capture_output=True)
    assert ended.stdout.split() == b"[1, 2] 8 16 4.0".split(), ended.stderr


def test_on_windows_a_worker_watches_its_driver_by_handle(monkeypatch):
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: SimpleNamespace(is_alive=bool))
    for platform, alive in ("linux", True), ("win32", False):
        monkeypatch.setattr(pool, "sys", SimpleNamespace(platform=platform))
        assert pool._is_alive(os.getppid()) == alive


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_run_in_a_forked_child_leaves_the_parents_workers_alone():
    expected, workers = outcome(onemax(), n_jobs=2), multiprocessing.active_children()

    def again():
        assert outcome(onemax(), n_jobs=2) == expected

    child = multiprocessing.get_context("fork").Process(target=again)
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0
    assert workers and all(worker.is_alive() for worker in workers)
    again()


@pytest.mark.filterwarnings("ignore::gp.NoiseWarning")  # a process id is no exact fitness
def test_dask_gives_the_same_results_though_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    local["scheduler_kwargs"] = {"allowed_failures": 1}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        elsewhere = gp.evolve(onemax(lambda bits: os.getpid()), generations=0).fitness
        assert elsewhere != os.getpid()
        for kind in ("bits", "islands of trees"):
            make, settings = RUNS[kind]
            assert outcome(make(), **settings) == outcome(make(), n_jobs=1, **settings)
        problem = onemax(dies_once(tmp_path / "died"))
        assert outcome(problem, **ISLANDS) == outcome(onemax(), n_jobs=1, **ISLANDS)
        assert (tmp_path / "died").exists()
        client.wait_for_workers(2)
        with pytest.raises(distributed.KilledWorker):  # joblib alone would wait forever
            gp.evolve(onemax(lambda bits: os._exit(1)), population=1)
