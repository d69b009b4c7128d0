"""Sets as the server can compute them, and their SPARQL. All text reaches a query through here."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from hoptrail.graph.endpoint.replies import Key
from hoptrail.graph.iris import XSD, quote_text
from hoptrail.graph.layout import literal_from_key

Operator = Literal["", "UNION", "MINUS"]

# Virtuoso refuses a table of over 4,094 rows, and takes time by the square of its length.
FEW = 360

_PLAIN_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\\ud800-\udfff]*')
_LANGUAGE = re.compile(r"[a-z]+(-[a-z0-9]+)*", re.IGNORECASE | re.ASCII)
_SAFE_NUMBER = re.compile(r"[+-]?\d{1,18}(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_NEAR_DOUBLES = 5  # on each side, that can print as the same sixteen digits


@dataclass(frozen=True, slots=True)
class Among:
    """The terms with these keys."""

    keys: frozenset[Key]
    parts: int = 1


@dataclass(frozen=True, slots=True)
class Reached:
    """Where a predicate leads from a set, or backwards to it."""

    source: Pattern
    predicate: Key
    backward: bool

    @property
    def parts(self) -> int:
        return 1 + self.source.parts


@dataclass(frozen=True, slots=True)
class Combined:
    """The members of both sets, of either, or of the first without the second."""

    first: Pattern
    operator: Operator
    second: Pattern

    @property
    def parts(self) -> int:
        return 1 + self.first.parts + self.second.parts


Pattern = Among | Reached | Combined


def iri(key: Key) -> str:
    """A predicate or a datatype. What an IRI cannot hold is percent-encoded."""
    return "<" + re.sub(r'[\x00-\x20<>"{}|^`\\]', lambda m: f"%{ord(m[0]):02X}", key[1:]) + ">"


def triple(near: str, predicate: str, far: str, backward: bool) -> str:
    """One triple pattern, which leads from `near` to `far`."""
    return f"{far} {predicate} {near} ." if backward else f"{near} {predicate} {far} ."


def degrees(variables: str, members: str, ignored: Sequence[Key]) -> str:
    """What follows SELECT to add ?n to some variables: how many triples hold the members' ?x."""
    but = f"FILTER(?q NOT IN ({', '.join(map(iri, ignored))}))" if ignored else ""
    # Virtuoso scans the whole graph for a union whose branches are anything but subqueries.
    sides = " UNION ".join(
        f"{{ SELECT {variables} (COUNT(*) AS ?side) WHERE {{ {members} {step} }} "
        f"GROUP BY {variables} }}"
        for step in (f"?x ?q ?z {but}", "?z ?q ?x")
    )
    return f"{variables} (SUM(?side) AS ?n) WHERE {{ {sides} }} GROUP BY {variables}"


def chunks(keys: Sequence[Key]) -> Iterator[list[Key]]:
    """As many terms at a time as one table of inline data should hold."""
    return (list(keys[start : start + FEW]) for start in range(0, len(keys), FEW))


class Writer:
    """Writes terms and patterns as one server needs them."""

    def __init__(self, virtuoso: bool) -> None:
        self._virtuoso = virtuoso

    def can_name(self, key: Key) -> bool:
        """SPARQL has no way to name a blank node, but Virtuoso has."""
        return key[0] != "_" or self._virtuoso

    def pattern(self, pattern: Pattern, variable: str = "?x") -> str:
        """A group that binds the variable once to each member."""
        fresh = (f"?v{number}" for number in count())

        def group(part: Pattern, member: str) -> str:
            if isinstance(part, Among):
                return self.table(member, [(key,) for key in sorted(part.keys)])
            if isinstance(part, Reached):
                source = next(fresh)
                step = triple(source, iri(part.predicate), member, part.backward)
                body = f"{group(part.source, source)} {step}"
            else:
                first, second = group(part.first, member), group(part.second, member)
                body = f"{{ {first} }} {part.operator} {{ {second} }}"
                if part.operator == "MINUS":  # which Virtuoso gets wrong before inline data
                    found = next(fresh)
                    marked = f"SELECT {member} (1 AS {found}) WHERE {{ {second} }}"
                    body = f"{{ {first} }} OPTIONAL {{ {marked} }} FILTER(!BOUND({found}))"
            return f"{{ SELECT DISTINCT {member} WHERE {{ {body} }} }}"

        return group(pattern, variable)

    def table(self, variables: str, rows: Iterable[Sequence[Key | int]]) -> str:
        """Rows of a key and then any whole numbers, as inline data."""
        member, *others = variables.split()
        by_maker: dict[str, list[str]] = {}
        for key, *numbers in rows:
            for maker, text in self._spellings(str(key)):
                by_maker.setdefault(maker, []).append(f"({' '.join([text, *map(str, numbers)])})")
        tables = []
        for maker, lines in by_maker.items():
            column = f"{member}_text" if maker else member
            data = f"VALUES ({' '.join([column, *others])}) {{ {' '.join(lines)} }}"
            made = f" BIND({maker.replace('$', column, 1)} AS {member})" if maker else ""
            tables.append(data + made)
        if list(by_maker) == [""]:
            return tables[0]
        united = " UNION ".join(f"{{ {table} }}" for table in tables)
        return f"{{ SELECT {variables} WHERE {{ {united} }} }}"

    def _spellings(self, key: Key) -> Iterator[tuple[str, str]]:
        """Each constant that may stand for a term, and any expression that turns it into that."""
        if key[0] != '"':
            plain = _PLAIN_IRI.fullmatch(key, 1)
            yield ("", f"<{key[1:]}>") if plain else ("IRI($)", quote_text(key[1:]))
            return
        literal = literal_from_key(key[1:])
        text, datatype = quote_text(literal.text), iri("<" + literal.datatype)
        if literal.language:
            yield "", f"{text}@{literal.language if _LANGUAGE.fullmatch(literal.language) else 'x'}"
        elif not literal.datatype:
            yield "", text
            if self._virtuoso:  # to which these are two terms
                yield "", f"{text}^^<{XSD}string>"
        elif not self._virtuoso:
            yield "", f"{text}^^{datatype}"
        elif not _SAFE_NUMBER.fullmatch(literal.text):
            # It refuses a whole query over one time of day, or one ill-formed constant.
            yield f"STRDT($, {datatype})", text
        elif literal.datatype == XSD + "double":
            yield from (("", f'"{near!r}"^^{datatype}') for near in _printed_as(literal.text))
        else:
            yield "", f"{text}^^{datatype}"


def _printed_as(text: str) -> list[float]:
    """The doubles that Virtuoso prints so."""
    near = [float(text)]
    for _ in range(_NEAR_DOUBLES):
        near = [math.nextafter(near[0], -math.inf), *near, math.nextafter(near[-1], math.inf)]
    return [value for value in near if f"{value:.16g}" == f"{float(text):.16g}"]
