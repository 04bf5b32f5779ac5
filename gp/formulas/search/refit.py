"""Fitting the constants of given formulas, with nothing searched for."""

from dataclasses import replace

from gp.engine.genome import Genes
from gp.formulas.finishing.front import result_of
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.result import SearchResult
from gp.formulas.search.loop import Search


def refitted(search: Search, seeds: Genes) -> SearchResult:
    search.selection.review_outliers(keep_suspects=False)
    for archive in search.selection.archives:
        archive.members.clear()
        for candidate in archive.refiner.polished(seeds.copy()):
            archive.keep(_merged(candidate, archive.refiner))
        if not archive.members:
            raise ValueError("initial has no formula that is finite on every row")
    search.stopped_by = "generations"
    return replace(result_of(search, refit=True), evaluations=len(seeds))


def _merged(candidate: Candidate, refiner: Refiner) -> Candidate:
    """As it was written, unless some of its constants do one job."""
    formulas = refiner.objective.formulas
    draft = formulas.simplified(candidate.row[None].copy())
    if formulas.constants_in(draft[0]) < formulas.constants_in(candidate.row):
        return next(iter(refiner.polished(draft)), candidate)
    return candidate
