"""A file as people save it gives what the clean file gives, or a message that names the cause."""

import gzip
import io
import random
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gp.tables import files
from gp.tables.dialect import Dialect

CLEAN = """\
name,flow rate,metal,y
Müller,0.25,steel,1200.5
Ørsted,-1.5,brass,980
Smith,2,steel,15000.125
Tanaka,3.75,brass,7
Okafor,4.5,steel,0.001
"""
INPUTS = [[0.25, "steel"], [-1.5, "brass"], [2, "steel"], [3.75, "brass"], [4.5, "steel"]]
TARGET = [1200.5, 980, 15000.125, 7, 0.001]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas in quotes": re.sub("[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("15000", "15.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\xa0200").replace("15000", "15 000"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponents": CLEAN.replace("0.001", "1E-03"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Pipes, spring 2024\n\n" + CLEAN,
    "title that is the target's name": "y,,,\n,,,\n" + CLEAN,
    "title with the target's name": "y, by metal, by flow, in spring, in lab 3\n" + CLEAN,
    "title on two lines": '"Pipes\nin spring"\n' + EUROPEAN.replace("\n", "\r\n"),
    "export details": "sep=,\nExported,2024-01-05\nRows,5\n" + CLEAN,
    "group names": "Who,Pipe,,Result\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , "),
    "capitals in the header": f"{HEADER.upper()}\n{BODY}",
    "separator at each line's end": CLEAN.replace("\n", ",\n"),
    "separator after data only": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "separator after one row": CLEAN.replace(",7\n", ",7,,\n"),
    "line break in a cell": CLEAN.replace("Okafor", '"Oka\nfor"'),
    "totals": CLEAN + "Total,9,,17187.626\n",
    "totals in German": CLEAN + "Summe,9,steel,17187.626\n",
    "footnote": CLEAN + "Source: the lab\n",
}


def assert_is_clean(selection):
    assert selection.inputs.to_numpy().tolist() == INPUTS
    assert selection.target.tolist() == TARGET
    assert [name.lower() for name in selection.inputs] == ["flow rate", "metal"]


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_text_as_people_save_it(selected, text):
    assert_is_clean(selected(text))


def test_gzip_and_parquet(selected):
    Path("t.TSV.GZ").write_bytes(gzip.compress(SAME["tabs"].encode()))
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"metal": "category"}).set_axis([9, 3, 5, 1, 2])
    frame.assign(day=pd.date_range("2024-01-01", periods=5)).to_parquet("t.parquet")
    assert_is_clean(selected(Path("t.TSV.GZ")))
    assert_is_clean(selected(Path("t.parquet")))


def test_a_workbook_with_notes_a_title_and_numbers_as_text(selected):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "Measured in spring"])
    sheet = book.create_sheet("Data")
    for row in [["Pipes"], [], HEADER.split(","), *pd.read_csv(io.StringIO(CLEAN)).to_numpy()]:
        sheet.append([None, *row])
    sheet["C4"] = "0,25"
    book.save("t.xlsx")
    assert_is_clean(selection := selected(Path("t.xlsx")))
    assert selection.target.index.tolist() == [4, 5, 6, 7, 8]
    with pytest.raises(ValueError, match=r"no sheet 'Date'. Did you mean 'Data'"):
        selected(Path("t.xlsx"), dialect=Dialect(sheet="Date"))
    sheet["E6"] = "#DIV/0!"
    book.save("t.xlsx")
    with pytest.raises(ValueError, match="row 6, column 'y': '#DIV/0!' is not a number"):
        selected(Path("t.xlsx"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_excels_encodings(selected, encoding):
    Path("t.csv").write_text(CLEAN, encoding)
    assert_is_clean(selected(Path("t.csv")))
    assert_is_clean(selected(Path("t.csv"), dialect=Dialect(encoding)))
    with pytest.raises(ValueError, match="is not utf-8 text"):
        selected(Path("t.csv"), dialect=Dialect("utf-8"))


def test_another_encoding_is_noticed_far_below_the_header(selected):
    Path("t.csv").write_text("x,y\n" + "a,1\nb,2\n" * 1000 + "é,1", "cp1252")
    assert selected(Path("t.csv")).inputs["x"].iloc[-1] == "é"


def test_an_open_document_spreadsheet(selected):
    def cell(text):
        number = f'"float" office:value="{text}"' if text[-1].isdigit() else '"string"'
        words = f"<text:p>{text}</text:p>"
        return f"<table:table-cell office:value-type={number}>{words}</table:table-cell>"

    rows = ("".join(map(cell, line.split(","))) for line in CLEAN.splitlines())
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Pipes">{table}</table:table>')
    assert_is_clean(selected(Path("t.ods")))


@pytest.mark.parametrize(("separator", "mark"), [("\t", ","), (";", ".")])
def test_a_number_that_reads_two_ways_is_not_guessed(selected, separator, mark):
    text = f"x{separator}y\n1{separator}900\n2{separator}1{mark}250\n"
    with pytest.raises(ValueError, match=r"row 3, column 'y'.*--decimal"):
        selected(text)
    read = {each: selected(text, dialect=Dialect(decimal=each)).target[3] for each in ".,"}
    assert read.pop(mark) == 1.25
    assert list(read.values()) == [1250]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y", "no rows below"),
        ("x,y\n,\n", "no rows below"),
        ("1,2\n3,4\n5,6\n", "first row must name its columns"),
        ("x,y\n1,2\n3,4,5\n6,7\n8,9\n", "row 3 has more cells than the header's 2"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "row 2 has more cells"),
        ('x,y,note\n1,2,a\n3,4,"b\n5,6,c\n', "row 3: a quotation mark"),
        ('x,note,y\n1,a,2\n3,"b,4\n5,c,6\n', "row 3: a quotation mark"),
        ("x,x,y\n1,2,3\n4,5,6\n", "2 columns are named 'x'"),
        ("x,Y,Y \n1,2,3\n4,5,6\n", "'Y' and 'Y' could each be 'y'"),
        ("x\0,\0y\0\n\0", "--encoding"),
        ("," * 10_000 + "y\n1\n", "may have 10,000 columns"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(selected, text, message):
    with pytest.raises(ValueError, match=message):
        selected(text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(selected, name):
    Path(name).write_text(CLEAN, "utf-8")
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        selected(Path(name))


def test_the_size_limit_holds_for_what_a_gzip_file_unpacks_to(selected, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    Path("t.csv.gz").write_bytes(gzip.compress(b"x,y\n" + b"1,2\n" * 1000))
    with pytest.raises(ValueError, match="may have 1,000 bytes"):
        selected(Path("t.csv.gz"))


def test_a_long_file_keeps_every_digit_and_row_number(selected):
    values = np.random.default_rng(0).standard_cauchy((3000, 2))
    lines = ["x,y", *(f"{x!r},{y!r}" for x, y in values.tolist())]
    lines[1500:1500] = ["", "  "]
    selection = selected("\n".join(lines))
    assert selection.target.tolist() == values[:, 1].tolist()
    lines[2500] = "oops,1"
    with pytest.raises(ValueError, match="row 2501, column 'x': 'oops' is not a number"):
        selected("\n".join(lines))


def test_random_damage_gives_a_table_or_a_value_error(selected):
    rng, outcomes = random.Random(0), set()
    for _ in range(150):
        letters = list(rng.choice(list(SAME.values())))
        for _ in range(rng.randint(1, 6)):
            place = rng.randrange(len(letters))
            letters[place : place + rng.choice([0, 1, 30])] = rng.choice(',;"\n\r\t\0 .-e1é')
        try:
            numbers = selected("".join(letters)).inputs.select_dtypes(float)
            outcomes.add(bool(np.isfinite(numbers).all(axis=None)))
        except ValueError as error:
            outcomes.add(type(error))
    assert outcomes == {True, ValueError}
