"""What the top of a CSV file tells: its separator, its header and where its cells start."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gp.cli.tables import names
from gp.cli.tables.table import check_width

OPEN_QUOTE = "a quotation mark opens a cell and none closes it"

_SEPARATORS = "\t;,|"
_HEAD_BYTES = 2**20
_SAMPLED_ROWS = 1000


class Layout(NamedTuple):
    separator: str
    header: list[str]
    header_row: int
    header_line: int
    """The last line of the header: a cell in quotes may have several."""
    sample: list[list[str]]
    """The first rows below the header."""
    width: int
    """How many cells most rows have."""
    merit: tuple[int, bool, int]


def layout_of(data: bytes, wanted: Collection[str]) -> Layout:
    """The separator is the one that shows the wanted names, and then gives rows of one length."""
    head = data[:_HEAD_BYTES].decode("utf-8-sig", errors="ignore")  # it may end inside a letter
    if not head.strip():
        raise ValueError("the table's file is empty")
    layouts = []
    for separator in _SEPARATORS:
        with suppress(csv.Error):  # a long line is one huge cell to the wrong separator
            layouts.append(_layout_with(separator, head, wanted))
    if not layouts:
        raise ValueError(f"{OPEN_QUOTE}, or a cell is over {csv.field_size_limit():,} characters")
    best = max(layouts, key=lambda layout: layout.merit)
    check_width(best.width)
    return best


def _layout_with(separator: str, head: str, wanted: Collection[str]) -> Layout:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    numbered = [(row, reader.line_num) for row in islice(reader, _SAMPLED_ROWS)]
    rows = [row for row, _ in numbered]
    place, matches = names.header_of(rows[: names.HEAD_ROWS], wanted)
    (header, line), sample = numbered[place], rows[place + 1 :]
    widths = Counter(len(row) for row in sample if row)
    agreeing = widths[len(header)]
    splits = len(header) > 1 and 2 * agreeing >= widths.total()
    width = max([len(header), *(width for width, _ in widths.most_common(1))])
    return Layout(separator, header, place + 1, line, sample, width, (matches, splits, agreeing))
