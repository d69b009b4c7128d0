"""Patterns for sets that a server can compute, and their SPARQL. All terms are escaped here."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice
from operator import itemgetter
from typing import Literal

from hoptrail.endpoint.client.keys import Key
from hoptrail.graph import terms
from hoptrail.graph.iris import PREFIX, XSD, is_valid, quote_text
from hoptrail.graph.literals.values import BOOLEAN, TRUTH_DIGITS, parse_value
from hoptrail.store.layout import literal_from_key

Operator = Literal["and", "or", "but not"]

# Virtuoso refuses a table of over 4,094 rows, and takes time by the square of its length.
CHUNK = 360  # the most terms in one VALUES table

_MARKS: dict[Operator, str] = {"and": "= 3", "or": "> 0", "but not": "= 1"}
_LANGUAGE = re.compile(r"[a-z]+(-[a-z0-9]+)*", re.IGNORECASE | re.ASCII)
_SAFE_NUMBER = re.compile(r"[+-]?\d{1,18}(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}(-\d\d){0,2}(T\d\d:\d\d:\d\d[.\d]*)?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_VIRTUOSO_BLANK = re.compile(r"_nodeID://b?\d+", re.ASCII)
_LOOKED_UP = "looked up"
_NOTHING = f"<{PREFIX}nothing>"
_NEAR_DOUBLES = 5  # on each side, that can print as the same sixteen digits


@dataclass(frozen=True, slots=True)
class Among:
    """The terms with these keys."""

    keys: frozenset[Key]


@dataclass(frozen=True, slots=True)
class Reached:
    """The terms to which a predicate leads from a set, forwards or backwards."""

    source: Pattern
    predicate: Key
    backward: bool


@dataclass(frozen=True, slots=True)
class Combined:
    """The members of both sets, of either, or of the first without the second."""

    first: Derived
    operator: Operator
    second: Derived


@dataclass(frozen=True, slots=True)
class Without:
    """A set without a few nodes."""

    source: Derived
    nodes: frozenset[Key]


# Virtuoso gets inline data wrong unless a triple pattern follows it, so `Among` joins no other set.
Derived = Reached | Combined | Without
Pattern = Among | Derived


def count_parts(pattern: Pattern) -> int:
    """Return how many patterns a pattern is made of, itself included."""
    if isinstance(pattern, Combined):
        return 1 + count_parts(pattern.first) + count_parts(pattern.second)
    return 1 if isinstance(pattern, Among) else 1 + count_parts(pattern.source)


def is_plain(key: Key) -> bool:
    """Return whether a key is an IRI that can be written without escaping."""
    return key[0] == "<" and is_valid(key[1:])


def iri(key: Key) -> str:
    """Write a predicate or a datatype. Characters that an IRI cannot hold are percent-encoded."""
    return "<" + re.sub(r'[\x00-\x20<>"{}|^`\\]', lambda m: f"%{ord(m[0]):02X}", key[1:]) + ">"


def triple(near: str, predicate: str, far: str, backward: bool) -> str:
    """Write one triple pattern that leads from `near` to `far`."""
    return f"{far} {predicate} {near} ." if backward else f"{near} {predicate} {far} ."


class PatternWriter:
    """Writes terms and patterns in standard SPARQL, or in forms that avoid Virtuoso's faults."""

    def __init__(self, virtuoso: bool) -> None:
        self._virtuoso = virtuoso

    def can_name(self, key: Key) -> bool:
        """Return whether a query can refer to a term. Only Virtuoso can refer to a blank node."""
        return key[0] != "_" or self._virtuoso

    def pattern(self, pattern: Pattern, variable: str = "?x") -> str:
        """Write a group that binds the variable once to each member."""
        fresh = (f"?v{number}" for number in count())

        def group(part: Pattern, member: str) -> str:
            if isinstance(part, Among):
                return self.table(f"{member} {next(fresh)}", sorted(part.keys))
            if isinstance(part, Reached):
                source = next(fresh)
                step = triple(source, iri(part.predicate), member, part.backward)
                body = f"{group(part.source, source)} {step}"
            elif isinstance(part, Without):
                nodes = ", ".join(map(iri, sorted(part.nodes)))
                body = f"{group(part.source, member)} FILTER({member} NOT IN ({nodes}))"
            else:
                # Virtuoso loses rows from a join with a union or a difference, but adds up well.
                mark = next(fresh)
                marked = " UNION ".join(
                    f"{{ SELECT {member} ({bit} AS {mark}) WHERE {{ {group(side, member)} }} }}"
                    for bit, side in ((1, part.first), (2, part.second))
                )
                kept = f"GROUP BY {member} HAVING (SUM({mark}) {_MARKS[part.operator]})"
                return f"{{ SELECT {member} WHERE {{ {marked} }} {kept} }}"
            return f"{{ SELECT DISTINCT {member} WHERE {{ {body} }} }}"

        return group(pattern, variable)

    def side(self, near: str, predicate: str, backward: bool) -> str:
        """Write a pattern for a bound term's triples in one direction. The far end is ?z."""
        if backward and self._virtuoso:  # which may choose a scan that loses rows
            return f'?z {predicate} {near} OPTION(TABLE_OPTION "index O") .'
        return triple(near, predicate, "?z", backward)

    def degrees(self, variables: str, members: str, ignored: Sequence[Key]) -> str:
        """Write what follows SELECT to give some variables and ?n, the degree of each member ?x."""
        but = f"FILTER(?q NOT IN ({', '.join(map(iri, ignored))}))" if ignored else ""
        # Virtuoso scans the whole graph for a union whose branches are anything but subqueries.
        sides = " UNION ".join(
            f"{{ SELECT {variables} (COUNT(*) AS ?side) WHERE {{ {members} {step} }} "
            f"GROUP BY {variables} }}"
            for step in (f"?x ?q ?z {but}", self.side("?x", "?q", backward=True))
        )
        return f"{variables} (SUM(?side) AS ?n) WHERE {{ {sides} }} GROUP BY {variables}"

    def can_list(self, keys: Collection[Key]) -> bool:
        """Return whether some terms fit into one VALUES table."""
        few = 0 < len(keys) <= CHUNK and all(map(self.can_name, keys))
        return few and len({*map(self._encoding, keys)}) == 1

    def chunks(self, keys: Iterable[Key]) -> Iterator[list[Key]]:
        """Split the terms that can be named into chunks, each of which fits into a VALUES table."""
        marked = sorted((self._encoding(key), key) for key in keys if self.can_name(key))
        for _, alike in groupby(marked, itemgetter(0)):
            while chunk := [key for _, key in islice(alike, CHUNK)]:
                yield chunk

    def table(self, variables: str, keys: Sequence[Key], *columns: Sequence[int]) -> str:
        """Write a VALUES table of one chunk's terms, their positions, and any further numbers.

        Virtuoso turns a table of one column into a filter, which misses doubles, and one of one row
        into constants, over which a GROUP BY can crash it.
        """
        member, *others = variables.split()
        rows = " ".join(
            f"({' '.join([constant, *map(str, numbers)])})"
            for key, *numbers in zip(keys, range(len(keys)), *columns, strict=True)
            for constant in self._constants(str(key))
        )
        if "$" not in (encoding := self._encoding(keys[0])):
            if len(keys) == 1 and self._virtuoso:
                rows += f" ({_NOTHING}{' 0' * len(others)})"
            stored = self._look_up(member, keys) if encoding == _LOOKED_UP else ""
            if not self._virtuoso and any(key.startswith(f'"{BOOLEAN}') for key in keys):
                # Most servers hold a truth value's two spellings as one term, and some as two.
                values = f"VALUES ({variables}) {{ {rows} }}"
                return f"{{ SELECT DISTINCT {variables} WHERE {{ {values} }} }}"
            return f"{stored} VALUES ({variables}) {{ {rows} }}"
        data = f"VALUES ({member}_text {' '.join(others)}) {{ {rows} }}"
        made = encoding.replace("$", f"{member}_text", 1)
        table = f"{{ SELECT ({made} AS {member}) {' '.join(others)} WHERE {{ {data} }} }}"
        # A text that is no IRI leaves the variable unbound, and it would then match every term.
        return table if self._virtuoso else f"{{ {table} FILTER(BOUND({member})) }}"

    def _look_up(self, member: str, keys: Sequence[Key]) -> str:
        """Write a subquery that finds some strings in Virtuoso's index.

        For a string from a table, Virtuoso scans every triple. It gets this form wrong for typed
        literals.
        """
        constants = ", ".join(constant for key in keys for constant in self._constants(key))
        where = f"{self.side(member, '?q', backward=True)} FILTER({member} IN ({constants}))"
        return f"{{ SELECT DISTINCT {member} WHERE {{ {where} }} }}"

    def _encoding(self, key: Key) -> str:
        """Return how a table holds a term: "" (a constant), `_LOOKED_UP`, or a call on `$`."""
        if key[0] != '"':
            return "" if is_plain(key) or _VIRTUOSO_BLANK.fullmatch(key) else "IRI($)"
        literal = literal_from_key(key[1:])
        if not self._virtuoso:
            return ""
        if not _is_safe(literal):  # it refuses a whole query over a time, or an ill-formed constant
            return f"STRDT($, {iri('<' + literal.datatype)})"
        return "" if literal.datatype or literal.language else _LOOKED_UP

    def _constants(self, key: Key) -> list[str]:
        """Return each constant that may stand for a term."""
        if key[0] != '"':
            return [quote_text(key[1:]) if self._encoding(key) else f"<{key[1:]}>"]
        literal = literal_from_key(key[1:])
        text, datatype = quote_text(literal.text), iri("<" + literal.datatype)
        if "$" in self._encoding(key):
            return [text]
        if literal.language:
            language = literal.language if _LANGUAGE.fullmatch(literal.language) else "und"
            return [f"{text}@{language}"]
        if not literal.datatype:  # Virtuoso holds these as two terms
            return [text, f"{text}^^<{XSD}string>"] if self._virtuoso else [text]
        if self._virtuoso and literal.datatype == XSD + "double":
            return [f'"{near!r}"^^{datatype}' for near in _printed_as(literal.text)]
        if literal.datatype == BOOLEAN and literal.text in TRUTH_DIGITS and not self._virtuoso:
            return [f"{text}^^{datatype}", f'"{TRUTH_DIGITS[literal.text]}"^^{datatype}']
        return [f"{text}^^{datatype}"]


def _is_safe(literal: terms.Literal) -> bool:
    """Return whether Virtuoso accepts a literal as a constant."""
    if not literal.datatype.startswith(XSD) or literal.datatype == XSD + "anyURI":
        return True
    if literal.datatype == BOOLEAN:
        return literal.text in TRUTH_DIGITS
    value = parse_value(literal)
    if value is not None and value[0] == "date":
        return _ISO_DATE.fullmatch(literal.text) is not None
    return _SAFE_NUMBER.fullmatch(literal.text) is not None and value is not None


def _printed_as(text: str) -> list[float]:
    """Return the doubles that Virtuoso prints as this text."""
    near = [float(text)]
    for _ in range(_NEAR_DOUBLES):
        near = [math.nextafter(near[0], -math.inf), *near, math.nextafter(near[-1], math.inf)]
    return [value for value in near if f"{value:.16g}" == f"{float(text):.16g}"]
