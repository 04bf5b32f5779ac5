import array
import operator
import random
from functools import partial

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
    made, bit = type(toolbox.individual()), partial(random.randint, 0, 1)  # holds the generator
    toolbox.register("individual", tools.initRepeat, made, bit, 16)
    settings = {"islands": 2, "population": 6, "generations": 3, "migration": gp.ring(1, 1)}
    alone, shared = (evolve(toolbox, n_jobs=n_jobs, **settings) for n_jobs in (1, 2))
    assert shared.history == alone.history
    assert isinstance(shared.best, made) and getattr(creator, made.__name__) is made


@pytest.mark.parametrize("select", [tools.selNSGA2, tools.selSPEA2])
def test_several_objectives_give_a_front(select):
    toolbox = bits_toolbox(weights=(1.0, -1.0), evaluate=lambda bits: (sum(bits[:3]), sum(bits)))
    toolbox.register("select", select)
    front = evolve(toolbox, population=20, generations=60).front
    assert [each.fitness.values for each in front] == [(3, 3), (2, 2), (1, 1), (0, 0)]


@pytest.mark.parametrize("select", [tools.selBest, tools.selLexicase])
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


def keep_five(bits):
    for place in np.flatnonzero(bits)[5:]:
        bits[place] = 0
    return (sum(bits),)


def note_ones(bits):
    assert not bits.fitness.valid
    bits.ones = bits.fitness.ones = sum(bits)
    return (bits.ones,)


@pytest.mark.parametrize(
    ("kind", "options", "settings"),
    [
        (list, {}, {}),
        (np.ndarray, {}, {}),
        (list, {"cache": True}, {}),
        (list, {"cache": True}, {"islands": 2, "max_evaluations": 70}),
        (list, {"noisy": True}, {}),
        (list, {}, {"n_jobs": 2}),
        (list, {"on_error": "last"}, {"map": lambda function, items: map(function, items)}),
    ],
)
def test_individuals_stay_as_evaluate_left_them(kind, options, settings):
    def evolved(evaluate):
        toolbox = bits_toolbox(kind, evaluate=evaluate)
        toolbox.register("map", settings.get("map", map))
        given = {name: value for name, value in settings.items() if name != "map"}
        problem = gp.from_toolbox(toolbox, **options)
        with joblib.parallel_config(backend="threading"):
            result = gp.evolve(problem, population=20, generations=4, seed=0, **given)
        return [result.best, *result.population]

    assert all(each.fitness.values[0] == sum(each) <= 5 for each in evolved(keep_five))
    assert all(each.ones == each.fitness.ones == sum(each) for each in evolved(note_ones))


def test_a_cache_scores_genes_once_though_evaluate_repairs_them():
    seen = []
    toolbox = bits_toolbox(evaluate=lambda bits: seen.append(tuple(bits)) or keep_five(bits))
    gp.evolve(gp.from_toolbox(toolbox, cache=True), initial=[[1] * 16] * 20, population=20, seed=0)
    assert len(seen) == len(set(seen))


def tournament_by(key):
    return lambda pool, count: [max(random.choices(pool, k=3), key=key) for _ in range(count)]


def truncation_by(key):
    return lambda pool, count: sorted(pool, key=key)[-count:]


@pytest.mark.parametrize("selection", [tournament_by, truncation_by])
def test_select_and_the_result_have_the_toolboxs_own_fitness(selection):
    toolbox = bits_toolbox(weights=(1, -0.01), evaluate=lambda bits: (sum(bits), 10 * sum(bits)))
    toolbox.register("select", selection(lambda each: sum(each.fitness.wvalues)))
    result = evolve(toolbox)
    assert np.mean(result.population) > 0.95
    assert type(result.best.fitness) is type(toolbox.individual().fitness)
    assert result.best.fitness.wvalues == (16, -1.6)


def test_a_tournament_on_several_objectives_goes_by_the_first_as_in_deap():
    toolbox = bits_toolbox(weights=(1.0, -1.0), evaluate=lambda bits: (sum(bits), sum(bits)))
    assert np.mean(evolve(toolbox).population) > 0.95


def test_a_fitness_class_with_its_own_order_decides_the_tournaments():
    class NearFour(base.Fitness):
        weights = (1.0,)

        def __gt__(self, other):
            return abs(self.values[0] - 4) < abs(other.values[0] - 4)

    toolbox = bits_toolbox()
    made = creator.MetaCreator("Made", list, {"fitness": NearFour})
    toolbox.register("individual", tools.initRepeat, made, lambda: random.randint(0, 1), 16)
    assert np.median(np.sum(evolve(toolbox).population, axis=1)) == 4


def test_operators_see_their_parents_fitness_as_in_varand():
    def mate(first, second):
        assert [first.fitness.values, second.fitness.values] == [(sum(first),), (sum(second),)]
        first.mated = second.mated = True  # and nothing is returned

    def mutate(bits):
        kinds.add(mated := hasattr(bits, "mated"))
        assert bits.fitness.wvalues == (() if mated else (2 * sum(bits),))
        return bits

    toolbox, kinds = bits_toolbox(weights=(2.0,)), set()
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    evolve(toolbox, generations=1, mutation_rate=1.0)
    assert kinds == {True, False}


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_selection_with_a_memory_sees_only_real_individuals(wrapped):
    toolbox = bits_toolbox(
        weights=(-1.0, -1.0), evaluate=lambda bits: (1000 + sum(bits[:9]), 1016 - sum(bits))
    )
    select = tools.selNSGA3WithMemory(tools.uniform_reference_points(2, 4))
    toolbox.register("select", (lambda *arguments: select(*arguments)) if wrapped else select)
    evolve(toolbox, generations=3)
    assert 1000 <= select.best_point.min() < select.worst_point.max() <= 1016


def test_select_pairs_the_mates_and_may_set_attributes():
    def best_with_worst(pool, count):
        for each in pool:
            each.age += 1
        pool.sort(key=sum)
        return [pool[-1], pool[0]] * (count // 2)

    toolbox = bits_toolbox(age=0)
    toolbox.register("select", best_with_worst)
    start, first, second = gp.Evolution(gp.from_toolbox(toolbox), generations=2, seed=0)
    ones = list(map(sum, start.population))
    assert list(map(sum, first.parents)) == [max(ones), min(ones)] * 150
    assert {each.age for each in second.population} == {2}


ERRORS = [(0, 2.5, 3), (1, 0, 3), (9, 2, 0), (1, 7, 8), (1, 0, 3)]


@pytest.mark.parametrize(
    ("select", "weights", "values"),
    [
        (partial(tools.selTournament, tournsize=2), (-3.0,), [(1,), (5,), (1,), (2,)]),
        (tools.selRoulette, (2.0,), [(1,), (5,), (0,), (2,)]),
        (tools.selRoulette, (1.0,), [(4,), (5,), (-3,), (2,)]),
        (tools.selStochasticUniversalSampling, (1.0,), [(1,), (5,), (0,), (2,)]),
        (tools.selLexicase, (-1.0, -9.0, -1.0), ERRORS),
        (tools.selLexicase, (-1.0, 2.0, -1.0), ERRORS),
        (partial(tools.selEpsilonLexicase, epsilon=1), (-1.0, -4.0, -1.0), ERRORS),
        (tools.selAutomaticEpsilonLexicase, (-1.0, -1.0), [(0, 1), (1, 0), (1, 1), (9, 9)]),
    ],
)
def test_the_chances_of_selection_are_deaps(select, weights, values):
    toolbox = bits_toolbox(weights=weights, evaluate=lambda genes: values[genes[0]])
    toolbox.register("select", getattr(select, "func", select), **getattr(select, "keywords", {}))
    count = len(values)
    start = {"initial": [[place] for place in range(count)], "population": count}
    [generation] = gp.Evolution(gp.from_toolbox(toolbox), **start, generations=0, seed=0)
    assert [each.fitness.values for each in generation.population] == values
    random.seed(0)
    picks = [each[0] for each in select(generation.population, 600)]
    assert generation.chances == pytest.approx(np.bincount(picks, minlength=count) / 600, abs=0.07)


def test_lexicase_takes_hundreds_of_values_with_mixed_signs():
    toolbox = bits_toolbox(weights=(1.0, -1.0) * 160, evaluate=lambda bits: tuple(bits) * 20)
    toolbox.register("select", tools.selLexicase)
    assert evolve(toolbox, generations=25).front == [[1, 0] * 8]


def test_a_selection_by_another_fitness_needs_it_to_be_set():
    spread = type(individual_class(list, (-1.0,))().fitness)
    toolbox = bits_toolbox(fitness_hv=spread)
    toolbox.register("select", tools.selBest, fit_attr="fitness_hv")
    with pytest.raises(ValueError, match=r"fitness_hv.*nothing has set"):
        evolve(toolbox)

    def evaluate(bits):
        bits.fitness_hv.values = (sum(bits),)
        return (0,)

    toolbox.register("evaluate", evaluate)
    assert np.mean(evolve(toolbox, generations=20).population) < 0.05


def test_a_toolbox_without_variation_needs_an_operator_from_evolve():
    toolbox = bits_toolbox()
    toolbox.unregister("mate"), toolbox.unregister("mutate")
    with pytest.raises(ValueError, match="mate and mutate"):
        evolve(toolbox)
    assert evolve(toolbox, 16, mutate=partial(tools.mutFlipBit, indpb=0.1)).fitness == 16


@pytest.mark.parametrize(
    ("weights", "select", "words"),
    [((-1.0,), tools.selRoulette, "gp.roulette"), ((1.0, 0.0), tools.selNSGA2, "weight")],
)
def test_what_deap_cannot_do_is_refused(weights, select, words):
    toolbox = bits_toolbox(weights=weights, evaluate=pytest.fail)
    toolbox.register("select", select)
    with pytest.raises(ValueError, match=words):
        evolve(toolbox)


def test_a_population_function_of_the_users_makes_the_first_generation():
    toolbox = bits_toolbox()
    made = type(toolbox.individual())
    toolbox.register("population", lambda n: [made([1] * ones) for ones in range(n)])
    assert list(map(sum, evolve(toolbox, generations=0).population)) == list(range(40))


def test_a_population_of_other_individuals_or_of_a_fixed_size_is_used():
    toolbox = bits_toolbox()
    made = type(toolbox.individual())
    toolbox.register("population", tools.initRepeat, list, lambda: made([1] * 16), n=7)
    assert np.mean(evolve(toolbox, generations=0).population) == 1
    toolbox.register("population", lambda: [made([0] * 16) for _ in range(12)])
    assert gp.evolve(gp.from_toolbox(toolbox), generations=0).population == [[0] * 16] * 12


@pytest.mark.parametrize("islands", [None, 2])
@pytest.mark.parametrize("objectives", [1, 2])
def test_the_best_is_the_best_by_the_fitness_class_own_order(objectives, islands):
    def evaluate(bits):
        bits.fitness.excess = max(0, sum(bits) - 5)
        return (sum(bits), sum(bits[:3]))[:objectives]

    class FeasibleFirst(base.Fitness):
        weights = (1.0,) * objectives

        def __gt__(self, other):
            return (-self.excess, self.wvalues) > (-other.excess, other.wvalues)

        def dominates(self, other):
            same = self.excess == other.excess
            return super().dominates(other) if same else self.excess < other.excess

    toolbox = bits_toolbox(evaluate=evaluate)
    made = creator.MetaCreator("Made", list, {"fitness": FeasibleFirst})
    toolbox.register("individual", tools.initRepeat, made, lambda: random.randint(0, 1), 16)
    result = evolve(toolbox, islands=islands)
    assert [each.fitness.values for each in result.front] == [(5, 3)[:objectives]]


def test_an_evaluate_that_keeps_improving_its_individual_is_not_noisy():
    def climb(bits):
        bits[bits.index(0)] = 1
        return (sum(bits),)

    result = evolve(bits_toolbox(evaluate=climb), initial=[[0] * 16] * 40, generations=2)
    assert (result.fitness, result.noise_found) == (sum(result.best), False)


def test_a_function_around_nsga2_gets_its_rates():
    toolbox = bits_toolbox(weights=(1.0, 1.0), evaluate=lambda bits: (sum(bits), bits[0]))
    toolbox.register("select", lambda pool, count: tools.selNSGA2(pool, count))
    assert evolve(toolbox, generations=1).settings["mutation_rate"] == 1
