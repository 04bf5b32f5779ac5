"""The contract that every tree operator keeps, ours and DEAP's."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from deap import gp as deap_gp

import gp
from gp.engine.context import Context
from gp.problems import regression


def repeat(x: float, times: int) -> float:
    return x * times


NUMBERS = gp.PrimitiveSet(["x"], ["+", "*", "neg"], constants=(-1, 1))
TYPED = gp.PrimitiveSet(
    {"x": float, "on": bool}, ["+", "<", "and", "if", repeat], [2], (-1, 1), bool
)
MUTATIONS = [gp.subtree_mutation(), gp.point_mutation(), gp.hoist_mutation()]


def assert_sound(trees, genes):
    programs = trees.unpack(genes)
    assert max(map(len, programs)) <= trees.max_size
    assert max(program.height for program in programs) <= trees.max_depth
    # Packing bare DEAP nodes checks every type, and works out the spans afresh.
    assert trees.pack(list(map(list, programs))).tobytes() == genes.tobytes()


@pytest.mark.parametrize("operator", [gp.subtree_crossover(), *MUTATIONS], ids=repr)
@pytest.mark.parametrize(
    ("pset", "size", "depth"), [(NUMBERS, 5, 17), (NUMBERS, 40, 3), (TYPED, 20, 5)]
)
def test_children_are_typed_and_within_limits(operator, pset, size, depth):
    trees = gp.Trees(pset, size, depth)
    context = Context(trees, seed=1)
    genes = trees.create(100, context)
    assert_sound(trees, genes)
    before = genes.copy()
    for _ in range(3):
        if isinstance(operator, gp.subtree_crossover):
            operator.cross(genes, np.arange(80).reshape(-1, 2), context)
        else:
            operator.mutate(genes, np.arange(80), context)
    assert_sound(trees, genes)
    changed = trees.changed(genes, before, np.arange(100))
    assert changed.tolist() == [
        a.tobytes() != b.tobytes() for a, b in zip(genes, before, strict=True)
    ]
    assert changed[:80].mean() > 0.5
    assert not changed[80:].any()


def test_operators_alone_leave_parents_untouched_and_follow_their_seed():
    first, second = map(gp.Trees(NUMBERS).parse, ("(x + 0.5)*(-x)", "x*x + x*0.25"))
    texts = str(first), str(second)
    children = [gp.subtree_crossover()(first, second, seed=seed) for seed in (1, 1, *range(2, 9))]
    assert children[0] == children[1]
    assert len(set(map(str, children))) > 3
    assert all(len(a) + len(b) == len(first) + len(second) for a, b in children)
    for seed in range(10):
        assert len(gp.hoist_mutation()(first, seed=seed)) < len(first)
        assert len(gp.point_mutation()(first, seed=seed)) == len(first)
    assert (str(first), str(second)) == texts


def test_a_type_that_cannot_be_built_is_named():
    with pytest.raises(ValueError, match="type int"):
        gp.Trees(gp.PrimitiveSet(["x"], [repeat]))


def test_no_constants_means_no_numbers_and_seeds_keep_to_the_limits():
    x = np.linspace(-1, 1, 20)
    problem = regression(gp.PrimitiveSet(["x"], ["+", "*"]), x, x + 0.3, max_size=5)
    for generation in gp.Evolution(problem, population=50, generations=5, seed=0):
        assert not any(letter.isdigit() for letter in str(generation.population))
        assert max(map(len, generation.population)) <= 5
    with pytest.raises(ValueError, match="max_size is 5"):
        gp.evolve(problem, initial=["x + x + x + x"])


def test_other_classes_do_not_change_a_seeds_trees():
    def texts():
        kinds = [type(name, (), {}) for name in "ABC"]
        pset = deap_gp.PrimitiveSetTyped("main", kinds, kinds[0])
        for index, kind in enumerate(kinds):
            pset.addPrimitive(max, [kinds[index - 1], kind], kind, f"f{index}")
        problem = gp.Problem(gp.Trees(pset), len, "max")
        return str(gp.evolve(problem, population=20, generations=3, seed=1).population), kinds

    kept = [texts() for _ in range(4)]
    assert len({text for text, _ in kept}) == 1


@pytest.mark.parametrize(
    "mutate",
    [
        partial(deap_gp.mutUniform, expr=partial(deap_gp.genGrow, min_=0, max_=3), pset=NUMBERS),
        partial(deap_gp.mutNodeReplacement, pset=NUMBERS),
        partial(deap_gp.mutEphemeral, mode="all"),
        partial(deap_gp.mutInsert, pset=NUMBERS),
        deap_gp.mutShrink,
    ],
)
def test_deaps_operators_run_in_our_loop(mutate):
    x = np.linspace(-1, 1, 20)
    problem = regression(NUMBERS, x, x**3 + x + 0.3, max_size=15)
    settings = {"population": 40, "generations": 6, "seed": 3, "mutate": mutate}
    result = gp.evolve(problem, crossover=deap_gp.cxOnePoint, **settings)
    assert max(map(len, result.population)) <= 15
    assert problem.evaluate(result.population).tolist() == [
        p.fitness.values[0] for p in result.population
    ]
    assert result.evaluations > 100
    assert gp.evolve(problem, crossover=deap_gp.cxOnePoint, **settings).best == result.best


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))])
def test_copies_share_nothing_and_keep_their_fitness(duplicate):
    x = np.linspace(-1, 1, 20)
    problem = regression(NUMBERS, x, x + 0.5)
    best = gp.evolve(problem, initial=["x + 0.5"], generations=0, seed=0).best
    assert best(1.0) == 1.5
    clone = duplicate(best)
    assert (str(clone), clone.fitness.values) == ("x + 0.5", (0,))
    clone[2].value = 2.0
    assert (clone(1.0), best(1.0)) == (3, 1.5)
    assert duplicate(problem).evaluate([clone]) == pytest.approx([2.25])


def test_the_default_selection_holds_back_bloat():
    x = np.linspace(-1, 1, 20)
    problem = regression(NUMBERS, x, np.abs(x), max_size=300)

    def size(**settings):
        runs = [gp.evolve(problem, population=200, seed=seed, **settings) for seed in range(6)]
        return np.mean([run.history[-1]["size"] for run in runs])

    assert size() < 0.8 * size(select=gp.tournament(5))


def test_a_forest_evolves_trees_of_different_sets():
    forest = gp.Forest([gp.Trees(NUMBERS, 9), gp.Trees(TYPED, 15)])

    def error(pair):
        value, test = pair
        return sum(abs(value(x) - x * x) + (test(x, True) != (x > 0)) for x in (-2.0, 1.0, 3.0))

    result = gp.evolve(gp.Problem(forest, error, "min", target=0), population=100, seed=1)
    assert result.fitness == 0 == error(result.best)
    for index, trees in enumerate(forest.trees):
        trees.pack([list(pair[index]) for pair in result.population])
    with pytest.raises(TypeError, match="list of 2 programs"):
        forest.pack([["x"]])


def test_each_of_many_inputs_is_drawn_equally_often():
    inputs = {f"x{i}": float for i in range(40)} | {f"b{i}": bool for i in range(20)}
    trees = gp.Trees(gp.PrimitiveSet(inputs, ["+", "if"]), max_size=31)
    leaves = [trees.parse("x0")] * 4000
    problem = gp.Problem(trees, len, "min")
    mutants = []
    gp.evolve(
        problem,
        population=len(leaves),
        generations=1,
        initial=leaves,
        crossover=None,
        mutate=gp.point_mutation(),
        mutation_rate=1,
        seed=0,
        callback=lambda generation: mutants.append(generation.children),
    )
    grown = np.concatenate([program.row["op"] for program in trees.random(1500, seed=0)])
    counts = np.bincount(grown)
    for alike in (counts[:40], counts[40:60]):
        assert alike == pytest.approx(alike.mean(), rel=0.35)
    changed = np.bincount([program.row["op"][0] for program in mutants[-1]])
    assert changed[1:].tolist() == pytest.approx([100] * 39, rel=0.4)
