import inspect
import re

import numpy as np
import pytest

import gp
from gp.encodings.grammars.compiled_parser import parse_programs

PSET = gp.PrimitiveSet(["x", "x1"], ["+", "-", "*", "/", "pow", "sin", "<", "if"])
RULES = {"s": ["<a> <s>", "<a>", "[<s>, <s>]"], "a": ["p", "q<b>"], "b": ["r"]}
TEXT = "\n".join(f"<{name}> ::= {' | '.join(options)}" for name, options in RULES.items())


def derived(codons, readings):
    """The textbook's mapping, with the shortest production once the reads are used up."""
    text, read = "<s>", 0
    while found := re.search(r"<(\w)>", text):
        options = RULES[found[1]]
        choice = codons[read % len(codons)] % len(options) if read < readings else found[1] == "s"
        read += len(options) > 1
        text = text.replace(found[0], options[choice], 1)
    return text


@pytest.mark.parametrize("wraps", [0, 2])
def test_codons_choose_productions_and_wrap(wraps):
    grammar = gp.Grammar(TEXT, codons=6, wraps=wraps)
    for codons in np.random.default_rng(0).integers(256, size=(200, 6)).tolist():
        assert grammar.decode(codons) == derived(codons, 6 * (1 + wraps))


def test_help_shows_the_real_arguments():
    names = list(inspect.signature(gp.Grammar).parameters)
    assert names == ["bnf_text", "pset", "codons", "wraps", "max_size"]


def test_max_size_bounds_a_derivation():
    grammar = gp.Grammar("<s> ::= a<s><s> | b", max_size=21, wraps=100)
    assert len(grammar.decode([0] * 64)) == 21


@pytest.mark.parametrize(
    ("text", "compiled"),
    [
        ("<e> ::= <e><o><e> | (<e> <o> <e>) | sin(<e>) | x | x1\n<o> ::= + | - | * | /", True),
        ("<e> ::= <e> - <e> | <e>*<e> | <d>.<d><d> | -<d> | .<d>\n<d> ::= 0 | 1 | 7", True),
        ("<e> ::= (- <e> <e>) | (if (< <e> <e>) <e> <e>) | (sin <e>) | x | -1.5", True),
        ("<e> ::= if(<e> < <e>, <e>, <e>) | <e> + <e> | x", True),
        ("<e> ::= -<e> | <e>**<e> | <e> - <e> | x<n> | 2e<d>\n<n> ::= '' | 1\n<d> ::= 1", False),
    ],
)
def test_the_compiled_parser_agrees_with_the_general_one(text, compiled):
    grammar = gp.Grammar(text, PSET)
    programs = grammar.random(150, seed=0)
    genes = np.array([program.genes for program in programs])
    assert [grammar.parse(each).packed for each in grammar._texts(genes)] == [
        program.packed for program in programs
    ]
    rows = parse_programs(genes, grammar._tables, grammar._lexicon, grammar._ops)
    assert rows["span"][:, 0].all() == compiled


def test_texts_evolve_and_are_saved_and_started_from(tmp_path):
    def distance(text):
        return abs(text.count("qr") - 5) + text.count("p")

    problem = gp.Problem(gp.Grammar(TEXT), distance, "min", 0, cache=True)
    result = gp.evolve(problem, seed=0, checkpoint=tmp_path / "run.ckpt")
    assert isinstance(result.best, str)
    assert problem.evaluate([result.best, "p"]).tolist() == [0, 6]
    gp.save(result, tmp_path / "run.json")
    start = gp.load(tmp_path / "run.json").front
    assert gp.evolve(problem, initial=start, population=1, seed=0).best == result.best
    with pytest.raises(ValueError, match="does not derive 'pp'"):
        gp.evolve(problem, initial=["pp"])


def test_every_derived_text_is_recognised():
    grammar = gp.Grammar("<s> ::= <s><t> | <t><t>a\n<t> ::= '' | b | (<s>)")
    texts = list(map(str, grammar.random(40, seed=0)))
    assert grammar.unpack(grammar.pack(texts)) == texts


def test_mutation_changes_one_part_and_leaves_the_rest():
    grammar = gp.Grammar("<s> ::= <t>,<t>,<t>\n<t> ::= a<t> | b<t> | c")
    for seed in range(30):
        parts = gp.derivation_mutation()("abc,bbac,aac", genome=grammar, seed=seed).split(",")
        assert sum(a != b for a, b in zip(parts, ["abc", "bbac", "aac"], strict=True)) <= 1


def test_quotes_comments_and_continued_lines():
    text = """\ufeff# a comment\r
        <s> ::= "a|b" | don't <t> |
                '<t>' " "
              | ""
        <t> ::= won't
    """
    grammar = gp.Grammar(text, codons=1)
    assert [grammar.decode([k]) for k in range(4)] == ["a|b", "don't won't", "<t> ", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<e> ::= x\n\n<f> = x", "line 3 .* expected"),
        ("<e> ::= x\n | <expr>", "line 2 .* <expr> has no rule"),
        ("<e> ::= x\n<e> ::= x1", "line 2 .* already defined on line 1"),
        ("<e> ::= x | <f>\n<f> ::= sin(<f>)", "line 2 .* <f> never ends"),
        ("<e> ::= x | | x1", "line 1 .* empty alternative"),
        ("<e> ::= <v> + <v>\n<v> ::= z | x", "line 2 .* 'z' is not a known name"),
        ("<e> ::= x\n | cos(<e>)", "line 2 .* 'cos' is not among the functions"),
        ("<e> ::= x\n | (<e> + <e>", r"line 2 .* '\)'"),
        ("<e> ::= x\n | x < x", "line 2 .* needs float"),
        ("", "must have a rule"),
    ],
)
def test_errors_name_the_line(text, message):
    with pytest.raises(ValueError, match=message):
        gp.Grammar(text, PSET)
