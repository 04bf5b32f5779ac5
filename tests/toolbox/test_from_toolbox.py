import array
import operator
import random

import joblib
import numpy as np
import pytest
from deap import base, creator, tools
from deap import gp as deap_gp

import gp


def individual_class(kind, weights, **attributes):
    name = f"Made{len(vars(creator))}"
    creator.create(f"{name}Fitness", base.Fitness, weights=weights)
    creator.create(name, kind, fitness=getattr(creator, f"{name}Fitness"), **attributes)
    return getattr(creator, name)


def bits_toolbox(kind=list, weights=(1.0,), evaluate=lambda bits: (sum(bits),), **attributes):
    toolbox, made = base.Toolbox(), individual_class(kind, weights, **attributes)
    toolbox.register("individual", tools.initRepeat, made, lambda: random.randint(0, 1), 16)
    toolbox.register("evaluate", evaluate)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def evolve(toolbox, target=None, **settings):
    settings = {"population": 40, "generations": 40, "seed": 0} | settings
    return gp.evolve(gp.from_toolbox(toolbox, target), **settings)


def test_lists_and_both_kinds_of_array_evolve_alike():
    kinds = [(list, {}), (np.ndarray, {}), (array.array, {"typecode": "b"})]
    results = [evolve(bits_toolbox(kind, **extra), 16) for kind, extra in kinds]
    for (kind, _), result in zip(kinds, results, strict=True):
        assert isinstance(result.best, kind)
        assert (list(result.best), result.best.fitness.values) == ([1] * 16, (16,))
        assert (result.history, result.stopped_by) == (results[0].history, "target")


def test_a_seed_covers_a_noisy_fitness_and_the_global_generators_are_put_back():
    toolbox = bits_toolbox(evaluate=lambda bits: (random.random() + np.random.random(),))
    before = random.getstate()
    first = evolve(toolbox, generations=3)
    assert random.getstate() == before
    random.random(), np.random.random()
    assert evolve(toolbox, generations=3).history == first.history


@pytest.mark.parametrize("backend", ["loky", "threading"])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_fitness_that_draws_gives_one_result_on_any_workers(backend, noisy):
    toolbox = bits_toolbox(evaluate=lambda bits: (sum(bits) + random.random() * np.random.rand(),))
    problem, settings = gp.from_toolbox(toolbox, noisy=noisy), {"population": 9, "generations": 2}
    alone = gp.evolve(problem, seed=0, **settings)
    with joblib.parallel_config(backend=backend):
        assert gp.evolve(problem, seed=0, n_jobs=2, **settings).history == alone.history
    draws = problem.evaluate([[0] * 16] * 5)
    assert len(set(draws)) == (1 if noisy else 5)


def test_created_classes_come_back_from_islands_on_workers_as_themselves():
    toolbox = bits_toolbox()
    settings = {"islands": 2, "population": 6, "generations": 3, "migration": gp.ring(1, 1)}
    alone, shared = (evolve(toolbox, n_jobs=n_jobs, **settings) for n_jobs in (1, 2))
    kind = type(toolbox.individual())
    assert shared.history == alone.history
    assert isinstance(shared.best, kind) and getattr(creator, kind.__name__) is kind


@pytest.mark.parametrize("select", [tools.selNSGA2, tools.selSPEA2])
def test_several_objectives_give_a_front(select):
    toolbox = bits_toolbox(weights=(1.0, -1.0), evaluate=lambda bits: (sum(bits[:3]), sum(bits)))
    toolbox.register("select", select)
    front = evolve(toolbox, population=20, generations=60).front
    assert [each.fitness.values for each in front] == [(3, 3), (2, 2), (1, 1), (0, 0)]


@pytest.mark.parametrize("select", [tools.selRoulette, tools.selBest, tools.selLexicase])
def test_other_selections_minimise(select):
    toolbox = bits_toolbox(weights=(-1.0,))
    if select is tools.selLexicase:
        toolbox = bits_toolbox(weights=(-1.0,) * 16, evaluate=tuple)
    toolbox.register("select", select)
    assert evolve(toolbox, 0, generations=100).best == [0] * 16


def test_a_penalty_a_map_and_plain_starting_lists_are_honoured():
    toolbox, mapped = bits_toolbox(weights=(-1.0,)), []
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda bits: sum(bits) >= 5, 20, sum))
    toolbox.register("map", lambda function, items: mapped.extend(items) or map(function, items))
    result = evolve(toolbox, generations=20, initial=[[0] * 16])
    assert (result.fitness, len(mapped), mapped[0]) == (5, result.evaluations, [0] * 16)
    assert gp.from_toolbox(toolbox).evaluate([[1] + [0] * 15]).tolist() == [21]


def tree_toolbox(name, *subroutines):
    pset = deap_gp.PrimitiveSet(name, 1)
    pset.addPrimitive(operator.add, 2)
    pset.addPrimitive(operator.mul, 2)
    for subroutine in subroutines:
        pset.addADF(subroutine)
    toolbox = base.Toolbox()
    toolbox.register("expr", deap_gp.genHalfAndHalf, min_=1, max_=2)
    toolbox.register("mate", deap_gp.cxOnePoint)
    toolbox.register("select", tools.selDoubleTournament, fitness_size=4, parsimony_size=1.2,
                     fitness_first=True)  # fmt: skip
    toolbox.register("evaluate", lambda each: (error(toolbox.compile(each)),))
    return toolbox, pset


def error(function):
    return sum(abs(function(x) - (x**3 + x)) for x in (-2.0, 0.5, 1.0, 3.0))


def test_a_gp_toolbox_keeps_its_height_limit():
    (toolbox, pset), made = tree_toolbox("main"), individual_class(deap_gp.PrimitiveTree, (-1.0,))
    toolbox.register("individual", lambda: made(toolbox.expr(pset)))
    toolbox.register("compile", deap_gp.compile, pset=pset)
    toolbox.register("mutate", deap_gp.mutUniform, expr=toolbox.expr, pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, deap_gp.staticLimit(operator.attrgetter("height"), 3))
    result = evolve(toolbox, population=100, generations=15, mutation_rate=1.0)
    assert result.fitness == error(toolbox.compile(result.best)) == 0
    assert max(tree.height for tree in result.population) == 3


def test_lists_of_trees_with_defined_functions_vary_tree_by_tree():
    _, helper = tree_toolbox("helper")
    (toolbox, main), made = tree_toolbox("main", helper), individual_class(list, (-1.0,))
    psets = (main, helper)
    toolbox.register(
        "individual", lambda: made(deap_gp.PrimitiveTree(toolbox.expr(pset)) for pset in psets)
    )
    toolbox.register("compile", deap_gp.compileADF, psets=psets)
    toolbox.register("mutate", deap_gp.mutUniform, expr=toolbox.expr)
    result = evolve(toolbox, 0, population=100, mutation_rate=1.0)
    assert result.fitness == error(toolbox.compile(result.best)) == 0
    assert not any("helper" in str(trees[1]) for trees in result.population)


@pytest.mark.parametrize("missing", ["evaluate", "individual"])
def test_a_missing_function_is_named(missing):
    toolbox = bits_toolbox()
    toolbox.unregister(missing)
    with pytest.raises(ValueError, match=missing):
        gp.from_toolbox(toolbox)


@pytest.mark.parametrize("attributes", [{}, {"notes": list}])
def test_a_fitness_may_edit_its_argument(attributes):
    def spoil(bits):
        assert not bits.fitness.valid and not getattr(bits, "notes", None)
        bits.fitness.values = (sum(bits),)
        getattr(bits, "notes", []).append("seen")
        bits[:] = [0] * 16
        return bits.fitness.values

    result = evolve(bits_toolbox(evaluate=spoil, **attributes), generations=5)
    assert all(each.fitness.values == (sum(each),) for each in result.population)
    assert hasattr(result.best, "notes") == bool(attributes)
