"""A large RDF file is parsed in a second process. Here every file counts as large."""

import gzip
import os
import sys

import psutil
import pytest
import rdflib
from ingest.reading import read, zipped

from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.sources.rdf import parser_process
from hoptrail.ingest.spill import files
from hoptrail.processes import parallel
from hoptrail.processes.forking import ChildProcess

TURTLE = '<a:a> <a:p> "Zoë", [ <a:q> 1.50 ] .\n'
MANY = "".join(f"<a:n{n}> <a:p> <a:n{n * n}> .\n" for n in range(60_000))


@pytest.fixture(autouse=True)
def parsers(monkeypatch):
    started = []

    def start(target):
        child = ChildProcess(target)
        started.append(child.process)
        return child

    monkeypatch.setenv("HOPTRAIL_WORKERS", "2")
    monkeypatch.setattr(parser_process, "_MANY_CHUNKS", 1)
    monkeypatch.setattr(files, "ROWS", 5000)
    monkeypatch.setattr(parallel, "ChildProcess", start)
    yield started
    assert not any(psutil.pid_exists(parser.pid) for parser in started)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt.gz", gzip.compress(MANY.encode())),
        ("a.ttl", TURTLE.encode("cp1252")),
        ("a.trig", f"<a:g> {{ {TURTLE} }}".encode("utf-16")),
        ("a.rdf", rdflib.Graph().parse(data=TURTLE.replace("<a:", "<a:/")).serialize(format="xml")),
        ("a.zip", zipped({"a.ttl": TURTLE, "b.ttl": TURTLE})),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_two_processes_read_what_one_does(tmp_path, monkeypatch, parsers, name, content):
    two = read(tmp_path, {name: content})
    assert parsers
    parsers.clear()
    monkeypatch.setenv("HOPTRAIL_WORKERS", "1")
    one = read(tmp_path, {name: content})
    assert not parsers
    assert one.spelled and (two.spelled, two.warnings) == (one.spelled, one.warnings)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((TURTLE + "<a:a> x:p 2 .\n" + MANY).encode(), "line 2: this is not valid Turtle"),
        ((MANY + "<a:a> <a:p>").encode(), "line 60001: this is not valid Turtle"),
        ((MANY + "<a:a> <a:p> " + "[ <a:p> " * 200).encode(), "nesting is deeper"),
        (("<< <a:a> <a:p> 1 >> <a:q> 2 .\n" + MANY).encode(), "statement about the triple"),
        (b'<a:a> <a:p> "' + b"x" * 2**25, "longer than the limit"),
    ],
)
def test_a_fault_on_either_side_is_named_and_leaves_no_process(tmp_path, parsers, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"a.ttl": content})
    assert parsers


def test_a_text_that_breaks_off_between_triples_is_not_taken_for_whole():
    def chunks():
        yield TURTLE.encode()
        raise InputError("cut short")

    with pytest.raises(InputError, match="cut short"):
        list(parser_process.n_triples(chunks(), "Turtle"))


def test_a_parser_that_dies_fails_the_import(parsers):
    batches = parser_process.n_triples([MANY.encode()], "Turtle")
    next(batches)
    parsers[0].kill()
    with pytest.raises(HoptrailError, match="parses RDF died"):
        list(batches)


def test_one_process_does_where_no_other_can_be_made(tmp_path, monkeypatch, parsers):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert len(read(tmp_path, {"a.ttl": TURTLE}).facts) == 3
    assert not parsers


def test_one_process_does_on_a_platform_without_fork(tmp_path, monkeypatch, parsers):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert len(read(tmp_path, {"a.ttl": TURTLE}).facts) == 3
    assert not parsers
