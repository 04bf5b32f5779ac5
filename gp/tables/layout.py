"""Sniffing a text file's separator, its header and where its data start."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import accumulate
from mmap import mmap
from typing import NamedTuple

from gp.tables.dialect import option
from gp.tables.header import HEAD_ROWS, Header, find_header, is_comment, is_value

OPEN_QUOTE = "a quotation mark opens a cell that does not end in its row; write out a ditto mark"

_SEPARATORS = "\t;|, "  # the likeliest first, where several fit alike
_HEAD_BYTES = 2**20
_SAMPLED_LINES = 1000
_JOINER = "\N{NO-BREAK SPACE}"

Bytes = bytes | mmap


class Layout(NamedTuple):
    score: tuple[int, ...]
    separator: str
    header: Header
    start: int
    """The first byte of the data."""
    sample: list[list[str]]
    """The first rows of the data."""
    width: int
    """How many cells most rows have."""


def layout_of(data: Bytes, wanted: Collection[str], header_row: int | None) -> Layout:
    """The separator is the one that shows the wanted names, and then gives rows of one length."""
    head = data[:_HEAD_BYTES].splitlines(keepends=True)[:_SAMPLED_LINES]
    decoder = codecs.getincrementaldecoder("utf-8-sig")()  # the head may end inside a letter
    lines = list(map(decoder.decode, head))
    if not "".join(lines[:HEAD_ROWS]).strip():
        raise ValueError(f"the table's file is empty, at least in its first {HEAD_ROWS} rows")
    if "\0" in lines[0]:
        raise ValueError(f"the table is not plain text; try utf-16-le for {option('encoding')}")
    text, starts, layouts = "".join(lines), [0, *accumulate(map(len, head))], []
    for separator in (each for each in _SEPARATORS if each in text or each == "\t"):
        with suppress(csv.Error):  # a long line is one huge cell to the wrong separator
            rows, ends = _split(lines, separator)
            header = find_header(rows, wanted, header_row)
            sample = [row for row in rows[header.end :] if not is_comment(row)]
            widths, width = Counter(len(row) for row in sample if row), len(header.names)
            fits = width > 1 and 2 * widths[width] >= widths.total()
            if separator == " " and width > 1 and 2 * widths[width + 1] > widths.total():
                # Rows with names, as R writes them, which are refused as too long.
                fits = '" "' in lines[0] or all(map(is_value, sample[0][1:]))
            if fits or separator != " ":  # which is in many a name and label
                named = fits and not header.is_data
                score = header.matches, named, fits, separator != " ", fits and widths[width]
                width = max([width, *(usual for usual, _ in widths.most_common(1))])
                start = starts[ends[header.end - 1]]
                layouts.append(Layout(score, separator, header, start, sample, width))
    if not layouts:
        raise ValueError(f"{OPEN_QUOTE}, or a cell is over {csv.field_size_limit():,} characters")
    return max(layouts, key=lambda layout: layout.score)


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends: a cell in quotation marks may have several."""
    if separator == " ":
        [(width, _)] = Counter(len(line.split()) for line in lines if line.strip()).most_common(1)
        lines = [_single_spaced(line, width) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    numbered = [(row, reader.line_num) for row in reader]
    return [row for row, _ in numbered], [end for _, end in numbered]


def _single_spaced(line: str, width: int) -> str:
    """One space between cells. "t (s)" stays one cell, as does "flow rate" between wider gaps."""
    mark = f"#{_JOINER}" * line.lstrip().startswith("#")
    line = line.strip().lstrip("#").strip().partition(" #")[0]
    if len(re.split(r"\s\s+|\t", line)) == width > 1:
        line = re.sub(r"(?<=\S) (?=\S)", _JOINER, line)
    return mark + re.sub(r"(?<=[^\s)\]]) (?=[(\[])", _JOINER, re.sub(r"[ \t]+", " ", line))


def single_spaced_body(body: bytes) -> bytes:
    """The data with one space between cells. A comment is removed, or is `#` if a whole line."""
    lines = (b" ".join(line.split()) for line in body.splitlines())
    return b"\n".join(b"#" if line[:1] == b"#" else line.partition(b" #")[0] for line in lines)
