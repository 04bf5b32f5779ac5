"""Each decoder against a plain interpreter of its genes."""

import operator
import random

import numpy as np
import pytest
from deap import gp as deap_gp

import gp

PSET = gp.PrimitiveSet(["x", "y"], ["+", "-", "neg"], constants=(-1, 1))
FUNCTIONS = [(operator.add, 2), (operator.sub, 2), (operator.neg, 1)]


def cases(genome):
    """Programs with their terminals' values at (3, 7), and their genes after the constants."""
    for program in genome.random(200, seed=0):
        yield program, [3.0, 7.0, *program.genes[:4]], program.genes[4:].astype(int).tolist()


def test_cartesian_runs_every_node_in_turn():
    for program, values, genes in cases(gp.Cartesian(PSET, 20, outputs=3)):
        for function, *sources in np.reshape(genes[:-3], (20, 3)):
            call, arity = FUNCTIONS[function]
            values.append(call(*(values[source] for source in sources[:arity])))
        assert program(3.0, 7.0) == tuple(values[source] for source in genes[-3:])


def test_linear_runs_on_registers():
    for program, leaves, genes in cases(gp.Linear(PSET, 20, 3, outputs=2)):
        memory = leaves[:3] + leaves
        for target, function, *operands in np.reshape(genes, (20, 4)):
            call, arity = FUNCTIONS[function]
            memory[target] = call(*(memory[operand] for operand in operands[:arity]))
        assert program(3.0, 7.0) == tuple(memory[:2])


@pytest.mark.parametrize("length", [3, 30])
def test_stack_skips_what_lacks_its_arguments(length):
    genome = gp.Stack(PSET, length, outputs=2)
    for program, leaves, genes in cases(genome):
        stack = []
        for opcode in genome._opcodes[genes]:
            if opcode >= 0:
                stack.append(leaves[opcode])
            else:
                call, arity = FUNCTIONS[genome._ops.functions.tolist().index(~opcode)]
                if len(stack) >= arity:
                    stack[-arity:] = [call(*stack[-arity:])]
        assert program(3.0, 7.0) == (3.0, 3.0, *stack)[-2:]


def test_a_listing_has_only_live_instructions():
    genome = gp.Linear(gp.PrimitiveSet(["x", "y"], ["+", "*"]), 3, 2)
    product, dead, total = [0, 1, 2, 3], [1, 0, 2, 2], [0, 0, 0, 0]
    assert str(genome.decode(product + dead + total)) == "r0 = x*y;\nr1 = r0 + r0;\nr1"


def test_shared_results_are_computed_and_drawn_once():
    calls = []

    def twice(a: float, b: float) -> float:
        calls.append(a)
        return a + b

    genome = gp.Cartesian(gp.PrimitiveSet(["x"], [twice]), 60)
    program = genome.decode([gene for node in range(60) for gene in (0, node, node)] + [60])
    assert program(1.0) == 2.0**60
    assert len(calls) == 60
    assert len(program) == 121
    assert gp.draw(program).source.count("twice") == 60


def test_cartesian_drifts_without_evaluating_again():
    problem = gp.Problem(gp.Cartesian(PSET), lambda program: 0, "min")
    settings = {"mutate": gp.uniform_reset(0.01), "population": 5, "seed": 0}
    steps = list(gp.Evolution(problem, generations=100, **settings))
    assert all(len({each.genes.tobytes() for each in step.parents}) == 1 for step in steps[1:])
    assert (steps[1].parents[0].genes != steps[-1].parents[0].genes).mean() > 0.3
    assert steps[-1].evaluations < 0.5 * 400


def test_cartesian_evolves_a_multiplier():
    best = gp.evolve(gp.problems.multiplier(2), seed=0).best
    for a, b in np.ndindex(4, 4):
        bits = best(*map(bool, (a & 1, a & 2, b & 1, b & 2)))
        assert sum(bit << place for place, bit in enumerate(bits)) == a * b


def test_the_young_layer_restarts_and_the_best_is_kept():
    problem = gp.Problem(gp.Stack(PSET), lambda program: program(3.0, 7.0), "max")
    steps = list(gp.Evolution(problem, population=50, generations=26, seed=0))
    values = np.array([step.state.population.values[:, 0] for step in steps])
    assert (np.diff(values.max(axis=1)) >= 0).all()
    assert values[25, 25:].max() < np.median(values[24, 25:]) <= values[25, :25].max()


@pytest.mark.parametrize("encoding", [gp.Grammar, gp.Cartesian, gp.Linear, gp.Stack])
def test_a_plain_deap_set_with_ephemerals(encoding):
    pset = deap_gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addEphemeralConstant(f"digit{encoding.__name__}", random.Random(0).random)
    programs = encoding(pset).random(30, seed=0)
    assert any(program(0.0) for program in programs)
    assert all(program(1.0) >= program(0.0) for program in programs)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gp.Cartesian(PSET, 0), "nodes must be from 1"),
        (lambda: gp.Linear(PSET, registers=1, outputs=2), "registers must be from 2"),
        (lambda: gp.Stack(PSET, 10**6), "instructions must be from 1"),
        (lambda: gp.Stack(gp.PrimitiveSet(["x"], [])), "needs a function"),
        (lambda: gp.Stack(PSET).pack(["x + 5"]), "5.0 is not among"),
        (lambda: gp.Stack(PSET, 2).decode([0, 0, 0, 0, 0, 99]), "gene 5"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
