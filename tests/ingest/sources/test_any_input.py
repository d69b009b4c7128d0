import bz2
import csv
import gzip
import io
import random
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ingest.reading import parquet, read, read_sources, workbook, write, zipped

from hoptrail.errors import InputError
from hoptrail.questions.files import scan_questions

EXAMPLES = 40
MUTATIONS = 24

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=EXAMPLES)
texts = st.text("ab\"'é, ;|\t\n\\#", max_size=5).map(str.strip).filter(bool)
cells = texts | st.sampled_from(["NA", "007", "null", "1.50", "2020-01-31", "-3"])
savings = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "pack": st.sampled_from([bytes, gzip.compress, bz2.compress]),
    }
)


def saved(rows, encoding, pack, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return pack(text.getvalue().encode(encoding))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@seeded
@given(
    st.lists(st.tuples(cells, texts, cells), min_size=1, max_size=5),
    st.permutations(range(3)),
    savings,
)
def test_any_written_edge_list_reads_back(folder, triples, order, saving):
    rows = [[row[at] for at in order] for row in [("head", "relation", "tail"), *triples]]
    assert read(folder, {"a.csv": saved(rows, **saving)}).spelled == set(triples)


@seeded
@given(
    st.lists(st.tuples(cells | st.just(""), cells), min_size=1, max_size=5),
    savings,
    st.integers(0, 9),
)
def test_any_written_node_table_reads_back(folder, pairs, saving, form):
    rows = [("name", "left", "right"), *((f"n{at}", *pair) for at, pair in enumerate(pairs))]
    if form == 1:
        files = {"a.xlsx": workbook({"Sheet1": rows})}
    elif form == 2:
        files = {"a.parquet": parquet({name: rest for name, *rest in zip(*rows, strict=True)})}
    else:
        files = {"a.csv": saved(rows, **saving)}
    expected = {(row[0], rows[0][at], row[at]) for row in rows[1:] for at in (1, 2) if row[at]}
    assert {triple for triple in read(folder, files).spelled if triple[1] != "a"} == expected


TABLE = b'id,name,born,boss_id,pay\n1,Ann,24/03/1990,,"1,5"\n2,Bo,03/04/1985,1,2\nTotal,,,,3\n'
SAMPLES = {
    "things.csv": TABLE,
    "triples.txt": b"a|r|b\nb|size|1.5\nc|r|a\n",
    "edges.tsv": b"source\ttarget\ttype\tweight\na\tb\tr\t1\n",
    "nodes.csv": b":ID(P),name,age:int,tags:string[],:LABEL\n1,Ann,3,a;b,P\n",
    "questions.csv": b"id;question;answers\n1;who?;1,5|24/03/1990\n",
    "a.csv.gz": gzip.compress(TABLE, mtime=0),
    "a.csv.bz2": bz2.compress(TABLE),
    "a.zip": zipped({"a.csv": TABLE, "b.nt": "<a:a> <a:p> <a:b> ."}),
    "a.xlsx": workbook({"S": [["name", "age"], ["Ann", 3]]}),
    "a.parquet": parquet({"name": ["Ann"], "age": [3]}),
    "a.ttl": b'@prefix : <a:> . :a :p [ :q ( 1 "x"@en ) ] .',
    "a.nq": b'<a:a> <a:p> "x" <a:g> .\n_:b <a:p> <a:a> .\n',
    "a.jsonld": b'{"@context": {"@vocab": "a:"}, "@id": "a:a", "p": [{"q": 1}]}',
    "a.rdf": b'<?xml version="1.0" encoding="latin1"?><r:RDF xmlns:x="a:" xmlns:r='
    b'"http://www.w3.org/1999/02/22-rdf-syntax-ns#"><x:T r:about="a:a"><x:p>1</x:p></x:T></r:RDF>',
    "a.graphml": b'<graphml><key id="k" attr.name="name"/><graph><node id="a"><data key="k">A'
    b'</data></node><edge source="a" target="b"/></graph></graphml>',
}
PIECES = [*(bytes([byte]) for byte in b',;|\t\n\r" \0\xff[<:.0'), b"\xef\xbb\xbf", b"\xff\xfe"]
PIECES += [b"name", b"id", b":ID", b"source", b"target", b"question", b"Total", b"45292"]


def mutated(content, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.randbytes(1), content[at // 2 : at]])
        content = content[:at] + piece + content[at + rng.choice([0, 1, len(piece), 20]) :]
    return content


@pytest.mark.parametrize("name", SAMPLES)
def test_any_bytes_give_a_graph_or_a_clear_error(folder, name):
    rng = random.Random(name)
    for attempt in range(MUTATIONS):
        noise = b"".join(rng.choices(PIECES, k=rng.randrange(30)))
        content = mutated(SAMPLES[name], rng) if attempt % 4 else noise
        path = write(folder, {name: content})[0]
        for reader in (
            partial(read_sources, [path], skip_broken=attempt % 2),
            partial(scan_questions, path),
        ):
            try:
                assert reader()
            except InputError as error:
                assert name in str(error), content
                assert "\n" in str(error), content  # the remedy
