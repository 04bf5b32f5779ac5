"""What is made of a result or a model: files, drawings, pages and comparisons."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import gp
from benchmarks.survey.case import Case, Peer, Work, run
from benchmarks.survey.estimators import of_size, regressor
from benchmarks.survey.inputs import balancing, frame, programs, trade_off


@cache
def _long(generations: int, seed: int = 1) -> gp.Result:
    return run(balancing(), 20, generations=generations, seed=seed)()


@cache
def _wide(front: int) -> gp.Result:
    return run(trade_off(5), front)()


def _seeds(count: int) -> list[gp.Result]:
    return [_long(100, seed) for seed in range(count)]


def _saved(thing: Any) -> Path:
    gp.save(thing, "saved.json")
    return Path("saved.json")


def _json_dump(generations: int) -> Work:
    data = json.loads(_saved(_long(generations)).read_bytes())
    return lambda: Path("plain.json").write_text(json.dumps(data))


def _json_load(generations: int) -> Work:
    path = _saved(_long(generations))
    return lambda: json.loads(path.read_bytes())


def _shown(show: Callable[..., object], rows: int) -> Work:
    data = frame(rows)
    return partial(show, regressor(), held_out=(data.drop(columns="y"), data.y))


def _checkpoint(generations: int) -> Work:
    Path("run.ckpt").unlink(missing_ok=True)
    run(balancing(), 20, generations=generations, checkpoint="run.ckpt")()
    return partial(gp.read_checkpoint, "run.ckpt")


CASES = [
    Case(
        "save a result",
        "generations",
        500,
        lambda n: partial(_saved, _long(n)),
        Peer("json", _json_dump),
    ),
    Case(
        "load a result",
        "generations",
        500,
        lambda n: partial(gp.load, _saved(_long(n))),
        Peer("json", _json_load),
    ),
    Case("save a front", "individuals", 200, lambda n: partial(_saved, _wide(n))),
    Case("load a front", "individuals", 200, lambda n: partial(gp.load, _saved(_wide(n)))),
    Case("save", "nodes", 20, lambda n: partial(_saved, of_size(n)), None, "estimator", least=5),
    Case(
        "load",
        "nodes",
        20,
        lambda n: partial(gp.load, _saved(of_size(n))),
        None,
        "estimator",
        least=5,
    ),
    Case("draw as SVG", "nodes", 90, lambda n: partial(gp.draw, programs(n, 1)[0], "tree.svg")),
    Case("draw as PNG", "nodes", 30, lambda n: partial(gp.draw, programs(n, 1)[0], "tree.png")),
    Case("report a run", "generations", 500, lambda n: partial(gp.report, _long(n), "run.html")),
    Case("report a front", "individuals", 200, lambda n: partial(gp.report, _wide(n), "run.html")),
    Case(
        "report several runs",
        "runs",
        10,
        lambda n: partial(gp.report, _seeds(n), "runs.html"),
        least=2,
    ),
    Case(
        "report",
        "held-out rows",
        10_000,
        partial(_shown, partial(gp.report, path="fit.html")),
        interface="estimator",
    ),
    Case("figures", "held-out rows", 10_000, partial(_shown, gp.figures), interface="estimator"),
    Case("read_checkpoint", "generations", 200, _checkpoint),
    Case(
        "hypervolume",
        "individuals",
        100,
        lambda n: partial(_wide(n).hypervolume, [9] * 5),
        growth=100,
    ),
    Case("figures", "generations", 500, lambda n: partial(gp.figures, _long(n))),
    Case("history_frame", "generations", 500, lambda n: partial(gp.history_frame, _long(n))),
    Case("compare", "runs", 10, lambda n: partial(gp.compare, _seeds(n)), least=2),
]
