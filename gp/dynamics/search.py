"""The search for a system: in each round, a formula search for each state's rate of change.

Its target is corrected by the best system so far, so it sharpens from round to round. What it finds
only proposes equations and terms. Whole systems are fitted to the trajectories and ranked there.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.description_length import Prices
from gp.dynamics.library import Library, peak_frequencies
from gp.dynamics.proposals import match_rates, proposals_of
from gp.dynamics.result import Variables
from gp.dynamics.selection import Candidate, Ranking, is_allowed
from gp.dynamics.shooting import MultipleShooting, Path
from gp.dynamics.starts import require_units, simplest_system, why_no_start, with_matched_rates
from gp.dynamics.system import System
from gp.dynamics.terms import exchanged, terms_of
from gp.dynamics.trajectories import Trajectories
from gp.engine.genome import Genes
from gp.engine.utils.signals import announce_interrupt
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.search.budget import Budget
from gp.formulas.search.loop import Search
from primitives.compiler.jit import clock


class _Stopped(Exception):
    """Its argument is the reason."""


class SystemSearch:
    def __init__(
        self,
        spaces: Sequence[Formulas],
        variables: Variables,
        data: Trajectories,
        budget: Budget,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        """The budget's generations are those of all the formula searches together."""
        self.started, self.generations = clock(), 0
        self._spaces, self._budget, self._n_jobs = spaces, budget, n_jobs
        self._rng, self.shooting = np.random.default_rng(seed), MultipleShooting(spaces, data)
        self._prices, self._points = Prices(spaces, data), data.points(data.filled)
        frequencies = peak_frequencies(data) if variables.reads_time else []
        self._libraries = {
            i: Library(e, self._points, frequencies) for i, e in enumerate(spaces) if e.is_free
        }
        self._found: list[list[Genes]] = [[] for _ in spaces]
        require_units(spaces, variables.states, self._points)
        self.ranking = self._new_ranking(math.inf)
        if len(self._libraries) < len(spaces):
            self._fit_template()
        if self.ranking.best.nats == math.inf:
            raise ValueError(why_no_start(spaces, variables.states, self._points))

    def run(self, show: Callable[[float], object]) -> str:
        """Returns why it stopped. `show` is given the share of the budget that is spent."""
        if not any(space.structure.unknowns for space in self._spaces):
            return "fitted"
        rounds = stalled = 0
        try:
            self._exchange_terms(self.ranking)
            while not (reason := self._reason_to_stop(rounds, stalled)):
                before = self.ranking.best.nats
                for index, space in enumerate(self._spaces):
                    if space.structure.unknowns:
                        self._search_equation(index, rounds)
                self._exchange_terms(self.ranking)
                if self._libraries and not self._is_exact:
                    self._restart(tuning.CEILINGS[rounds % len(tuning.CEILINGS)])
                rounds += 1
                stalled = 0 if self.ranking.best.nats < before - tuning.GAIN else stalled + 1
                show(self._share_spent(rounds))
        except _Stopped as stop:
            return str(stop)
        except KeyboardInterrupt:
            announce_interrupt(self.generations)
            return "interrupt"
        return reason

    def _new_ranking(self, ceiling: float) -> Ranking:
        """A free equation starts as 0, so that its state is a random walk."""
        for level in (0.0, 1.0):  # a template may divide by its unknown function
            system, path = (
                simplest_system(self._spaces, self._points, level),
                self.shooting.first_path(ceiling),
            )
            ranking = Ranking(self.shooting, self._prices, system, path)
            if ranking.best.nats < math.inf:
                break
        return ranking

    def _fit_template(self) -> None:
        """From smoothed rates too, and while it has not converged, from other starts."""
        ranking, shooting = self.ranking, self.shooting
        for system in with_matched_rates(ranking.best.fit.system, shooting):
            ranking.offer(system, shooting.first_path())
        start = simplest_system(self._spaces, self._points, 1.0)
        for _ in range(tuning.RESTARTS):
            if shooting.is_converged(ranking.best.reported):
                return
            values = start.values * self._rng.lognormal(size=len(start.values))
            ranking.offer(start.with_values(values.clip(*start.bounds)), shooting.first_path())

    def _restart(self, ceiling: float) -> None:
        """Build a system afresh from all terms that are known, in case the best is a dead end."""
        fresh = self._new_ranking(ceiling)
        self._exchange_terms(fresh, patience=1)
        for each in fresh.leaders()[: tuning.EXPANSIONS]:
            self._offer(self.ranking, each.fit.system, each.fit.path._replace(ceiling=math.inf))
        self._exchange_terms(self.ranking)

    @property
    def _seconds_left(self) -> float:
        seconds = (self._budget.max_time or math.inf) * (1 - tuning.FINISHING_SHARE)
        return seconds - (clock() - self.started)

    @property
    def _is_exact(self) -> bool:
        return bool((self.ranking.best.reported.path.noise_levels < tuning.EXACT).all())

    def _share_spent(self, rounds: int) -> float:
        budget = self._budget
        if budget.generations is None and budget.max_time is None:
            return rounds / tuning.DEFAULT_ROUNDS
        of_time = (clock() - self.started) / (budget.max_time or math.inf)
        return min(1.0, max(of_time, self.generations / (budget.generations or math.inf)))

    def _reason_to_stop(self, rounds: int, stalled: int) -> str | None:
        budget, fit = self._budget, self.ranking.best.reported
        # An exact system with many constants in one equation may be a mere series.
        constants = (fit.system.slots >= 0).sum(axis=1).max()
        if self._is_exact and stalled >= max(1, constants - 2):
            return "target"
        if budget.generations is not None and self.generations >= budget.generations:
            return "generations"
        if budget.generations is not None or budget.max_time is not None:
            return "time" if self._seconds_left <= 0 else None
        if rounds >= tuning.DEFAULT_ROUNDS:
            return "generations"
        return "patience" if stalled >= tuning.PATIENCE else None

    def _search_equation(self, index: int, rounds: int) -> None:
        space, (system, path, _) = self._spaces[index], self.ranking.best.fit
        share = 10 ** self._rng.uniform(*np.log10(tuning.TARGET_SHARES))
        tables = self.shooting.derivatives(system, path.revived(share))
        generations = min(tuning.FIRST_GENERATIONS << rounds, tuning.MOST_GENERATIONS)
        if self._budget.generations is not None:
            generations = min(generations, max(1, self._budget.generations - self.generations))
        self.generations += generations
        if not tables:
            return
        seeds = self._seeds(index, rounds, tables[index])
        left = self._time_checked()
        budget = Budget(generations, left / 2 if left < math.inf else None)
        seed = int(self._rng.integers(2**31))
        search = Search(space, tables[index], seeds, budget, seed, self._n_jobs, space.options)
        if search.run(progress=False).stopped_by == "interrupt":
            raise _Stopped("interrupt")
        self._propose(index, proposals_of(search))

    def _propose(self, index: int, genes: Genes) -> None:
        """Try these in the best system, and remember their terms."""
        space = self._spaces[index]
        rows = space.simplified(space.freed(genes), scaled=True)
        terms = [term for row in rows[::-1] for term in terms_of(row, space)]
        newest = {each["op"].tobytes(): each for each in [*self._found[index], *terms]}
        self._found[index] = list(newest.values())[-tuning.REMEMBERED_TERMS :]
        for row in rows:
            system, path, _ = self.ranking.best.fit
            self._offer(self.ranking, system.with_row(index, row), path)
        self.ranking.expanded.discard(self.ranking.best.fit.system.form)  # there are new terms

    def _seeds(self, index: int, rounds: int, table: Dataset) -> Genes | None:
        """In turn: the library's curves beside a line or a quadratic, the best so far, and none."""
        turn, row = rounds % 4, self.ranking.best.fit.system.rows[index]
        if index not in self._libraries or turn == 1:
            return self._spaces[index].padded([row])
        if turn == 3 or not len(starts := self._libraries[index].starts(1 + turn // 2)):
            return None
        if rounds > turn:
            starts["value"] *= self._rng.lognormal(0.0, tuning.START_SPREAD, starts.shape)
        starts = match_rates(starts, self._spaces[index], table)
        self._propose(index, starts[: tuning.PROPOSED_STARTS])
        return starts if len(starts) else None

    def _exchange_terms(self, ranking: Ranking, patience: int = tuning.EXPANSIONS) -> None:
        """Best first, until so many systems in a row have led to no better one."""
        idle = 0
        while idle < patience:
            waiting = (e for e in ranking.leaders() if e.fit.system.form not in ranking.expanded)
            if (parent := next(waiting, None)) is None or parent.nats == math.inf:
                return
            ranking.expanded.add(parent.fit.system.form)
            before = ranking.best
            for index in self._rng.permutation(list(self._libraries)).tolist():
                self._exchange_in(ranking, ranking.best if parent is before else parent, index)
            idle = 0 if ranking.best.nats < before.nats - tuning.GAIN else idle + 1

    def _exchange_in(self, ranking: Ranking, parent: Candidate, index: int) -> None:
        self._time_checked()
        (system, path, nats), space, rated = parent.fit, self._spaces[index], []
        # What leaves one state often enters another.
        shared = [term for other in self._libraries for term in terms_of(system.rows[other], space)]
        library = [*self._libraries[index].terms, *self._found[index], *shared]
        price = partial(self._prices.of_term, index)
        with suppress(np.linalg.LinAlgError):
            for row, rise in exchanged(self.shooting, system, path, index, library, price):
                child = system.with_row(index, row)
                if child.form not in ranking.candidates and is_allowed(child):
                    rated.append((nats + rise + self._prices.of_system(child, path), child))
        cutoff = ranking.cutoff
        for expected, child in sorted(rated, key=lambda each: each[0])[: tuning.EXCHANGES]:
            if expected < cutoff:
                self._offer(ranking, child, path)

    def _offer(self, ranking: Ranking, system: System, path: Path) -> None:
        self._time_checked()
        known = ranking.candidates.get(system.form)
        if known is None or known.nats > ranking.best.nats + tuning.REACH:
            ranking.offer(system, path.revived())

    def _time_checked(self) -> float:
        if (left := self._seconds_left) <= 0:
            raise _Stopped("time")
        return left
