"""A week's roster: a shift for each nurse and day, as liked as the ward's rules allow."""

from itertools import pairwise

import gp

SHIFTS = ["off", "early", "late", "night"]
NEEDED = {"early": 2, "late": 1, "night": 1}
DISLIKE = {
    "A": {"off": 0, "early": 1, "late": 4, "night": 6},
    "B": {"off": 0, "early": 5, "late": 1, "night": 3},
    "C": {"off": 0, "early": 4, "late": 3, "night": 1},
    "D": {"off": 0, "early": 2, "late": 2, "night": 7},
    "E": {"off": 0, "early": 3, "late": 5, "night": 2},
    "F": {"off": 0, "early": 1, "late": 3, "night": 5},
}
DAYS, MAX_SHIFTS = 7, 5


def weeks(roster):
    return {nurse: roster[row * DAYS : (row + 1) * DAYS] for row, nurse in enumerate(DISLIKE)}


def dislike(roster):
    return sum(DISLIKE[nurse][shift] for nurse, week in weeks(roster).items() for shift in week)


# Each rule returns numbers that must be at most 0. Counts guide the search better than yes or no.
def understaffed(roster):
    days = [roster[day::DAYS] for day in range(DAYS)]
    return [needed - day.count(shift) for day in days for shift, needed in NEEDED.items()]


def overworked(roster):
    return [DAYS - week.count("off") - MAX_SHIFTS for week in weeks(roster).values()]


def early_after_night(roster):
    return sum(list(pairwise(week)).count(("night", "early")) for week in weeks(roster).values())


problem = gp.Problem(
    gp.Choices(len(DISLIKE) * DAYS, SHIFTS),
    dislike,
    "min",
    constraints=[understaffed, overworked, early_after_night],
)
result = gp.evolve(problem, generations=200, seed=1)

print(f"dislike {result.fitness:g}, all rules met: {result.feasible}")
for nurse, week in weeks(result.best).items():
    print(nurse, *(f"{shift:6}" for shift in week))
