"""Every method keeps the loop's promises, and solves what it is for."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from scipy.stats import entropy

import gp
from gp.chromosomes.methods import box, linkage
from gp.chromosomes.methods.gaussian import Gaussian

pytestmark = pytest.mark.filterwarnings("error")


def ripples(x):
    return sum(v * v + 10 - 10 * math.cos(2 * math.pi * v) for v in x)


def unequal_neighbours(genes):
    return sum(genes[i] != genes[i - 3] for i in range(len(genes)))


def displacement(order):
    return sum(abs(item - place) * (item % 3 + 1) for place, item in enumerate(order))


REALS, BITS = (gp.Reals(3, -5, 4), ripples), (gp.Bits(20), unequal_neighbours)
CASES = {
    "cma_es": (gp.cma_es(), *REALS),
    "differential_evolution": (gp.differential_evolution(), *REALS),
    "coordinate_search": (gp.coordinate_search(), *REALS),
    "p3": (gp.p3(), *BITS),
    "p3 on integers": (gp.p3(), gp.Integers(8, [-1] * 8, [0, 1, 2, 3] * 2), unequal_neighbours),
    "simulated_annealing": (gp.simulated_annealing(), gp.Permutation(6), displacement),
    "portfolio": (gp.portfolio([gp.genetic_algorithm(), gp.p3()], patience=2), *BITS),
    "nested portfolio": (
        gp.portfolio([gp.portfolio([gp.differential_evolution()], 1), gp.cma_es()], 1),
        *REALS,
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    method, genome, fitness = CASES[request.param]
    settings = {"method": method, "population": 24, "hall_of_fame": 3, "seed": 5}
    return gp.Problem(genome, fitness, "min"), settings


def outcome(result):
    return result.best, result.population, result.hall_of_fame, list(result.history)


@pytest.mark.parametrize("islands", [None, 2])
def test_a_larger_budget_extends_a_checkpoint_exactly(case, islands, tmp_path):
    problem, settings = case
    settings |= {"islands": islands}
    for budget in (30, 217, 700, 1500):
        saved = {"checkpoint": tmp_path / "run.ckpt", "resume": True}
        resumed = gp.evolve(problem, max_evaluations=budget, **settings, **saved)
        assert resumed.evaluations == budget
    assert outcome(resumed) == outcome(gp.evolve(problem, max_evaluations=budget, **settings))


def test_ask_and_tell_resume_within_a_generation(case, tmp_path):
    problem, settings = case
    settings |= {"generations": 3}
    told, numbers = problem.replace(fitness=None), []
    saved = {"checkpoint": tmp_path / "run.ckpt", "resume": True}
    saved["callback"] = lambda generation: numbers.append(generation.number)
    while not (run := gp.Evolution(told, **settings, **saved)).done:
        assert run.ask() == run.ask() and len(run.ask()) <= 24
        run.tell([problem.fitness(each) for each in run.ask()])
        run.close()
    assert outcome(run.result) == outcome(gp.evolve(problem, **settings))
    assert numbers == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["portfolio", "cma_es"])
@pytest.mark.parametrize("islands", [None, 2])
def test_workers_change_nothing(name, islands):
    method, genome, fitness = CASES[name]
    problem = gp.Problem(genome, fitness, "min")
    settings = {"method": method, "population": 16, "generations": 12, "islands": islands}
    alone, shared = (gp.evolve(problem, **settings, n_jobs=n, seed=1) for n in (1, 2))
    assert outcome(alone) == outcome(shared)


@pytest.mark.parametrize("at", range(48, 58))
def test_an_error_in_any_round_keeps_the_best_so_far(at):
    seen = []

    def fitness(x):
        seen.append(ripples(x) + 0 // (len(seen) - at))
        return seen[-1]

    with pytest.raises(ZeroDivisionError) as caught:
        gp.evolve(gp.Problem(REALS[0], fitness, "min"), method=gp.cma_es(), population=30, seed=1)
    result = caught.value.result
    assert result.fitness == result.history[-1]["best"] == min(seen)
    assert result.history[-1]["evaluations"] == at


def test_constraints_repair_and_nan_are_respected(case):
    problem, settings = case
    seen = []

    def fitness(genes):
        seen.append(genes)
        return math.nan if len(seen) % 7 == 0 else problem.fitness(genes)

    def repair(genes):
        return [*sorted(genes[:2]), *genes[2:]] if isinstance(genes[0], float) else genes

    options = {"constraints": lambda genes: genes[2] - genes[1] + 0.5, "repair": repair}
    harder = problem.replace(fitness=fitness, cache=True, **options)
    result = gp.evolve(harder, generations=20, **settings)
    valid = [each for n, each in enumerate(seen, 1) if n % 7 and each[2] - each[1] <= -0.5]
    assert result.fitness == min(map(problem.fitness, valid))
    assert list(map(repair, seen)) == seen == problem.genome.unpack(problem.genome.pack(seen))


@pytest.mark.parametrize("value", [0, math.inf, -1e308])
@pytest.mark.parametrize(
    ("genome", "method"),
    [
        *[
            (gp.Reals(n, low, high), method)
            for n, low, high in [(1, 2, 2), (3, [0, 7, -1e300], [1e-300, 7, 1e300])]
            for method in (gp.cma_es(), gp.differential_evolution(), gp.coordinate_search())
        ],
        *[(genome, gp.p3()) for genome in (gp.Bits(1), gp.Text(2, "a"), gp.Choices(2, 256))],
        *[(gp.Permutation(n), gp.simulated_annealing()) for n in (1, 2, 3)],
    ],
    ids=lambda each: repr(each)[:24],
)
@pytest.mark.parametrize("size", [1, 30])
def test_flat_fitnesses_and_tiny_spaces_spend_the_budget_in_bounds(genome, method, value, size):
    seen = []
    problem = gp.Problem(genome, lambda genes: seen.append(genes) or value, "min")
    gp.evolve(problem, method=method, population=size, max_evaluations=25 * size + 200, seed=1)
    assert len(genome.pack(seen)) == 25 * size + 200


@pytest.mark.parametrize(
    ("options", "settings", "genetic"),
    [
        ({}, {}, False),
        ({"constraints": sum, "cache": True}, {"generations": 3, "islands": 2}, False),
        ({}, {"population": 100}, True),
        ({}, {"mutation_rate": 1}, True),
        ({}, {"patience": 10}, False),
        ({}, {"convergence": 0}, True),
        ({}, {"method": None, "patience": None}, False),
        ({}, {"method": gp.cma_es(), "patience": 10}, False),
        ({"defaults": {"select": gp.rank()}}, {}, True),
        ({"defaults": {"method": gp.cma_es()}}, {"mutate": gp.gaussian()}, True),
        ({"defaults": {"select": gp.rank()}}, {"method": gp.cma_es()}, False),
        ({"noisy": True}, {}, True),
        ({"local_search": list}, {}, True),
    ],
)
def test_naming_a_part_of_the_genetic_algorithm_chooses_it(options, settings, genetic):
    run = gp.Evolution(gp.Problem(*REALS, "min", **options), **settings)
    assert (run.settings["method"] == gp.genetic_algorithm()) is genetic


@pytest.mark.parametrize(
    ("problem", "settings", "message"),
    [
        ((*REALS, "min"), {"method": gp.cma_es}, "cma_es without its brackets"),
        ((*REALS, "min"), {"method": "cma"}, "method must be one such as"),
        ((*BITS, "min"), {"method": gp.portfolio([gp.cma_es()])}, "works on Reals, not on Bits"),
        ((*REALS, ("min", "max")), {"method": gp.cma_es()}, "needs one objective"),
        ((*BITS, "min"), {"method": gp.p3(), "select": gp.rank()}, "no use for select=rank"),
        ((gp.Integers(2, 0, 999), sum, "min"), {"method": gp.p3()}, "256 values, not 1000"),
    ],
)
def test_a_method_that_does_not_fit_is_refused(problem, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.Evolution(gp.Problem(*problem), **settings)


def test_an_easy_run_is_the_genetic_algorithms_own():
    problem = gp.problems.onemax(60)
    plain = gp.evolve(problem, method=gp.genetic_algorithm(), seed=1)
    assert outcome(gp.evolve(problem, seed=1)) == outcome(plain)


def test_a_checkpoint_without_a_method_goes_on_with_its_own_defaults(tmp_path, monkeypatch):
    from gp.engine.checkpoints import identity

    whole, new = identity.identity_of, ("method", "statistics", "hall_of_fame")
    for number, direction in enumerate(["min", ["min"] * 4]):
        problem = gp.Problem(gp.Reals(4, 0, 1), sum if number == 0 else tuple, direction)
        old = {"method": gp.genetic_algorithm(), "seed": 1}
        old |= {"survive": gp.nsga2()} if number else {}
        with monkeypatch.context() as patch:
            patch.setattr(
                identity,
                "identity_of",
                lambda *a: {k: v for k, v in whole(*a).items() if k not in new},
            )
            gp.evolve(problem, generations=2, checkpoint=tmp_path / f"{number}", **old)
        for generations in (3, 4):
            saved = {"checkpoint": tmp_path / f"{number}", "resume": True}
            resumed = gp.evolve(problem, generations=generations, **saved)
        assert outcome(resumed) == outcome(gp.evolve(problem, generations=4, **old))


def test_convergence_ends_a_run_and_not_in_the_first_local_optimum():
    assert gp.evolve(gp.problems.rastrigin(10), convergence=1e-6, seed=0).fitness < 0.01
    problem = gp.Problem(gp.Permutation(8), lambda order: float(np.arange(8) @ order), "max")
    assert gp.evolve(problem, convergence=1e-6, generations=500, seed=1).stopped_by == "converged"


def test_patience_outlasts_the_first_local_optimum():
    problem = gp.problems.rastrigin(10).replace(target=None)
    assert np.median([gp.evolve(problem, patience=10, seed=n).fitness for n in range(5)]) < 1e-6


@pytest.mark.parametrize("genes", [5, 30])
def test_plateaus_take_little_longer_than_under_the_genetic_algorithm(genes):
    problem = gp.Problem(gp.Reals(genes, 0, 1), gp.batch(lambda x: (x > 0.9).sum(1)), "max", genes)
    ours, plain = (
        sum(gp.evolve(problem, method=method, seed=seed).evaluations for seed in range(7))
        for method in (None, gp.genetic_algorithm())
    )
    assert ours < 1.5 * plain


@pytest.mark.parametrize("attribute", ["parents", "chances"])
def test_another_method_says_that_it_selects_no_parents(attribute):
    *_, last = gp.Evolution(gp.Problem(*REALS, "min"), generations=1, seed=1)
    with pytest.warns(UserWarning, match=f"`{attribute}` belongs to the genetic algorithm"):
        getattr(last, attribute)


@pytest.mark.parametrize("spreads", [(None, 0), (0, None)])
def test_a_resumed_run_keeps_its_method_when_its_convergence_changes(spreads, tmp_path):
    problem, saved = gp.Problem(*REALS, "min"), {"checkpoint": tmp_path / "run", "resume": True}
    gp.evolve(problem, generations=2, convergence=spreads[0], seed=1, **saved)
    resumed = gp.evolve(problem, generations=4, convergence=spreads[1], **saved)
    whole = gp.evolve(problem, generations=4, convergence=spreads[0], seed=1)
    assert outcome(resumed) == outcome(whole)


def test_many_constrained_reals_get_the_genetic_algorithm():
    run = gp.Evolution(gp.Problem(gp.Reals(201, -5, 5), sum, "min", constraints=max))
    assert run.settings["method"] == gp.genetic_algorithm()


def test_a_checkpoint_of_another_method_is_refused(tmp_path):
    problem, saved = gp.Problem(*REALS, "min"), {"checkpoint": tmp_path / "run", "resume": True}
    gp.evolve(problem, method=gp.cma_es(), generations=1, **saved)
    with pytest.raises(ValueError, match=r"method was cma_es\(\), but is now portfolio"):
        gp.evolve(problem, **saved)


@pytest.mark.parametrize("name", ["cma_es", "differential_evolution", "p3", "simulated_annealing"])
def test_migrants_steer_the_search(name):
    method, genome, fitness = CASES[name]
    if isinstance(genome, gp.Permutation):  # one that the islands do not all solve at once
        genome, fitness = gp.Permutation(9), lambda order: hash(tuple(order)) % 10**6
    problem = gp.Problem(genome, fitness, "min")
    settings = {"method": method, "population": 24, "generations": 60, "islands": 3, "seed": 1}
    asked = [], []
    for calls, migration in zip(asked, (gp.ring(2), None), strict=True):
        watched = problem.replace(fitness=lambda x, calls=calls: calls.append(x) or fitness(x))
        gp.evolve(watched, migration=migration, **settings)
    assert sorted(asked[0]) != sorted(asked[1])


@pytest.mark.parametrize("seed", range(2))
def test_defaults_solve_a_rotated_ellipsoid(seed):
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(10, 10)))[0] * np.logspace(0, 3, 10)
    centre = rng.uniform(-4, 4, 10)
    fitness = gp.batch(lambda x: np.square((x - centre) @ axes).sum(axis=1))
    problem = gp.Problem(gp.Reals(10, -5, 5), fitness, "min", 1e-10)
    assert gp.evolve(problem, max_evaluations=10_000, seed=seed).stopped_by == "target"


@pytest.mark.parametrize("settings", [{}, {"method": gp.differential_evolution()}])
def test_a_separable_function_with_many_optima_is_solved(settings):
    result = gp.evolve(gp.problems.rastrigin(8), max_evaluations=14_000, seed=1, **settings)
    assert result.stopped_by == "target"


@pytest.mark.parametrize(
    ("fitness", "constraint", "least"),
    [
        (lambda x: x[0] ** 2 + 2 * x[1] ** 2 + 3 * x[2] ** 2, lambda x: abs(sum(x) - 1), 6 / 11),
        (lambda x: 1e6 * sum(x), lambda x: abs(math.hypot(*x) - 2), -2e6 * 3**0.5),
        (sum, lambda x: (1 - x[0], x[1] ** 2 - 4), -6),
        (lambda x: 1e4 * sum(v * v for v in x), lambda x: sum(x) >= 3, 3e4),
        (lambda x: x[0] + x[1], lambda x: (1 - x[0], 1e6 * (x[0] + 1 + x[2] ** 2 - x[1])), 3),
    ],
    ids=["plane", "sphere", "corner", "truth", "scales"],
)
def test_optima_on_the_edge_of_a_constraint_are_found(fitness, constraint, least):
    problem = gp.Problem(gp.Reals(3, -5, 5), fitness, "min", constraints=constraint)
    result = gp.evolve(problem, max_evaluations=6000, seed=1)
    assert result.feasible and result.fitness == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("genome", [gp.Bits(40), gp.Choices(24, 3)], ids=repr)
def test_defaults_solve_traps_whose_genes_lie_apart(genome):
    size = genome.length // 8
    blocks = np.random.default_rng(0).permutation(genome.length).reshape(8, size)

    def traps(table):
        ones = (table[:, blocks] == 1).sum(axis=2)
        return np.where(ones == size, size, size - 1 - ones).sum(axis=1)

    problem = gp.Problem(genome, gp.batch(traps), "max", genome.length)
    assert gp.evolve(problem, max_evaluations=30_000, seed=1).stopped_by == "target"


def test_annealing_finds_the_tour_round_a_circle():
    places = np.exp(2j * np.pi * np.random.default_rng(0).permutation(40) / 40)
    problem = gp.problems.tsp(abs(places - places[:, None]), local_search=False)
    result = gp.evolve(problem, max_evaluations=10_000, seed=1)
    assert result.fitness == pytest.approx(80 * math.sin(math.pi / 40))


@pytest.mark.parametrize(("rows", "alleles"), [(3, 5), (60, 2), (60, 4)])
def test_linkage_distances_are_scipys_entropies(rows, alleles):
    columns = np.random.default_rng(rows).integers(alleles, size=(5, rows), dtype=np.uint8)

    def bits(*loci):
        return entropy(np.unique(columns[list(loci)], axis=1, return_counts=True)[1])

    wanted = [[2 - (bits(a) + bits(b)) / bits(a, b) for a in range(5)] for b in range(5)]
    assert squareform(linkage.distances(columns)) == pytest.approx(np.array(wanted))


def test_a_linkage_tree_has_the_blocks_as_groups():
    rng = np.random.default_rng(0)
    owners = rng.permutation(12) // 3
    loci, groups = linkage.linkage_tree(
        rng.integers(2, size=(50, 4), dtype=np.uint8)[:, owners], rng
    )
    found = [sorted(loci[start:stop]) for start, stop in groups if start < stop]
    assert sorted(found[:4]) == sorted(np.flatnonzero(owners == b).tolist() for b in range(4))


def test_the_map_into_bounds_is_continuous_and_can_be_undone():
    genome = gp.Reals(1, -1, 3)
    genes = box.into_bounds(np.linspace(-20, 20, 40_001)[:, None], genome)
    assert abs(np.diff(genes, axis=0)).max() < 1.001e-3
    assert (genes.min(), genes.max()) == pytest.approx((-1, 3))
    assert box.into_bounds(box.out_of_bounds(genes, genome), genome) == pytest.approx(genes)


def test_the_covariance_becomes_the_inverse_hessian():
    hessian = np.array([[50.5, 49.5, 0], [49.5, 50.5, 0], [0, 0, 10]])
    gaussian = Gaussian.around(np.ones(3), np.ones(3), 1.0)
    for key in range(40):
        points = gaussian.points(normals := gaussian.normals(200, key))
        gaussian = gaussian.updated(
            normals[np.einsum("ij,jk,ik->i", points, hessian, points).argsort()]
        )
    assert gaussian.factor == pytest.approx(np.linalg.cholesky(gaussian.covariance))
    assert np.linalg.cond(gaussian.factor.T @ hessian @ gaussian.factor) < 2.5
