"""What holds for every encoding."""

import copy
import pickle
from functools import partial

import numba
import numpy as np
import pytest
from deap import tools

import gp
from gp.engine.context import Context
from gp.trees.evaluation.interpreter import interpret

ENCODINGS = [gp.Grammar, gp.Cartesian, gp.Linear, gp.Stack]
NUMBERS = gp.PrimitiveSet(["x", "y"], ["+", "-", "*", "neg"], constants=(-1, 1))
MIXED = gp.PrimitiveSet(["x", "y"], ["+", "*", "<", "and", "if"], output=bool)
X = np.random.default_rng(0).uniform(-1, 1, (20, 2))
Y = X[:, 0] ** 3 + np.sin(3 * X[:, 1])
SHORT = {"population": 40, "seed": 1, "progress": False}

pytestmark = pytest.mark.parametrize("encoding", ENCODINGS)


def curve(encoding):
    return gp.problems.regression(NUMBERS, X, Y, genome=encoding)


def varied(genome, rounds=10, count=60):
    """Genes after several rounds of the default operators."""
    context, settings = Context(genome, 0), genome.defaults()
    genes = genome.create(count, context)
    for context.generation in range(1, rounds + 1):
        if settings["crossover"]:
            settings["crossover"].cross(genes, np.arange(count).reshape(-1, 2), context)
        settings["mutate"].mutate(genes, np.arange(count), context)
    return genes


@pytest.mark.parametrize("pset", [NUMBERS, MIXED], ids=["numbers", "mixed"])
def test_programs_are_well_typed_and_their_text_parses_back(encoding, pset):
    genome = encoding(pset)
    genes = varied(genome)
    programs = genome.unpack(genes)
    assert max(map(len, programs)) > 5
    assert np.array_equal(genome.pack(programs), genes)  # which also checks the bounds
    for program in programs:
        assert genome.vocabulary.to_row(list(program)).tobytes() == program.packed
        assert genome.parse(str(program)).packed == program.packed
        assert type(program(0.5, -2.0)) is pset.ret


def test_the_compiled_fitness_agrees_with_the_interpreter(encoding):
    problem = curve(encoding)
    programs = problem.genome.unpack(varied(problem.genome))
    results = [[interpret(p.row, p.vocabulary, case) for case in X.tolist()] for p in programs]
    assert problem.evaluate(programs) == pytest.approx(((results - Y) ** 2).mean(axis=1))
    assert np.array([program(*X.T) for program in programs]) == pytest.approx(np.array(results))


def test_a_child_keeps_its_parents_score_only_if_it_is_the_same_program(encoding):
    genome = encoding(NUMBERS)
    genes, context, parents = varied(genome), Context(genome, 1), np.arange(300) % 50
    children = genes[parents]
    gp.uniform_reset(0.05).mutate(children, np.arange(300), context)
    pairs = zip(genome.unpack(children), genome.unpack(genes[parents]), strict=True)
    same = np.array([child.packed == parent.packed for child, parent in pairs])
    kept = ~genome.changed(children, genes, parents)
    assert not (kept & ~same).any()
    assert kept.sum() >= 0.9 * same.sum() > 20


@pytest.mark.parametrize("pset", [NUMBERS, MIXED], ids=["numbers", "mixed"])
def test_a_program_without_genes_is_given_some(encoding, pset):
    genome = encoding(pset, **({"registers": 12} if encoding is gp.Linear else {}))
    for program in genome.random(20, seed=2):
        text = program.prefix()
        if len(program) > 1:
            assert genome.unpack(genome.pack([text]))[0].prefix() == text


def test_a_run_starts_from_a_text_and_an_edit_is_not_lost(encoding):
    problem = gp.problems.regression(NUMBERS, X, X[:, 0] * X[:, 1] + 0.5, genome=encoding)
    result = gp.evolve(problem, initial=["x*y + 0.5"], generations=0, **SHORT)
    assert result.fitness == 0
    edited = copy.deepcopy(result.best)
    edited[0:] = problem.genome.parse("x - y")
    assert problem.genome.unpack(problem.genome.pack([edited]))[0].infix() == "x - y"


def test_a_program_that_does_not_fit_is_refused_but_can_be_scored(encoding):
    problem, long = curve(encoding), " + ".join("x" * 80)
    with pytest.raises(ValueError, match=r"needs \d+ \w+ or more"):
        gp.evolve(problem, initial=[long], **SHORT)
    assert problem.evaluate([long])[0] == pytest.approx(np.mean((80 * X[:, 0] - Y) ** 2))


@numba.njit
def compiled_miss(program):
    return abs(program(3.0, 4.0) - 25.0)


@pytest.mark.parametrize("noisy", [False, True])
def test_a_plain_fitness_and_a_compiled_one_give_one_run(encoding, noisy):
    plain, compiled = (
        gp.evolve(
            gp.Problem(encoding(NUMBERS), fitness, "min", noisy=noisy), generations=4, **SHORT
        )
        for fitness in (compiled_miss.py_func, compiled_miss)
    )
    assert plain.history == compiled.history
    assert plain.fitness == compiled_miss.py_func(plain.best)
    assert len(plain.population) == 40


@pytest.mark.parametrize("islands", [None, 3])
def test_a_resumed_run_is_the_same_run(encoding, islands, tmp_path):
    run = partial(gp.evolve, islands=islands, **SHORT)
    whole, path = run(curve(encoding), generations=55), tmp_path / "run.ckpt"
    run(curve(encoding), generations=20, checkpoint=path)
    resumed = run(curve(encoding), generations=55, checkpoint=path, resume=True, n_jobs=1)
    assert resumed.history == whole.history
    assert str(resumed.best) == str(whole.best) == gp.read_checkpoint(path).best
    assert whole.fitness < whole.history[0]["best"]


def test_a_result_is_saved_pickled_drawn_and_started_from(encoding, tmp_path):
    problem = curve(encoding)
    result = gp.evolve(problem, generations=5, **SHORT)
    gp.save(result, tmp_path / "run.json")
    loaded = gp.load(tmp_path / "run.json")
    assert loaded.best(*X.T) == pytest.approx(result.best(*X.T))
    assert (
        gp.evolve(problem, initial=loaded.front, generations=0, **SHORT).fitness <= result.fitness
    )
    twin = pickle.loads(pickle.dumps(problem))
    assert gp.evolve(twin, generations=5, **SHORT).history == result.history
    assert str(pickle.loads(pickle.dumps(result.best))) == str(result.best)
    assert gp.draw(result.best).source.count("->") == len(result.best) - 1


def test_other_operators_and_objectives_fit(encoding):
    problem = gp.Problem(encoding(NUMBERS), lambda p: (abs(p(3.0, 4.0) - 25), len(p)), ("min",) * 2)
    result = gp.evolve(problem, crossover=tools.cxOnePoint, generations=5, **SHORT)
    assert len(result.front) > 1
    assert all(problem.fitness(each) == each.fitness.values for each in result.front)


def test_defaults_solve_the_multiplexer_and_the_quartic(encoding):
    best = gp.evolve(gp.problems.multiplexer(2, genome=encoding), seed=0).best
    for case in np.ndindex((2,) * 6):
        assert best(*map(bool, case)) == case[2 + case[0] + 2 * case[1]]
    x, pset = np.linspace(-1, 1, 20), gp.PrimitiveSet(["x"], ["+", "-", "*"])
    problem = gp.problems.regression(pset, x, x**4 + x**3 + x**2 + x, genome=encoding, target=1e-20)
    assert gp.evolve(problem, seed=0).best(2.0) == 30
