"""Packing a rucksack: first with a constraint of your own, then as a built-in problem."""

import gp

ITEMS = ["tent", "stove", "map", "water", "camera", "boat"]
WEIGHTS = [15, 3, 2, 5, 9, 20]
VALUES = [15, 7, 10, 5, 8, 17]
CAPACITY = 30


def value(chosen):
    return sum(worth for worth, bit in zip(VALUES, chosen, strict=True) if bit)


def excess_weight(chosen):
    return sum(weight for weight, bit in zip(WEIGHTS, chosen, strict=True) if bit) - CAPACITY


by_hand = gp.Problem(gp.Bits(len(ITEMS)), value, "max", constraints=excess_weight)
built_in = gp.problems.knapsack(WEIGHTS, VALUES, CAPACITY)

for problem in (by_hand, built_in):
    result = gp.evolve(problem, generations=20, seed=1)
    packed = [item for item, bit in zip(ITEMS, result.best, strict=True) if bit]
    print(f"{problem}\n  {', '.join(packed)}: worth {result.fitness:g}")
