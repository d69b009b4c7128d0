"""The forms that neo4j-admin's manual gives for headers, values and marks."""

from datetime import datetime

import pytest
from ingest.reading import read

from hoptrail.errors import InputError
from hoptrail.graph.literals.values import parse_value
from hoptrail.ingest.sources.neo4j.temporal import find_zone
from hoptrail.ingest.sources.neo4j.typed_cells import typed_literal


def value(kind, text, zone=None):
    literal = typed_literal(kind, text, zone and find_zone(zone), serials=False)
    return literal and parse_value(literal)[1]


@pytest.mark.parametrize(
    ("texts", "utc"),
    [
        ("2015-07-21 20150721 2015-W30-2 2015W302 2015-202 2015202", "2015-07-21"),
        ("2015-Q3-21 2015Q321 +2015-W30-2 +2015-07-21", "2015-07-21"),
        ("2015-07 201507 2015-Q3 2015Q3", "2015-07-01"),
        ("2015-W01 2015W01", "2014-12-29"),
        ("2015202T21 20150721T2100 2015-W30-2T220000+01 2015-07-21T19:30-0130", "2015-07-21T21"),
        ("2018-05-10T10:30[Europe/Berlin] 20180510T1030+02[Europe/Berlin]", "2018-05-10T08:30"),
        ("2018-01-10T10:30[Europe/Berlin] 2018-01-10T04:30[America/New_York]", "2018-01-10T09:30"),
        ("2015-07-21T21:40:32,5Z 2015-W30-2T214032.500000000Z", "2015-07-21T21:40:32.5"),
    ],
)
def test_every_form_of_an_instant_has_its_value(texts, utc):
    expected = datetime.fromisoformat(utc + ("Z" if "T" in utc else "T00Z")).timestamp()
    assert {value("date", text) for text in texts.split()} == {expected}


def test_times_distant_years_and_default_zones():
    assert {value("time", text) for text in ("21:40", "2140", "T214000Z", "2240+01")} == {78_000}
    assert value("time", "10:30", "+02:00") == value("time", "09:30", "Europe/Oslo") == 30_600
    assert value("date", "2018-05-10T10:30Z", "Asia/Tokyo") == value("date", "2018-05-10T10:30")
    assert value("date", "-1000-001") < value("date", "0001") < value("date", "+11000-W01")


@pytest.mark.parametrize(
    "text", ["20151321", "2015-366", "2015-W54", "2015-Q1-91", "2015T25", "2015T10[Mars/Base]"]
)
def test_an_impossible_instant_has_no_value(text):
    assert value("date", text) is None


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("P14DT16H12M", "P14DT16H12M"),
        ("P2.5W", "P17DT12H"),
        ("P5M1.5D", "P5M1DT12H"),
        ("PT0.75M", "PT45S"),
        ("P1DT-1H", "PT23H"),
        ("P-1.5Y", "-P1Y6M"),
        ("P2012-02-02T14:37:21.545", "P2012Y2M2DT14H37M21.545S"),
    ],
)
def test_a_duration_is_written_as_xsd_does(text, spelled):
    assert typed_literal("duration", text, None, serials=False).text == spelled


def test_every_type_and_its_array(tmp_path):
    text = (
        ":ID,at:datetime{timezone:Europe/Stockholm},days:date[],t:localtime,d:duration[],c:char,"
        'b:byte[],ok:boolean,p:point{crs:WGS-84},"v:vector{coordinateType:byte,dimensions:2}"\n'
        '1,2018-05-10T10:30,20150721;2016,2140,P1W;PT1H,x,1;-2,yes,"{x:1, y:2}",3;4\n'
    )
    got = read(tmp_path, {"a.csv": text})
    assert {fact[1:] for fact in got.spelled} == {
        *(("at", "2018-05-10T10:30:00+02:00"), ("days", "2015-07-21"), ("days", "2016")),
        *(("t", "21:40:00"), ("d", "P7D"), ("d", "PT1H"), ("c", "x"), ("b", "1"), ("b", "-2")),
        *(("ok", "false"), ("p", "{x:1, y:2}"), ("v", "3;4")),
    }
    assert "'yes' in 'ok' is read as false" in got.warnings and "\n" not in got.warnings
    with pytest.raises(InputError, match="time zone 'Mars/Base' of 'at' is unknown"):
        read(tmp_path, {"a.csv": text.replace("Europe/Stockholm", "Mars/Base")})


@pytest.mark.parametrize(
    "links",
    [
        ":START_ID(G),:TYPE,:END_ID(G)\naa11,R,bb22\n",
        ":START_ID(G),:START_ID(G),:TYPE,:END_ID(G),:END_ID(G)\naa,11,R,bb,22\n",
    ],
)
def test_composite_ids_are_referred_to_in_one_column_or_in_several(tmp_path, links):
    got = read(tmp_path, {"n.csv": "team:ID(G),:ID(G)\naa,11\nbb,22\n", "r.csv": links})
    assert got.spelled == {
        ("aa/11", "R", "bb/22"),
        ("aa/11", "team", "aa"),
        ("bb/22", "team", "bb"),
    }


def test_an_ids_options_give_a_label_and_a_type_and_a_node_needs_no_id(tmp_path):
    files = {
        "n.csv": "no:ID(G){label:Agent, id-type: int},name\n007,Bond\n",
        "r.csv": ":START_ID(G):int,:END_ID(G):int,:TYPE\n7,07,DOUBTS\n",
        "s.csv": "name,:LABEL\nLost,Thing\n",
    }
    got = read(tmp_path, files)
    assert {("7", "a", "Agent"), ("7", "no", 7), ("7", "DOUBTS", "7")} <= got.facts
    assert "Lost" in got.names.values()


def test_actions_update_and_delete_what_other_files_made(tmp_path):
    files = {
        "a.csv": ":ACTION,uid:ID(label:P),name,:+LABEL,:-LABEL,:-PROPERTY\n"
        "U,1,Anna,Boss,Clerk,age\nDELETE,3\n,4,Di,,,\n",
        "b.csv": ":ACTION,:START_ID,:END_ID,:TYPE,no{identifier:true},sum:int\n"
        "UPDATE,1,2,PAID,a,9\nD,1,2,PAID,b\nU,4,1,PAID,,\n",
        "n.csv": ":ID,name,age:int,:LABEL\n1,Ann,30,Clerk\n2,Bo,40,\n3,Cy,50,Clerk\n",
        "r.csv": ":START_ID,:END_ID,:TYPE,no,sum:int\n1,2,PAID,a,5\n1,2,PAID,b,6\n3,1,PAID,c,7\n",
    }
    got, paid = read(tmp_path, files), "_:1.PAID.2"
    assert got.spelled == {
        *(("1", "uid", "1"), ("1", "name", "Anna"), ("1", "a", "P"), ("1", "a", "Boss")),
        *(("2", "name", "Bo"), ("2", "age", "40"), ("4", "uid", "4"), ("4", "name", "Di")),
        *(("4", "a", "P"), ("4", "PAID", "1"), ("1", "PAID", "2"), ("1", "PAID.details", paid)),
        *((paid, "PAID.target", "2"), (paid, "PAID.no", "a"), (paid, "PAID.sum", "9")),
    }
    assert got.names["1"] == "Anna" and "3" not in got.names


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        (":ID\tname\talias:string[]\t:LABEL", "1\t'Al''s'\t'x|y'\tA|B", {}),
        (":ID;name;alias:string[];:LABEL", "1;'Al''s';'x|y';'A|B'", {}),
        (":ID^name^alias:string[]^:LABEL", "1^Al's^x;y^A;B", {}),
        (":ID|name|alias:string[]|:LABEL", "1|Al's|x,y|A,B", {}),
        (":ID,name,alias:string[],:LABEL", '1,Al\'s,"[""x"",""y""]",A;B', {}),
        (":ID,name,alias:string[],:LABEL", "1,~Al's~,x+y,A+B", {"quote": "~", "separator": "+"}),
    ],
)
def test_other_quotes_and_delimiters_are_detected_or_set(tmp_path, header, row, options):
    got = read(tmp_path, {"A-header.csv": header, "A-part000.csv": row}, **options)
    expected = {("name", "Al's"), ("alias", "x"), ("alias", "y"), ("a", "A"), ("a", "B")}
    assert ({fact[1:] for fact in got.spelled}, got.warnings) == (expected, "")


def test_marks_that_may_be_text_are_kept_with_a_warning(tmp_path):
    got = read(tmp_path, {"a.csv": ":ID,name,tags:string[]\n1,'Heroes',a|b\n2,Low,\n"})
    assert {("1", "name", "'Heroes'"), ("1", "tags", "a|b")} <= got.spelled
    assert 'quote = "\'"' in got.warnings and 'separator = "|"' in got.warnings


def test_a_column_of_json_lists_gives_each_item_and_other_brackets_are_text(tmp_path):
    got = read(tmp_path, {"a.csv": ':ID,years:long,note\n1,"[1,2]",[1]\n2,[],see [1]\n'})
    assert {fact[1:] for fact in got.spelled} == {
        *(("years", "1"), ("years", "2"), ("note", "[1]"), ("note", "see [1]"))
    }


def test_each_type_has_its_own_naming_property(tmp_path):
    text = (
        ":ID,:LABEL,firstName,lastName,title,productName,companyName\n"
        "1,Employee,Al,Wu,Clerk,,\n2,Film,,,Up,,\n3,Product,,,,Tea,Acme\n4,Supplier,,,,,Bolt\n"
    )
    names = read(tmp_path, {"a.csv": text}).names
    assert [names[id] for id in "1234"] == ["Al Wu", "Up", "Tea", "Bolt"]
