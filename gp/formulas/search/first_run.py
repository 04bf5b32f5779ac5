"""Shortens the first fit after installing: a second process compiles half of its kernels.

Numba compiles one function at a time in a process. The two meet only in its cache on disk, so if
the second is late or fails, the fit compiles what is missing itself.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from gp.engine.context import Context
from gp.engine.parallel.threads import thread_count
from gp.engine.population import Population
from gp.formulas.dataset import Dataset
from gp.formulas.expression.fingerprints import fingerprints
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation.operator import formula_crossover, formula_mutation
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.reshape import reshape
from gp.formulas.mutation.weights import MutationWeights
from gp.formulas.search.survival import size_niches
from gp.formulas.selection.description_length import description_lengths
from gp.formulas.selection.stability import probes_for
from gp.trees import PrimitiveSet, Trees
from gp.trees.evaluation.strided import compute_strided
from primitives.compiler.disk_cache import is_worth_compiling_aside

# Its input closes when the fit's process ends, however that comes. It listens before the imports.
_PROGRAM = f"""
import os, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
from {__name__} import _compile_later_kernels
_compile_later_kernels()
"""
_has_helper = threading.Lock()


@contextmanager
def compiling_aside(n_jobs: int | None) -> Iterator[None]:
    """The sooner it is entered the better. Within another, it does nothing."""
    with ExitStack() as held:
        is_wanted = thread_count(n_jobs) > 1 and is_worth_compiling_aside(fingerprints)
        if is_wanted and _has_helper.acquire(blocking=False):
            held.callback(_has_helper.release)
            command = [sys.executable, "-P", "-c", _PROGRAM]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
            with suppress(OSError):
                process = subprocess.Popen(
                    command, env=environment, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
                )
                held.callback(held.enter_context(process).kill)
        yield


def _compile_later_kernels() -> None:
    """About half, in the order of need. The fit keeps those that call the fitting of constants."""
    trees = Trees(PrimitiveSet(["x"], ["+", "*"], constants=(0, 1)))
    formulas, data = Formulas(trees), Dataset(np.array([[1.0, 2.0]]), *np.ones((2, 2)))
    probes = probes_for(data, 1, formulas, np.random.default_rng(0))
    objective, context = Objective(formulas, data, probes), Context(formulas, seed=0)
    genes = formulas.simplest(1.0)
    description_lengths(genes, np.ones(len(genes)), formulas.ops, objective.criterion)
    formulas.simplified(genes)
    formulas.create(2, context)
    fingerprints(genes, formulas.workspace)
    formula_crossover().cross(genes.copy(), np.array([[0, 1]]), context)
    weights = MutationWeights({reshape: 0.5, rearrange: 0.5}, exponents=0)
    formula_mutation(objective, weights).mutate(genes.copy(), np.arange(1), context)
    formulas.changed(genes, genes, np.arange(2))
    pool = Population(genes, np.ones((2, 1)), np.zeros(2), np.empty((2, 0)), (-1.0,))
    size_niches(formulas.ops, objective.criterion).survive(pool, pool, 2, context)
    formulas.values(genes[0], data)
    compute_strided(formulas.evaluator, genes[0], {0: data.columns[0]}, np.empty(len(data)))
    objective.jacobian(genes[0])
    formulas.varying(genes[0])
    objective.is_bounded(genes[0])
