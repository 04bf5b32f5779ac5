import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import gp
from gp.worlds import blocks

TIDY = "(EQ (DU (MT CS) (EQ CS TB)) (DU (MS NN) (NOT NN)))"


@pytest.fixture(scope="module")
def problem():
    return gp.problems.block_stacking()


@pytest.mark.parametrize(
    ("text", "solved"),
    [
        ("(EQ (MT CS) NN)", 0),
        ("(MS TB)", 1),
        ("(EQ (MS NN) (EQ (MS NN) (MS NN)))", 4),
        ("(DU (MS NN) (NOT NN))", 10),
        ("(EQ (DU (MT CS) (NOT CS)) (DU (MS NN) (NOT NN)))", 166),
        (TIDY, 166),
    ],
)
def test_kozas_programs_score_as_published(problem, text, solved):
    assert problem.evaluate([problem.genome.parse(text)]).tolist() == [solved]


def test_the_starts_are_distinct_and_of_three_kinds(problem):
    starts = problem.genome.starts
    wrong = np.minimum(starts[:, blocks.HEIGHT] - starts[:, blocks.RIGHT], 2)
    assert len(np.unique(starts, axis=0)) == 166
    assert Counter(wrong.tolist()) == {0: 10, 1: 8, 2: 148}


def test_compiled_scores_agree_with_python_on_random_programs(problem):
    world = problem.genome
    for program in world.random(60, seed=0):
        for start in (3, 14, 100):
            np.testing.assert_array_equal(program(start), world.play(program, start)[-1])


@pytest.mark.parametrize("seed", range(3))
def test_defaults_solve_every_start(problem, seed):
    assert gp.evolve(problem, seed=seed).fitness == 166


def fewest_moves_by_search(word, stack):
    level, moves = {stack}, 0
    while word not in level:
        onto = {each + letter for each in level for letter in Counter(word) - Counter(each)}
        level, moves = onto | {each[:-1] for each in level}, moves + 1
    return moves


@pytest.mark.parametrize("word", ["A", "AAA", "NOON", "ABACA"])
def test_the_target_is_the_fewest_moves_for_any_word(word):
    problem = gp.problems.block_stacking(word, moves=True)
    stacks = ["".join(word[i] for i in blocks.stack_of(each)) for each in problem.genome.starts]
    fewest = sum(fewest_moves_by_search(word, stack) for stack in stacks)
    assert problem.target == (len(set(stacks)), fewest)
    assert problem.evaluate([TIDY]).tolist() == [[len(stacks), fewest]]


def test_loop_limits_grow_with_the_word():
    problem = gp.problems.block_stacking("ANTIDISESTABLISHMENTARIANISM")
    assert problem.evaluate([TIDY])[0] == problem.target


def test_moves_as_an_objective_finds_the_fewest():
    problem = gp.problems.block_stacking(moves=True)
    assert gp.evolve(problem, seed=0).fitness == tuple(problem.evaluate([TIDY])[0])


def test_size_is_the_last_objective():
    assert gp.problems.block_stacking(size=True).evaluate([TIDY]).tolist() == [[166, 12]]


def test_the_view_plays_one_block_at_a_time(problem):
    view = json.loads(json.dumps(problem.view(problem.genome.parse(TIDY))))
    assert (view["kind"], len(view["plays"])) == ("blocks", 4)
    for play in view["plays"]:
        assert play["solved"]
        assert len(play["stacks"]) == play["fewest_moves"] + 1
        assert play["stacks"][-1] == list(range(9))
        assert all(a == b[:-1] or b == a[:-1] for a, b in pairwise(play["stacks"]))
