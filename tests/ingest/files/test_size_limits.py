import bz2
import gzip
import tracemalloc

import pyarrow
import pytest
from ingest.reading import parquet, read, read_sources, write, zipped

from hoptrail.errors import InputError
from hoptrail.ingest.files.limits import MB

ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
DEEP = 100_000


def repeated(pack, piece, times):
    """Compressed streams may be joined, so a large one costs nothing to make."""
    return pack(piece * (MB // len(piece))) * times


OVER_A_LIMIT = {
    "lines.csv.gz": (lambda: repeated(gzip.compress, b"a,r,b\n", 4000), "unpacks to more"),
    "blank.nt.bz2": (lambda: repeated(bz2.compress, b"\n", 4000), "unpacks to more"),
    "a.zip": (lambda: zipped({"a.csv": b"\n" * 24 * MB}), "unpacks to more"),
    "a.xlsx": (lambda: zipped({"xl/workbook.xml": b" " * 24 * MB}), "unpacks to more"),
    "nested.zip": (lambda: zipped({"a.zip": zipped({"a.csv": "a,r,b"})}), "archive in an archive"),
    "a.parquet": (lambda: parquet({"a": pyarrow.nulls(5_000_000)}), "unpacks to more"),
    "long.csv": (lambda: b"a,r,b\na,r," + b"x" * 17 * MB, "line 2: the line is longer"),
    "wide.csv": (lambda: b"a," * 20_000, "20,001 columns"),
    "long.graphml": (lambda: b"<graphml>" + b"x" * 17 * MB, "longer than the limit"),
    "deep.ttl": (lambda: "<a:a> <a:p> " + "[ <a:p> " * DEEP, "nesting is deeper"),
    "deep.nt": (lambda: "<a:a> <a:p> " + "<<( <a:a> <a:p> " * DEEP, "nesting is deeper"),
    "deep.jsonld": (lambda: '{"a:p":' * DEEP, "nesting is deeper"),
    "deep.graphml": (lambda: "<graphml>" + "<graph><node>" * DEEP, "nesting is deeper"),
    "entities.graphml": (
        lambda: f'<!DOCTYPE r [<!ENTITY e0 "x">{ENTITIES}]><r>&e9;</r>',
        "the entity",
    ),
}


@pytest.mark.parametrize("name", OVER_A_LIMIT)
def test_a_file_over_a_limit_is_refused_in_bounded_memory(tmp_path, name):
    content, message = OVER_A_LIMIT[name]
    paths = write(tmp_path, {name: content()})
    read(tmp_path, {"warm.csv": "a,r,b"})
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_sources(paths, skip_broken=True)
        assert tracemalloc.get_traced_memory()[1] < 64 * MB
    finally:
        tracemalloc.stop()


def test_the_limit_on_unpacked_size_is_an_option(tmp_path):
    files = {"a.nt.gz": gzip.compress(b"<a:a> <a:r> <a:b> ." + b" " * 2 * MB)}
    assert read(tmp_path, files).facts
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(tmp_path, files, max_unpacked_mb=1)


def test_brackets_in_strings_and_comments_are_no_nesting(tmp_path):
    noise = "[(<<" * 200
    assert read(tmp_path, {"a.ttl": f'# {noise}\n<a:a> <a:p> "{noise}", """\n"{noise}""" .'}).facts
