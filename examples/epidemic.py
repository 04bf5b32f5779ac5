"""The equations of an epidemic, from 60 days of noisy counts with gaps.

The counts are simulated from Kermack and McKendrick's model, which the search is not told.
"""

import numpy as np
import pandas as pd
from scipy.integrate import odeint

import gp


def truth(state, _):
    susceptible, infected = state
    infections = 0.0004 * susceptible * infected
    return [-infections, infections - 0.13 * infected]


rng, days = np.random.default_rng(0), np.arange(60.0)
counts = odeint(truth, [995, 5], days) * rng.normal(1, 0.05, (60, 2))
counts[rng.random(counts.shape) < 0.15] = np.nan
table = pd.DataFrame(counts, columns=["S", "I"]).assign(day=days)

ode = gp.SymbolicODE(generations=20, random_state=0).fit(table, t="day")
print(ode.text())
print(ode.constants_.to_string(index=False))

for susceptible in 995, 600:
    peak = ode.simulate({"S": susceptible, "I": 5}, np.arange(200.0))[:, 1].max()
    print(f"With {susceptible} susceptible at first, at most {peak:.0f} are infected at once.")
gp.report(ode, "epidemic.html", title="An epidemic")
