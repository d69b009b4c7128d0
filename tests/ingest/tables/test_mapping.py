import os
from datetime import date
from pathlib import Path

import pytest
from ingest.reading import read, read_sources, write

from hoptrail.errors import InputError

EDGES = "source,relation,target\nn1,knows,n2\n"
TRIPLES = [
    ("Heat", "directed_by", "Mann"),
    ("Heat", "year", "1995"),
    ("Up", "directed_by", "Docter"),
    ("Up", "year", "2009"),
]


def lines(rows, order=(0, 1, 2)):
    return "".join(",".join(row[at] for at in order) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("header", "order"),
    [
        (("Head ID", "Relation Type", "tail_id"), (2, 0, 1)),
        (("source", "metaedge", "target"), (1, 2, 0)),
        (("s", "p", "o"), (0, 1, 2)),
        (("FROM", "Label", "TO"), (0, 2, 1)),
        (("entity", "attribute", "value"), (2, 1, 0)),
        (("film", "predicate", "thing"), (0, 1, 2)),
    ],
)
def test_edge_columns_come_in_any_order_under_the_usual_headings(tmp_path, header, order):
    got = read(tmp_path, {"a.csv": lines([header, *TRIPLES], order)})
    assert (got.spelled, got.warnings) == (set(TRIPLES), "")


@pytest.mark.parametrize(("order", "columns"), [((0, 2, 1), (1, 3, 2)), ((1, 0, 2), (2, 1, 3))])
def test_swapped_columns_with_no_header_name_the_options_that_settle_them(tmp_path, order, columns):
    files = {"a.csv": lines(TRIPLES, order)}
    with pytest.raises(
        InputError, match="subject = {}, relation = {} and object = {}".format(*columns)
    ):
        read(tmp_path, files)
    options = dict(zip(("subject", "relation", "object"), columns, strict=True))
    assert read(tmp_path, files, **options).spelled == set(TRIPLES)


@pytest.mark.parametrize(
    "content",
    ["al|bo|knows\nbo|cy|knows\nal|cy|likes\nal|di|likes\n", "e1|e2|in\ne3|e4|in\ne1|e5|by\n"],
)
def test_a_relation_in_the_last_column_is_told_by_where_nodes_recur(tmp_path, content):
    with pytest.raises(InputError, match="relation = 3"):
        read(tmp_path, {"a.txt": content})


def test_reversed_columns_are_warned_of(tmp_path):
    assert (
        "subject = 3 and object = 1"
        in read(tmp_path, {"a.csv": lines(TRIPLES, (2, 1, 0))}).warnings
    )


def test_options_name_columns_and_may_be_for_one_file(tmp_path):
    files = {"a.csv": lines([("wer", "was", "wen"), *TRIPLES], (2, 1, 0)), "b.txt": "x r y\n"}
    own = {"b.*": {"delimiter": " "}}
    got = read(tmp_path, files, subject="WER", object="wen", files=own)
    assert got.spelled == {*TRIPLES, ("x", "r", "y")}
    with pytest.raises(InputError, match="no column 'who'"):
        read(tmp_path, {"a.csv": EDGES}, subject="who")


def test_a_row_that_may_be_a_header_or_a_triple_is_not_guessed(tmp_path):
    files = {"a.csv": "Country,Capital,Currency\nPeru,Lima,Sol\nChad,Ndjamena,Franc\n"}
    with pytest.raises(InputError, match=r"line 1: .* a header or a triple"):
        read(tmp_path, files)
    assert ("Peru", "Capital", ("Lima",)) in read(tmp_path, files, header=True).facts
    assert ("Peru", "Lima", "Sol") in read(tmp_path, files, header=False).facts


def test_two_columns_are_edges_named_after_their_file(tmp_path):
    got = read(tmp_path, {"follows.csv": "source,target\n1,2\n1,3\n"})
    assert got.facts == {("1", "follows", "2"), ("1", "follows", "3")}
    assert "no column gives the relation" in got.warnings


def test_other_columns_describe_an_edge_or_its_ends(tmp_path):
    got = read(
        tmp_path,
        {"a.csv": "head,head_type,relation,tail,tail_name,since\na,Cat,eats,b,Fish,1990\n"},
    )
    assert got.facts == {
        ("a", "eats", "b"),
        ("a", "a", "Cat"),
        ("a", "eats.details", "_:a.eats.b"),
        ("_:a.eats.b", "eats.target", "b"),
        ("_:a.eats.b", "eats.since", 1990),
    }
    assert got.names["b"] == "Fish"


@pytest.mark.parametrize("edges", [EDGES, "source,relation,target\nann,knows,Bo\n"])
def test_a_node_table_names_and_types_the_ends_of_edges(tmp_path, edges):
    nodes = "kind\tid\tname\tage\nPerson\tn1\tAnn\t30\nPerson\tn2\tBo\t\n"
    got = read(tmp_path, {"edges.csv": edges, "nodes.tsv": nodes})
    assert got.facts == {
        ("n1", "knows", "n2"),
        *(("n1", "name", ("Ann",)), ("n1", "a", "Person"), ("n1", "age", 30)),
        *(("n2", "name", ("Bo",)), ("n2", "a", "Person")),
    }
    assert got.names == {"n1": "Ann", "n2": "Bo", "Person": "Person"}
    assert list(got.reading.facts.labels) == ["name"]


def test_a_plain_table_has_a_row_for_each_node(tmp_path):
    text = ",Name,Manager,Born,Code,Skills\n0,Ann,,1990-03-04,007,a;b\n1,Bo,ann,,NA,\n"
    got = read(tmp_path, {"staff 2024.csv": text}, separator=";")
    assert got.facts == {
        *(("Ann", "a", "staff"), ("Ann", "Born", date(1990, 3, 4)), ("Ann", "Code", ("007",))),
        *(("Ann", "Skills", ("a",)), ("Ann", "Skills", ("b",))),
        *(("Bo", "a", "staff"), ("Bo", "Manager", "Ann"), ("Bo", "Code", ("NA",))),
    }


def test_tables_link_by_their_ids_and_keep_their_own_numbering(tmp_path):
    files = {
        "people.csv": "id,first_name,last_name,city_id,reports_to,rank\n"
        "1,Ann,Lee,2,,2\n2,Bo,Wu,1,1,1\n",
        "cities.csv": "id,name\n1,Oslo\n2,Lima\n",
    }
    got = read(tmp_path, files)
    assert {
        ("people/1", "people.city_id", "cities/2"),
        ("people/2", "people.reports_to", "people/1"),
        ("people/1", "people.rank", 2),
    } <= got.facts
    assert (got.names["people/1"], got.names["cities/2"]) == ("Ann Lee", "Lima")
    assert ("people/1", "people.rank", "people/2") in read(tmp_path, files, links=["rank"]).facts
    beside_edges = read(tmp_path, files | {"edges.csv": "source,relation,target\nOslo,near,Lima\n"})
    assert {
        ("people:1", "city_id", "cities:2"),
        ("people:2", "reports_to", "people:1"),
        ("people:1", "rank", 2),
        ("cities:1", "near", "cities:2"),
    } <= beside_edges.facts
    with pytest.raises(InputError, match="'1' may be any of"):
        read(tmp_path, files | {"edges.csv": "source,relation,target\n1,likes,2\n"})


def test_rows_may_share_a_name_but_not_an_id(tmp_path):
    files = {"films.csv": "title,year\nHeat,1986\nHeat,1995\nHeat,1995\n"}
    got = read(tmp_path, files)
    assert list(got.names.values()).count("Heat") == 3
    assert 'id = "title"' in got.warnings
    assert {("Heat", "year", 1986), ("Heat", "year", 1995)} <= read(
        tmp_path, files, id="title"
    ).facts
    with pytest.raises(InputError, match="line 3: '1' is already the id of 'Ann'"):
        read(tmp_path, {"a.csv": "id,name\n1,Ann\n1,Bo\n"})


def test_dates_under_start_and_end_make_no_edges(tmp_path):
    got = read(tmp_path, {"a.csv": "project,start,end\nApollo,1961-05-25,1972-12-19\n"})
    assert ("Apollo", "start", date(1961, 5, 25)) in got.facts


@pytest.mark.parametrize("foot", ["Total,,5", "TOTAL:,,", "Source: the yearly report,,"])
def test_totals_and_notes_at_the_foot_are_left_out(tmp_path, foot):
    table = "name,city,staff\nAcme,Oslo,2\nBolt,Lima,3\n"
    got = read(tmp_path, {"a.csv": table + foot})
    assert "line 4: this row is left out" in got.warnings
    assert got.facts == read(tmp_path, {"a.csv": table}).facts


def test_a_node_called_total_is_kept_unless_it_adds_up(tmp_path):
    table = "name,staff\nShell,2\nEni,3\nTotal,"
    assert "Total" not in read(tmp_path, {"a.csv": table + "5"}).names
    assert "Total" in read(tmp_path, {"a.csv": table + "5"}, totals=False).names
    assert "Total" in read(tmp_path, {"a.csv": table + "4"}).names
    assert "Total" not in read(tmp_path, {"a.csv": table + "4"}, totals=True).names


def test_invisible_differences_and_a_relations_case_make_no_second_one(tmp_path):
    got = read(tmp_path, {"a.txt": "Zoë|likes|x\nZoe\u0308|likes|y\nzoë|Likes|z\n"})
    assert got.facts == {("Zoë", "likes", "x"), ("Zoë", "likes", "y"), ("zoë", "likes", "z")}
    assert "line 3: 'zoë' and 'Zoë' are read as two nodes" in got.warnings


def test_what_lies_beside_a_graph_in_its_folder_is_left_out(tmp_path):
    files = {
        "edges.csv": EDGES + "n2,likes,n1\n",
        "relations.csv": "code,meaning,uses\nknows,has met,1\nlikes,is fond of,1\n",
        "questions.csv": "question,answers\nwho?,n1\n",
        "todo.txt": "Check the export.\n",
        "settings.json": '{"a": 1}',
        "old.csv": "x,r,y\n",
    }
    write(tmp_path, files)
    got = read_sources([tmp_path], exclude=["old.*"])
    assert got.facts == {("n1", "knows", "n2"), ("n2", "likes", "n1")}
    assert got.warnings.count("left out") == 4


@pytest.mark.skipif("HOPTRAIL_DATA" not in os.environ, reason="needs the benchmark data")
def test_a_real_folder_of_edges_nodes_and_a_legend_is_read():
    got = read_sources([Path(os.environ["HOPTRAIL_DATA"], "hetionet")])
    assert len(got.facts) == 91_182 + 2 * 47_031
    assert got.names["Anatomy::UBERON:0000004"] == "nose"
