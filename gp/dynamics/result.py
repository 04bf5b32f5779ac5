"""A fitted system of differential equations, and its simulation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.integrator import Integrator, Intervals
from gp.dynamics.system import System
from gp.dynamics.trajectories import Interpolation, drive_of
from gp.engine.genome import Floats
from gp.engine.utils.versions import installed_versions
from gp.formulas.expression.genome import Formulas
from gp.formulas.goodness import on_convergence
from gp.formulas.result import Constant, Formula
from gp.formulas.times import TimeScale
from gp.trees import Program, Trees
from gp.trees.vocabulary import Vocabulary

_POOR_R_SQUARED, _POOR_EXPLAINED = 0.5, 0.9
_POOR_FIT = (
    "The equations do not follow the data of {}. A term, a state or an input is missing, or the "
    "rows are too few or too noisy."
)
_POOR_SIMULATION = (
    "The equations follow the data from each time to the next, but one simulation does not for "
    "long. The system may be chaotic."
)
_PROCESS_NOISE = (
    "No one solution passes through the data within its noise, so the fit lets random disturbances "
    "act on the states. They may stand for a term or a state that is missing."
)


class Variables(NamedTuple):
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    """The measured ones that drive the system."""
    time: str
    reads_time: bool
    time_scale: TimeScale | None
    """If the times were dates or durations."""

    @property
    def names(self) -> list[str]:
        """What the formulas read, in order."""
        return [*self.states, *self.inputs, *[self.time] * self.reads_time]


class Excerpt(NamedTuple):
    """The beginning of a trajectory, as a report shows it."""

    times: Floats
    observed: Floats
    inputs: Floats
    simulated_times: Floats
    """They include `times`, and are closer if those are few."""
    simulated: Floats
    """From the fitted start."""


@dataclass(frozen=True, eq=False)
class Dynamics:
    """All that a fitted `SymbolicODE` knows."""

    variables: Variables
    formulas: tuple[Formula, ...]
    """For each state. They have one primitive set, and their losses are those of the path."""
    interpolations: tuple[Interpolation, ...]
    """Of each input, and then of the time if it is read."""
    scales: Floats
    starts: Floats
    """The fitted first states of each trajectory."""
    explained: Floats
    """For each state, the share of its motion from time to time that the equations explain."""
    has_process_noise: bool
    stopped_by: str
    generations: int
    systems: int
    """How many were fitted to the trajectories."""
    seconds: float
    seed: int
    excerpts: tuple[Excerpt, ...] = ()
    versions: Mapping[str, str] = field(default_factory=installed_versions)

    @property
    def programs(self) -> list[Program]:
        return [each.program for each in self.formulas]

    @property
    def parameters(self) -> list[Constant]:
        """The named ones, each once."""
        return list({e.name: e for formula in self.formulas for e in formula.parameters}.values())

    def simulated(self, start: Floats, times: Floats, inputs: Floats) -> Floats:
        """The states at each time: NaN once they leave all bounds, or the equations' domain."""
        spaces = [self.programs[0].vocabulary.cached(_space)] * len(self.formulas)
        system = System(spaces, [each.row for each in self.programs])
        sizes = np.where(start != 0, np.minimum(np.abs(start), self.scales), self.scales)
        tolerances = np.tile(tuning.SIMULATION_TOLERANCE * sizes, (len(times), 1))
        durations = np.append(np.diff(times), 0.0)
        intervals = Intervals(durations, drive_of(times, inputs, self.interpolations), tolerances)
        ends = Integrator(spaces).simulate(
            system.field(system.values), start, intervals, tuning.SIMULATION_STEPS
        )
        return np.vstack((start, ends[:-1]))

    @property
    def r_squared(self) -> Floats:
        """Of each state's simulated paths in the excerpts."""
        simulated = [e.simulated[np.isin(e.simulated_times, e.times)] for e in self.excerpts]
        return r_squared(np.vstack([e.observed for e in self.excerpts]), np.vstack(simulated))

    @property
    def on_convergence(self) -> str | None:
        """A sentence, if a template's parameters cannot be trusted."""
        whole = self.formulas[0]._replace(parameters=tuple(self.parameters))
        note = on_convergence(self.stopped_by, whole)
        return note and f"{note} Bounds, such as low=0, keep a parameter in its range."

    @property
    def on_poor_fit(self) -> str | None:
        """A sentence, if a simulation misses the data and chaos is no excuse."""
        is_poor = (self.r_squared < _POOR_R_SQUARED) & (self.explained < _POOR_EXPLAINED)
        names = ", ".join(compress(self.variables.states, is_poor))
        return _POOR_FIT.format(names) if names else None

    @property
    def remarks(self) -> list[str]:
        """What a reader must know before trusting the equations."""
        drifts = bool(self.r_squared.min() < _POOR_R_SQUARED)
        on_fit = self.on_poor_fit or _POOR_SIMULATION * drifts
        notes = self.on_convergence, on_fit, _PROCESS_NOISE * self.has_process_noise
        return [each for each in notes if each]


def r_squared(observed: Floats, simulated: Floats) -> Floats:
    """By state, over what was measured. A simulation that fails has minus infinity."""
    seen = np.isfinite(observed)
    with np.errstate(all="ignore"):
        means = np.sum(observed, axis=0, where=seen) / seen.sum(axis=0)
        missed = np.sum((observed - simulated) ** 2, axis=0, where=seen)
        shares = missed / np.sum((observed - means) ** 2, axis=0, where=seen)
    return np.where(missed == 0, 1.0, np.where(np.isnan(shares), -np.inf, 1 - shares))


def _space(vocabulary: Vocabulary) -> Formulas:
    return Formulas(Trees(vocabulary))
