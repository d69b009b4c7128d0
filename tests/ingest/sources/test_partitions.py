import pytest
from ingest.reading import parquet, read_sources, zipped

from hoptrail.errors import InputError

WHOLE = "id,name,country,year\n1,Ann,Côte d'Ivoire/CI,2020\n2,Bo,Peru,2021\n3,Cy,,2021\n"
FOLDERS = [
    "country=C%C3%B4te d%27Ivoire%2FCI/year=2020",
    "country=Peru/year=2021",
    "country=__HIVE_DEFAULT_PARTITION__/year=2021",
]
ROWS = [(1, "Ann"), (2, "Bo"), (3, "Cy")]
MARKERS = {"_SUCCESS": b"", "_metadata": b"PAR1", "_common_metadata": b"PAR1", ".part.crc": b"x"}


def read_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sources([folder])


def part(suffix, id, name):
    return f"id,name\n{id},{name}\n" if suffix == "csv" else parquet({"id": [id], "name": [name]})


@pytest.mark.parametrize("suffix", ["csv", "snappy.parquet"])
def test_partitions_are_columns_of_one_table(tmp_path, suffix):
    files = {
        f"{folder}/part-00000-c000.{suffix}": part(suffix, *row)
        for folder, row in zip(FOLDERS, ROWS, strict=True)
    }
    expected = read_folder(tmp_path / "whole", {"customers.csv": WHOLE})
    got = read_folder(tmp_path / "customers", files | MARKERS)
    assert (got.facts, got.warnings) == (expected.facts, "")
    archive = zipped({f"customers/{name}": content for name, content in (files | MARKERS).items()})
    assert read_folder(tmp_path / "packed", {"a.zip": archive}).facts == expected.facts


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("count", [1, 3])
def test_parts_with_no_partitions_are_named_after_their_folder(tmp_path, suffix, count):
    files = {f"part-{id:05}.{suffix}": part(suffix, id, name) for id, name in ROWS[:count]}
    whole = "id,name\n" + "".join(f"{id},{name}\n" for id, name in ROWS[:count])
    got = read_folder(tmp_path / f"customers.{suffix}", files)
    assert got.facts == read_folder(tmp_path / "whole", {"customers.csv": whole}).facts


def test_a_later_part_may_have_more_columns(tmp_path):
    later = parquet({"age": [30], "name": ["Bo"], "id": [2]})
    files = {"k=01/a.parquet": part("parquet", 1, "Ann"), "k=12/a.parquet": later}
    got = read_folder(tmp_path / "staff", files)
    assert {("2", "age", 30), ("2", "k", ("12",)), ("1", "k", ("01",))} <= got.facts


def test_a_broken_line_is_blamed_on_its_part(tmp_path):
    files = {
        "k=a/x.csv": "id,name\n1,Ann\n",
        "k=b/x.csv": "id,name\n2,Bo\n3,Cy,x\n",
        "k=c/x.csv": "",
    }
    with pytest.raises(InputError, match=r"k=b.x\.csv, line 3"):
        read_folder(tmp_path / "staff", files)


def test_numbered_files_of_different_tables_stay_apart(tmp_path):
    cities = parquet({"code": ["OSL"], "people": [7]})
    files = {"data_1.parquet": part("parquet", 1, "Ann"), "data_2.parquet": cities}
    facts = read_folder(tmp_path / "all", files).facts
    assert len({type for _, relation, type in facts if relation == "a"}) == 2
