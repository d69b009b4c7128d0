import tomllib

import pytest
from ingest.keys.guessed import guess, guess_staged, stage, stage_query

from hoptrail.ingest.keys.decisions import Given
from hoptrail.ingest.staging.tables import ForeignKey

THREE = "id,name / 1,Ann / 2,Bo / 3,Cy"
CITIES = "id,name / 1,Oslo / 2,Lima / 3,Pune"


@pytest.mark.parametrize(
    ("table", "key", "column"),
    [
        ("cities", "id", "city_id"),
        ("City", "CityId", "CityId"),
        ("people", "id", "person_id"),
        ("statuses", "id", "status_id"),
        ("airports", "id", "home_airport_id"),
        ("airports", "id", "airport_from"),
        ("departments", "id", "dept_no"),
        ("Student", "StuID", "stuid"),
        ("Movie", "mID", "mID"),
        ("tbl_media_types", "id", "mediatypeid"),
        ("shop_customers", "id", "id_customer"),
        ("Shippers", "ShipperID", "ShipVia"),
        ("campuses", "id", "campus"),
        ("kunden", "id", "kunde_id"),
        ("Kunden", "Kundennummer", "Kundennummer"),
        ("客户", "客户编号", "客户编号"),
    ],
)
def test_a_column_is_linked_to_the_table_that_it_is_named_after(staging, table, key, column):
    tables = {
        "other": THREE,
        table: CITIES.replace("id", key),
        "facts": f"id,{column} / 1,2 / 2,3 / 3,3 / 4,1",
    }
    got = guess(staging, tables)
    assert (got.links, got.decisions) == ({f"facts.{column}": f"{table}.{key}"}, "")


@pytest.mark.parametrize(
    "column", ["rank", "cities", "total_city", "number_of_cities", "rating", "staff", "is_manager"]
)
def test_small_numbers_are_not_linked_by_their_values(staging, column):
    tables = {"cities": CITIES, "ratings": THREE, "staff": THREE}
    got = guess(staging, tables | {"facts": f"id,{column} / 1,2 / 2,3 / 3,3"})
    assert (got.links, got.decisions) == ({}, "")


@pytest.mark.parametrize("first", [1, 101])
def test_tables_that_count_alike_are_not_linked_by_their_own_keys(staging, first):
    tables = {
        name: " / ".join([key, *map(str, range(first, first + rows))])
        for name, key, rows in [
            ("customer_orders", "order_id", 4),
            ("order_items", "order_item_id", 9),
            ("rooms", "id", 6),
        ]
    }
    assert guess(staging, tables).links == {}


def test_a_role_prefers_the_staff_and_names_the_other_choice(staging):
    tables = {
        "Client": "ClientId,Name,AccountRepId / 1,Di,2 / 2,Ed,3 / 3,Fay,2",
        "Staff": THREE,
    }
    got = guess(staging, tables)
    assert got.links == {"Client.AccountRepId": "Staff.id"}
    assert "linked to 'Staff', but it also fits 'Client'" in got.decisions
    assert 'references = "Staff" or "Client"' in got.decisions
    assert "[tables.Client.columns.AccountRepId]" in got.decisions
    [link] = got.guesses.links.values()
    assert [table.name for table in link.alternatives] == ["Client"]


@pytest.mark.parametrize("empty", ["", "1"])
def test_a_role_without_its_table_is_not_taken_for_the_own_table(staging, empty):
    got = guess(staging, {"clients": f"id,name,rep_id / 1,Di,2 / 2,Ed,3 / 3,Fay,{empty}"})
    assert got.links == {}
    assert "'rep_id' is not linked, but it may refer to 'clients'" in got.decisions


def test_an_id_that_names_no_table_is_left_for_the_user_to_settle(staging):
    tables = {"cities": CITIES, "crew": THREE, "my trips": 'id,"x" id / 7,2 / 8,3 / 9,3'}
    got = guess(staging, tables)
    assert got.links == {}
    assert "may refer to 'cities' or 'crew'" in got.decisions
    section = got.decisions.partition(" under ")[2].partition(" in a description")[0]
    assert tomllib.loads(section) == {"tables": {"my trips": {"columns": {'"x" id': {}}}}}


def test_two_tables_of_one_noun_are_both_named(staging):
    tables = {"sales_orders": THREE, "work_orders": THREE, "notes": "id,order_id / 7,1 / 8,1"}
    assert "to 'sales_orders', but it also fits 'work_orders'" in guess(staging, tables).decisions


@pytest.mark.parametrize("column", ["manager_id", "reports_to", "parent", "part_of", "father_id"])
@pytest.mark.parametrize("top", ["", "n/a"])
def test_a_hierarchy_is_linked_to_its_own_table(staging, column, top):
    tables = {"a": f"id,name,{column} / 1,Ann,{top} / 2,Bo,1.0 / 3,Cy,1.0", "cities": CITIES}
    assert guess(staging, tables).links == {f"a.{column}": "a.id"}


@pytest.mark.parametrize(
    ("column", "cells", "is_linked"),
    [
        ("parent_id", "1123", True),  # the top is its own parent
        ("parent_id", "2313", False),
        ("parent_id", "1111", False),
        ("related_id", "2143", True),
        ("manager_id", "1111", True),
    ],
)
def test_parents_that_make_no_hierarchy_are_left_to_the_user(staging, column, cells, is_linked):
    rows = " / ".join(f"{row},{cell}" for row, cell in enumerate(cells, 1))
    got = guess(staging, {"parts": f"id,{column} / {rows}"})
    assert got.links == ({f"parts.{column}": "parts.id"} if is_linked else {})
    assert ('set references = "parts"' in got.decisions) != is_linked


def test_words_that_recur_among_a_tables_own_names_are_left_to_the_user(staging):
    towns = (
        "id,name,county / 1,Cork,Cork / 2,Cobh,Cork / 3,Sligo,Sligo / 4,Easky,Sligo / 5,Ovens,Cork"
    )
    got = guess(staging, {"towns": towns})
    assert got.links == {}
    assert "'county' is not linked, but it may refer to 'towns'" in got.decisions


def test_one_letter_links_numbers_only_if_the_key_is_headed_alike(staging):
    tables = {"plants": CITIES.replace("id", "pid"), "jobs": "id,pno / 7,1 / 8,3 / 9,2"}
    got = guess(staging, tables)
    assert got.links == {}
    assert "'pno' is not linked, but it may refer to 'plants'" in got.decisions


def test_a_departments_manager_is_an_employee(staging):
    tables = {"departments": "id,name,manager_id / 1,IT,2 / 2,Law,", "employees": THREE}
    assert guess(staging, tables).links == {"departments.manager_id": "employees.id"}


def test_both_columns_of_a_table_of_pairs_refer_to_one_table(staging):
    tables = {"courses": THREE, "prereq": "course_id,prereq_id / 2,1 / 3,1 / 3,2"}
    assert list(guess(staging, tables).links.values()) == ["courses.id", "courses.id"]


def test_text_is_linked_by_a_rows_name_in_any_letter_case(staging):
    tables = {"cities": CITIES, "trips": "id,goal / 1, OSLO / 2,lima / 3,unknown / 4,lima"}
    got = guess(staging, tables)
    assert got.links == {"trips.goal": "cities.name"}
    assert all(link.by_name for link in got.guesses.links.values())


def test_text_is_linked_by_first_and_last_name(staging):
    tables = {
        "people": "id,first_name,last_name / 1,Ann,Lee / 2,Bo,Wu",
        "books": "title,writer / Emma,Ann Lee / Kim,Bo Wu / Jazz,Bo Wu",
    }
    assert guess(staging, tables).links == {"books.writer": "people.first_name+last_name"}


def test_a_code_other_than_the_key_may_be_referred_to(staging):
    tables = {
        "countries": "id,code,name / 1,NO,Norway / 2,PE,Peru",
        "ports": "id,name,country_code / 1,Oslo,NO / 2,Lima,PE / 3,Ilo,PE",
    }
    assert guess(staging, tables).links == {"ports.country_code": "countries.code"}


def test_copies_of_names_are_no_links(staging):
    tables = {
        "films": "id,title,original / 1,Heat,Heat / 2,Up,Up / 3,Ran,Ran",
        "rentals": "id,film_id,shown_as / 1,1,Heat / 2,2,Up / 3,2,Up",
    }
    assert guess(staging, tables).links == {"rentals.film_id": "films.id"}


def test_the_items_of_a_list_are_linked(staging):
    tables = {"cities": CITIES, "tours": "name,city_ids / North,1;3 / South,2;3"}
    assert guess(staging, tables, separator=";").links == {"tours.city_ids": "cities.id"}
    tours = stage(staging, "tours", "name,city_ids")
    tours.columns[1].is_list, tours.sql = True, ""
    staging.add(tours, [])
    [(tours.rows,)] = staging.run(f"INSERT INTO {tours.sql} VALUES (1, 'North', ['1', '3'])")
    got = guess_staged(staging, [stage(staging, "cities", CITIES), tours])
    assert got.links == {"tours.city_ids": "cities.id"}


def test_a_few_dangling_values_do_not_stop_a_link_but_most_do(staging):
    few = guess(staging, {"cities": CITIES, "trips": "id,city_id / 1,1 / 2,2 / 3,9"})
    assert (few.links, few.decisions) == ({"trips.city_id": "cities.id"}, "")
    most = guess(staging, {"cities": CITIES, "trips": "id,city_id / 1,1 / 2,8 / 3,9"})
    assert most.links == {}
    assert "'city_id' is not linked to 'cities', as most of its values" in most.decisions


def test_empty_tables_are_linked_by_their_names(staging):
    got = guess(staging, {"cities": "id,name", "trips": "id,city_id,city,cost"})
    assert got.links == {"trips.city_id": "cities.id"}
    assert (got.keys, got.names["cities"]) == ({"cities": "id", "trips": "id"}, "name")


def test_a_key_may_itself_be_a_foreign_key(staging):
    tables = {
        "school_details": "school_id,colors / 1,red / 2,red / 3,blue",
        "schools": THREE,
        "pupils": "id,school_id / 1,2 / 2,2",
    }
    got = guess(staging, tables)
    assert got.links == {"school_details.school_id": "schools.id", "pupils.school_id": "schools.id"}
    assert (got.keys["school_details"], got.decisions) == ("school_id", "")


def test_a_composite_key_is_referred_to_whole(staging):
    tables = {
        "orders": "id / 1 / 2",
        "order_lines": "order_id,line_no,price / 1,1,5 / 1,2,5 / 2,1,7",
        "refunds": "id,order_id,line_no / 1,1,2 / 2,2,1",
    }
    assert guess(staging, tables).links == {
        "order_lines.order_id": "orders.id",
        "refunds.order_id+line_no": "order_lines.order_id+line_no",
    }


@pytest.mark.parametrize(
    ("year", "key"), [(2021, "order_id+line_no+year"), (1999, "order_id+line_no")]
)
def test_a_composite_key_takes_in_the_columns_that_its_referrers_repeat(staging, year, key):
    tables = {
        "orders": "id / 1 / 2",
        "order_lines": "order_id,line_no,year / 1,1,2020 / 1,2,2020 / 2,1,2021",
        "refunds": f"id,order_id,line_no,year / 1,1,2,2020 / 2,2,1,{year}",
    }
    got = guess(staging, tables)
    assert (got.keys["order_lines"], got.links[f"refunds.{key}"]) == (key, f"order_lines.{key}")


def numbered(header, rows):
    return " / ".join([header, *(",".join(map(str, (at, *row))) for at, row in enumerate(rows, 1))])


SIX = numbered("id,name", zip(["Ann", "Bo", "Cy", "Di", "Ed", "Fay"]))
PAIRS = [(1, 2), (1, 3), (2, 4), (3, 1), (4, 5), (5, 6), (6, 2)]
GRID = [(pupil, course) for pupil in range(1, 7) for course in range(1, 7)]
APART = {"grades.pupil_id": "pupils.id", "grades.course_id": "courses.id"}


def school(staging, enrolled, graded):
    texts = {
        "pupils": SIX,
        "courses": SIX,
        "enrolments": " / ".join(["pupil_id,course_id", *(f"{a},{b}" for a, b in enrolled)]),
        "grades": numbered("id,pupil_id,course_id", graded),
    }
    return [stage(staging, *item) for item in texts.items()]


def links_of(table, got):
    return {own: target for own, target in got.links.items() if own.startswith(f"{table}.")}


def test_two_links_that_always_give_another_tables_pair_are_one(staging):
    got = guess_staged(staging, school(staging, PAIRS, PAIRS[:5] * 2))
    assert links_of("grades", got) == {"grades.pupil_id+course_id": "enrolments.pupil_id+course_id"}
    assert got.keys["enrolments"] == "pupil_id+course_id"
    assert 'set references = "pupils" under [tables.grades.columns.pupil_id]' in got.decisions


@pytest.mark.parametrize(
    ("enrolled", "graded"),
    [
        (GRID, PAIRS * 2),
        (PAIRS, PAIRS),
        (PAIRS * 2, PAIRS[:5]),
        (PAIRS, [*PAIRS * 150, (6, 6)]),
        (PAIRS, [*PAIRS * 150, (6, "")]),
    ],
    ids=["by chance", "the same pairs", "no key", "a late exception", "a late gap"],
)
def test_two_links_otherwise_stay_apart(staging, enrolled, graded):
    got = guess_staged(staging, school(staging, enrolled, graded))
    assert (links_of("grades", got), got.decisions) == (APART, "")


def test_describing_one_of_two_links_keeps_them_apart(staging):
    pupils, *_, grades = tables = school(staging, PAIRS, PAIRS[:5] * 2)
    grades.foreign_keys.append(
        ForeignKey((grades.columns[1],), pupils, (pupils.columns[0],), "described")
    )
    got = guess_staged(staging, tables)
    assert (links_of("grades", got), got.decisions) == (APART, "")


@pytest.mark.parametrize(
    ("last", "links", "is_linked"), [(2, [], False), (3, [], True), (2, ["client_id"], True)]
)
def test_a_link_that_repeats_that_of_a_linked_row_is_left_to_the_user(
    staging, last, links, is_linked
):
    clients = [2, 3, 4, 1, 5]
    texts = {
        "clients": SIX,
        "orders": numbered("id,client_id", zip(clients)),
        "payments": numbered("id,order_id,client_id", [*enumerate(clients, 1), (1, last)]),
    }
    got = guess(staging, texts, links=links)
    assert got.links["payments.order_id"] == "orders.id"
    assert ("payments.client_id" in got.links) == is_linked
    assert ("only repeats the link of each row's 'orders'" in got.decisions) != is_linked


@pytest.mark.parametrize(
    ("table", "header", "is_linked"),
    [
        ("shipment_notes", "id,order_id,size", False),
        ("shipment_notes", "id,order_id,shipment_id", True),
        ("shipment_notes", "id,sales_order_id,size", True),
        ("shipment_orders", "id,order_id,size", True),
    ],
)
def test_a_column_may_mean_the_table_that_its_own_is_named_after(staging, table, header, is_linked):
    texts = {"sales_orders": THREE, "shipments": THREE, table: f"{header} / 7,1,2 / 8,3,2 / 9,3,1"}
    got = guess(staging, texts)
    assert ("sales_orders.id" in got.links.values()) == is_linked
    assert ("may refer to 'sales_orders' or 'shipments'" in got.decisions) != is_linked


def test_a_database_that_declares_links_gains_only_plain_ones(staging):
    texts = {
        "cities": CITIES,
        "staff": THREE,
        "trips": "id,start,city_id,agent_id / 1,1,2,3 / 2,2,1,3",
    }
    cities, _, trips = tables = [stage(staging, *item) for item in texts.items()]
    trips.from_database = True
    trips.foreign_keys.append(
        ForeignKey((trips.columns[1],), cities, (cities.columns[0],), "declared")
    )
    got = guess_staged(staging, tables)
    assert got.links == {"trips.start": "cities.id", "trips.city_id": "cities.id"}
    assert "'agent_id' is not linked, but it may refer to 'staff'" in got.decisions


def test_the_user_may_forbid_a_link_or_ask_for_one(staging):
    tables = [stage(staging, "cities", CITIES), stage(staging, "trips", "id,city_id / 7,1")]
    assert guess_staged(staging, tables, Given(unlinked={tables[1].columns[1]})).links == {}
    texts = {"cities": CITIES, "trips": "id,goal,cost / 7,1,50 / 8,3,60"}
    got = guess(staging, texts, links=["goal", "cost"])
    assert got.links == {"trips.goal": "cities.id"}
    assert "names the column 'cost', but its cells match no table" in got.decisions


def test_large_tables_are_linked_in_a_few_queries(staging, monkeypatch):
    numbers = ", ".join(f"i % {at + 2}" for at in range(20))
    header = ",".join(f"n{at}" for at in range(20))
    tables = [
        stage_query(staging, "users", "id,name", "SELECT i, i, 'User ' || i FROM range(9000) t(i)"),
        stage_query(
            staging,
            "posts",
            f"id,user_id,{header}",
            f"SELECT i, i, i * 7 % 9000, {numbers} FROM range(20000) t(i)",
        ),
    ]
    queries, run = [], staging.run
    monkeypatch.setattr(staging, "run", lambda sql: queries.append(sql) or run(sql))
    got = guess_staged(staging, tables)
    assert (got.links, got.keys) == ({"posts.user_id": "users.id"}, {"users": "id", "posts": "id"})
    assert len(queries) <= 8
