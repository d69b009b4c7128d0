from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from ingest.reading import workbook
from ingest.staged_files import stage_file

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError
from hoptrail.graph.literals.values import parse_value
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.literals.columns import ValueColumn
from hoptrail.ingest.literals.inference import infer_notations
from hoptrail.ingest.staging.tables import StagedColumn, StagedTable
from hoptrail.store.layout import literal_from_key


def values_of(staging, table, declared=None):
    """Return each column's cells as values, or as their text where they are none."""
    columns = [ValueColumn(table, own, own.name, declared=declared) for own in table.columns]
    day_first, found = infer_notations(staging, columns), []
    for column in columns:
        texts = [text for _, text in staging.run(staging.cells(table, column.column))]
        *keys, missing = column.literal_keys(pa.array([*texts, None], pa.string())).to_pylist()
        literals = list(map(literal_from_key, keys))
        assert missing is None
        assert [literal.text for literal in literals] == texts
        found.append([_shown(literal, day_first) for literal in literals])
    return found


def _shown(literal, day_first):
    value = parse_value(literal, day_first)
    if value and value[0] == "date":
        return datetime.fromtimestamp(value[1], UTC).date()
    return value[1] if value else literal.text


def column_values(staging, name, cells, type=None, declared=None, database=False, **options):
    origin = Origin("t", ReadOptions(**options), ReadLog())
    table = StagedTable("t", origin, [StagedColumn(name, type)], from_database=database)
    staging.add(table, [[pa.array(range(1, len(cells) + 1)), pa.array(cells)]])
    return values_of(staging, table, declared)[0], origin.log


@pytest.mark.parametrize(
    ("name", "cells", "type"),
    [
        ("where", ["01234", "98052"], None),
        ("PostalCode", ["0171", "00530", "1000", "H2G 1A7", "12227-000"], "text"),
        ("zip_code", ["98052", "10001"], "number"),
        ("Home Phone", ["4255550100", "425.555.0101"], "text"),
        ("faxNumber", ["4255550100"], None),
    ],
)
def test_a_column_of_codes_is_all_text(staging, name, cells, type):
    values, log = column_values(staging, name, cells, type)
    assert values == cells
    assert not log.warnings


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("mobile", ["12", "4000000"], [12, 4_000_000]),
        ("phone_sales", ["4255550100"], [4_255_550_100]),
        ("price", ["0", "0.5", "007"], [0, 0.5, "007"]),
        ("price", ["$1,200", "(3)", "4 kg", "$5.50", ""], [1200, -3, "4 kg", 5.5, ""]),
        ("at", ["0000", "1:00", "2:00", "3:00", "4:00"], ["0000", 3600, 7200, 10800, 14400]),
        ("price", ["1.234", "12,5"], [1234, 12.5]),
        ("seen", ["03/04/2020", "04/24/2020"], [date(2020, 3, 4), date(2020, 4, 24)]),
    ],
)
def test_a_text_column_of_values_still_compares(staging, name, cells, expected):
    assert column_values(staging, name, cells, "text", database=True)[0] == expected


def test_a_stray_leading_zero_asks_for_a_decision(staging):
    values, log = column_values(staging, "sold", ["5", "007", "12"])
    assert values == ["5", "007", "12"]
    assert "line 2: 'sold' is read as text" in "".join(log.decisions)


def test_a_declared_type_is_followed_and_checked(staging):
    cells = ["007", "12", "2020-01-02", "n/a", "many"]
    assert column_values(staging, "a", cells, declared="text")[0] == cells
    values, log = column_values(staging, "zip", cells, declared="number")
    assert values[:2] == [7, 12]
    assert "line 3: '2020-01-02', like 1 more, is no number" in "".join(log.decisions)
    _, log = column_values(staging, "a", ["1999", "2020-02-30", "1 May 2020"], declared="date")
    assert "line 2: '2020-02-30' is no date" in "".join(log.decisions)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("seen", ["03/04/2020"], [date(2020, 4, 3)]),
        ("price", ["1.234", "1,5", "2.5"], [1.234, 1.5, 2.5]),
        ("birth_date", ["45292"], [45292]),
    ],
)
def test_an_ambiguous_cell_stops_a_file_but_not_a_database(staging, name, cells, expected):
    with pytest.raises(InputError, match=r"line 1: .* may "):
        column_values(staging, name, cells)
    values, log = column_values(staging, name, cells, "text", database=True)
    assert values == expected
    assert len(log.decisions) == 1


def test_serials_are_dates_when_the_options_say_so(staging):
    values, _ = column_values(staging, "born", ["45292", "45293,5", "n/a"], serials="dates")
    assert values == [date(2024, 1, 1), date(2024, 1, 2), "n/a"]


def test_a_stored_number_has_no_notation(staging):
    cells = ["1.234", "12345678901234567890", "1e+300"]
    values, log = column_values(staging, "a", cells, "number", decimal="comma")
    assert values == [1.234, 12345678901234567890.0, 1e300]
    assert not log.warnings
    rows = [["id", "size"], [1, 1.234], [2, "2.345"], [3, "12,5"], [4, 1.5]]
    table = stage_file(staging, "a.xlsx", workbook({"a": rows}))
    assert values_of(staging, table)[1] == [1.234, 2345, 12.5, 1.5]
