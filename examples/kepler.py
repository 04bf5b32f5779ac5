"""Kepler's third law from the eight planets, as in `python -m gp fit planets --target period`.

Distances are semi-major axes in astronomical units and periods are in years, as commonly
published.
"""

import pandas as pd

import gp

planets = gp.read_table("planets")
model = gp.SymbolicRegressor(generations=100, random_state=0)
model.fit(planets[["distance"]], planets["period"])
print(model.front_.to_string(index=False))
print("period =", model.sympy())

[years] = model.predict(pd.DataFrame({"distance": [2.77]}))
print(f"Ceres, at 2.77 au, should take {years:.1f} years. It takes 4.6.")
gp.report(model, "kepler.html", title="Kepler's third law")
