"""Choosing among whole systems, by the description length of the trajectories."""

import math
from typing import NamedTuple

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.description_length import Prices
from gp.dynamics.shooting import Fit, MultipleShooting, Path
from gp.dynamics.system import System


class Candidate(NamedTuple):
    fit: Fit
    """With process noise, which shows where the system falls short."""
    reported: Fit
    """The same without any, unless that is far worse."""
    nats: float
    """The description length of the system and the data."""


class Ranking:
    """Every system that has been fitted, by its form."""

    def __init__(
        self, shooting: MultipleShooting, prices: Prices, start: System, path: Path
    ) -> None:
        self._shooting, self._prices = shooting, prices
        self.candidates: dict[tuple[bytes, ...], Candidate] = {}
        self.expanded: set[tuple[bytes, ...]] = set()
        """The forms whose terms have been exchanged."""
        self.best = Candidate(unfitted := Fit(start, path, math.inf), unfitted, math.inf)
        self.offer(start, path)

    @property
    def cutoff(self) -> float:
        """A system is promising if its price and its fit with process noise come to less."""
        fit, reported, nats = self.best
        return nats + tuning.REACH + (fit.nats - reported.nats if fit.nats > reported.nats else 0.0)

    def leaders(self) -> list[Candidate]:
        near = (e for e in self.candidates.values() if e.nats <= self.best.nats + tuning.REACH)
        return sorted(near, key=lambda each: each.nats)

    def offer(self, system: System, path: Path, final: bool = False) -> None:
        """Fit the system from this path, with process noise and, if it is promising, without."""
        if not is_allowed(system):
            return
        cutoff = self.cutoff - self._prices.of_system(system, path)
        fit = reported = self._shooting.fit(system, path, cutoff, final)
        nats = fit.nats + tuning.PROCESS_NOISE_PRICE
        if fit.nats < cutoff and path.ceiling == math.inf:
            start = fit.path.revived().without_process_noise()
            strict = self._shooting.fit(fit.system, start, min(nats, cutoff), final)
            reported, nats = (strict, strict.nats) if strict.nats < nats else (fit, nats)
        nats += self._prices.of_system(system, reported.path)
        # A fitted start can hide that a system follows the data only from a knife's edge.
        is_near = nats < self.best.nats + tuning.REACH
        missed = self._shooting.unexplained(reported.system) if is_near else 1.0
        nats += tuning.SIMULATION_PRICE * missed
        if not is_allowed(reported.system):  # fitting an exponent changes a unit
            return
        candidate, earlier = Candidate(fit, reported, nats), self.candidates.get(system.form)
        if earlier is None or nats < earlier.nats:
            self.candidates[system.form] = candidate
        if nats < self.best.nats:
            self.best = candidate


def is_allowed(system: System) -> bool:
    pairs = zip(system.spaces, system.rows, strict=True)
    return all(
        len(row) <= space.max_size
        and row["op"].max() <= space.ops.fixed
        and np.isfinite(row["value"]).all()
        and space.admits(space.padded([row]))[0]
        for space, row in pairs
    )
