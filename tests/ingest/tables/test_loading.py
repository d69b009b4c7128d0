import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas
import pyarrow as pa
import pytest
from ingest.reading import parquet, workbook
from ingest.staged_files import stage_file, stage_frame, staged_rows

from hoptrail.errors import InputError
from hoptrail.ingest.tables import loading
from hoptrail.ingest.tables.arrow_text import spell
from hoptrail.ingest.tables.grid import cell_text

SALES = {"name": ["Ann", "name", " Bo ", None, "Total"], "sold": ["1", "sold", None, None, "1"]}
VALUES = [
    [0.0, 1.5, 2.0, -0.1, 1e-4, 1e-5, 1.5e-7, 1e10, 123456789012.5, 1e16, 1e300, float("inf")],
    [float("nan"), 1.0],
    [0, -7, 2**63 - 1],
    [True, False],
    [Decimal("1.50"), Decimal("-20.00")],
    [date(2020, 2, 29), date(1, 1, 1)],
    [datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 5), datetime(2020, 1, 2, 0, 0, 0, 500)],
    [datetime(2020, 1, 2, tzinfo=UTC)],
    [datetime(2020, 7, 2, 1, 2, 3, 4, tzinfo=ZoneInfo("Asia/Kolkata"))],
    [time(0), time(1, 2, 3, 4)],
    [timedelta(hours=2)],
    [" a\u00a0", "", "\0b", "é"],
    [{"a": 1}],
    [uuid.UUID(int=7)],
]


@pytest.mark.parametrize("values", VALUES, ids=str)
def test_arrow_spells_a_value_as_python_does(values):
    expected = [cell_text(value) or None for value in values]
    assert spell(pa.array([*values, None])).to_pylist() == [*expected, None]


def test_every_format_drops_blank_rows_repeated_headers_and_totals(staging):
    rows = [list(SALES), *zip(*SALES.values(), strict=True)]
    text = "\n".join(",".join(cell or "" for cell in row) for row in rows)
    for table in (
        stage_file(staging, "a.csv", text),
        stage_file(staging, "a.xlsx", workbook({"a": rows})),
        stage_file(staging, "a.parquet", parquet(SALES)),
        stage_frame(staging, pandas.DataFrame(SALES)),
        stage_frame(staging, pa.table(SALES).to_reader()),
    ):
        assert staged_rows(staging, table) == [("Ann", "1"), ("Bo", None)]
        assert "left out as totals" in "".join(table.origin.log.warnings)


def test_rows_keep_their_lines_across_batches(staging, monkeypatch):
    monkeypatch.setattr(loading, "_BATCH_CHARACTERS", 50)
    text = 'id,note\n1,"a\nb"\n\n2,x,y\n3,c,\n4,d\n'
    table = stage_file(staging, "a.csv", text, skip_broken=True)
    assert staging.run(f"FROM {table.sql}") == [(2, "1", "a\nb"), (6, "3", "c"), (7, "4", "d")]
    with pytest.raises(InputError, match="line 5: expected 2 columns"):
        stage_file(staging, "a.csv", text)


def test_lists_and_types_are_kept(staging):
    columns = {"id": [1, 2, 3], "tags": [["a", None, " b"], [], None], "n": [[[1], [2]], None, []]}
    for table in (
        stage_file(staging, "a.parquet", parquet(columns)),
        stage_frame(staging, pa.table(columns)),
    ):
        assert [column.type for column in table.columns] == ["number", None, "number"]
        assert staged_rows(staging, table) == [
            ("1", ["a", "b"], ["1", "2"]),
            ("2", None, None),
            ("3", None, None),
        ]


def test_a_second_file_may_have_lists_where_the_first_has_none(staging):
    table = stage_frame(staging, pa.table({"id": [1], "tags": ["a"]}))
    stage_frame(staging, pa.table({"id": ["x"], "tags": [["b", "c"]]}), into=table)
    stage_frame(staging, pa.table({"id": [3], "tags": ["d"]}), into=table)
    assert staged_rows(staging, table) == [("1", ["a"]), ("x", ["b", "c"]), ("3", ["d"])]
    assert table.columns[0].type is None


@pytest.mark.parametrize("kind", [pa.binary(16), pa.binary(), pa.large_binary()], ids=str)
def test_binary_ids_stay_distinct_and_blobs_are_left_out(staging, kind):
    ids = [bytes([byte] * 16) for byte in (0xFF, 0xFE, 0x41)]
    columns = {
        "id": pa.array(ids, kind),
        "uuid": pa.array(ids, pa.uuid()),
        "name": [b"Ann", "Zoë".encode(), None],
        "photo": [b"\x89PNG" * 50, None, b""],
    }
    table = stage_file(staging, "a.parquet", parquet(columns))
    assert staged_rows(staging, table) == [
        (id.hex(), str(uuid.UUID(bytes=id)), name)
        for id, name in zip(ids, ["Ann", "Zoë", None], strict=True)
    ]
    assert "'photo' is left out, as it holds blobs" in "".join(table.origin.log.warnings)


def test_parquet_may_repeat_short_texts_but_not_huge_ones(staging):
    sparse = {f"c{at}": pa.nulls(100_000, pa.string()) for at in range(30)}
    assert stage_file(staging, "a.parquet", parquet({"id": ["x"] * 100_000, **sparse})).rows
    huge = pa.DictionaryArray.from_arrays([0] * 5_000, ["x" * 100_000])
    with pytest.raises(InputError, match="unpacks to more"):
        stage_file(staging, "a.parquet", parquet({"id": range(5_000), "text": huge}))


def test_cells_are_split_at_a_separator(staging):
    table = stage_file(staging, "a.csv", "id,tags\n1,a ' b''\n2,\n3,c\n")
    query = staging.cells(table, table.columns[1], "'")
    assert staging.run(query) == [(2, "a"), (2, "b"), (4, "c")]


@pytest.mark.parametrize(
    "units",
    [
        *(",,EUR,", "-,-,k€,%", "Unit,,[EUR],", "#,(text),(in thousands),yyyy-mm-dd"),
        *(",,furlongs,", ",,-,", "--,----,---,-----"),
    ],
)
def test_a_row_of_units_is_dropped_with_a_warning(staging, units):
    text = f"id,name,pay,since\n{units}\n1,Ann,5,2020\n2,Bo,6,2021\n"
    table = stage_file(staging, "a.csv", text)
    assert table.rows == 2
    assert "line 2: this row is left out as units" in "".join(table.origin.log.warnings)
    assert stage_file(staging, "a.csv", text, totals=False).rows == 3


@pytest.mark.parametrize("first", ["0,,EUR,", ",Cy,tbd,", "x,,,2019", "A1,Cy,n/a,"])
def test_a_first_row_with_gaps_or_words_is_still_data(staging, first):
    text = f"id,name,pay,since\n{first}\n1,Ann,5,2020\n2,Bo,6,2021\n"
    assert stage_file(staging, "a.csv", text).rows == 3
