import pytest

from gp.problems import read_knapsack, read_tsplib

HEADER = "NAME : three\nTYPE: TSP\nDIMENSION : 3\nEDGE_WEIGHT_TYPE : "
POINTS = "\nNODE_COORD_SECTION\n 1 0 0\n 3 30 40.4\n 2 3e1 0\nEOF\n"
ITEMS = "3 10\n5 4\n6 5\n1 0\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "instance").write_bytes(text.encode(encoding))
        return tmp_path / "instance"

    return save


@pytest.mark.parametrize(
    ("rest", "length"),
    [
        ("EUC_2D" + POINTS, 30 + 40 + 50),
        ("CEIL_2D" + POINTS, 30 + 41 + 51),
        ("ATT" + POINTS, 10 + 13 + 16),
        # Along the equator a degree is 111.32 km, and 0.30 is half of one.
        ("GEO\nNODE_COORD_SECTION\n1 0 0\n2 0 0.30\n3 0 -1", 56 + 167 + 112),
        *[
            (f"EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n{numbers}", 7)
            for layout, numbers in [
                ("FULL_MATRIX", "0 1 9\n9 0 2\n4 9 0"),
                ("UPPER_ROW", "1 4\n2"),
                ("LOWER_ROW", "1 4 2"),
                ("UPPER_DIAG_ROW", "0 1 4 0 2 0"),
                ("LOWER_DIAG_ROW", "0 1 0 4\n2 0"),
            ]
        ],
    ],
)
def test_tsplib_distances(saved, rest, length):
    assert read_tsplib(saved(HEADER + rest)).evaluate([[0, 1, 2]]) == length


def test_files_as_windows_saves_them(saved):
    def windows(text):
        return saved(text.replace(" ", "\t").replace("\n", " \r\n\r\n"), "utf-8-sig")

    tour = read_tsplib(windows(HEADER + "EUC_2D" + POINTS))
    assert (tour.name, tour.view([0, 1, 2])["points"][1]) == ("three", [30, 0])
    assert read_knapsack(windows(ITEMS)).evaluate(["111"]) == 12


@pytest.mark.parametrize("solution", ["", "1 1 1\n"])
def test_knapsack(saved, solution):
    view = read_knapsack(saved(ITEMS + solution)).view([1, 1, 1])
    assert (view["values"], view["weights"], view["capacity"]) == ([5, 6, 1], [4, 5, 0], 10)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_knapsack, "\n", "is empty"),
        (read_knapsack, ITEMS + "1 1", "announces 3 items, but 4"),
        (read_knapsack, "3 10\n5 4\n6 5\n1 0 1", "line 4"),
        (read_knapsack, ITEMS.replace("6", "6,5"), "line 3: expected a value and a weight"),
        (read_tsplib, HEADER + "EUC_3D" + POINTS, "EDGE_WEIGHT_TYPE must be"),
        (read_tsplib, HEADER.replace("3", "4") + "ATT" + POINTS, "DIMENSION is 4"),
        (read_tsplib, HEADER.replace("3", "85900") + "ATT" + POINTS, "from 1 to 5000"),
        (read_tsplib, HEADER + "ATT\nFIXED_EDGES :\n1 2\n-1" + POINTS, "FIXED_EDGES"),
        (read_tsplib, HEADER + "ATT\nEDGE_DATA_SECTION\n1 2\n-1" + POINTS, "EDGE_DATA_SECTION"),
        (read_tsplib, HEADER + "ATT\nEDGE_WEIGHT_TYPE: GEO" + POINTS, "line 5: .* already 'ATT'"),
        (read_tsplib, HEADER.replace("TSP", "CVRP") + "ATT" + POINTS, "TSP or ATSP"),
        (read_tsplib, HEADER + "ATT" + POINTS.replace("40.4", "nan"), "line 7"),
    ],
)
def test_bad_files_name_the_cause(saved, read, text, message):
    with pytest.raises(ValueError, match=message):
        read(saved(text))
