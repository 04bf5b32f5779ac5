"""Fitting the constants of given formulas, with nothing searched for."""

from dataclasses import replace

from deap.tools import Logbook

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.convergence import Converged, converged
from gp.formulas.finishing.front import result_of
from gp.formulas.finishing.known_forms import KnownForms
from gp.formulas.fitting.objective import Objective
from gp.formulas.result import SearchResult
from gp.formulas.search.loop import Search
from primitives.compiler.jit import clock


def curve_fit(formulas: Formulas, data: Dataset, start: Genes, seed: int) -> SearchResult:
    """For a template with no unknown function."""
    started = clock()
    formulas.loss.check_target(data.target)
    front = KnownForms(formulas, data).front([start])
    return SearchResult(
        front=front.formulas,
        chosen=0,
        loss=formulas.loss.name,
        history=Logbook(),
        stopped_by="fitted" if front.is_converged else "unconverged",
        evaluations=1,
        seconds=clock() - started,
        seed=seed,
        outliers=front.outliers,
        dropped=bool(front.outliers) and formulas.options.outliers == "drop",
        stated_variance=front.stated_variance,
    )


def refitted(search: Search, seeds: Genes) -> SearchResult:
    search.selection.review_outliers(keep_suspects=False)
    unconverged = []
    for archive in search.selection.archives:
        archive.members.clear()
        for row in seeds:
            fit = _merged(row, archive.objective)
            for candidate in archive.refiner.polished(fit.row[None]) if fit else ():
                archive.keep(candidate)
                unconverged += [candidate] * (not (fit and fit.is_minimum))
        if not archive.members:
            raise ValueError("initial has no formula that is finite on every row")
    best = search.selection.best.best
    search.stopped_by = "unconverged" if any(best is e for e in unconverged) else "generations"
    return replace(result_of(search, refit=True), evaluations=len(seeds))


def _merged(row: Genes, objective: Objective) -> Converged | None:
    """As it was written, unless some of its constants do one job."""
    formulas, fit = objective.formulas, converged(row, objective)
    if fit is not None:
        [draft] = formulas.simplified(fit.row[None].copy())
        if formulas.constants_in(draft) < formulas.constants_in(fit.row):
            return converged(draft, objective) or fit
    return fit
