import math
from fractions import Fraction

import numba
import numpy as np
import pytest

import gp


@numba.njit
def compiled_sum(row):
    return row.sum()


@numba.njit
def spoiling_sum(row):
    total = row.sum()
    row[:] = 1
    return total


def spoiling(genes):
    total = np.sum(genes, axis=-1)
    genes[:] = np.ones_like(genes)
    return total


SUMS = [sum, gp.batch(lambda table: table.sum(axis=1)), compiled_sum]


@pytest.mark.parametrize("fitness", SUMS)
def test_no_small_integer_wraps(fitness):
    problem = gp.Problem(gp.Bits(1000), fitness, "max")
    assert problem.evaluate([[1] * 1000, [0, 1] * 500]).tolist() == [1000, 500]
    assert problem.evaluate([]).shape == (0,)


def test_products_in_a_batch_do_not_wrap():
    problem = gp.Problem(gp.Bits(3), gp.batch(lambda table: (table * 2**40).sum(axis=1)), "max")
    assert problem.evaluate([[1, 1, 0]]).tolist() == [2**41]


@pytest.mark.parametrize("fitness", [*SUMS[1:], spoiling, gp.batch(spoiling), spoiling_sum])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_every_form_gives_the_same_run_even_if_it_edits_its_argument(fitness, n_jobs):
    settings = {"generations": 4, "population": 30, "seed": 5}
    expected = gp.evolve(gp.Problem(gp.Bits(130), sum, "max"), **settings)
    result = gp.evolve(gp.Problem(gp.Bits(130), fitness, "max"), **settings, n_jobs=n_jobs)
    assert (result.population, result.history) == (expected.population, expected.history)


@pytest.mark.parametrize("value", [2.5, (2.5,), [2.5], np.float32(2.5), Fraction(5, 2)])
def test_one_number_in_any_wrapping(value):
    result = gp.evolve(gp.Problem(gp.Bits(3), lambda bits: value, "max"), generations=1)
    assert result.fitness == 2.5
    assert type(result.fitness) is float


@pytest.mark.parametrize(
    ("value", "direction"), [(None, "min"), ("2", "min"), (1j, "min"), ((1, 2, 3), ("min", "min"))]
)
def test_a_bad_value_fails_on_the_first_call(value, direction):
    calls = []

    def judge(bits):
        calls.append(bits)
        return value

    with pytest.raises((TypeError, ValueError), match="judge returned") as error:
        gp.evolve(gp.Problem(gp.Bits(3), judge, direction))
    assert repr(value) in str(error.value)
    assert len(calls) == 1


def test_a_batch_must_return_a_value_for_each():
    with pytest.raises(ValueError, match="one value or row for each"):
        gp.evolve(gp.Problem(gp.Bits(3), gp.batch(np.sum), "max"))


def test_an_exception_names_the_individual():
    with pytest.raises(ZeroDivisionError) as error:
        gp.evolve(gp.Problem(gp.Bits(2), lambda bits: 1 / sum(bits), "max"), seed=1)
    assert "[0, 0]" in error.value.__notes__[0]


def test_an_exception_in_a_compiled_fitness_surfaces():
    inverse = numba.njit(lambda row: 1 / row[0])
    with pytest.raises(ZeroDivisionError):
        gp.evolve(gp.Problem(gp.Bits(2), inverse, "max"), seed=1, n_jobs=2)


def test_a_compiled_fitness_with_two_objectives_and_a_compiled_constraint():
    both = numba.njit(lambda row: (row[0], row[1] / 2))
    problem = gp.Problem(
        gp.Integers(2, 0, 9), both, ("max", "max"), constraints=numba.njit(lambda row: row[0] < 4)
    )
    assert problem.evaluate([[1, 3]]).tolist() == [[1, 1.5]]
    assert gp.evolve(problem, generations=10, seed=1).front == [[3, 9]]


def test_a_function_that_numba_cannot_compile_is_named():
    @numba.njit
    def needs_two(row, other):
        return row[other]

    with pytest.raises(TypeError, match="needs_two must compile for one argument"):
        gp.evolve(gp.Problem(gp.Bits(2), needs_two, "max"))


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2], [2, 1, 0], [1, 2, 0]])
@pytest.mark.parametrize("objectives", [1, 2])
def test_nan_ranks_last(order, objectives):
    losses = [1, math.nan, 5]
    problem = gp.Problem(
        gp.Integers(1, 0, 2), lambda genes: [losses[genes[0]]] * objectives, ("min",) * objectives
    )
    initial = [[gene] for gene in order]
    result = gp.evolve(problem, initial=initial, population=3, generations=3, seed=1)
    assert result.front == [[0]]
    assert np.isfinite(result.history.select("mean")).all()


def test_all_nan_is_an_error():
    with pytest.raises(ValueError, match="NaN for all"):
        gp.evolve(gp.Problem(gp.Bits(3), lambda bits: math.nan, "min"), generations=2)


def test_the_cache_is_off_unless_asked_for_and_counts_real_calls():
    for cache, expected in [(True, 8), (False, 101)]:  # the best is scored once more
        calls = []
        problem = gp.Problem(
            gp.Bits(3), lambda b, c=calls: c.append(b) or sum(b), "max", cache=cache
        )
        result = gp.evolve(problem, population=100, generations=5 * cache, seed=1)
        assert result.evaluations == len(calls) == expected


def test_the_cache_changes_nothing_but_the_count():
    plain, cached = (
        gp.evolve(gp.Problem(gp.Bits(12), sum, "max", cache=cache), generations=20, seed=1)
        for cache in (False, True)
    )
    assert plain.population == cached.population
    assert cached.evaluations < plain.evaluations


@pytest.mark.parametrize("genome", [gp.Bits(4096), gp.Reals(4096, 0, 1)], ids=["bits", "reals"])
def test_a_batch_is_bounded_by_its_genes_however_they_are_packed(genome):
    sizes = []
    fitness = gp.batch(lambda table: sizes.append(table.nbytes) or table[:, 0])
    gp.evolve(gp.Problem(genome, fitness, "max"), generations=0)
    assert max(sizes) == 2**20


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda table: table.sum(axis=0), r"shape \(7,\) for 20 individuals.*\(20,\)"),
        (lambda table: table, r"shape \(20, 7\).*one number.*\(20, 1\)"),
        (lambda table: [1, 2], "list of length 2 for 20"),
        (lambda table: 5, "returned 5 for 20"),
    ],
)
def test_a_batch_of_the_wrong_shape_is_told_its_shape(function, words):
    with pytest.raises(ValueError, match=words):
        gp.evolve(gp.Problem(gp.Bits(7), gp.batch(function), "max"), population=20)


@pytest.mark.parametrize("on_error", ["raise", "last"])
def test_no_individual_is_blamed_for_what_numba_cannot_compile(on_error):
    prices = {0: 1, 1: 2}
    problem = gp.Problem(gp.Bits(2), numba.njit(lambda row: prices[row[0]]), "max")
    with pytest.raises(TypeError, match=r"Leave out numba\.njit") as caught:
        gp.evolve(problem.replace(on_error=on_error))
    assert not hasattr(caught.value, "__notes__")


@pytest.mark.parametrize(
    "genome", [gp.Integers(5, 0, 3), gp.Choices(5, ["on", "off"]), gp.Text(5)], ids=repr
)
def test_one_individual_in_place_of_a_list_is_told_so(genome):
    problem, [one] = gp.Problem(genome, len, "max"), genome.random(1)
    with pytest.raises((TypeError, ValueError), match="Wrap a single individual in a list"):
        problem.evaluate(one)
    with pytest.raises((TypeError, ValueError), match="Wrap a single individual in a list"):
        gp.evolve(problem, initial=one)
