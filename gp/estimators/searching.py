"""From an estimator's arguments and training rows to the results of its searches."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from gp.engine import checks
from gp.engine.checkpoints.checkpoint import Checkpoint
from gp.engine.genome import Genes
from gp.engine.utils.progress import explain_compiling
from gp.estimators import starting
from gp.estimators.inputs import Inputs
from gp.estimators.search_space import formulas_for, search_space
from gp.formulas.copies import without_copies
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.orthogonal import linearised
from gp.formulas.options import Options
from gp.formulas.result import SearchResult
from gp.formulas.search import tuning
from gp.formulas.search.budget import Budget
from gp.formulas.search.checkpoint import open_checkpoint, options_in, seed_in
from gp.formulas.search.first_run import compiling_aside
from gp.formulas.search.loop import Search
from gp.formulas.search.refit import curve_fit, refitted
from gp.formulas.sensitivity import values_of
from primitives.compiler.jit import clock

if TYPE_CHECKING:
    from gp.estimators.base import SymbolicEstimator


class Task(NamedTuple):
    """What one search is to explain."""

    data: Dataset
    options: Options


class _Job(NamedTuple):
    formulas: Formulas
    data: Dataset
    options: Options
    earlier: SearchResult | None
    seeds: Genes | None
    checkpoint: Checkpoint | None


class Searches:
    """One search for each task. They share the time."""

    def __init__(self, estimator: "SymbolicEstimator", inputs: Inputs) -> None:
        self._estimator, self._inputs = estimator, inputs
        self._texts = starting.initial_texts(estimator.initial)
        self._seed = _seed(estimator.random_state)

    def run(
        self, tasks: Sequence[Task], share: float = 1.0
    ) -> tuple[tuple[SearchResult, ...], int]:
        """The results and the seed. Each search gets this `share` of the default work."""
        estimator, found = self._estimator, list[SearchResult]()
        time = None if estimator.max_time is None else estimator.max_time / len(tasks)
        budget = Budget(estimator.generations, time, share)
        explain_compiling(estimator.progress)
        # Candidates overflow all the time, which the user's np.seterr must not make an error of.
        with ExitStack() as held, np.errstate(all="ignore"):
            held.enter_context(_blas().limit(limits=1))  # its threads would change the rounding
            if getattr(estimator, "template", None) is None:
                held.enter_context(compiling_aside(estimator.n_jobs))
            shared = search_space(estimator, self._inputs, tasks[0].options)
            if shared.structure.unknowns:
                held.enter_context(compiling_aside(estimator.n_jobs))
            for job in self._checked_jobs(shared, tasks, held):
                found.append(self._run_job(job, budget))
                if found[-1].stopped_by == "interrupt":
                    budget = Budget(generations=0)
        return tuple(found), self._seed

    def _checked_jobs(self, shared: Formulas, tasks: Sequence[Task], held: ExitStack) -> list[_Job]:
        """All of them, with their files, so that none is refused after another has run."""
        estimator, jobs = self._estimator, list[_Job]()
        earlier = estimator._earlier.findings if estimator._earlier else [None] * len(tasks)
        for index, ((data, options), before) in enumerate(zip(tasks, earlier, strict=True)):
            formulas = formulas_for(estimator, shared, data, options)
            seeds, checkpoint = starting.seeds_for(formulas, self._texts, before), None
            if estimator.checkpoint is not None and formulas.structure.unknowns:
                path = os.fspath(estimator.checkpoint) + (f".{index}" if index else "")
                wanted = None if estimator.random_state is None and index == 0 else self._seed
                search = (formulas, _with_floats(data), seeds, wanted)
                checkpoint = held.enter_context(open_checkpoint(path, estimator.resume, *search))
                self._seed, options = (
                    seed_in(checkpoint, self._seed),
                    options_in(checkpoint, options),
                )
            jobs.append(_Job(formulas, data, options, before, seeds, checkpoint))
        return jobs

    def _run_job(self, job: _Job, budget: Budget) -> SearchResult:
        estimator, formulas, seed = self._estimator, job.formulas, self._seed
        data, options = _with_floats(job.data), job.options
        if not formulas.structure.unknowns:
            return curve_fit(formulas, data, formulas.placeholder()[0], seed)
        if job.seeds is not None and estimator.generations == 0:
            options = replace(options, try_relative=False)
            search = Search(formulas, data, job.seeds, budget, seed, estimator.n_jobs, options)
            return refitted(search, job.seeds)
        if job.earlier:  # else a warm start would explore just what the last fit did
            seed = _seed(np.random.default_rng([seed, job.earlier.seed]))
        started = clock()
        if data.sigma_parts is not None:
            pooled, brief = replace(data, groups=None), Budget(tuning.PILOT_GENERATIONS)
            pilot = Search(formulas, pooled, job.seeds, brief, seed, estimator.n_jobs, options).run(
                False
            )
            program = pilot.front[pilot.chosen].program
            linear, _ = linearised(lambda rows: values_of(program, list(rows.columns)), data)
            data = replace(data, weights=linear.weights, sigma=linear.sigma)
        merges = options.merge_copies and not formulas.loss.is_likelihood
        data, places = (merges and without_copies(data)) or (data, None)
        search = Search(formulas, data, job.seeds, budget, seed, estimator.n_jobs, options)
        search.started = started
        found = search.run(estimator.progress, job.checkpoint)
        if places is None:
            return found
        return replace(
            found, outliers=tuple(np.flatnonzero(np.isin(places, found.outliers)).tolist())
        )


def _with_floats(data: Dataset) -> Dataset:
    """A class's target stays a mask until its turn, which spares memory."""
    return data if data.target.dtype == float else replace(data, target=data.target.astype(float))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return checks.whole_number("random_state", random_state)
