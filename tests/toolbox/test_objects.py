import copy
import random
from dataclasses import dataclass

import pytest

import gp
from gp.engine.individuals import Fitness, with_fitness
from gp.toolbox.clone import clone


@dataclass
class Team:
    members: list


def create(rng):
    return Team([rng.randrange(10) for _ in range(rng.randint(1, 3))])


def trade(first, second, rng):
    first.members[-1], second.members[0] = second.members[0], first.members[-1]
    return first, second


def hire(team, rng):
    team.members.insert(rng.randrange(len(team.members)), random.randrange(10))
    return team


def distance(team):
    missed = abs(sum(team.members) - 77)
    team.members.clear()  # a fitness may do as it likes with its copy
    return missed


def test_own_objects_evolve_repeatably_and_keep_their_true_fitness():
    problem = gp.Problem(gp.Objects(create, trade, hire), distance, "min", target=0)
    first, second = (gp.evolve(problem, seed=4) for _ in range(2))
    assert first.history == second.history
    assert sum(first.best.members) == 77
    assert all(abs(sum(t.members) - 77) == t.fitness.values[0] for t in first.population)


def test_the_cache_scores_equal_objects_once():
    seen = []
    genome = gp.Objects(lambda rng: (rng.randrange(3), 1), mutate=lambda pair, rng: pair[::-1])
    problem = gp.Problem(genome, lambda pair: seen.append(pair) or pair[0], "max", cache=True)
    assert gp.evolve(problem, generations=5, seed=0).best == (2, 1)
    assert len(seen) == len(set(seen))


@pytest.mark.parametrize(
    ("operators", "words"),
    [
        ({"mutate": lambda team, rng: None}, "None"),
        ({"mutate": lambda team, rng: (team,)}, "the mutant itself"),
        ({"crossover": lambda a, b, rng: a}, "two"),
        ({"crossover": lambda a, b, rng: (a, None)}, "two"),
    ],
)
def test_an_operator_that_returns_the_wrong_thing_is_refused(operators, words):
    with pytest.raises(TypeError, match=words):
        gp.evolve(gp.Problem(gp.Objects(create, **operators), distance, "min"))


@pytest.mark.parametrize("genes", [[1, 2.5, "a"], [[1], [2]]])
def test_a_clone_is_what_deepcopy_gives(genes):
    original = with_fitness(genes, Fitness((1.0,), (3.0,)))
    twin, expected = clone(original), copy.deepcopy(original)
    assert (type(twin), twin, vars(twin)) == (type(expected), expected, vars(expected))
    assert twin.fitness is not original.fitness
    assert not any(a is b for a, b in zip(twin, original, strict=True) if isinstance(a, list))
