"""Check the depth of brackets in Turtle and JSON, before a native parser can recurse on them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate

from hoptrail.ingest.files.limits import MAX_NESTING, MAX_TEXT_BYTES, too_deep, too_long
from hoptrail.ingest.files.text import utf8_chunks
from hoptrail.ingest.files.unpacking import File

# A string or IRI may end with the chunk, and is then read again with the next one.
_TOKEN = re.compile(
    rb"(?P<open><<|[\[({])|(?P<close>>>|[\])}])"
    rb'|"""(?:[^"\\]++|\\.?|"(?!""))*+(?:"""|\Z)|"(?:[^"\\\n]++|\\.?)*+"?'
    rb"|'''(?:[^'\\]++|\\.?|'(?!''))*+(?:'''|\Z)|'(?:[^'\\\n]++|\\.?)*+'?"
    rb"|<[^<>\s]*+>?|#[^\r\n]*+|\\.?|>",
    re.DOTALL,
)
_STEPS = dict.fromkeys(b"[({", 1) | dict.fromkeys(b"])}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)


def check_nesting(file: File) -> None:
    """Refuse a file whose brackets nest too deep, or that holds too long a string."""
    depth, line, rest = 0, 1, b""
    for chunk in utf8_chunks(file):
        text, rest = rest + chunk, b""
        for token in _TOKEN.finditer(text):
            if token.lastgroup == "close":
                depth = max(depth - 1, 0)
            elif token.lastgroup == "open":
                depth += 1
                if depth > MAX_NESTING:
                    raise too_deep(file.origin, line + text.count(b"\n", 0, token.start()))
            elif token.end() == len(text):
                rest = token[0]
        line += text.count(b"\n", 0, len(text) - len(rest))
        if len(rest) > MAX_TEXT_BYTES:
            raise too_long(file.origin, "a term", line)


def shallow_chunks(file: File) -> Iterator[bytes]:
    """Yield `utf8_chunks`, refusing a file that nests too deep.

    A quick count includes the brackets in strings. Only if it is high does `check_nesting` run.
    """
    depth = quoted_triples = 0
    checked = False
    for chunk in utf8_chunks(file):
        if not checked:
            steps = map(_STEPS.__getitem__, chunk.translate(None, _NOT_BRACKETS))
            depths = list(accumulate(steps, initial=depth))
            quoted_triples += chunk.count(b"<<") if b"<" in chunk else 0  # far quicker
            if checked := max(depths) - min(0, *depths) + quoted_triples > MAX_NESTING:
                check_nesting(file)
            depth = max(depths[-1], 0)
        yield chunk
