"""Shared results, several outputs and subroutines."""

import copy
import pickle

import numpy as np
import pytest
import sympy
from deap import gp as deap_gp

import gp
from gp.engine.context import Context
from gp.trees.program import Program
from gp.trees.structure import Structure, Vertex, flatten
from gp.trees.vocabulary import Vocabulary

PSET = gp.PrimitiveSet(["x", "y"], ["+", "-", "*"], constants=(-1, 1))
GRAPHS = gp.Trees(Vocabulary(PSET, Structure(outputs=3, shared=True)))
X, Y = np.random.default_rng(0).uniform(-1, 1, (2, 1100))


def test_random_graphs_agree_with_numpy():
    vocabulary, rng = GRAPHS.vocabulary, np.random.default_rng(0)
    steps = {"+": np.add, "-": np.subtract, "*": np.multiply}
    for _ in range(40):
        made = [(Vertex(0), X), (Vertex(1), Y), (Vertex(vocabulary.constant, 0.5), X * 0 + 0.5)]
        for name in rng.choice(list(steps), 12):
            (a, first), (b, second) = (made[i] for i in rng.integers(len(made), size=2))
            made.append((Vertex(vocabulary.ops[name], 0.0, (a, b)), steps[name](first, second)))
        outputs, wanted = zip(*(made[i] for i in rng.integers(len(made), size=3)), strict=True)
        program = Program.from_row(
            vocabulary, flatten(vocabulary.bundle(outputs), vocabulary.symbols)
        )
        np.testing.assert_array_equal(program(X, Y), wanted)
        assert program(X[0], Y[0]) == tuple(w[0] for w in wanted)
        assert (
            GRAPHS.parse(program.infix()).packed
            == GRAPHS.parse(program.prefix()).packed
            == program.packed
        )
        assert vocabulary.to_row(list(program)).tobytes() == program.packed


def test_a_chain_of_shared_results_stays_small():
    text = "a0 = x + y; " + "".join(f"a{i + 1} = a{i} + a{i}; " for i in range(200))
    program = GRAPHS.parse(text + "a200; a0; x")
    assert len(program) < 410
    assert len(str(program)) < 5000
    assert program(1, 0) == (2.0**200, 1, 1)
    assert program([1], 0)[0].tolist() == [2.0**200]
    assert program.sympy()[0] == 2**200 * sum(sympy.symbols("x y"))
    assert pickle.loads(pickle.dumps(program))(1, 0) == program(1, 0)
    with pytest.raises(gp.ParseError, match="at most"):
        gp.Trees(PSET).parse(text + "a200")  # a plain tree would have to write it all out


def test_subroutines_print_parse_and_run():
    genome = gp.Subroutines(PSET)
    program = genome.parse("twice(a) = a + a; f(a, x) = twice(twice(a))*x; f(f(x, y), twice(1))")
    assert list(map(str, program.branches.values()))[1:] == [
        "ADF0(ADF0(arg0))*arg1",
        "ADF1(ADF1(x, y), ADF0(1))",
    ]
    assert list(program.branches) == ["ADF0(arg0)", "ADF1(arg0, arg1)", "main"]
    assert program(2, 3) == 192
    assert program.sympy() == sympy.sympify("32*x*y")
    assert copy.deepcopy(program)(2, 3) == pickle.loads(pickle.dumps(program))(2, 3) == 192
    for text in ("f(a) = x; x", "f(a) = f(a); x", "f(a) = a; f(x, y)", "f(a) = a; a"):
        with pytest.raises(gp.ParseError):
            genome.parse(text)


def in_python(program):
    """The printed program is nearly Python."""
    *definitions, main = str(program).split("; ")
    scope = {"x": X, "y": Y}
    exec("\n".join("def " + each.replace(" = ", ": return ") for each in definitions), scope)
    return eval(main, scope) + 0 * X


def test_every_operator_keeps_programs_with_subroutines_sound():
    genome = gp.Subroutines(PSET, (1, 2), max_size=15, max_depth=4)
    context, everyone = Context(genome, seed=0), np.arange(60)
    genes = genome.create(60, context)
    mutations = genome.defaults()["mutate"].mutations
    for _ in range(4):
        for mutation in mutations:
            mutation.mutate(genes, context.rng.permutation(everyone)[:30], context)
            gp.subtree_crossover().cross(
                genes, context.rng.permutation(everyone).reshape(-1, 2), context
            )
        programs = genome.unpack(genes)
        assert genome.pack(list(map(list, programs))).tobytes() == genes.tobytes()
        assert genome.pack(list(map(str, programs))).tobytes() == genes.tobytes()
        for program in programs:
            np.testing.assert_array_equal(program(X, Y), in_python(program))
    assert len({tuple(program.branches) for program in programs}) > 5


@pytest.mark.parametrize(
    ("operator", "subroutines", "arguments"),
    [
        (gp.duplicate_subroutine(), 3, {6}),
        (gp.duplicate_argument(), 2, {5}),
        (gp.delete_subroutine(), 1, {2}),
        (gp.delete_argument(), 2, {3}),
    ],
)
def test_architecture_changes_and_duplication_keeps_the_results(operator, subroutines, arguments):
    for seed, parent in enumerate(gp.Subroutines(PSET, (2, 2), max_size=9).random(15, seed=0)):
        child = operator(parent, seed=seed)
        assert len(child.branches) == subroutines + 1
        assert "".join(child.branches).count("arg") in arguments
        if "duplicate" in repr(operator):
            np.testing.assert_array_equal(child(X, Y), parent(X, Y))


def test_regression_takes_subroutines():
    problem = gp.problems.regression(gp.Subroutines(PSET, max_size=15), np.c_[X, Y], X * Y)
    result = gp.evolve(problem, population=50, generations=3, seed=0)
    for program in result.population:
        assert program.fitness.values[0] == pytest.approx(
            np.mean((in_python(program) - X * Y) ** 2)
        )


def test_pruning_keeps_the_results_and_drops_the_rest():
    trees, cases = gp.Trees(PSET), np.c_[X, Y][:50]
    assert str(gp.prune(trees.parse("x*y + (y - y)*(x + 0.5)"), cases)) == "x*y"
    for program in trees.random(10, seed=0):
        np.testing.assert_allclose(gp.prune(program, cases)(*cases.T), program(*cases.T), 1e-9)
    program = gp.Subroutines(PSET).parse("f(a) = a*a*a; g(a) = a*a*a*1; g(x + y) + (f(y) - f(y))")
    problem = gp.problems.regression(gp.Subroutines(PSET), cases, (X + Y)[:50] ** 3)
    assert str(gp.prune(program, problem)) == "ADF0(arg0) = arg0*arg0*arg0; ADF0(x + y)"
    with pytest.raises(TypeError, match=r"on must be .* pass the gp\.Problem"):
        gp.prune(program, lambda program: 0.0)


def test_a_branch_alone_is_refused():
    genome = gp.Subroutines(PSET)
    main = genome.parse("f(a) = a*a; f(x)").branches["main"]
    with pytest.raises(TypeError, match="cannot run alone"):
        main(X, Y)
    with pytest.raises(gp.ParseError, match="ADF0"):
        gp.problems.regression(genome, np.c_[X, Y], X).evaluate([main])


def test_deaps_crossover_leaves_only_programs_that_run():
    problem = gp.problems.regression(gp.Subroutines(PSET, max_size=15), np.c_[X, Y], X * Y)
    result = gp.evolve(problem, population=40, generations=3, crossover=deap_gp.cxOnePoint, seed=0)
    for program in result.population:
        np.testing.assert_array_equal(program(X, Y), in_python(program))


def test_a_checkpoint_is_refused_by_subroutines_of_another_architecture(tmp_path):
    def run(**limits):
        problem = gp.problems.parity(4, genome=lambda pset: gp.Subroutines(pset, **limits))
        path = tmp_path / "run.ckpt"
        gp.evolve(problem, population=10, generations=1, checkpoint=path, resume=True, seed=0)

    run(max_arguments=4)
    with pytest.raises(ValueError, match="max_arguments"):
        run(max_arguments=5)
