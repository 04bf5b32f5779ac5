"""What the top of a CSV file tells: its separator, its header and where its cells start."""

import codecs
import csv
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import accumulate
from mmap import mmap
from typing import NamedTuple

from gp.cli.tables import names
from gp.cli.tables.table import check_width

OPEN_QUOTE = "a quotation mark opens a cell and none closes it"

_SEPARATORS = "\t;,|"
_HEAD_BYTES = 2**20
_SAMPLED_LINES = 1000

Bytes = bytes | mmap


class Layout(NamedTuple):
    separator: str
    header: list[str]
    header_row: int
    start: int
    """The first byte below the header."""
    sample: list[list[str]]
    """The first rows below the header."""
    width: int
    """How many cells most rows have."""
    merit: tuple[int, bool, int]


def layout_of(data: Bytes, wanted: Collection[str]) -> Layout:
    """The separator is the one that shows the wanted names, and then gives rows of one length."""
    head = data[:_HEAD_BYTES].splitlines(keepends=True)[:_SAMPLED_LINES]
    decoder = codecs.getincrementaldecoder("utf-8-sig")()  # the head may end inside a letter
    lines = list(map(decoder.decode, head))
    if not "".join(lines[: names.HEAD_ROWS]).strip():
        raise ValueError(f"the table's file is empty, at least in its first {names.HEAD_ROWS} rows")
    if "\0" in lines[0]:
        raise ValueError("the table is not plain text; if it is UTF-16, add --encoding utf-16-le")
    text, starts = "".join(lines), [0, *accumulate(map(len, head))]
    absent = [each for each in _SEPARATORS if each not in text]  # which all give one column
    layouts = []
    for separator in (each for each in _SEPARATORS if each not in absent[1:]):
        with suppress(csv.Error):  # a long line is one huge cell to the wrong separator
            layouts.append(_layout_with(separator, lines, starts, wanted))
    if not layouts:
        raise ValueError(f"{OPEN_QUOTE}, or a cell is over {csv.field_size_limit():,} characters")
    best = max(layouts, key=lambda layout: layout.merit)
    check_width(best.width)
    return best


def _layout_with(
    separator: str, lines: list[str], starts: list[int], wanted: Collection[str]
) -> Layout:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    numbered = [(row, reader.line_num) for row in reader]  # a cell in quotes may span lines
    rows = [row for row, _ in numbered]
    place, matches = names.header_of(rows[: names.HEAD_ROWS], wanted)
    (header, line), sample = numbered[place], rows[place + 1 :]
    widths = Counter(len(row) for row in sample if row)
    agreeing = widths[len(header)]
    splits = len(header) > 1 and 2 * agreeing >= widths.total()
    width = max([len(header), *(width for width, _ in widths.most_common(1))])
    merit = matches, splits, agreeing
    return Layout(separator, header, place + 1, starts[line], sample, width, merit)
