import bz2
import gzip
import lzma
from datetime import date

import pytest
from ingest.reading import read, zipped

from hoptrail.errors import InputError

CLEAN = "name,born,height,code\nZoë,1990-03-24,1234.5,007\nBo,1985-04-03,1.75,NA\n"
FACTS = {
    *(("Zoë", "born", date(1990, 3, 24)), ("Zoë", "height", 1234.5), ("Zoë", "code", ("007",))),
    *(("Bo", "born", date(1985, 4, 3)), ("Bo", "height", 1.75), ("Bo", "code", ("NA",))),
    *(("Zoë", "a", "staff"), ("Bo", "a", "staff")),
}
SAVED = {
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
    },
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "padding": CLEAN.replace(",", " , ").replace("Zoë", '"Zoë"'),
    "empty rows and columns": CLEAN.replace("\n", ",\n,,,,\n\n"),
    "title": "Our staff,,,\nExported:,2024-01-31,,\n\n" + CLEAN,
    "groups of columns": "Who,,Body,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "joined end to end": CLEAN.replace("\nBo", f"\n\ufeff{CLEAN.splitlines()[0]}\nBo"),
    "german": "name;born;height;code\nZoë;24.03.1990;1.234,5;007\nBo;03.04.1985;1,750;NA\n",
    "french": "name;born;height;code\nZoë;24/03/1990;1\u202f234,5;007\nBo;03/04/1985;1,75;NA\n",
    "american": 'name,born,height,code\nZoë,3/24/1990,"1,234.5",007\nBo,4/3/1985,1.75,NA\n',
    "units": "name,born,height,code\nZoë,24 Mar 1990,1234.5 m,007\nBo,3 Apr 1985,1.75m,NA\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode(), preset=0),
    "zip": zipped(
        {
            "x/staff.csv.gz": gzip.compress(CLEAN.encode()),
            "__MACOSX/._a.csv": "?",
            "README.txt": "Hi",
        }
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_values_however_it_was_saved(tmp_path, way):
    assert read(tmp_path, {"staff.csv": SAVED[way]}).facts == FACTS


def test_ids_that_pandas_saved_as_floats_still_link(tmp_path):
    staff = "id,name,manager_id,rating\n1,Ann,,2.0\n2,Bo,1.0,1.0\n3,Cy,2.0,3.0\n"
    edges = "source,relation,target\n3.0,mentors,Bo\n"
    facts = read(tmp_path, {"staff.csv": staff, "edges.csv": edges}).facts
    assert {("2", "manager_id", "1"), ("3", "manager_id", "2"), ("1", "rating", 2.0)} <= facts
    assert ("3", "mentors", "2") in facts


def test_values_keep_their_spelling(tmp_path):
    spelled = read(tmp_path, {"staff.csv": SAVED["german"]}).spelled
    assert {("Zoë", "height", "1.234,5"), ("Zoë", "born", "24.03.1990")} <= spelled


def test_each_file_has_its_own_notation(tmp_path):
    files = {
        "a.csv": "a;size;1.234\nb;size;2,5\na;on;03/04/2020\nb;on;24/04/2020\n",
        "b.csv": "c,size,1.234\nc,on,03/04/2020\nd,on,04/24/2020\n",
    }
    assert {
        *(("a", "size", 1234), ("a", "on", date(2020, 4, 3))),
        *(("c", "size", 1.234), ("c", "on", date(2020, 3, 4))),
    } <= read(tmp_path, files).facts


@pytest.mark.parametrize(
    ("content", "remedy", "option", "value"),
    [
        ("name,x\nAnn,03/04/2020\n", "--dates day-first", {"dates": "day-first"}, date(2020, 4, 3)),
        ("name,x\nAnn,03/04/2020\n", "--dates month", {"dates": "month-first"}, date(2020, 3, 4)),
        ("name;x\nAnn;1.234\n", "--decimal comma", {"decimal": "comma"}, 1234),
        ("name;x\nAnn;1,234\n", "--decimal point", {"decimal": "point"}, 1234),
        ("name,born\nAnn,32956\n", 'serials = "dates"', {"serials": "dates"}, date(1990, 3, 24)),
        ("name,born\nAnn,32956\n", 'serials = "numbers"', {"serials": "numbers"}, 32956),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    tmp_path, content, remedy, option, value
):
    with pytest.raises(InputError, match=f"a.csv, line 2: .*\n.*{remedy}"):
        read(tmp_path, {"a.csv": content})
    assert value in {target for _, _, target in read(tmp_path, {"a.csv": content}, **option).facts}


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("name,hired\nAnn,45292\n", "a spreadsheet's number for 2024-01-01"),
        ("name,x\nAnn,03/04/05\n", "years with four digits"),
        ("name,x\nAnn,1\nBo,2\nCy,about 3\n", "line 4: 'about 3' stays text"),
        ("name,x\nAnn,$1\nBo,$2\nCy,€3\n", "'€3' stays text"),
        ("name\tx\nAnn\t1,234\n", "--decimal"),
        ("name,x\nZoë,1\n".encode("cp1252"), "Windows-1252: 'Zoë'"),
    ],
)
def test_a_likely_reading_is_taken_with_a_warning(tmp_path, content, warning):
    assert warning in read(tmp_path, {"a.csv": content}).warnings


def test_numbers_that_only_resemble_something_else_are_left_alone(tmp_path):
    got = read(tmp_path, {"a.csv": "name,salary,host,years\nAnn,45292,192.168.100.200,1990-\n"})
    assert {target for _, _, target in got.facts} == {
        "thing",
        45292,
        ("192.168.100.200",),
        ("1990-",),
    }
    assert "salary" not in got.warnings


@pytest.mark.parametrize(
    ("name", "good", "broken"),
    [
        ("a.csv", "a,r,b\n", "c,r,Paris, Texas\n"),
        ("a.csv", "a,r,b\n", 'c,r,"unclosed\n'),
        ("a.csv", "a,r,b\n", "c,,d\n"),
        ("a.csv", "é,r,é\n", "c,r,\udcff\n"),
        ("a.nt", "<a:a> <a:r> <a:b> .\n", '<a:c> <a:r> "unclosed .\n'),
        ("a.nq", "<a:a> <a:r> <a:b> <a:g> .\n", "<a:c d> <a:r> <a:b> .\n"),
    ],
)
def test_a_broken_line_stops_the_import_or_is_skipped_and_shown(
    tmp_path, caplog, name, good, broken
):
    last = good.replace("r", "s")
    files = {name: (good + broken + last).encode(errors="surrogateescape")}
    with pytest.raises(InputError, match=r"line 2: .*\n.*--skip-broken"):
        read(tmp_path, files)
    got = read(tmp_path, files, skip_broken=True)
    assert got.facts == read(tmp_path, {name: good + last}).facts
    assert got.reading.skipped == 1
    assert f"{name}, line 2: " in got.reading.skipped_lines[0]
    assert "1 broken line was skipped" in caplog.text


def test_every_skipped_line_is_counted_and_the_first_are_shown(tmp_path, caplog):
    files = {
        "n.csv": ":ID,age:int\n1,2\n2,old\n",
        "r.csv": ":START_ID,:END_ID,:TYPE\n" + "1,2,R\n" * 30,
    }
    got = read(tmp_path, files, skip_broken=True)
    assert got.facts == {("1", "age", 2)}
    assert (got.reading.skipped, len(got.reading.skipped_lines)) == (31, 20)
    assert "and 11 more" in caplog.text
