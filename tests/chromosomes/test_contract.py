"""What every operator promises, on every genome that it accepts."""

import copy

import cloudpickle
import numpy as np
import pytest

import gp
from gp.engine.context import Context
from gp.engine.operators import Crossover, Variation

NAMES = ["ada", "bo", "cy", "di", "ed"]
SETTINGS = {
    "depth": (1, 9),
    "rate": (1e-6, 0.1, "log"),
    "units": (1, 512, "log"),
    "share": (0.0, 1.0),
    "fixed": (2.5, 2.5),
    "kind": ["relu", None, [1, 2]],
    "bias": bool,
}


def within(kind, low, high):
    return lambda gene: type(gene) is kind and low <= gene <= high


def genes_are(*tests):
    return lambda genes: all(test(gene) for test, gene in zip(tests, genes, strict=True))


def valid_settings(settings):
    return list(settings) == list(SETTINGS) and genes_are(
        within(int, 1, 9),
        within(float, 1e-6, 0.1),
        within(int, 1, 512),
        within(float, 0, 1),
        within(float, 2.5, 2.5),
        SETTINGS["kind"].__contains__,
        within(bool, 0, 1),
    )(settings.values())


def valid_rules(rules):
    fields = [[len(field) for field in rule.split()] for rule in rules.bits.split("  ")]
    return 1 <= len(rules) <= 5 and fields == [[2, 3, 2]] * len(rules)


GENOMES = [
    *[(gp.Bits(n), genes_are(*[within(int, 0, 1)] * n)) for n in (1, 64, 70)],
    (gp.BinaryReals(2, -0.1, 0.3, bits=5), genes_are(*[within(float, -0.1, 0.3)] * 2)),
    (gp.Text(4, "aé\0𝄞"), lambda text: len(text) == 4 and set(text) <= set("aé\0𝄞")),
    (gp.Choices(3, SETTINGS["kind"]), genes_are(*[SETTINGS["kind"].__contains__] * 3)),
    (gp.Integers(1, 3, 3), genes_are(within(int, 3, 3))),
    (
        gp.Integers(2, [-2, -(2**53)], [2, 2**53]),
        genes_are(within(int, -2, 2), within(int, -(2**53), 2**53)),
    ),
    (
        gp.Reals(3, [0.1, 7, -1e300], [0.3, 7, 1e300]),
        genes_are(within(float, 0.1, 0.3), within(float, 7, 7), within(float, -1e300, 1e300)),
    ),
    (gp.Mixed(SETTINGS), valid_settings),
    (gp.Permutation([7]), lambda items: items == [7]),
    (gp.Permutation([10, 20, 20]), lambda items: sorted(items) == [10, 20, 20]),
    (gp.Permutation(NAMES), lambda items: sorted(items) == NAMES),
    (gp.Rules({"a": "xy", "b": "pqr"}, "ABC", max_rules=5, adaptive=True), valid_rules),
]


def suits(operator, genome):
    try:
        operator.check_genome(genome)
    except (TypeError, ValueError):
        return False
    return True


PUBLIC = [getattr(gp.chromosomes, name) for name in gp.chromosomes.__all__]
OPERATORS = [kind() for kind in PUBLIC if isinstance(kind, type) and issubclass(kind, Variation)]
PAIRS = [
    pytest.param(operator, genome, valid, id=f"{operator!r}-{index}{type(genome).__name__}")
    for operator in OPERATORS
    for index, (genome, valid) in enumerate(GENOMES)
    if suits(operator, genome)
]

pytestmark = pytest.mark.filterwarnings("error")


def vary(operator, genes, rows, context):
    if isinstance(operator, Crossover):
        operator.cross(genes, rows.reshape(-1, operator.parents), context)
    else:
        operator.mutate(genes, rows, context)


@pytest.mark.parametrize(("operator", "genome", "valid"), PAIRS)
def test_children_keep_types_and_bounds_and_bystanders_stay(operator, genome, valid):
    context = Context(genome, seed=1)
    genes = genome.create(1100, context)
    before = genes.copy()
    vary(operator, genes, np.arange(0), context)
    for _ in range(10):
        vary(operator, genes, context.rng.permutation(1002), context)
    children = genome.unpack(genes)
    assert all(map(valid, children[::5]))
    assert genome.unpack(genome.pack(children)) == children
    assert (genes[1002:] == before[1002:]).all()
    if isinstance(genome, gp.Bits | gp.Rules):  # padding stays clear
        assert (genome.pack(children) == genes).all()


@pytest.mark.parametrize(("operator", "genome", "valid"), PAIRS)
def test_same_seed_same_child_and_parents_untouched(operator, genome, valid):
    parents = genome.unpack(genome.create(getattr(operator, "parents", 1), Context(genome, 2)))
    before = [copy.copy(parent) for parent in parents]
    twin = cloudpickle.loads(cloudpickle.dumps(operator))
    assert operator(*parents, genome=genome, seed=3) == twin(*parents, genome=genome, seed=3)
    assert parents == before
    assert (
        eval(repr(operator), {name: getattr(gp, name) for name in gp.chromosomes.__all__})
        == operator
    )


@pytest.mark.parametrize(("genome", "valid"), GENOMES, ids=lambda each: type(each).__name__)
def test_every_genome_runs_on_its_defaults(genome, valid):
    problem = gp.Problem(cloudpickle.loads(cloudpickle.dumps(genome)), lambda x: len(str(x)), "max")
    result = gp.evolve(problem, generations=5, seed=1)
    assert all(map(valid, result.population))
    assert all(0 <= diversity <= 1 for diversity in result.history.select("diversity"))
    assert gp.evolve(problem, initial=[result.best], generations=0).population[0] == result.best
    assert genome.unpack(genome.pack([])) == []


@pytest.mark.parametrize(("genome", "valid"), GENOMES, ids=lambda each: type(each).__name__)
def test_random_individuals_are_those_that_a_run_starts_from(genome, valid):
    run = gp.Evolution(gp.Problem(genome, None, "max"), population=7, seed=3)
    assert genome.random(7, seed=3) == run.ask()
    assert all(map(valid, genome.random(7)))
    assert genome.random(0) == []
    with pytest.raises(TypeError, match="seed must be a whole number"):
        genome.random(1, seed=0.5)
