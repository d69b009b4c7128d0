"""Open the fixtures, and compare today's results with those that the release gave."""

import hashlib
import json
import tarfile
from pathlib import Path

from endpoint.mock import Mock
from endpoint.servers import Oxigraph
from server.served import serving

import hoptrail

FIXTURES = Path(__file__).resolve().parent / "fixtures"
NAMED_GRAPH = "urn:test:company"
_MESSAGES = ("reason", "warnings", "detail")
__all__ = ["Mock", "Oxigraph", "serving"]


def unpack(folder, *names):
    """Put a copy of some archives' contents into a folder, and return it."""
    for name in names:
        with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def recorded(name):
    """Return what the release gave."""
    return json.loads((FIXTURES / f"{name}.json").read_bytes())


def write_record(name, record):
    """Save a mapping with a line for each item of its lists and mappings, to be readable."""

    def lines(value):
        if isinstance(value, dict) and value:
            items = (f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items())
            return "{\n  " + ",\n  ".join(items) + "\n }"
        if isinstance(value, list | tuple) and value:
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    fields = ",\n".join(f" {json.dumps(key)}: {lines(value)}" for key, value in record.items())
    (FIXTURES / f"{name}.json").write_text(f"{{\n{fields}\n}}\n", encoding="utf-8")


def survey_name(url):
    """Return the name that the release gave, in its cache, to the survey of `NAMED_GRAPH`.

    The name depends on the port, and a test's server takes whichever port is free.
    """
    identity = hashlib.sha256(ascii((url, [NAMED_GRAPH])).encode()).hexdigest()
    digest = hashlib.sha256(ascii((identity, "", 5_000_000)).encode()).hexdigest()
    return f"{url.split('/')[2].replace(':', '-')}-{digest[:16]}"


def links(graph):
    """Return what an exact name, a misspelt name, a type and a number link to in the company."""
    texts = ("Team Kestrel", "Ivrin Thistlethorne", "engineers", "1200")
    return {text: hoptrail.link(graph, text) for text in texts}


def differences(old, new, tolerance=1e-6, path=""):
    """List where some JSON departs from the release's. It may add fields and reword reasons."""
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{path}.{key} is missing" for key in old if key not in new]
        kept = [key for key in old if key in new and key not in _MESSAGES]
        return missing + [
            line
            for key in kept
            for line in differences(old[key], new[key], tolerance, f"{path}.{key}")
        ]
    if isinstance(old, list) and isinstance(new, list | tuple) and len(old) == len(new):
        return [
            line
            for i, pair in enumerate(zip(old, new, strict=True))
            for line in differences(*pair, tolerance, f"{path}[{i}]")
        ]
    if isinstance(old, float) and isinstance(new, int | float) and abs(old - new) <= tolerance:
        return []
    return [] if old == new else [f"{path} was {old!r}, and is {new!r}"]


def changed_answers(engine, answers, runtime):
    """List where an engine departs from the answers that the release gave in torch.

    ONNX Runtime computes in 8 bits, so its confidence differs a little, and so may the order of
    readings that are about equally unlikely.
    """
    changes = []
    for old in answers:
        new = engine.ask(old["question"]).to_json()
        if runtime == "onnx":
            assert abs(new["confidence"] - old["confidence"]) < 0.06, old["question"]
            old = {k: v for k, v in old.items() if k not in ("confidence", "alternatives")}
        if old.get("reason"):  # the page shows this message too, and has no field for a topic
            old = old | {"reason": old["reason"].replace(", or give it as a topic.", ".")}
        changes += differences(old, new, 0.002, old["question"])
    return changes
