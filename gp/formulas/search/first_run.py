"""Shortens the first fit after installing: a second process compiles what it needs last.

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
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.normal_equations import jacobian_of
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation.exponents import fit_exponents
from gp.formulas.mutation.operator import formula_crossover, formula_mutation
from gp.formulas.mutation.weights import FOR_LAWS
from gp.formulas.selection.stability import probes_for
from gp.trees import PrimitiveSet, Trees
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
        is_wanted = thread_count(n_jobs) > 1 and is_worth_compiling_aside(fit_exponents)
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
    """A search's, from the last that it needs, so that the two processes meet; then a result's."""
    trees = Trees(PrimitiveSet(["x"], ["+", "*"], constants=(0, 1)))
    formulas, data = Formulas(trees), Dataset(np.ones((1, 2)), *np.ones((2, 2)))
    probes = probes_for(data, 1, formulas, np.random.default_rng(0))
    objective, context = Objective(formulas, data, probes), Context(formulas, seed=0)
    mutation, genes = formula_mutation(objective, FOR_LAWS), formulas.simplest(1.0)
    formulas.algebraic = False  # which skips `simplify` for now
    mutation.mutate(genes, np.arange(1), context)
    formula_crossover().cross(genes, np.array([[0, 1]]), context)
    formulas.create(2, context)
    formulas.algebraic = True
    formulas.simplified(genes)
    formulas.evaluator.outputs(formulas.program(genes[0]).row, list(data.columns), len(data))
    formulas.values(genes[0], data)
    objective.is_bounded(genes[0])
    jacobian_of(genes[0], objective.kernel_data, formulas.workspace)
