import logging

import hoptrail
from hoptrail.description.warning_groups import group_warnings

ZEROS = [
    f"data/{table}.csv, line {line}: '{column}' is text, since '0{line}' has a leading zero."
    for line, (table, column) in enumerate([("a", "zip"), ("b", "pin"), ("c", "plz")], 2)
]
CHOICES = [
    f"{table}.csv: 'rep' is linked to 'staff', but it also fits '{table}'. To settle it, "
    f'set references = "staff" under [tables.{table}.columns.rep].'
    for table in ("client", "lead", "partner")
]
OTHER = "a.csv is left out, as it is empty."


def test_many_of_a_kind_are_one_group_and_decisions_come_first():
    groups = group_warnings([ZEROS[0], OTHER, *CHOICES, *ZEROS[1:]], CHOICES)
    assert groups == [(CHOICES, True), (ZEROS, False), ([OTHER], False)]
    assert groups[1].text() == f"{ZEROS[0]}\nLikewise, 2 more: b.csv 'pin'; c.csv 'plz'."


def test_a_group_of_decisions_names_each_choice():
    (group,) = group_warnings(CHOICES, CHOICES)
    assert all(choice.partition(" To settle")[0] in group.text() for choice in CHOICES)
    assert group.text().count("To settle") == 1


def test_two_of_a_kind_are_shown_whole():
    assert [group.text() for group in group_warnings(ZEROS[:2], ())] == ZEROS[:2]


def test_an_import_prints_groups_and_info_keeps_each_warning(tmp_path, caplog):
    (tables := tmp_path / "tables").mkdir()
    for name in "abc":
        (tables / f"{name}.csv").write_text("")
    (tables / "Employee.csv").write_text("EmployeeId,Name\n1,Ann\n2,Bo\n3,Cy\n")
    (tables / "Customer.csv").write_text("CustomerId,Name,SupportRepId\n1,Di,2\n2,Ed,3\n3,Flo,2\n")
    with caplog.at_level(logging.WARNING, "hoptrail"):
        summary = hoptrail.info(hoptrail.import_graph(tables, tmp_path / "graph"))
    groups = summary["warning_groups"]
    assert [(group["needs_decision"], group["count"]) for group in groups] == [
        (True, 1),
        (False, 3),
    ]
    assert caplog.messages == [group["text"] for group in groups]
    assert len(summary["warnings"]) == 4
