"""The one benchmark command covers the product, times what it should, and names the gaps."""

import re
from itertools import count
from pathlib import Path

import numba
import pytest
import typer

import gp
from benchmarks.__main__ import main
from benchmarks.survey import CASES
from benchmarks.survey.case import Case, Peer
from benchmarks.survey.table import gaps, row
from benchmarks.survey.timing import Timing, measure
from gp.cli.commands import app


def features(interface):
    return {case.feature.split(",")[0] for case in CASES if case.interface == interface}


def first(feature):
    return next(case for case in CASES if case.feature == feature)


def test_every_genome_estimator_and_command_has_a_case():
    classes = {name: value for name in dir(gp) if isinstance(value := getattr(gp, name), type)}
    genomes = {name for name, value in classes.items() if issubclass(value, gp.Genome)}
    estimators = {name for name, value in classes.items() if hasattr(value, "fit")}
    assert {"Bits", "World", "Stack"} < genomes - {"Genome"} <= features("function")
    assert {"SymbolicRegressor"} < estimators <= features("estimator")
    assert set(typer.main.get_command(app).commands) == features("command")


@pytest.mark.parametrize("feature", ["Bits", "checkpoint", "problems.trap"])
def test_a_case_does_the_same_work_each_time(feature, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = first(feature)
    one, other = (case.job(case.sizes[0])() for _ in range(2))
    assert one.stopped_by == "generations"
    assert one.history == other.history


def test_only_the_work_is_timed_and_its_files_are_removed():
    now = [0]

    def taking(seconds_each):
        def job(size):
            now[0] += 1000
            Path("scratch.txt").touch()
            return lambda: now.append(now.pop() + seconds_each * size)

        return job

    case = Case("sum", "terms", 20, taking(1), Peer("loop", taking(3)))
    timing = measure(case, lambda: now[0])
    assert timing[1:] == (2, 20, 200, 60)
    assert (
        row(timing) == "| sum | function | 20 terms | 2,000 | 20,000 | 200,000 | 10.0 | 3 (loop) |"
    )
    assert not Path("scratch.txt").exists()


def test_compiling_for_a_large_input_is_left_out():
    kernel = numba.njit(lambda: 1)
    ticks = count()
    case = Case("late kernel", "rows", 10, lambda size: kernel if size > 10 else int)
    assert measure(case, lambda: next(ticks) + 1000 * len(kernel.signatures)).tenfold == 1


def test_the_gaps_are_listed_worst_first():
    def timing(name, *seconds, **more):
        return Timing(Case(name, "rows", 10, int, Peer("loop", int), **more), *seconds)

    timings = [
        timing("sound", 1, 10, 100, 20),
        timing("square by nature", 1, 10, 1000, None, growth=100),
        timing("steep", 1, 10, 300, None),
        timing("steeper", 1, 10, 900, None),
        timing("slow to start", 9, 10, 20, None),
        timing("behind", 1, 10, 100, 19),
    ]
    listed = re.findall(r"^- (.*) \(function\)", "\n".join(gaps(timings)), re.MULTILINE)
    assert listed == ["steeper", "steep", "slow to start", "behind"]


def test_names_choose_the_cases(capsys):
    main(["--cpu-time", "LaTeX (function"])
    rows = re.findall(r"^\| (\w+) \| (\w+) \|", capsys.readouterr().out, re.MULTILINE)
    assert rows == [("feature", "interface"), ("LaTeX", "function")]
    with pytest.raises(SystemExit):
        main(["no such feature"])
