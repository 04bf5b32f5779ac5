"""The integrator against SciPy, and the Kalman filter against dense least squares."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import block_diag

from gp import PrimitiveSet, Trees
from gp.dynamics import kalman
from gp.dynamics.integrator import Integrator, Intervals
from gp.dynamics.system import System
from gp.dynamics.trajectories import drive_of
from gp.formulas.expression.genome import Formulas


def system_of(*equations):
    pset = PrimitiveSet(["x", "y", "u"], ["+", "-", "*", "sin"], constants=(-1, 1))
    spaces = [Formulas(Trees(pset))] * 2
    return System(spaces, spaces[0].pack(list(equations))), Integrator(spaces)


def intervals_of(times, tolerance=1e-12):
    drive = drive_of(times, times[:, None] ** 3, ["cubic"])
    return Intervals(np.append(np.diff(times), 0.0), drive, np.full((len(times), 2), tolerance))


def reference(span, start, values, times=None):
    def rates(t, state):
        (x, y), (a, b, c) = state, values
        return [a * y - x * y, b * np.sin(x) + c * t**3]

    return solve_ivp(rates, span, start, "DOP853", times, rtol=1e-13, atol=1e-13).y.T


DRIVEN = "1.5*y - x*y", "-2*sin(x) + 0.1*u"


def test_a_simulation_agrees_with_scipy():
    (system, integrator), times = system_of(*DRIVEN), np.array([0, 0.01, 0.5, 2.0, 2.2, 3.0])
    field, start = system.field(system.values), np.array([0.3, -1.0])
    ends = integrator.simulate(field, start, intervals_of(times), 1000)
    assert ends[:-1] == pytest.approx(reference((0, 3), start, system.values, times)[1:], abs=1e-8)


def test_shots_and_their_derivatives_agree_with_scipy_beyond_one_tile():
    rng, (system, integrator) = np.random.default_rng(0), system_of(*DRIVEN)
    times, starts = np.cumsum(rng.uniform(0, 0.4, 200) ** 4) * 2, rng.normal(size=(200, 2))
    shots = integrator.shoot(system.field(system.values), starts, intervals_of(times))
    for row in 0, 130, np.diff(times).argmax():
        point, steps = np.append(starts[row], system.values), 1e-5 * np.eye(5)

        def end(point, row=row):
            return reference(times[row : row + 2], point[:2], point[2:])[-1]

        slopes = [(end(point + each) - end(point - each)) / 2e-5 for each in steps]
        assert shots[row] == pytest.approx(np.column_stack([end(point), *slopes]), abs=1e-7)


def test_derivatives_stay_right_after_a_fast_phase_is_over():
    system, integrator = system_of("100*(y - x)", "0*y")
    intervals = intervals_of(np.array([0, 0.2]), 1e-4)
    shots = integrator.shoot(system.field(system.values), np.ones((2, 2)), intervals)
    assert shots[0, 0, :3] == pytest.approx([1, 0, 1], abs=0.02)


@pytest.mark.parametrize("rate", ["x*x*x", "-1e9*(x - sin(u))"], ids=["explodes", "stiff"])
def test_a_hopeless_candidate_is_given_up(rate):
    system, integrator = system_of(rate, "y")
    shots = integrator.shoot(
        system.field(system.values), np.full((4, 2), 5.0), intervals_of(np.arange(4.0), 1e-6)
    )
    assert np.isnan(shots[:3, :, 0]).all()


def test_the_filter_and_smoother_solve_the_linear_problem():
    rng, count, size = np.random.default_rng(1), 7, 2
    shots, states = rng.normal(size=(count, size, 4)), rng.normal(size=(count, size))
    observed, noise = rng.normal(size=(count, size)), rng.uniform(0.1, 1, (2, count, size))
    observed[[0, 2, 2, 5], [0, 0, 1, 1]] = np.nan
    durations, prior, change = np.array([1, 1, 1, 0, 1, 1, 0.0]), np.array([2.0, 3.0]), 0.7

    # The changes of all states solve `links @ changes = offsets + errors`.
    links, offsets, spreads = np.eye(count * size), np.zeros((count, size)), [prior] * count
    for at in np.flatnonzero(durations):
        links[2 * at + 2 : 2 * at + 4, 2 * at : 2 * at + 2] = -shots[at, :, 1:3]
        offsets[at + 1] = shots[at, :, 0] - states[at + 1] + change * shots[at, :, 3]
        spreads[at + 1] = noise[1, at]
    solve, seen = np.linalg.inv(links), np.isfinite(observed).ravel()
    mean, covariance = solve @ offsets.ravel(), solve @ block_diag(*map(np.diag, spreads)) @ solve.T
    joint = (covariance + np.diag(noise[0].ravel()))[seen][:, seen]
    residuals = ((observed - states).ravel() - mean)[seen]
    weighted = np.linalg.solve(joint, residuals)

    passed = kalman.filtered(shots, states, observed, noise, durations, prior)
    changes, errors, expected = kalman.smoothed(shots, passed, durations, np.array([1, change]))
    assert np.square(passed.whitened @ [1, change]).sum() == pytest.approx(residuals @ weighted)
    assert np.log(passed.variances.ravel()[seen]).sum() == pytest.approx(
        np.linalg.slogdet(joint)[1]
    )
    assert changes.ravel() == pytest.approx(mean + covariance[:, seen] @ weighted)
    assert errors[0].ravel()[seen] == pytest.approx(weighted)
    assert expected[0].ravel()[seen] == pytest.approx(np.diag(np.linalg.inv(joint)))
    moved, effects = np.flatnonzero(durations), solve[seen]
    assert errors[1, moved] == pytest.approx((weighted @ effects).reshape(count, size)[moved + 1])
    squares = np.diag(effects.T @ np.linalg.solve(joint, effects)).reshape(count, size)
    assert expected[1, moved] == pytest.approx(squares[moved + 1])
