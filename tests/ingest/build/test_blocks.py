"""An import that holds little in memory at a time stores what one that holds everything does."""

import random
import re
import sqlite3
import tracemalloc
from contextlib import closing
from itertools import accumulate, product
from pathlib import Path

import numpy as np
import pyoxigraph
import pytest
from graph.imported import import_files, triples
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph import spelling, vocabulary
from hoptrail.graph.terms import Literal
from hoptrail.ingest.build.name_index import write_index
from hoptrail.ingest.spill import files as spools
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile, as_arrow
from hoptrail.ingest.spill.triples import ExternalSorter
from hoptrail.store.names import NameEntry

COMPANY = (Path(__file__).parents[2] / "data/company/graph.ttl").read_text(encoding="utf-8")
ONTOLOGY = "@prefix o: <http://o/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n" + "".join(
    f"o:Kind{i} a owl:Class ; o:rule [ o:of o:Kind{i // 2} ; o:all (1 2) ] . "
    f"<http://d/room{i}> a o:Kind{i % 9} ; o:next <http://d/room{i + 1}> .\n"
    for i in range(90)
)
TABLE = "name,born,boss\n" + "".join(f"P{i},{i % 28 + 1}/3/1980,P{i // 3}\n" for i in range(99))
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def rows(path, table):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


def stored(folder):
    files = [*folder.glob("*.npy"), folder / "schema.json"]
    tables = {table: rows(folder / "names", table) for table in ("entries", "words")}
    return {path.name: path.read_bytes() for path in files} | tables


@pytest.mark.parametrize(
    "files", [{"a.ttl": COMPANY, "b.csv": TABLE}, {"a.ttl": ONTOLOGY}], ids=["mixed", "ontology"]
)
def test_the_size_of_the_blocks_changes_nothing_that_is_stored(tmp_path, monkeypatch, files):
    whole = import_files(tmp_path / "whole", files)
    assert bool(whole.schema.ontology_triples) == (len(files) == 1)
    monkeypatch.setattr(spools, "ROWS", 200)
    import_files(tmp_path / "parts", files)
    assert stored(tmp_path / "parts/graph") == stored(tmp_path / "whole/graph")
    assert sorted(path.name for path in (tmp_path / "parts").iterdir()) == ["graph", "source"]


def test_more_triples_among_the_same_nodes_take_no_more_memory(tmp_path, monkeypatch):
    def peak(count):
        rng = random.Random(0)
        ends = ((rng.randrange(900), rng.randrange(9), rng.randrange(900)) for _ in range(count))
        files = {"a.nt": "".join("<a:{}> <a:r{}> <a:{}> .\n".format(*end) for end in ends).encode()}
        tracemalloc.start()
        try:
            import_files(tmp_path, files)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(spools, "ROWS", 8000)
    monkeypatch.setattr("hoptrail.ingest.files.unpacking.CHUNK", 1 << 16)
    peak(10)  # imports the modules
    assert peak(80_000) < 1.3 * peak(10_000)


@seeded
@given(st.lists(st.lists(st.text("abé\0😀", max_size=4), max_size=30), min_size=1), st.booleans())
def test_texts_are_numbered_in_the_order_of_their_bytes(batches, iris):
    batches = [["http://a/é" * iris + text for text in batch] for batch in batches]
    sorter, out = ExternalSorter(None), SpilledTexts.temporary(None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spools, "ROWS", 2)
        patch.setattr("hoptrail.ingest.spill.triples._SAMPLES", 4)
        for batch in batches:
            sorter.add(as_arrow(batch))
        numbers = list(sorter.finish(out))
    assert out.read(0, len(out)) == sorted({t for batch in batches for t in batch}, key=str.encode)
    assert [out.take(own) for own in numbers] == batches


def test_any_text_of_a_literal_survives_the_batches(tmp_path):
    texts = [*accumulate(map(chr, range(130))), "", ' . "x"@en .\n', "\\u0041\\", "\ufffe\u2028😀"]
    lines = [f"<a:s> <a:p> {pyoxigraph.Literal(text)} .\n" for text in texts]
    lines += ['<a:s> <a:q> "a b"@en--ltr .\n', '<a:s> <a:q> "^^"^^<a:t--x> .\n']
    assert {end for *_, end in triples(import_files(tmp_path, {"a.nt": "".join(lines)}))} == {
        *map(Literal, texts),
        Literal("a b", language="en"),
        Literal("^^", "a:t--x"),
    }


@seeded
@given(st.lists(st.text("aB1 &-_\0\xa0éß東", max_size=9), min_size=1, max_size=9))
@example(["The Bank of England", "  R&D ", "of the", "?!", "é" * 20_000])
def test_the_index_spells_its_entries_as_a_lookup_does(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "spelled"
    write_index(path, (NameEntry(text, term, 0, "name") for term, text in enumerate(texts)))
    seen = set()
    for (_, key, initials, *_), text in zip(rows(path, "entries"), texts, strict=True):
        words = tuple(spelling.words(text))
        assert key == spelling.key(text)
        assert (initials or "") == spelling.initials(words) * (words not in seen)
        seen.add(words)
    short = {word for words in seen for word in words if len(word) < 99}
    assert short <= {word for _, word, *_ in rows(path, "words")}


def test_the_iris_that_are_passed_over_together_would_give_no_name():
    iris = ["a:" + "".join(letters) for letters in product("/#Q.1_", repeat=5)]
    coded = [iri for iri in iris if re.search(vocabulary.ENDS_IN_CODE, iri)]
    assert "a:/Q.1_" in coded
    assert all(vocabulary.is_opaque(vocabulary.split_iri(iri)[1]) for iri in coded)


def test_too_many_terms_and_a_full_disk_are_named(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("hoptrail.ingest.spill.triples.MOST_TERMS", 9)
        with pytest.raises(InputError, match="more than the limit of 9 nodes and values"):
            import_files(tmp_path, {"a.ttl": COMPANY})

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(SpillFile, "append", fail)
    with pytest.raises(HoptrailError, match="the disk is full"):
        import_files(tmp_path, {"a.ttl": COMPANY})
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_a_spill_file_becomes_the_file_that_numpy_would_write(tmp_path):
    with SpillFile(tmp_path / "ours.npy", np.int32) as spool:
        spool.append([1, 2])
        spool.append([3])
    np.save(tmp_path / "theirs.npy", np.array([1, 2, 3], np.int32))
    assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()
