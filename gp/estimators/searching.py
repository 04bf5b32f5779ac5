"""From an estimator's arguments and training rows to the results of its searches."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from gp.engine import checks
from gp.engine.checkpoints.checkpoint import Checkpoint
from gp.engine.genome import Genes
from gp.estimators import starting
from gp.estimators.inputs import Inputs
from gp.estimators.outcome import Outcome, fit_sample
from gp.estimators.search_space import search_space
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.options import Options
from gp.formulas.result import SearchResult
from gp.formulas.search import tuning
from gp.formulas.search.budget import Budget
from gp.formulas.search.checkpoint import open_checkpoint, options_in, seed_in
from gp.formulas.search.first_run import compiling_aside
from gp.formulas.search.loop import Search
from gp.formulas.search.refit import refitted

if TYPE_CHECKING:
    from gp.estimators.base import SymbolicEstimator


class _Job(NamedTuple):
    target: NDArray[Any]
    earlier: SearchResult | None
    seeds: Genes | None
    checkpoint: Checkpoint | None


class Searches:
    """One search for each target. They share the time."""

    def __init__(
        self,
        estimator: "SymbolicEstimator",
        inputs: Inputs,
        data: Dataset,
        options: Options,
    ) -> None:
        self._estimator, self._inputs, self._data = estimator, inputs, data
        self._options = options
        self._texts = starting.initial_texts(estimator.initial)
        self._seed = _seed(estimator.random_state)

    def run(self, targets: Sequence[NDArray[Any]]) -> Outcome:
        estimator, found = self._estimator, list[SearchResult]()
        time = None if estimator.max_time is None else estimator.max_time / len(targets)
        share = min(1.0, tuning.SEARCHES_IN_FULL / len(targets))
        budget = Budget(estimator.generations, time, share)
        # Candidates overflow all the time, which the user's np.seterr must not make an error of.
        with ExitStack() as held, np.errstate(all="ignore"):
            held.enter_context(_blas().limit(limits=1))  # its threads would change the rounding
            held.enter_context(compiling_aside(estimator.n_jobs))
            formulas = search_space(estimator, self._inputs.names, self._data, self._options)
            for job in self._checked_jobs(formulas, targets, held):
                found.append(self._run_job(formulas, job, budget))
                if found[-1].stopped_by == "interrupt":
                    budget = Budget(generations=0)
            findings, chosen = tuple(found), tuple(each.chosen for each in found)
            sample = fit_sample(self._data, findings, self._seed)
        return Outcome(self._inputs, findings, chosen, self._seed, sample)

    def _checked_jobs(
        self, formulas: Formulas, targets: Sequence[NDArray[Any]], held: ExitStack
    ) -> list[_Job]:
        """All of them, with their files, so that none is refused after another has run."""
        estimator, jobs = self._estimator, []
        earlier = estimator._earlier.findings if estimator._earlier else [None] * len(targets)
        for index, (target, before) in enumerate(zip(targets, earlier, strict=True)):
            seeds, checkpoint = starting.seeds_for(formulas, self._texts, before), None
            if estimator.checkpoint is not None:
                path = os.fspath(estimator.checkpoint) + (f".{index}" if index else "")
                wanted = None if estimator.random_state is None and index == 0 else self._seed
                search = (formulas, self._with_target(target), seeds, wanted)
                checkpoint = held.enter_context(open_checkpoint(path, estimator.resume, *search))
                self._seed = seed_in(checkpoint, self._seed)
                self._options = options_in(checkpoint, self._options)
            jobs.append(_Job(target, before, seeds, checkpoint))
        return jobs

    def _run_job(self, formulas: Formulas, job: _Job, budget: Budget) -> SearchResult:
        estimator, data, seed = self._estimator, self._with_target(job.target), self._seed
        if job.seeds is not None and estimator.generations == 0:
            options = replace(self._options, try_relative=False)
            search = Search(formulas, data, job.seeds, budget, seed, estimator.n_jobs, options)
            return refitted(search, job.seeds)
        if job.earlier:  # else a warm start would explore just what the last fit did
            seed = _seed(np.random.default_rng([seed, job.earlier.seed]))
        search = Search(formulas, data, job.seeds, budget, seed, estimator.n_jobs, self._options)
        return search.run(estimator.progress, job.checkpoint)

    def _with_target(self, target: NDArray[Any]) -> Dataset:
        return replace(self._data, target=np.asarray(target, float))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return checks.whole_number("random_state", random_state)
