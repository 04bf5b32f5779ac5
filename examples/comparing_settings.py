"""How hard should selection press? Three tournament sizes on a rugged landscape, ten seeds each."""

import gp

problem = gp.problems.nk(60, 4)
runs = {
    f"tournament of {size}": [
        gp.evolve(problem, select=gp.tournament(size), max_evaluations=6000, seed=seed)
        for seed in range(10)
    ]
    for size in (2, 4, 16)
}

final = gp.compare(runs).groupby("setting", sort=False).last()
print(final[["median", "verdict", "p_value", "effect_size"]].round(3).to_string())
gp.report(runs, "comparison.html")
