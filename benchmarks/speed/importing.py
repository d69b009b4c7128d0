"""Importing the Freebase graph, and ten renamed copies of it."""

import gzip
import re
import shutil
import string
import sys

from measuring import HOPTRAIL, Figure, apart

COPIES = 10
# It leaves without freeing the store, which would count against it.
BULK_LOAD = """
import gzip, os, sys, pyoxigraph
store = pyoxigraph.Store()
store.bulk_load(gzip.open(sys.argv[1]), pyoxigraph.RdfFormat.TURTLE)
os._exit(0)
"""
NAME = re.compile(rb'"((?:[^"\\\n]|\\.)*)"')


def once(bench):
    source = bench.source("freebase")
    ours, theirs = bench.in_turn(
        import_command(bench, source, "speed"), (sys.executable, "-c", BULK_LOAD, source)
    )
    shutil.rmtree(bench.work / "speed-graph")
    return usage_figures("Import", ours, "pyoxigraph's bulk_load in memory", theirs)


def tenfold(bench):
    large, small = bench.in_turn(
        import_command(bench, _copies(bench), "tenfold"),
        import_command(bench, bench.source("freebase"), "speed"),
    )
    shutil.rmtree(bench.work / "speed-graph")
    return usage_figures("Ten times the graph, import", large, "the graph", small)


def tenfold_graph(bench):
    if not (out := bench.work / "tenfold-graph").exists():
        bench.process(*import_command(bench, _copies(bench), "tenfold"))
    return out


def import_command(bench, source, name):
    return *HOPTRAIL, "import", source, "--out", bench.work / f"{name}-graph"


def usage_figures(measure, ours, baseline, theirs):
    kinds = ("time", "s"), ("peak memory", "MB"), ("CPU time", "s")
    return [
        Figure(f"{measure} {what}", unit, [u[i] for u in ours], baseline, [u[i] for u in theirs])
        for i, (what, unit) in enumerate(kinds)
    ]


def _copies(bench):
    if not (folder := bench.work / "tenfold-source").exists():
        apart(_write_copies, bench.source("freebase"), folder)
    return folder


def _write_copies(source, folder):
    """The first is the graph. Each other has its own ids, and its names' letters rotated."""
    new = folder.with_suffix(".new")
    new.mkdir(exist_ok=True)
    shutil.copyfile(source, new / "0.ttl.gz")
    pieces, letters = NAME.split(gzip.decompress(source.read_bytes())), string.ascii_lowercase
    names = pieces[1::2]
    for copy in range(1, COPIES):
        table = bytes.maketrans(letters.encode(), (letters[copy:] + letters[:copy]).encode())
        pieces[1::2] = [name if b"\\" in name else name.translate(table) for name in names]
        text = b'"'.join(pieces)
        for start in (b"ns:g.", b"ns:m.", b"ns:n."):
            text = text.replace(start, b"%s%d_" % (start, copy))
        (new / f"{copy}.ttl.gz").write_bytes(gzip.compress(text, 1))
    new.rename(folder)
