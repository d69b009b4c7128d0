"""What `info` says of types and relations' ends, and the `[tables]` of its draft."""

import re
import sqlite3
import tomllib
from contextlib import closing

import pytest
from graph.imported import import_files

import hoptrail
from hoptrail.cli.output.graphs import graph_lines
from hoptrail.description import shape_words

SHOP = """
CREATE TABLE staff (id INTEGER PRIMARY KEY, first_name, last_name, photo BLOB);
CREATE TABLE product (id INTEGER PRIMARY KEY, name, price REAL);
CREATE TABLE "sales order" (id INTEGER PRIMARY KEY, seller INT REFERENCES staff, placed DATE);
CREATE TABLE line (sale INT REFERENCES "sales order", product_id INT, quantity INT,
    PRIMARY KEY (sale, product_id));
CREATE TABLE expertise (who INT REFERENCES staff, what INT REFERENCES product);
CREATE TABLE shelf (aisle INT, level INT, label, PRIMARY KEY (aisle, level));
CREATE TABLE box (id INTEGER PRIMARY KEY, aisle INT, level INT,
    FOREIGN KEY (aisle, level) REFERENCES shelf);
CREATE VIEW cheap AS SELECT * FROM product;
INSERT INTO staff VALUES (1, 'Ann', 'Lee', x'00ff'), (2, 'Bo', 'Kim', x'01ff');
INSERT INTO product VALUES (11, 'Tea', 2.5), (12, 'Jam', 4);
INSERT INTO "sales order" VALUES (101, 1, '2020-01-02'), (102, 2, '2020-02-03'), (103, 9, NULL);
INSERT INTO line VALUES (101, 11, 3), (101, 12, 1), (102, 11, 5);
INSERT INTO expertise VALUES (1, 11), (2, 11);
INSERT INTO shelf VALUES (1, 1, 'Low'), (1, 2, 'High');
INSERT INTO box VALUES (1, 1, 2);
"""
RIVERS = """\
@prefix : <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:r1 a :River, :Thing ; rdfs:label "Ume" ; :joins :r2 ; :crosses :Sweden ; :length 470 .
:r2 a :River, :Thing ; rdfs:label "Vindel" ; :joins :Baltic ; :crosses :Sweden .
:Sweden a :Country, :Thing .
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with closing(sqlite3.connect(path := tmp_path_factory.mktemp("shop") / "shop.db")) as database:
        database.executescript(SHOP)
    return path


@pytest.fixture(scope="module")
def imported(shop):
    hoptrail.import_graph(shop, shop.with_name("graph"))
    return shop.with_name("graph")


def ends(summary):
    relations = (r for r in summary["relation_details"] if not r["gives"])
    return {r["id"].rpartition("/")[2]: shape_words.ends(r) for r in relations}


def names(summary):
    return {t["name"]: shape_words.names_source(t) for t in summary["type_details"]}


def export(graph, description, file):
    hoptrail.export_graph(graph, file, description)
    return file.read_text()


def test_a_databases_links_have_their_ends_and_how_they_are_known(imported):
    summary = hoptrail.info(imported)
    links, more = shape_words.relations_by_type(summary, links=True, most=1)
    assert more == 0
    assert {(shape_words.ends(link), shape_words.how_known(link)) for link in links} == {
        ("sales order → staff", "declared; 1 dangling"),
        ("line → sales order", "declared"),
        ("line → product", "guessed"),
        ("staff → product", "declared"),
        ("box → shelf", "declared"),
    }
    assert ends(summary)["sales order.placed"] == "sales order → date"


def test_each_table_shows_its_names_its_key_and_what_is_left_out(imported):
    summary = hoptrail.info(imported)
    expected = {"staff": "first_name + last_name (guessed)", "sales order": "their key"}
    assert names(summary).items() >= (expected | {"line": "no names"}).items()
    text = "\n".join(graph_lines(summary))
    assert "sale + product_id (declared)" in text and "became links: expertise." in text
    assert "as it is a view: cheap." in text and "blobs: staff.photo." in text
    assert "[names]" not in text


def test_a_described_link_says_so(shop):
    said = {"tables": {"line": {"columns": {"product_id": {"references": "product"}}}}}
    relations = {r["id"]: r for r in hoptrail.info(shop, said)["relation_details"]}
    assert relations["line.product_id"]["source"] == "described"
    draft = tomllib.loads(hoptrail.describe(shop, said))
    assert draft["tables"]["line"] == said["tables"]["line"]


def test_a_copy_of_a_server_shows_its_age(imported):
    copied = {"databases": ["postgresql://ann@db/shop"], "at": "2020-01-02T03:04:05+00:00"}
    line = list(graph_lines(hoptrail.info(imported) | {"copied": copied}))[1]
    assert line.startswith("Copied from postgresql://ann@db/shop ")
    assert line.endswith("days ago (2020-01-02 03:04 UTC).")


def test_a_draft_of_tables_changes_nothing_and_its_lines_state_what_was_found(
    shop, imported, tmp_path
):
    draft, file = hoptrail.describe(imported), tmp_path / "out.nt"
    assert hoptrail.info(imported, tomllib.loads(draft)) == hoptrail.info(imported)
    stated = tomllib.loads(re.sub(r"(?m)^# (?=(key|name|links) = \[|columns\.)", "", draft))
    assert stated["tables"]["line"]["columns"]["product_id"] == {"references": "product.id"}
    assert stated["tables"]["box"]["links"][0]["to"] == ["aisle", "level"]
    assert export(shop, stated, file) == export(imported, None, file)


def test_without_tables_the_ends_are_the_narrowest_types_that_fit(tmp_path):
    summary = hoptrail.info(import_files(tmp_path, {"g.ttl": RIVERS}))
    assert ends(summary) == {
        "crosses": "River → Country",
        "joins": "River → River | other nodes",
        "length": "River → number",
    }
    assert (names(summary)["River"], names(summary)["Country"]) == ("label", "their ids")
