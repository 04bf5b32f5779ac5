"""`gp.read_table` is told no names, and gives the clean file's frame or names the cause."""

import io
import random
from datetime import UTC, date, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import gp

CLEAN = "t,x,y\n0.5,-2,1200.5\n1.5,3,980\n2.25,7,15\n4,11,0.001\n"
HEADER, BODY = CLEAN.split("\n", 1)
SPACED = BODY.replace(",", "   ")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "decimal commas": EUROPEAN,
    "title": "Pendulum, spring 2024\n" + CLEAN,
    "long title": "y, by t, by x, in spring, in lab 3\n" + CLEAN,
    "export details": "sep=,\nExported,2024-01-05\nRows,4\nBy,Ann,lab\n\n" + CLEAN,
    "group names": "Input,Input,Result\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "comments": f"# Run 7, by Ann\n# {HEADER}\n# first\n{BODY}# last, at noon\n",
    "spaces": "t x y\n" + SPACED,
    "spaces and tabs": "  t\t\tx y \r\n" + SPACED.replace("\n", " \r\n ").replace("   7", "\t7"),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "spaces and quotes": '"t" "x" "y"\n' + SPACED,
    "spaces and comments": f"# run 7\n# a slow pendulum\n#t x y\n# in an old lab\n{SPACED}#\n",
    "comments among spaced rows": "# y against x\nt x y\n# a b c\n"
    + SPACED.replace("980\n", "980 # odd\n# 1 2\n\n# 1 2 3\n"),
    "Fortran": CLEAN.replace("1200.5", "1.2005D+03").replace("0.001", "1.0d-3"),
}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, saved_as="utf-8", **options):
    Path("t.csv").write_bytes(text.encode(saved_as))
    return gp.read_table("t.csv", **options)


def read_column(cells, **options):
    lines = (f"{cell}\t{row}.5\n" for row, cell in enumerate(cells))
    return read("z\ty\n" + "".join(lines), **options)["z"]


def assert_is_clean(frame):
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.StringIO(CLEAN), dtype=float))


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_text_as_people_save_it(text):
    assert_is_clean(frame := read(text))
    assert frame.attrs["units"] == {}


def test_the_frame_can_be_edited_and_fitted():
    frame = read("x,metal,y\n" + "".join(f"{x},{'ab'[x % 2]},{2 * x}\n" for x in range(9)))
    assert frame.metal.dtype == "category"
    model = gp.SymbolicRegressor(initial="2*x", generations=0).fit(frame[["x", "metal"]], frame.y)
    assert model.predict(frame) == pytest.approx(frame.y)
    frame.loc[0, "x"] = 5
    assert frame.x[0] == 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("names", [["T (°C)", "c (µM)"], ["µ", "°"], ["x", "€"]])
def test_the_usual_encodings_need_no_name(encoding, names):
    assert list(read("\t".join(names) + "\r\n1\t2\r\n", encoding)) == names


def test_any_other_encoding_is_read_by_its_name():
    assert list(read("имя,y\n1,2\n", "cp1251", encoding="cp1251")) == ["имя", "y"]
    assert "cp1252" in read("имя,y\n1,2\n", "cp1251").attrs["notes"][0]
    with pytest.raises(ValueError, match=r"not utf-8 or cp1252 text.*encoding="):
        read("気、,y\n1,2\n", "shift_jis")


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\ns,m/s,°C\n{BODY}",
        f"Title\n\n{HEADER}\n(s),[m/s],(°C)\n\n{BODY}",
        f"# t x y\n# s m/s °C\n{SPACED}",
        f"t x y\n[s] [m/s] [°C]\n{SPACED}",
    ],
)
def test_a_row_of_units_is_kept(text):
    assert_is_clean(frame := read(text))
    assert frame.attrs["units"] == {"t": "s", "x": "m/s", "y": "°C"}


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("x, m;y, s\n1,5;2,5\n2,5;3,1\n", ["x, m", "y, s"], 2),
        ("tags,y\na;b;c,1\nd;e;f,2\n", ["tags", "y"], 2),
        ("flow rate\n1,5\n2,5\n", ["flow rate"], 2),
        ("# t (s)  x [m]\n1 2\n3 4\n", ["t (s)", "x [m]"], 2),
        ("flow rate   y\n1.5   2\n3     4\n", ["flow rate", "y"], 2),
        ("#x,y\n1,2\n", ["x", "y"], 1),
        ("x,n\n(10^3),1\n1,2\n", ["x", "n"], 1),
        ("# x\n1\n2\n", ["x"], 2),
        ('x\n""\n2\n3\n""\n', ["x"], 4),
        ("#,# of rooms\n#1,2\n#N/A,3\n", ["#", "# of rooms"], 2),
        ("id,x\ns1,NA\ns2,2\ns3,4\ns4,9\n", ["id", "x"], 4),
        ("id,x,y\ns1,NA,\ns2,2,1\ns3,4,2\ns4,9,3\n", ["id", "x", "y"], 4),
        ("x,z\nN/A,N/A\n1,2\n2,4\n3,9\n", ["x", "z"], 4),
        ("x,z\n1,2\n\n,NA\n3,9\n", ["x", "z"], 3),
        ("id,Na\n,nA\na,1\nb,2\n", ["id", "Na"], 2),
        ("# x y\n# March run\n1 2\n3 4\n", ["x", "y"], 2),
        ("x,y\nNA,5\n1,2\n", ["x", "y"], 2),
        ("name,x,y\nAnn,N/A,N/A\nBo,1,2\nCy,3,4\n", ["name", "x", "y"], 3),
        (",x\nAnn,1\nBo,2\n", ["#1", "x"], 2),
        ("Survey\nsky,play\nsun,no\n\nrain,yes\n", ["sky", "play"], 2),
        ("year,2020,2021\n1,2,3\n4,5,7\n", ["year", "2020", "2021"], 2),
        ('where,y\n"1 High St,\nLondon",1\n"Flat 2, Low St\nLeeds",2\n', ["where", "y"], 2),
    ],
)
def test_no_row_is_lost_to_the_header(text, names, rows):
    frame = read(text)
    assert (list(frame), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    "text", ["1,2\n3,4\n", "5.1,3.5,a\n4.9,3,b\n", "1 2\n3 4\n5 6\n", "1,NA\n2,3\n"]
)
def test_a_first_row_of_data_is_not_taken_for_names_unasked(text):
    with pytest.raises(ValueError, match=r"must name its columns.*header="):
        read(text)
    assert len(read(text, header=1)) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (["5%", "12.5 %", "-1%", ""], [0.05, 0.125, -0.01, np.nan], "fraction"),
        (["$2.50", "-$1,200.00", "$-3", "4"], [2.5, -1200, -3, 4], "$"),
        (["$5", "$7"] * 4, [5, 7] * 4, "$"),
        (["R$ 6.1", "R$ 7"], [6.1, 7], "R$"),
        (["6,10 €", "1.200,00 €"], [6.1, 1200], "€"),
        (["USD 5", "USD 6.5"], [5, 6.5], "USD"),
        (["1,234", "12"], [1234, 12], None),
    ],
)
def test_numbers_with_signs_around_them(cells, numbers, unit):
    column = read_column(cells)
    np.testing.assert_array_equal(column, numbers)
    assert column.attrs["units"].get("z") == unit


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["<0.5"] * 9 + ["0.7"], "row 2, column 'z': '<0.5' is not a number, like 8 more"),
        (["<0.5"] * 3000 + ["0.7"], "row 2, column 'z': '<0.5'"),
        (["n.d."] * 9 + ["0.7", "1.2"], "row 2, column 'z': 'n.d.'"),
        (["$5", "$6", "€7"], r"row 4, column 'z': '€7' is not a number in \$"),
        (["5%", "6%", "7"], "row 4, column 'z': '7' is not a number in %"),
        (["01/02/2024", "03/04/2024"], "row 2.*day or the month first.*date_format="),
        (["24/01/13", "24/01/14", "24/01/15"], "row 2.*or a short year"),
        (["03:30", "59:59"], "row 2.*hours or minutes first.*%M:%S"),
        (["01.02.24", "03.04.24"], "day or the month first"),
        (["13/02/2024", "02/14/2024"], "row 3, column 'z': '02/14/2024' is not a date"),
        (["2024-01-05 10:00", "2024-01-05 11:00+01:00"], "row 3.*like the first"),
        (["2024-01-05", "2024-02-30"], "row 3, column 'z': '2024-02-30' is not a date"),
    ],
)
def test_cells_that_read_no_way_or_two_are_named(cells, message):
    with pytest.raises(ValueError, match=message):
        read_column(cells)
    assert read_column(cells, categorical=["z"]).tolist() == cells


def test_what_only_looks_like_dates_stays_text():
    assert read_column(["10.0.0.1", "10.0.0.2"]).tolist() == ["10.0.0.1", "10.0.0.2"]
    assert read_column(["May 2024", "Jun 2024"])[1] == datetime(2024, 6, 1)


def test_a_row_that_is_commented_out_is_named():
    assert read("x y\n#1 2\n3 4\n").attrs["notes"] == ["Passed over the comments in rows 2."]
    assert read("x,y\n# s1,2\n3,4\n").attrs["notes"] == ["Passed over rows 2, above the data."]


def test_ranges_are_labels():
    assert read_column(["<18", "18-65", ">65"] * 3).dtype == "category"


@pytest.mark.parametrize(("table", "column"), [(",", "."), (".", ",")])
def test_a_column_that_may_have_the_other_decimal_mark_is_not_guessed(table, column):
    text = f"x;z;y\n1{table}5;3{column}142;2{table}5\n2{table}25;2{column}718;4{table}75\n"
    with pytest.raises(ValueError, match=r"row 2, column 'z'.*decimals or thousands"):
        read(text)
    assert read(text, decimal=table).to_numpy().tolist() == [[1.5, 3142, 2.5], [2.25, 2718, 4.75]]
    assert read(text, decimal=column).to_numpy()[0].tolist() == [1.5, 3.142, 2.5]


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("dittos", [[3], [3, 4], [2, 7, 15, 21], [3, 29]])
def test_a_ditto_mark_swallows_no_rows(column, dittos):
    rows = [[str(row), str(row * row)] for row in range(30)]
    for at, row in enumerate(rows):
        row.insert(column, '"' if at in dittos else "lab")
    with pytest.raises(ValueError, match=f"row {dittos[0] + 2}: a quotation mark"):
        read("a,b,c\n" + "".join(",".join(row) + "\n" for row in rows))


def test_a_short_row_between_spaces_is_refused_since_any_cell_may_be_missing():
    with pytest.raises(ValueError, match="row 7 has fewer cells"):
        read(f"t x y\n{SPACED}# end\n1   2\n")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d %b %Y",
        "%b %d, %Y",
        "%d-%b-%y",
    ],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %I:%M:%S %p"])
def test_dates_are_read_in_the_one_order_that_fits_them_all(form, clock):
    days = pd.Series(pd.to_datetime(["2024-05-02", "2024-02-01", None, "2024-03-25"]))
    days += pd.Timedelta(minutes=870 * bool(clock))
    read_back = read_column(days.dt.strftime(form + clock).fillna(""))
    assert read_back.tolist() == days.tolist()


def test_a_format_settles_dates_and_zones_become_utc():
    assert read_column(["01/02/2024"] * 2, date_format="%d/%m/%Y")[0] == datetime(2024, 2, 1)
    zoned = read_column(["2024-03-31T01:00+01:00", "2024-03-31T03:00:00+02:00"])
    assert zoned.tolist() == [datetime(2024, 3, 31, hour, tzinfo=UTC) for hour in (0, 1)]


@pytest.mark.parametrize("cell", ["0 days 01:30:00", "PT1H30M", "1:30", "01:30:00"])
def test_durations_and_times_of_day(cell):
    assert read_column([cell, "", cell]).tolist()[:2] == [timedelta(minutes=90), pd.NaT]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("Total,10,30", 4),
        ("Total,10,30\nMean,2.5,7.5", 4),
        ("Gesamt,,30.01", 4),
        ("e,10,30", 4),
        ("Total,7,49", 5),
        ("Average,3,9", 5),
        ("e,10,100", 5),
    ],
)
def test_a_last_row_is_left_out_only_if_it_sums_up_the_others(last, kept, recwarn):
    assert len(read(f"name,x,y\na,1,1\nb,2,4\nc,3,9\nd,4,16\n{last}\n")) == kept
    assert [" 6," in str(each.message) for each in recwarn] == [True] * (kept == 4)


@pytest.mark.parametrize(
    "rows",
    [
        "a,1,1 b,2,4 c,3,9 d,4,16 Mean,2.5,7.5 SD,1.3,6.56 Min,1,1 Max,4,16 n,4,4 Median,2.5,6.5",
        "a,1,1 b,2,4 c,3,9 d,4,16 n,4,4 Min,1,1 Mean,2.5,7.5",
        "a,1,1 a,2,4 a_Total,3,5 b,3,9 b_Total,3,9 c,4,16 c_Total,4,16 Grand_Total,10,30",
        "a,1,1 a,2,4 Total,3,5 b,3,9 b,4,16 Total,7,25",
        "Min,1,1 Average,2,4 Average,3,9 Max,4,16 Total,10,30",
    ],
)
def test_footers_and_subtotals_are_left_out(rows):
    with pytest.warns(UserWarning, match="Left out row"):
        frame = read("name,x,y\n" + rows.replace(" ", "\n").replace("_", " "))
    assert frame.y.tolist() == [1, 4, 9, 16]


def test_unknown_numbers_below_a_summary_are_refused():
    with pytest.raises(ValueError, match=r"row 5 sums up.*in rows 6,"):
        read("name,x,y\na,1,1\nb,2,4\nc,3,10\nMean,2,5\nCV,0.5,0.9\nMax,3,10\n")


@pytest.mark.parametrize("count", [2, 150])
@pytest.mark.parametrize("first", ["", "s"])
def test_data_above_a_second_header_are_refused(count, first):
    text = "x,y\n" + f"{first}1,2\n" * count + "x,y,z\n" + f"{first}1,2,3\n" * 5
    with pytest.raises(ValueError, match=f"row {count + 2} looks like a header, but rows 2, 3"):
        read(text)
    frame = read(text, header=count + 2)
    assert len(frame) == 5
    assert frame.attrs["notes"][0].startswith("Passed over rows 2, 3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# time angle\n# March run\n1 2\n3 4\n", "rows 1 and 2 could each name"),
        ("x y\n1 0.5 2\n2 0.7 3\n", "as from R"),
        ('"x" "y"\n"a" 0.5 "u"\n"b" 0.7 "v"\n', "as from R"),
        ("Runs,4\nBy,Ann\nname,y\na,1\nb,2\nc,3\n", "header="),
        ("By,Ann\nRuns,4\nname,y\na,1\nb,2\nc,3\n", "header="),
    ],
)
def test_a_header_in_doubt_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("header", "form", "seconds"),
    [
        ("t,y\nmm:ss,m", None, 1),
        ("lap (mm:ss),y", None, 1),
        ("t,y", "%M:%S", 1),
        ("t (hh:mm),y", None, 60),
        ("t,y", "%H:%M", 60),
    ],
)
def test_what_a_clock_counts_may_be_stated(header, form, seconds):
    laps = read(f"{header}\n03:30,1\n75:15,2\n", date_format=form).iloc[:, 0]
    assert laps.dt.total_seconds().tolist() == [210 * seconds, 4515 * seconds]


@pytest.mark.parametrize("first", ["s1", "1"])
@pytest.mark.parametrize("comment", ["# s3,3,600", "# paused, lamp changed, again", "# a"])
def test_a_comment_may_have_as_many_cells_as_a_row(first, comment):
    frame = read(f"id,x,y\n{first},1,2\n{comment}\n{first},2,4\n")
    assert frame.y.tolist() == [2, 4]
    assert frame.attrs["notes"] == ["Passed over the comments in rows 3."]


@pytest.mark.parametrize(
    "rows", ["1\t980\n2\t1.500", "13.01.2024\t1.234\n14.01.2024\t2.345", "1\t1.234 €\n2\t5 €"]
)
def test_points_that_may_group_thousands_are_not_guessed(rows):
    with pytest.raises(ValueError, match=r"column 'y'.*decimals or thousands"):
        read(f"x\ty\n{rows}\n", "utf-16")
    assert read(f"x\ty\n{rows}\n", decimal=",").y.max() > 1000


@pytest.mark.parametrize("cells", [["3.142", "2"], ["1.500", "3.142"], ["0.500", "1.500", "2"]])
def test_three_decimals_are_read_between_tabs(cells):
    assert read("x\ty\n1\t" + "\n1\t".join(cells)).y.tolist() == list(map(float, cells))


def test_parquet_keeps_periods_and_an_index_that_counts():
    months = pd.PeriodIndex(["2024-01", None, "2024-03"], freq="M")
    pd.DataFrame({"month": months}, pd.RangeIndex(2020, 2023, name="year")).to_parquet("t.parquet")
    frame = gp.read_table("t.parquet")
    assert frame.year.tolist() == [2020, 2021, 2022]
    assert frame.month.tolist() == [datetime(2024, 1, 1), pd.NaT, datetime(2024, 3, 1)]


def test_a_law_of_proportion_may_end_in_its_sum():
    assert len(read("x,y\n1,3\n2,6\n3,9\n4,12\n10,30\n")) == 5


def test_a_workbook_is_read_as_it_is_seen():
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    for row in [["site", "y", "old"], ["a", 1, 1], ["b", 2, 2]]:
        book.active.append(row)
    book.create_sheet("Notes").append(["Measured in spring", "by Ann"])
    sheet = book.create_sheet("Data")
    sheet.append(["Runs"])
    sheet.append(["site", "code", "day", "at", "took", "y"])
    sheet.append([None, None, None, None, None, "kg"])
    for row in range(6):
        times = date(2024, 1, row + 1), time(9, row), timedelta(hours=23 + row)
        sheet.append([{0: "north", 4: "south"}.get(row), 4006381333931, *times, row / 2])
    for merged in "A1:F1", "A2:A3", "A4:A7", "A8:A9":
        sheet.merge_cells(merged)
    book.save("t.xlsx")
    frame = gp.read_table("t.xlsx", categorical="code")
    times = datetime(2024, 1, 6), timedelta(hours=9, minutes=5), timedelta(hours=28)
    assert frame.iloc[-1].tolist() == ["south", "4006381333931", *times, 2.5]
    assert frame.site.tolist() == ["north"] * 4 + ["south"] * 2
    assert frame.attrs["units"] == {"y": "kg"}
    assert "old" in gp.read_table("t.xlsx", sheet="Sheet")
    for wrong in {"sheet": 0}, {"header": 0}, {"header": "y"}:
        with pytest.raises((ValueError, TypeError), match=r"no sheet 0|header must be"):
            gp.read_table("t.xlsx", **wrong)


def test_parquet_keeps_its_times():
    days = pd.date_range("2024-01-01", periods=3, tz="Europe/Berlin")
    saved = pd.DataFrame({"at": days, "day": days.date, "took": days - days[0], "n": [1, 2, 3]})
    saved.to_parquet("t.parquet")
    last = gp.read_table("t.parquet", columns=["took", "AT", "day"]).iloc[-1].tolist()
    assert last == [timedelta(days=2), days[-1], datetime(2024, 1, 3)]


@pytest.mark.filterwarnings("ignore:.*sums up")
def test_random_damage_gives_a_frame_or_a_plain_value_error():
    rng, outcomes = random.Random(0), set()
    texts = [*SAME.values(), "d,p,t\nm,%,s\n2024-01-05,5%,1:30\n31/01/2024,$6,0 days 00:00:01\n"]
    for _ in range(150):
        letters = list(rng.choice(texts))
        for _ in range(rng.randint(1, 6)):
            place = rng.randrange(len(letters) or 1)
            letters[place : place + rng.choice([0, 1, 30])] = rng.choice(',;"\n\r\t\0 .-e1é#%')
        try:
            outcomes.add(type(read("".join(letters))))
        except ValueError as error:
            outcomes.add(type(error))
    assert outcomes == {pd.DataFrame, ValueError}


def test_the_built_in_table_is_where_the_released_example_reads_it():
    released = pd.read_csv(files("gp.cli.tables") / "planets.csv")
    assert released["period"].tolist() == gp.read_table("planets")["period"].tolist()
