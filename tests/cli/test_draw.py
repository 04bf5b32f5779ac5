import random
from pathlib import Path

import pytest

from gp.reports.drawing.parsing import infer_program


@pytest.mark.parametrize(
    ("text", "tree", "inputs"),
    [
        ("x + sin(y)", "(+ x (sin y))", ["x", "y"]),
        ("(x - y)*2", "(* (- x y) 2)", ["x", "y"]),
        ("(+ x (hypot x -1))", "(+ x (hypot x -1))", ["x"]),
        ("(DU (MT CS) (NOT CS))", "(DU (MT CS) (NOT CS))", ["CS"]),
        (
            "drop = f(`flow rate`^1.5, g(a), -b)",
            "(f (pow `flow rate` 1.5) (g a) (neg b))",
            ["flow rate", "a", "b"],
        ),
        ("if_then_else(x <= 1, a, 2)", "(if_then_else (<= x 1) a 2)", ["x", "a"]),
        ("x == y", "(== x y)", ["x", "y"]),
        ("a = x*y; a + a", "(+ (* x y) (* x y))", ["x", "y"]),
    ],
)
def test_inputs_and_functions_are_inferred(text, tree, inputs):
    program = infer_program(text)
    assert (program.prefix(), list(program.vocabulary.inputs)) == (tree, inputs)


def test_a_picture_is_written_or_dot_is_printed(command):
    assert command("draw -o tree.svg", "speed*2").status == 0
    assert ">speed</text>" in Path("tree.svg").read_text("utf-8")
    assert command("draw --", "-speed").out.startswith("digraph")
    assert "speed" in command("draw --json", "speed*2").json["dot"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sin(x", "at position 5"),
        ("f(x)+f(x,y)", "f takes 1 argument, not 2"),
        ("x -o tree.doc", "must end in .svg"),
        ("+".join(f"x{i}" for i in range(1001)), "1,000 different names"),
        ("sin(" * 2000 + "x" + ")" * 2000, "a depth of 1,000"),
    ],
    ids=range(5),
)
def test_a_mistake_is_one_line(refusal, arguments, message):
    assert message in refusal(f"draw {arguments}")


def test_random_text_gives_a_program_or_a_clear_error():
    rng, outcomes = random.Random(0), set()
    words = ["x", "f", "sin", "and", "if", "1", "`a b`", "`", " ", *"((()),;=+-*^<"]
    for _ in range(300):
        try:
            outcomes.add(len(infer_program("".join(rng.choices(words, k=rng.randint(1, 7))))) > 0)
        except ValueError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
