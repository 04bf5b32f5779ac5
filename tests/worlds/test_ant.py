import json
from itertools import pairwise

import pytest

import gp

TRAIL = "S#.#\n.#..\n.##.\n"


def walk(program, rows, steps):
    """An ant written apart from the product: it lives on a set of complex numbers."""
    cells = {complex(x, y): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    food = {place for place, cell in cells.items() if cell == "#"}
    [place], heading, pellets = [p for p, cell in cells.items() if cell == "S"], 1, len(food)

    def ahead():
        return complex((place + heading).real % len(rows[0]), (place + heading).imag % len(rows))

    def run(at):
        nonlocal place, heading, steps
        name, children = program[at].name, [at + 1]
        while len(children) < program[at].arity:
            children.append(program.searchSubtree(children[-1]).stop)
        if name == "if_food_ahead":
            run(children[ahead() not in food])
        elif program[at].arity:
            for child in children:
                run(child)
        elif steps:
            steps -= 1
            place = ahead() if name == "move" else place
            heading *= {"move": 1, "left": -1j, "right": 1j}[name]
            food.discard(place)

    while steps:
        run(0)
    return pellets - len(food)


@pytest.fixture
def trail(tmp_path):
    def write(content):
        path = tmp_path / "trail.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_random_ants_eat_what_an_independent_ant_eats(trail):
    rows = ["..#..#.", "#.S#..#", ".#...#.", "##..#..", "..##..#"]
    problem = gp.problems.ant(trail("\n".join(rows)), steps=25)
    programs = problem.genome.random(150, seed=0)
    assert problem.evaluate(programs).tolist() == [walk(each, rows, 25) for each in programs]


def test_defaults_eat_the_whole_shipped_trail_and_the_view_shows_it():
    problem = gp.problems.ant()
    result = gp.evolve(problem, seed=0)
    view = json.loads(json.dumps(problem.view(result.best)))
    visited = [step[:2] for step in view["path"]]
    assert (view["kind"], view["path"][0]) == ("ant", [0, 0, 0])
    assert result.fitness == view["eaten"] == len(view["food"])
    assert all(pellet in visited for pellet in view["food"])
    strides = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    for (row, column, heading), after in pairwise(view["path"]):
        down, across = strides[heading] if after[2] == heading else (0, 0)
        assert after[:2] == [(row + down) % view["rows"], (column + across) % view["columns"]]
    assert len(visited) <= view["steps"] + 1


@pytest.mark.parametrize(
    "text", ["\ufeff" + TRAIL, TRAIL.replace("\n", " \r\n"), f"\n{TRAIL}\n\n", TRAIL.rstrip()]
)
def test_a_trail_reads_the_same_however_it_was_saved(trail, text):
    clean = gp.problems.ant(trail(TRAIL)).genome.starts
    assert gp.problems.ant(trail(text)).genome.starts.tolist() == clean.tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "one S"),
        ("S#S", "one S"),
        ("S..", "some #"),
        ("S#.\n..", "line 2"),
        ("S#.\n.x.", "line 2: 'x'"),
        (" S#\n..#", "line 2"),
        (TRAIL.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_trail_is_refused_with_its_cause(trail, text, words):
    with pytest.raises(ValueError, match=words):
        gp.problems.ant(trail(text))
