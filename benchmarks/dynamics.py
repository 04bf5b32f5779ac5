"""Differential equations from one trajectory: ODEBench and further systems, beside PySINDy.

    python -m benchmarks.dynamics ODEBENCH_JSON [--part development|held-out|further] [--noise 0.05]

Each system gives 150 even points, each multiplied by 1 + noise*N(0, 1). A result counts if SciPy's
solution of it has a variance-weighted R² above 0.9 against the clean trajectory, from the same
start and from the system's other one. Every third system of ODEBench is held out from development.
"""

import argparse
import itertools
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from scipy.integrate import ODEintWarning, odeint

import gp

Rates = Callable[[np.ndarray], Any]

TIMES = np.linspace(0, 10, 150)
FURTHER = {
    "drained tank": (["0.4 - 0.5*sqrt(x0)"], [[9.0], [3.0]]),
    "radiative cooling": (["0.02*(1.3**4 - x0**4)"], [[3.0], [0.4]]),
    "saturated elimination": (["-1.5*x0/(2 + x0)"], [[10.0], [5.0]]),
    "consecutive reactions": (["-0.8*x0", "0.8*x0 - 0.3*x1**2"], [[3.0, 0.1], [1.0, 2.0]]),
    "chemostat": (
        ["0.3*(5 - x0) - 1.6*x0*x1/(1 + x0)", "0.8*x0*x1/(1 + x0) - 0.3*x1"],
        [[5.0, 0.2], [2.0, 1.0]],
    ),
    "FitzHugh-Nagumo": (
        ["3*(x0 - x0**3/3 + x1)", "-(x0 - 0.2 + 0.2*x1)/3"],
        [[-1.0, 1.0], [0.5, -0.5]],
    ),
    "Toda oscillator": (["x1", "2*(1 - exp(x0)) - 0.1*x1"], [[1.5, 0.0], [-1.0, 1.0]]),
    "rigid body": (["x1*x2", "-x0*x2", "-0.51*x0*x1"], [[0.2, 1.0, 1.0], [1.0, 0.3, 1.4]]),
    "food chain": (
        ["x0*(1.5 - x1)", "x1*(0.8*x0 - 1 - 0.6*x2)", "x2*(0.5*x1 - 0.7)"],
        [[1.0, 0.6, 1.2], [2.0, 1.0, 0.5]],
    ),
    "coupled springs": (
        ["x1", "-3*x0 + x2", "x3", "1.5*x0 - 2*x2 - 0.2*x3"],
        [[1.0, 0.0, -0.3, 0.5], [0.0, 1.0, 1.0, 0.0]],
    ),
}


def systems(path: Path, part: str) -> dict[str, tuple[list[str], list[list[float]]]]:
    if part == "further":
        return FURTHER
    return {
        str(each["id"]): (each["equations"], each["initial_conditions"])
        for each in json.loads(path.read_text())
        if (each["id"] % 3 == 0) == (part == "held-out")
    }


def compiled(equations: list[Any]) -> Rates:
    symbols = sympy.symbols(f"x:{len(equations)}")
    return sympy.lambdify([symbols], [sympy.sympify(str(each)) for each in equations])


def solved(rates: Rates, start: Any, tolerance: float = 1e-11) -> np.ndarray:
    """All NaN if SciPy fails."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("error", ODEintWarning)
        try:
            return odeint(
                lambda x, _: rates(x),
                start,
                TIMES,
                rtol=tolerance,
                atol=tolerance / 100,
                mxstep=3000,
            )
        except ODEintWarning:
            return np.full((len(TIMES), len(start)), np.nan)


def r_squared(truth: np.ndarray, path: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        share = np.sum((truth - path) ** 2) / np.sum((truth - truth.mean(axis=0)) ** 2)
    return float(1 - share) if np.isfinite(share) else -np.inf


def ours(X: np.ndarray, seconds: float | None) -> tuple[Rates, str]:
    ode = gp.SymbolicODE(max_time=seconds, n_jobs=1, random_state=0, progress=False).fit(X, t=TIMES)
    return compiled(list(ode.sympy().values())), ode.text(4).replace("\n", "; ")


def pysindy(X: np.ndarray, _: float | None) -> tuple[Rates, str]:
    """The best of 18 settings, by how well the simulation follows the given points."""
    import pysindy as ps

    def fitted(degree: int, threshold: float, smooths: bool) -> Rates:
        method = ps.SmoothedFiniteDifference() if smooths else ps.FiniteDifference(order=4)
        model = ps.SINDy(ps.STLSQ(threshold), ps.PolynomialLibrary(degree), method).fit(X, t=TIMES)
        coefficients, powers = model.coefficients(), model.feature_library.powers_
        return lambda x: coefficients @ np.prod(x**powers, axis=1)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        settings = itertools.product((1, 2, 3), (0.005, 0.05, 0.2), (False, True))
        models = list(itertools.starmap(fitted, settings))
    return max(models, key=lambda each: r_squared(X, solved(each, X[0], 1e-6))), ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("odebench", type=Path)
    parser.add_argument(
        "--part", choices=("development", "held-out", "further"), default="development"
    )
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--time", type=float, default=10.0, help="0 for the default budget")
    parser.add_argument("--only", nargs="+", help="the systems' numbers or names")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    methods = {"gp": ours} | ({} if arguments.no_peer else {"PySINDy": pysindy})
    results: dict[str, list[list[float]]] = {name: [] for name in methods}
    ours(np.exp(-TIMES[:, None]), 0.5)  # compiles
    for seed, (name, (equations, starts)) in enumerate(
        systems(arguments.odebench, arguments.part).items()
    ):
        if arguments.only and name not in arguments.only:
            continue
        truths = [solved(compiled(equations), start) for start in starts]
        X = truths[0] * np.random.default_rng(seed).normal(1, arguments.noise, truths[0].shape)
        for method, fit in methods.items():
            started = time.process_time()
            rates, text = fit(X, arguments.time or None)
            seconds = time.process_time() - started
            same, other = (r_squared(each, solved(rates, each[0])) for each in truths)
            results[method].append([same > 0.9, other > 0.9, seconds])
            print(
                f"{name:>3} {method:8}{same:9.3g}{other:10.3g}{seconds:5.1f} s  {text}", flush=True
            )
    for method, rows in results.items():
        same, other, seconds = np.sum(rows, axis=0)
        print(
            f"{method}: of {len(rows)}, {same:.0f} from the same start and {other:.0f} from the "
            f"other, in {seconds:.0f} s"
        )


if __name__ == "__main__":
    main()
