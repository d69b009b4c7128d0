"""Databases and folders of tables become the graph that their owner would have drawn."""

import random
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from ingest.reading import read, read_sources, workbook, write

from hoptrail.description.tables import check_description
from hoptrail.errors import InputError
from hoptrail.graph.iris import RDF_TYPE
from hoptrail.graph.terms import Literal, Node

CHECK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "databases.py"))

SHOP = """
CREATE TABLE Employee (EmployeeId INTEGER PRIMARY KEY, FirstName, LastName,
    ReportsTo REFERENCES Employee);
CREATE TABLE Customer (id INTEGER PRIMARY KEY, Name, PostalCode TEXT,
    SupportRepId REFERENCES Employee);
CREATE TABLE Orders (OrderId INTEGER PRIMARY KEY, CustomerId REFERENCES Customer,
    EmployeeId REFERENCES Employee, Total REAL);
CREATE TABLE Track (TrackId INTEGER PRIMARY KEY, Name);
CREATE TABLE Playlist (PlaylistId INTEGER PRIMARY KEY, Name);
CREATE TABLE PlaylistTrack (TrackId REFERENCES Track, PlaylistId REFERENCES Playlist);
CREATE TABLE "Order Details" (OrderId REFERENCES Orders, TrackId REFERENCES Track, Quantity INT,
    PRIMARY KEY (OrderId, TrackId));
CREATE TABLE Unused (id INTEGER PRIMARY KEY, TrackId REFERENCES Track);
INSERT INTO Employee VALUES (1, 'Ann', 'Lee', NULL), (2, 'Bo', 'Wu', 1);
INSERT INTO Customer VALUES (1, 'Acme', '0171', 2), (2, 'Bolt', '5020', 99),
    (3, 'Cask', NULL, NULL);
INSERT INTO Orders VALUES (10248, 1, 2, 3.5), (10249, 2, 2, 7);
INSERT INTO Track VALUES (1, 'Dawn'), (2, 'Dusk'), (3, '1979');
INSERT INTO Playlist VALUES (1, 'Calm');
INSERT INTO PlaylistTrack VALUES (1, 1), (2, 1);
INSERT INTO "Order Details" VALUES (10248, 1, 4), (10248, 2, 1);
"""


def database(path, script):
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA synchronous = OFF;" + script)
    return path


def imported(folder, script, tables=None):
    entries = check_description({"tables": tables or {}}, "test").tables
    return read_sources([database(folder / "shop.sqlite", script)], entries)


def unread(path, got):
    """Return the tables whose rows the facts do not give back."""
    triples = [
        (s, RDF_TYPE if r == "a" else r, Node(o) if (s, r, o) in got.edges else Literal(o))
        for s, r, o in got.spelled
    ]
    return CHECK["differences"](path, CHECK["GraphRows"](triples, got.reading.facts.mapping))[1]


def tables_of(got):
    return {table.name: table for table in got.reading.facts.mapping.tables}


def members(got, type):
    return {subject for subject, relation, end in got.facts if (relation, end) == ("a", type)}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    got = imported(folder, SHOP)
    assert unread(folder / "shop.sqlite", got) == []
    return got


def test_a_row_is_a_node_and_each_column_is_its_tables_relation(shop):
    assert {fact for fact in shop.facts if fact[0] == "Customer/1"} == {
        ("Customer/1", "a", "Customer"),
        ("Customer/1", "Customer.id", 1),
        ("Customer/1", "Customer.Name", ("Acme",)),
        ("Customer/1", "Customer.PostalCode", ("0171",)),
        ("Customer/1", "Customer.SupportRepId", "Employee/2"),
    }
    assert ("Employee/2", "Employee.ReportsTo", "Employee/1") in shop.facts
    assert len([fact for fact in shop.facts if fact[0] == "Customer/3"]) == 3
    assert shop.reading.facts.labels == {}
    assert ("Track/3", "Track.Name", ("1979",)) in shop.facts


def test_rows_types_and_relations_read_as_people_say_them(shop):
    assert shop.names["Employee/1"] == "Ann Lee"
    assert shop.names["Orders/10248"] == "order 10248"
    assert shop.names["Order Details"] == "order details"
    words = shop.reading.facts.words
    assert words["Customer.SupportRepId"] == "support rep"
    assert words["Customer.id"] == "customer id"
    assert words["Employee.FirstName"] == "first name"


def test_two_foreign_keys_are_a_relation_and_with_values_a_mediator(shop):
    assert {fact for fact in shop.facts if "PlaylistTrack" in fact[0] + fact[1]} == {
        ("Playlist/1", "PlaylistTrack", "Track/1"),
        ("Playlist/1", "PlaylistTrack", "Track/2"),
    }
    assert shop.reading.facts.words["PlaylistTrack"] == "track"
    assert members(shop, "Order Details") == {"Order Details/10248/1", "Order Details/10248/2"}
    assert "Order Details/10248/1" not in shop.names
    forms = {name: table.form for name, table in tables_of(shop).items() if table.form != "nodes"}
    assert forms == {"PlaylistTrack": "edges", "Order Details": "mediators"}


def test_a_dangling_key_keeps_its_value_and_is_counted(shop):
    assert ("Customer/2", "Customer.SupportRepId", ("99",)) in shop.facts
    assert "'99' matches no single row there. Such dangling keys, 1 in all" in shop.warnings
    links = {link.relation: link for link in shop.reading.facts.mapping.links}
    link = links["Customer.SupportRepId"]
    assert (link.target, link.source, link.dangling) == ("Employee", "declared", 1)


@pytest.mark.parametrize("row", ["(1, 1)", "(NULL, 1)", "(7, 1)"])
def test_a_junction_that_would_lose_a_row_or_a_cell_is_a_mediator(tmp_path, row):
    got = imported(tmp_path, f"{SHOP} INSERT INTO PlaylistTrack VALUES {row}")
    assert len(members(got, "PlaylistTrack")) == 3
    assert members(got, "PlaylistTrack").isdisjoint(got.names)
    assert unread(tmp_path / "shop.sqlite", got) == []


def test_composite_keys_share_columns_and_keep_cells_beside_a_null(tmp_path):
    script = """
    CREATE TABLE room (site TEXT, no TEXT, PRIMARY KEY (site, no));
    CREATE TABLE move (id INTEGER PRIMARY KEY, site, old_no, new_no, cost,
        FOREIGN KEY (site, old_no) REFERENCES room, FOREIGN KEY (site, new_no) REFERENCES room);
    INSERT INTO room VALUES ('a/b', 'c'), ('a', 'b/c'), ('a', 'd');
    INSERT INTO move VALUES (1, 'a', 'b/c', 'd', 5), (2, 'a', NULL, 'x', 6);
    """
    got = imported(tmp_path, script)
    assert members(got, "room") == {"room/a%2Fb/c", "room/a/b%2Fc", "room/a/d"}
    assert {fact for fact in got.edges if "+" in fact[1]} == {
        ("move/1", "move.site+old_no", "room/a/b%2Fc"),
        ("move/1", "move.site+new_no", "room/a/d"),
    }
    assert got.reading.facts.words["move.site+old_no"] == "old room"
    assert "'a, x' matches no single row" in got.warnings
    assert unread(tmp_path / "shop.sqlite", got) == []


def test_a_key_may_refer_to_any_column_and_be_typed_otherwise(tmp_path):
    script = """
    CREATE TABLE city (id INTEGER PRIMARY KEY, name, code UNIQUE, land);
    CREATE TABLE shop (id INTEGER PRIMARY KEY, name, city TEXT REFERENCES city,
        code REFERENCES city (code), land REFERENCES city (land));
    INSERT INTO city VALUES (1, 'Oslo', 'OSL', 'NO'), (10, 'Bergen', 'BGO', 'NO');
    INSERT INTO shop VALUES (1, 'Acme', '10.0', 'BGO', 'NO'), (2, 'Bolt', '01', 'osl', NULL);
    """
    got = imported(tmp_path, script)
    assert {fact for fact in got.edges if fact[1] != "a"} == {
        *(("shop/1", "shop.city", "city/10"), ("shop/2", "shop.city", "city/1")),
        ("shop/1", "shop.code", "city/10"),
        *(("shop/1", "shop.land", "city/1"), ("shop/1", "shop.land", "city/10")),
    }
    assert unread(tmp_path / "shop.sqlite", got) == []


def test_a_key_that_matches_very_many_rows_stays_a_value(tmp_path):
    rows = ", ".join(f"({number}, 'NO')" for number in range(30))
    script = f"""
    CREATE TABLE city (id INTEGER PRIMARY KEY, land); INSERT INTO city VALUES {rows};
    CREATE TABLE shop (id INTEGER PRIMARY KEY, land REFERENCES city (land));
    INSERT INTO shop VALUES (1, 'NO');
    """
    got = imported(tmp_path, script)
    assert ("shop/1", "shop.land", ("NO",)) in got.facts
    assert "matches over 20 rows" in got.warnings


def test_ids_survive_a_new_import_and_repeated_rows_count(tmp_path):
    script = "CREATE TABLE log (a, b); INSERT INTO log VALUES "
    before = imported(tmp_path, script + "(1, 5), (1, 5), (1, 6), (NULL, 5), (5, NULL)")
    after = imported(tmp_path, script + "(5, NULL), (9, 9), (1, 5), (NULL, 5), (1, 5), (1, 5)")
    assert (len(members(before, "log")), len(members(after, "log"))) == (5, 6)
    assert {fact[2] for fact in before.facts - after.facts} == {"log", 1, 6}


def test_ids_cannot_collide(tmp_path):
    script = """
    CREATE TABLE "a" (id PRIMARY KEY, "b.c"); CREATE TABLE "a.b" (id PRIMARY KEY, c);
    CREATE TABLE "a/1" (id PRIMARY KEY);
    INSERT INTO "a" VALUES (1, 'x'), ('1', 'y'), ('1/2', 'x'), (NULL, 'x'), ('k', 'x'), ('K', 'x');
    INSERT INTO "a.b" VALUES (1, 'x'); INSERT INTO "a/1" VALUES (2);
    """
    got = imported(tmp_path, script)
    assert len({subject for subject, _, _ in got.facts}) == 8
    assert unread(tmp_path / "shop.sqlite", got) == []


def test_databases_and_files_are_read_together(tmp_path):
    script = "CREATE TABLE city (id INTEGER PRIMARY KEY, name); INSERT INTO city VALUES (1, '{}')"
    north, south = (
        database(tmp_path / f"{name}.db", script.format(city))
        for name, city in (("north", "Oslo"), ("south", "Lima"))
    )
    names = read_sources([north, south]).names
    assert (names["north_city/1"], names["south_city/1"]) == ("Oslo", "Lima")
    files = {
        "shops.csv": "id,name,city_id\n7,Acme,1\n",
        "e.csv": "from,relation,to\nAnn,in,city/1\n",
    }
    shops, edges = write(tmp_path, files)
    assert ("shops/7", "shops.city_id", "city/1") in read_sources([north, shops]).facts
    beside_edges = read_sources([north, edges])
    assert ("Ann", "in", "city/1") in beside_edges.facts and beside_edges.names["city/1"] == "Oslo"


def test_a_workbook_maps_as_a_folder_does_and_parts_are_one_table(tmp_path):
    sheets = {
        "cities": [["id", "name"], [1, "Oslo"], [2, "Lima"]],
        "lands": [["id", "name"], [1, "Peru"]],
        "sales_2023": [["sale_id", "city_id", "total"], [1, 2, 30]],
        "sales_2024": [["sale_id", "city_id", "total"], [2, 1, 40]],
    }
    files = {
        f"{name}.csv": "".join(",".join(map(str, row)) + "\n" for row in rows)
        for name, rows in sheets.items()
    }
    got = read(tmp_path, files)
    assert members(got, "sales") == {"sales/1", "sales/2"}
    assert ("sales/2", "sales.city_id", "cities/1") in got.facts
    assert read(tmp_path, {"book.xlsx": workbook(sheets)}).facts == got.facts
    (former,) = tables_of(got)["sales"].former
    assert (former.type, former.key) == ("sale", "sale_id")


def test_former_ids_that_came_from_a_rows_position_are_listed(tmp_path):
    files = {
        "films.csv": "title,year\nHeat,1986\nUp,2009\nHeat,1995\n",
        "rain_1.csv": "day,mm\n1,5\n",
        "rain_2.csv": "day,mm\n1,6\n1,7\n",
    }
    got = read(tmp_path, files)
    amounts = {subject: end for subject, _, end in got.facts if end in (1986, 1995, 5, 6, 7)}
    assert {
        id: amounts[node]
        for table in tables_of(got).values()
        for former in table.former
        for id, node in former.row_ids.items()
    } == {"Heat": 1986, "Heat (row 3)": 1995, "_:rain_1.1": 5, "_:rain_2.1": 6, "_:rain_2.2": 7}


def test_a_description_sets_keys_links_names_and_types(tmp_path):
    described = {
        "customer": {
            "key": "name",
            "name": ["Name", "PostalCode"],
            "columns": {"SupportRepId": {"references": "Track.TrackId"}, "id": {"type": "text"}},
        },
        "Employee": {"columns": {"ReportsTo": {"references": False}, "LastName": {"skip": True}}},
        "Orders": {"name": []},
        "Order Details": {"skip": True},
    }
    got = imported(tmp_path, SHOP, described)
    assert {
        ("Customer/Acme", "Customer.SupportRepId", "Track/2"),
        ("Customer/Acme", "Customer.id", ("1",)),
        ("Orders/10248", "Orders.CustomerId", "Customer/Acme"),
        ("Employee/2", "Employee.ReportsTo", 1),
    } <= got.facts
    assert got.names["Customer/Acme"] == "Acme 0171" and "Orders/10248" not in got.names
    assert not any("LastName" in fact[1] or "Details" in fact[0] for fact in got.facts)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"Custmer": {"skip": True}}, "table 'Custmer'.*\n.*Did you mean 'Customer'"),
        ({"Customer": {"name": "Nmae"}}, "column 'Nmae'.*\n.*Did you mean 'Name'"),
        ({"Track": {"columns": {"Name": {"references": "Employe.id"}}}}, "mean 'Employee'"),
        ({"Track": {"columns": {"Name": {"references": "Order Details"}}}}, "no key of one"),
        ({"Track": {"columns": {"Name": {"references": True}}}}, "or false for no link"),
        ({"Track": {"links": [{"columns": "a", "table": "b", "too": "c"}]}}, "mean 'to'"),
        (
            {
                "Track": {"skip": True},
                "Orders": {"links": [{"columns": "Total", "table": "Track"}]},
            },
            "Track, which is left out",
        ),
    ],
)
def test_a_description_that_does_not_fit_is_refused(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, SHOP, tables)


def test_a_description_corrects_files_whose_keys_are_guessed(tmp_path):
    files = {
        "staff.csv": "id,name\n1,Ann\n2,Bo\n",
        "clients.csv": "id,name,contact,secret\n1,Acme,2,x\n2,Bolt,1,y\n",
        "broken.csv": "a,b\n1,2,3,4\n",
    }
    columns = {"contact": {"references": "staff"}, "secret": {"skip": True}}
    described = {"clients": {"columns": columns}, "broken": {"skip": True}}
    entries = check_description({"tables": described}, "test").tables
    got = read_sources(write(tmp_path, files), entries)
    assert ("clients/1", "clients.contact", "staff/2") in got.facts
    assert not any("secret" in relation for _, relation, _ in got.facts)
    assert list(got.reading.facts.mapping.left_out) == ["broken"]


def test_a_description_turns_what_looks_like_an_edge_list_into_a_table(tmp_path):
    files = {"stops.csv": "id,name\n1,Oslo\n2,Lima\n", "trips.csv": "source,target\n1,2\n1,2\n"}
    columns = {heading: {"references": "stops.id"} for heading in ("source", "target")}
    entries = check_description({"tables": {"trips": {"columns": columns}}}, "test").tables
    got = read_sources(write(tmp_path, files), entries)
    assert len(members(got, "trips")) == 2
    assert {end for _, relation, end in got.edges if relation == "trips.target"} == {"stops/2"}


def test_a_lone_table_keeps_bare_ids_and_its_key_and_names_can_be_asked_for(tmp_path):
    got = read(tmp_path, {"staff.csv": "id,name,age\n1,Ann,30\n2,,40\n"})
    assert {("1", "id", 1), ("1", "name", ("Ann",)), ("2", "a", "staff")} <= got.facts
    assert (got.names["1"], got.names["2"], got.reading.facts.labels) == ("Ann", "staff 2", {})
    entries = check_description({"tables": {"staff": {"key": ["name", "age"]}}}, "test").tables
    paths = write(tmp_path, {"staff.csv": "id,name,age\n1,Ann,30\n2,Ann,40\n"})
    assert members(read_sources(paths, entries), "staff") == {"Ann/30", "Ann/40"}


def random_database(path, rng):
    """Write a few tables with keys of every kind, and cells that break those keys."""
    cells = [None, 1, 2, 3, 1.5, "1", "01", "a", "A", " a", "a/b", "", "n/a", "é"]
    names = rng.sample(["t", "t.c", "t/1", "Item", "item_tag", "tag", "select"], rng.randint(2, 4))
    headings = {
        n: rng.sample(["id", "name", "tag_id", "c", "c.d"], rng.randint(2, 4)) for n in names
    }
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        for place, name in enumerate(names):
            own = [f'"{heading}"' for heading in headings[name]]
            parts = [f"{column} {rng.choice(['', 'INT', 'TEXT', 'REAL'])}" for column in own]
            if size := rng.randrange(3):
                parts.append(f"PRIMARY KEY ({', '.join(own[:size])})")
            for _ in range(rng.randrange(3)):
                target, size = rng.choice(names[: place + 1]), rng.choice([1, 1, 2])
                start = rng.randint(1, len(own)) if target == name else 0
                theirs = ", ".join(f'"{heading}"' for heading in headings[target][:size])
                if len(own[max(start, size * (target == name)) :]) >= size:
                    columns = rng.sample(own[max(start, size * (target == name)) :], size)
                    parts.append(
                        f'FOREIGN KEY ({", ".join(columns)}) REFERENCES "{target}" ({theirs})'
                    )
            connection.execute(f'CREATE TABLE "{name}" ({", ".join(parts)})')
            pool = rng.choice([cells, cells[1:4]])
            rows = [rng.choices(pool, k=len(own)) for _ in range(rng.randrange(not place, 8))]
            marks = ", ".join("?" * len(own))
            connection.executemany(f'INSERT OR IGNORE INTO "{name}" VALUES ({marks})', rows)
        connection.commit()
    return path


@pytest.mark.parametrize("seed", range(12))
def test_every_cell_of_a_random_database_can_be_read_back(tmp_path, seed):
    path = random_database(tmp_path / "random.sqlite", random.Random(seed))
    assert unread(path, read_sources([path])) == []
