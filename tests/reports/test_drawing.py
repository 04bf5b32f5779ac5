import operator
import re
from itertools import pairwise
from xml.etree import ElementTree

import pygraphviz
import pytest
from deap import gp as deap_gp

import gp
from gp.engine.context import Context
from gp.trees.structure import Structure
from gp.trees.vocabulary import Vocabulary

PSET = gp.PrimitiveSet(["a", "b"], ["+", "-", "*", "sin"], constants=(-1, 1))
TREES = gp.Trees(PSET, max_size=600, max_depth=300)


def laid_out(graph):
    layout = pygraphviz.AGraph(string=graph.source)
    layout.layout("dot")
    return layout  # hold on to it: its nodes and subgraphs point into its memory


def labels(nodes):
    return [node.attr["label"] for node in sorted(nodes, key=lambda node: int(node[1:]))]


def assert_arguments_in_order(layout):
    for node in layout:
        arguments = sorted(layout.successors(node), key=lambda each: int(each[1:]))
        across = [float(each.attr["pos"].split(",")[0]) for each in arguments]
        assert across == sorted(set(across))


def random_programs(count):
    trees = gp.Trees(PSET, max_size=30)
    return trees.unpack(trees.create(count, Context(trees, 0)))


@pytest.mark.parametrize(
    ("name", "start"),
    [("t.svg", b"<svg"), ("t.PNG", b"\x89PNG"), ("t.pdf", b"%PDF"), ("t.dot", b"digraph")],
)
def test_formats_need_no_graphviz_program(name, start, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    gp.draw(TREES.parse("a - b"), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_bad_arguments_leave_the_file_alone(tmp_path):
    (kept := tmp_path / "data.csv").write_text("kept")
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf or \.dot"):
        gp.draw(TREES.parse("a"), kept)
    with pytest.raises(TypeError, match="must be a program"):
        gp.draw(gp.evolve(gp.problems.onemax(3)), kept)
    assert kept.read_text() == "kept"


def test_edges_are_deaps_and_arguments_keep_their_order():
    for program in random_programs(30):
        layout = laid_out(gp.draw(program))
        edges = deap_gp.graph(program)[1]
        assert set(layout.edges()) == {(f"n{parent}", f"n{child}") for parent, child in edges}
        assert_arguments_in_order(layout)


def test_roles_differ_without_colour():
    nodes = laid_out(gp.draw(TREES.parse("a + 2")))
    assert len({(node.attr["shape"], node.attr["style"]) for node in nodes}) == 3


def test_a_constant_is_short_with_its_value_on_hover():
    picture = ElementTree.fromstring(TREES.parse("a + 0.123456789012")._repr_svg_())
    assert [text.text for text in picture.findall(".//{*}text")] == ["+", "a", "0.1235"]
    assert [title.text for title in picture.findall(".//{*}title")] == ["0.123456789012"]


def test_names_appear_as_typed(names, tmp_path):
    for name in [*names, "<b>", 'a\\"', "-->", "charset=", "node"]:
        trees = gp.Trees(gp.PrimitiveSet([name], {f"{name}!": operator.neg}))
        gp.draw(trees.parse(f"(`{name}!` `{name}`)"), tmp_path / "t.svg")
        texts = ElementTree.parse(tmp_path / "t.svg").findall(".//{*}text")
        assert [text.text for text in texts] == [f"{name}!", name]


def test_a_restyled_graph_is_drawn_again(tmp_path):
    graph = gp.draw(TREES.parse("a - b"))
    graph.node("n1", fillcolor="#123456")
    gp.draw(graph, tmp_path / "t.svg")
    assert 'fill="#123456"' in (tmp_path / "t.svg").read_text()
    assert "#123456" in graph._repr_mimebundle_()["image/svg+xml"]


def test_subroutines_stand_beside_the_main_tree():
    program = gp.Subroutines(PSET).parse("ADF0(arg0) = arg0*arg0; ADF0(a) - b")
    layout = laid_out(gp.draw(program))
    main, subroutine = sorted(layout.subgraphs(), key=lambda each: each.name)
    assert (labels(main), labels(subroutine)) == (["−", "ADF0", "a", "b"], ["×", "arg0", "arg0"])
    assert subroutine.graph_attr["label"] == "ADF0(arg0)"
    right_edge = float(main.graph_attr["bb"].split(",")[2])
    assert right_edge <= float(subroutine.graph_attr["bb"].split(",")[0])


def test_a_result_used_twice_is_drawn_once():
    trees = gp.Trees(Vocabulary(PSET, Structure(shared=True)))
    doublings = "".join(f"s{i + 1} = s{i} - s{i}; " for i in range(40))
    layout = laid_out(gp.draw(trees.parse(f"s0 = sin(a); {doublings}s40")))
    assert len(layout) == 42
    assert sorted(edge.attr["label"].strip() for edge in layout.out_edges("n0")) == ["1", "2"]


def test_a_deep_tree_and_a_plain_deap_tree():
    assert TREES.parse("sin(" * 250 + "a" + ")" * 250)._repr_svg_().count(">sin<") == 250
    pset = deap_gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.sub, 2)
    pset.addTerminal(3)
    tree = deap_gp.PrimitiveTree.from_string("sub(ARG0, 3)", pset)
    assert labels(laid_out(gp.draw(tree))) == ["sub", "ARG0", "3"]


def marked_parts(layout):
    trees = sorted(layout.subgraphs(), key=lambda tree: int(re.sub(r"\D", "", tree.name)))
    faded = {node for node in layout if node.attr["fillcolor"] == "#ffffff"}
    return [labels(node for node in tree if node not in faded) for tree in trees]


def test_a_mutation_marks_what_was_replaced():
    layout = laid_out(gp.draw_variation(TREES.parse("a + b*a"), TREES.parse("a + sin(b)*a")))
    assert marked_parts(layout) == [["b"], ["sin", "b"]]


def test_a_crossover_marks_the_parts_that_changed_places():
    programs, crossed = random_programs(40), 0
    for seed, parents in enumerate(zip(programs[:20], programs[20:], strict=True)):
        layout = laid_out(gp.draw_variation(parents, gp.subtree_crossover()(*parents, seed=seed)))
        first, second, in_first_child, in_second_child = marked_parts(layout)
        assert (first, second) == (in_second_child, in_first_child)
        assert_arguments_in_order(layout)
        crossed += bool(first)
    assert crossed > 10


def test_a_large_tree_keeps_its_order_and_no_nodes_overlap(tmp_path, capsys):
    terms = [str(each) for each in random_programs(150)]
    while len(terms) > 1:
        terms = [*terms[2:], f"({terms[0]}) - ({terms[1]})"]
    program = TREES.parse(terms[0])
    assert len(program) > 1000
    layout = pygraphviz.AGraph(string=gp.draw(program, tmp_path / "t.svg").source)
    assert_arguments_in_order(layout)
    boxes = []
    for node in ElementTree.parse(tmp_path / "t.svg").findall(".//{*}g[@class='node']"):
        shape = next(each for each in node if "fill" in each.attrib).attrib
        if "rx" in shape:
            across = [float(shape["cx"]) + side * float(shape["rx"]) for side in (-1, 1)]
        else:
            across = list(map(float, re.findall(r"(-?[\d.]+),", shape.get("d") or shape["points"])))
        boxes.append((float(node.find("{*}text").get("y")), min(across), max(across)))
    assert len(boxes) == len(program)
    assert all(a[0] < b[0] or a[2] < b[1] for a, b in pairwise(sorted(boxes)))
    assert capsys.readouterr().err == ""


def test_text_is_drawn_with_no_primitive_set():
    assert labels(laid_out(gp.draw("y = f(a) + 2"))) == ["+", "f", "a", "2"]
