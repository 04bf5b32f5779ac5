"""From the best system to its formulas: a last fit to all the data, snapping, and errors."""

import math
from dataclasses import replace

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.description_length import close_fit_factor, closeness
from gp.dynamics.selection import Candidate
from gp.dynamics.shooting import Fit, MultipleShooting
from gp.dynamics.system import System
from gp.dynamics.trajectories import Trajectories
from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.ops import is_number
from gp.formulas.finishing.publishing import published
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.finishing.snapping import free_nats, simplest_near
from gp.formulas.fitting.covariance import Covariance, covariance_of
from gp.formulas.fitting.uncertainty import Errors
from gp.formulas.result import Constant, Formula, Noise


def fitted_to_all(
    best: Candidate, shooting: MultipleShooting, data: Trajectories
) -> tuple[Fit, MultipleShooting]:
    """Without process noise if the system then follows the data nearly as well."""
    loose = best.fit
    if data is not shooting.data:
        shooting = MultipleShooting(loose.system.spaces, data)
        start = loose.path.revived()._replace(states=data.filled)
        loose = shooting.fit(best.reported.system, start)
        best = Candidate(loose, loose, math.inf)
        if loose.nats == math.inf:
            return loose, shooting
    if (strict := best.reported) is loose:
        start = loose.path.revived().without_process_noise()
        strict = shooting.fit(loose.system, start, final=True)
    if strict.nats < loose.nats + tuning.PROCESS_NOISE_PRICE:
        return strict, shooting
    refined = shooting.fit(loose.system, loose.path, final=True)
    return refined if refined.nats < math.inf else loose, shooting


def without_negligible_terms(fit: Fit, shooting: MultipleShooting) -> Fit:
    system, table = fit.system, _points_on(fit, shooting.data)
    trees = system.trees.copy()
    for index, node in np.argwhere(system.slots >= 0).tolist():
        space, row = system.spaces[index], system.rows[index]
        draft, rates = row.copy(), space.values(row, table)
        draft["value"][node] = 0.0
        change = np.abs(space.values(draft, table) - rates).max()
        if not system.name(index, node) and change < tuning.NEGLIGIBLE * np.abs(rates).max():
            trees["value"][index, node] = 0.0
    if not closeness(fit.path) or (trees == system.trees).all():
        return fit
    shorter = _simplified(System(system.spaces, trees))
    tried = shooting.fit(shorter, fit.path, final=True)
    return tried if tried.nats < fit.nats + closeness(fit.path) * shooting.data.count else fit


def snapped(fit: Fit, shooting: MultipleShooting) -> Fit:
    """Fix constants at simple numbers where that shortens the description. Factors of 1 go."""
    fit = _with_simple_numbers(fit, shooting)
    return _with_simple_numbers(fit._replace(system=_simplified(fit.system)), shooting)


def _simplified(system: System) -> System:
    rows = []
    for space, row in zip(system.spaces, system.rows, strict=True):
        [short] = space.simplified(space.freed(space.padded([row])))
        is_sound = short["op"].max() <= space.ops.fixed and space.admits(short[None])[0]
        rows.append(with_plain_signs(short, space) if is_sound and len(row) > 1 else row)
    return System(system.spaces, rows)


def _with_simple_numbers(fit: Fit, shooting: MultipleShooting) -> Fit:
    """All at once, or if that harms the fit, only the surer half, and so on."""
    system, offers = fit.system, []
    doubt = close_fit_factor(fit.path, len(shooting.data))
    errors, charged = doubt * _covariance(fit, shooting).errors, math.log(len(shooting.data)) / 2
    for index, node in np.argwhere(system.slots >= 0).tolist():
        value, error = system.values[slot := system.slots[index, node]], errors[slot]
        if not system.name(index, node) and 0 < error < tuning.SNAPPING_PRECISION * abs(value):
            simple, naming, misfit = simplest_near(value, error)
            saving = min(free_nats(value, error), charged + tuning.SNAPPING_NATS) - naming
            if saving > misfit:
                offers.append((saving - misfit, saving, index, node, simple))
    offers.sort(reverse=True)
    while offers:
        trees = system.trees.copy()
        for _, _, index, node, simple in offers:
            trees[index, node] = system.spaces[index].ops.fixed, 1, simple
        tried = shooting.fit(System(system.spaces, trees), fit.path, final=True)
        if tried.nats < fit.nats + doubt**2 * sum(each[1] for each in offers):
            return _with_simple_numbers(tried, shooting)  # the others are surer for it
        offers = offers[: len(offers) // 2]
    return fit


def formulas_of(fit: Fit, shooting: MultipleShooting, origins: dict[int, float]) -> list[Formula]:
    """A snap may be wrong, so snapped constants have the errors that they would have if free."""
    system, data, formulas = fit.system, shooting.data, []
    equations = list(zip(system.spaces, system.rows, strict=True))
    free = System(system.spaces, [space.freed(row) for space, row in equations])
    loadings, errors = _reported_covariance(fit._replace(system=free), shooting)
    points = _points_on(fit, data)
    losses = np.nanmean((data.observed - fit.path.states) ** 2, axis=0).tolist()
    for index, (space, row) in enumerate(equations):
        constants = {}
        for node in np.flatnonzero(is_number(row["op"], space.ops)).tolist():
            slot, is_snapped = free.slots[index, node], bool(row["op"][node] == space.ops.fixed)
            error, sources = (errors[slot], loadings[slot].tolist()) if slot >= 0 else (0.0, ())
            value = float(row["value"][node])
            constants[node] = Constant(value, float(error), is_snapped, tuple(sources))
        rates = space.values(row, points)
        # Digits are kept until rounding would show beside the noise.
        table = replace(points, target=rates + fit.path.noise_levels[index] * np.std(rates))
        noise = Noise(losses[index], 0.0, 0.0, len(errors), data.count - len(errors))
        shifted = space.with_options(replace(space.options, origins=origins))
        job = row, space.program(row), Errors(constants, noise), losses[index], shifted, table
        formulas.append(published(*job))
    return formulas


def explained(fit: Fit, shooting: MultipleShooting) -> Floats:
    """For each state, the lesser of two shares, which chaos leaves near 1.

    They are how much of the data's variance the path has, and how much of the path's motion is due
    to the equations and not to process noise.
    """
    system, data, states = fit.system, shooting.data, fit.path.states
    if (linear := shooting.linearised(system, system.values, fit.path)) is None:
        return np.zeros(len(system.rows))
    rows = np.flatnonzero(data.durations)
    ends, least = linear.shots[rows, :, 0], (tuning.EXACT * data.scales) ** 2
    jumps, motion = (np.mean((states[rows + 1] - e) ** 2, axis=0) for e in (ends, states[rows]))
    residuals = np.nanmean((data.observed - states) ** 2, axis=0) / data.scales**2
    return 1 - np.maximum(residuals, jumps / (motion + least))


def _points_on(fit: Fit, data: Trajectories) -> Dataset:
    """Some of the path's, to try formulas on."""
    rows = np.linspace(0, len(data) - 1, min(len(data), tuning.SAMPLED_TIMES)).astype(int)
    columns = data.points(fit.path.states)[:, rows].copy()
    return Dataset(columns, np.zeros(len(rows)), np.ones(len(rows)))


def _reported_covariance(fit: Fit, shooting: MultipleShooting) -> Covariance:
    """A first row's weight makes it no surer, but only pulls the constants from an even fit's."""
    data = shooting.data
    if data.first_row_weight and len(data) < tuning.SAMPLED_TIMES:
        evenly = MultipleShooting(fit.system.spaces, replace(data, first_row_weight=0.0))
        if (even := evenly.fit(fit.system, fit.path, final=True)).nats < math.inf:
            loadings, errors = _covariance(even, evenly)
            pull = fit.system.values - even.system.values
            return Covariance(np.column_stack((loadings, pull)), np.hypot(errors, pull))
    return _covariance(fit, shooting)


def _covariance(fit: Fit, shooting: MultipleShooting) -> Covariance:
    system, data = fit.system, shooting.data
    linear, count = shooting.linearised(system, system.values, fit.path), len(system.values)
    if linear is None or not count:
        return Covariance(np.zeros((count, 0)), np.full(count, math.inf))
    freedom = data.count - len(system.rows) * len(data.parts)
    # Each state's noise is estimated, and Student's t has the variance n/(n - 2).
    spare = max(freedom - count - 2 * len(system.rows), 1)
    variance = freedom / spare if freedom > count else math.inf
    return covariance_of(linear.whitened[:, 1:].T.copy(), variance, None)
