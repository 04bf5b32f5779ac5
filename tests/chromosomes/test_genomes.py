import math

import numba
import numpy as np
import pytest

import gp
from gp.engine.context import Context


def sample(genome, count=3000):
    return genome.unpack(genome.create(count, Context(genome, seed=1)))


@numba.njit
def weighted(row):
    return row[0] + 1000 * row[-1]


@pytest.mark.parametrize(
    ("genome", "individual", "row"),
    [
        (gp.Bits(66), [1, *[0] * 64, 1], [1, *[0] * 64, 1]),
        (gp.Text(2, "xyz"), "zy", [2, 1]),
        (gp.Integers(2, -5, 5), [-5, 3], [-5, 3]),
        (gp.Reals(2, 0, 1), [0.25, 1], [0.25, 1.0]),
        (gp.BinaryReals(2, 0, 3, bits=2), [2, 3], [2.0, 3.0]),
        (gp.Permutation([10, 20, 30]), [30, 10, 20], [30, 10, 20]),
        (gp.Permutation([{"a": 1}, [2]]), [[2], {"a": 1}], [1, 0]),
        (gp.Mixed({"a": [8, 16], "b": ["x", "y"]}), {"b": "y", "a": 16}, [16.0, 1.0]),
    ],
    ids=repr,
)
def test_what_each_form_of_fitness_sees(genome, individual, row):
    seen = []
    for fitness in (lambda x: seen.append(x) or 0, gp.batch(lambda x: seen.append(x) or [0])):
        gp.Problem(genome, fitness, "max").evaluate([individual])
    assert seen[0] == individual
    assert (seen[1].tolist(), seen[1].dtype) == ([row], np.array(row).dtype)
    assert gp.Problem(genome, weighted, "max").evaluate([individual]) == row[0] + 1000 * row[-1]


def test_random_individuals_are_even_and_reach_their_bounds():
    assert np.mean(sample(gp.Bits(70)), axis=0) == pytest.approx(0.5, abs=0.04)
    assert np.bincount(np.ravel(sample(gp.Integers(1, 0, 2)))) == pytest.approx(1000, rel=0.1)
    assert len(set(map(tuple, sample(gp.Permutation(4))))) == 24
    mixed = sample(gp.Mixed({"n": range(3), "rate": (1e-4, 1.0, "log"), "x": gp.Reals(1, 2, 4)}))
    assert np.bincount([each["n"] for each in mixed]) == pytest.approx(1000, rel=0.1)
    assert np.mean([math.log10(each["rate"]) for each in mixed]) == pytest.approx(-2, abs=0.1)
    assert np.mean([each["x"] for each in mixed]) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("bits", [1, 3, 9])
def test_binary_and_gray_codes(bits):
    levels = [[level] for level in range(2**bits)]
    for gray in (False, True):
        genome = gp.BinaryReals(1, 0, 2**bits - 1, bits, gray)
        codes = np.array(genome.to_deap(genome.pack(levels)))
        assert np.array(genome.unpack(genome.pack(levels))) == pytest.approx(np.array(levels))
        if gray:
            assert (abs(np.diff(codes, axis=0)).sum(axis=1) == 1).all()
        else:
            assert [[int("".join(map(str, code)), 2)] for code in codes] == levels


def squares(numbers):
    return sum((number - 37) ** 2 for number in numbers)


def badness(settings):
    rate = abs(math.log10(settings["rate"]) + 5)
    return rate + abs(settings["depth"] - 7) + (settings["kind"] != "c")


@pytest.mark.parametrize(
    ("genome", "loss", "target"),
    [
        (gp.Integers(8, -1000, 1000), squares, 0),
        (gp.Reals(8, -100, 100), squares, 1e-6),
        (gp.BinaryReals(3, -100, 100), squares, 1e-4),
        (gp.Permutation(20), lambda order: sum(abs(i - item) for i, item in enumerate(order)), 0),
        (
            gp.Mixed({"rate": (1e-8, 1, "log"), "depth": (1, 30), "kind": list("abcd")}),
            badness,
            0.01,
        ),
    ],
    ids=lambda each: type(each).__name__,
)
def test_the_defaults_solve_easy_problems(genome, loss, target):
    for seed in range(3):
        assert gp.evolve(gp.Problem(genome, loss, "min", target), seed=seed).stopped_by == "target"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gp.Bits(0), "n must be at least 1"),
        (lambda: gp.Integers(2, 0.5, 3), "low must be a whole number"),
        (lambda: gp.Integers(2, 0, 2**60), "high must be from"),
        (lambda: gp.Reals(2, [0, 5], 3), "gene 1 has 5.0 and 3.0"),
        (lambda: gp.Reals(2, [0, 0, 0], 3), "one number or 2"),
        (lambda: gp.Reals(2, 0, math.inf), "high must be from"),
        (lambda: gp.Text(2, ["ab"]), "single letters"),
        (lambda: gp.Permutation([]), "at least one"),
        (lambda: gp.Permutation({"a", "b"}), "fixed order"),
        (lambda: gp.Mixed({"a": ("x", "y")}), "gene 'a'.*list of choices"),
        (lambda: gp.Mixed({"a": (0, 1, "log")}), "above 0"),
        (lambda: gp.Mixed({"a": (2, 1)}), "gene 'a'.*at most high"),
        (lambda: gp.Reals(1, 0, 1).pack([[math.nan]]), "is nan"),
        (lambda: gp.Reals(1, 0, 1).pack([["0.5"]]), "are numbers"),
        (lambda: gp.Integers(1, 0, 9).pack([[1.5]]), "is 1.5"),
        (lambda: gp.Integers(1, 0, 9).pack([[10]]), "is 10"),
        (lambda: gp.Text(1, "ab").pack(["c"]), "'c' is not in the alphabet"),
        (lambda: gp.Permutation("abc").pack(["aab"]), "one 'a' too many"),
        (lambda: gp.Mixed({"a": (1, 3)}).pack([{"a": 4}]), "gene 'a'"),
        (lambda: gp.Mixed({"a": (1, 3)}).pack([{"b": 1}]), "dict of"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize(
    ("individual", "surplus"), [(["a", [1], "a", "a"], "'a'"), (["a", [2], "a", "b"], r"\[2\]")]
)
def test_a_permutation_names_the_item_that_is_one_too_many(individual, surplus):
    genome = gp.Permutation(["a", [1], "b", "a"])
    assert genome.pack([["b", "a", [1], "a"]]).tolist() == [[2, 0, 1, 3]]
    with pytest.raises(ValueError, match=f"one {surplus} too many"):
        genome.pack([genome.items, individual])


@pytest.mark.parametrize(
    ("kind", "arguments"), [(gp.Bits, [9]), (gp.Reals, [3, 0, 1]), (gp.Permutation, [5])]
)
def test_a_subclass_inherits_the_default_operators(kind, arguments):
    derived, base = type("Derived", (kind,), {})(*arguments), kind(*arguments)
    assert repr(derived.defaults()) == repr(base.defaults())
    assert derived.constrained_defaults() == base.constrained_defaults() != {}
