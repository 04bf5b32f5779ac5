"""From the best system to its formulas: a last fit to all the data, snapping, and errors."""

import math
from dataclasses import replace

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.selection import Candidate
from gp.dynamics.shooting import Fit, MultipleShooting
from gp.dynamics.system import System
from gp.dynamics.trajectories import Trajectories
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
    strict = best.reported
    if strict is loose:
        strict = loose._replace(path=loose.path.revived().without_process_noise())
    strict = shooting.fit(strict.system, strict.path, final=True)
    if strict.nats < loose.nats + tuning.PROCESS_NOISE_PRICE:
        return strict, shooting
    refined = shooting.fit(loose.system, loose.path, final=True)
    return refined if refined.nats < math.inf else loose, shooting


def snapped(fit: Fit, shooting: MultipleShooting) -> Fit:
    """Fix constants at simple numbers where that shortens the description. Factors of 1 go."""
    fit = _with_simple_numbers(fit, shooting)
    spaces, rows = fit.system.spaces, []
    for space, row in zip(spaces, fit.system.rows, strict=True):
        [short] = space.simplified(space.freed(space.padded([row])))
        is_sound = short["op"].max() <= space.ops.fixed and space.admits(short[None])[0]
        rows.append(with_plain_signs(short, space) if is_sound and len(row) > 1 else row)
    return _with_simple_numbers(fit._replace(system=System(spaces, rows)), shooting)


def _with_simple_numbers(fit: Fit, shooting: MultipleShooting) -> Fit:
    """All at once, or if that harms the fit, only the surer half, and so on."""
    system, offers = fit.system, []
    errors, charged = _covariance(fit, shooting).errors, math.log(len(shooting.data)) / 2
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
        if tried.nats < fit.nats + sum(each[1] for each in offers):
            return _with_simple_numbers(tried, shooting)  # the others are surer for it
        offers = offers[: len(offers) // 2]
    return fit


def formulas_of(fit: Fit, shooting: MultipleShooting) -> list[Formula]:
    """A snap may be wrong, so snapped constants have the errors that they would have if free."""
    system, data, formulas = fit.system, shooting.data, []
    free = System(
        system.spaces, [s.freed(r) for s, r in zip(system.spaces, system.rows, strict=True)]
    )
    loadings, errors = _covariance(fit._replace(system=free), shooting)
    rows = np.linspace(0, len(data) - 1, min(len(data), tuning.SAMPLED_TIMES)).astype(int)
    columns = data.points(fit.path.states)[:, rows].copy()
    losses = np.nanmean((data.observed - fit.path.states) ** 2, axis=0).tolist()
    for index, (space, row) in enumerate(zip(system.spaces, system.rows, strict=True)):
        constants = {}
        for node in np.flatnonzero(is_number(row["op"], space.ops)).tolist():
            slot, is_snapped = free.slots[index, node], bool(row["op"][node] == space.ops.fixed)
            error, sources = (errors[slot], loadings[slot].tolist()) if slot >= 0 else (0.0, ())
            constants[node] = Constant(
                float(row["value"][node]), float(error), is_snapped, tuple(sources)
            )
        table = Dataset(columns, np.zeros(len(rows)), np.ones(len(rows)))
        rates = space.values(row, table)
        # Digits are kept until rounding would show beside the noise.
        table = replace(table, target=rates + fit.path.noise_levels[index] * np.std(rates))
        noise = Noise(losses[index], 0.0, 0.0, len(errors), data.count - len(errors))
        program = space.program(row)
        formulas.append(
            published(row, program, Errors(constants, noise), losses[index], space, table)
        )
    return formulas


def _covariance(fit: Fit, shooting: MultipleShooting) -> Covariance:
    system, data = fit.system, shooting.data
    linear, count = shooting.linearised(system, system.values, fit.path), len(system.values)
    if linear is None or not count:
        return Covariance(np.zeros((count, 0)), np.full(count, math.inf))
    freedom = data.count - len(system.rows) * len(data.parts)
    variance = freedom / (freedom - count) if freedom > count else math.inf
    return covariance_of(linear.whitened[:, 1:].T.copy(), variance, None)
