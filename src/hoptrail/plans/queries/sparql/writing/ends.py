"""The ends of a side path in SPARQL, with their typed values, names and parts of dates."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hoptrail.graph import iris
from hoptrail.graph.protocol import Graph, Handle
from hoptrail.graph.terms import Hop, Node, Term, ValueKind
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.queries.sparql.writing.notation import Lines, block, filters, union
from hoptrail.plans.queries.sparql.writing.patterns import Patterns
from hoptrail.plans.steps import Group
from hoptrail.plans.tables.expressions import DateUnit, Ends

_OFFSET = re.compile(r"[+-](?!00:00)\d\d:\d\d$")


class Items(NamedTuple):
    """A pattern with a solution for each end of a path from a member, and none if it has no end.

    Attributes:
        lines: The pattern, without its tests.
        tests: What a solution has to pass.
        subject: The path's last subject.
        term: The end as it is spelled, or "" if the pattern does not bind it.
        value: An expression that compares as the end does.
    """

    lines: Lines
    tests: list[str]
    subject: str
    term: str
    value: str

    @property
    def pattern(self) -> Lines:
        """The lines and their filters."""
        return self.lines + filters(self.tests)


class Needs(NamedTuple):
    """What is wanted of some ends.

    Attributes:
        term: Their spelling, or a solution for each spelling.
        number: Dates and times as seconds, which SPARQL can add. Durations always come so.
        utc: Dates whose year and month are those of UTC.
        name: Ends of no kind have their names as values. Otherwise each is its own value.
    """

    term: bool = False
    number: bool = False
    utc: bool = False
    name: bool = True


def end_items(patterns: Patterns, number: int, ends: Ends, member: str, needs: Needs) -> Items:
    """Return the items of a side path from the members of a step's set."""
    graph, path, kind = patterns.graph, ends.path, ends.kind
    lines, subject = patterns.chain(member, path[:-1])
    reached = walk(graph, patterns.members(number), path)
    seconds = kind if kind == "duration" or (needs.number and kind != "number") else None
    last = patterns.last_hop(number, path)
    native = last is not None and patterns.is_native(last)
    by_subject = bool(kind and path) and not native and not seconds
    if kind and by_subject and not needs.term:
        lines.append(patterns.triple(subject, path[-1], value := patterns.named(path), values=True))
        return Items(lines, _kind_tests(patterns, value, kind, last, reached), subject, "", value)
    hop, term = patterns.chain(subject, path[-1:], patterns.named(path) if path else "")
    if kind is None:
        naming, value = name_of(patterns, term, reached) if needs.name else ([], term)
        blank = needs.name and "" in graph.names_of(graph.listed(reached))
        return Items(lines + hop + naming, [f'{value} != ""'] * blank, subject, term, value)
    tests = _kind_tests(patterns, term, kind, last, reached)
    if not (needs.name or needs.number or tests):  # they are only counted, and all of them count
        return Items(lines + hop, [], subject, term, term)
    if by_subject and patterns.is_functional(path[-1:]):
        valuing, value = patterns.to_values(number, subject, path[-1:])
    elif native and not seconds and not (needs.utc and _has_offsets(graph, reached)):
        valuing, value = [], term
    else:
        valuing, value = patterns.table(term, reached, seconds)
    tests = [] if seconds else _kind_tests(patterns, value, kind, last, reached)
    return Items(lines + hop + valuing, tests, subject, term, value)


def _kind_tests(
    patterns: Patterns, value: str, kind: ValueKind, hop: Hop | None, ends: Handle
) -> list[str]:
    """Return the test for a kind of value, unless the relation and all its ends here are of it."""
    if hop is None or path_kind(patterns.graph, (hop,)) != kind:
        return [patterns.notation.of_kind(value, kind)]
    values = patterns.graph.values(patterns.graph.listed(ends), kind)
    uniform = ends.complete and len(values) and not np.isnan(values).any()
    return [] if uniform else [patterns.notation.of_kind(value, kind)]


def _has_offsets(graph: Graph, dates: Handle) -> bool:
    return any(_OFFSET.search(text or "") for text in graph.names_of(graph.listed(dates)))


def date_part(date: str, unit: DateUnit) -> str:
    """Return an expression for a part of a date, as a number."""
    year, month = f"YEAR({date})", f"MONTH({date})"
    return {"year": year, "month": month, "year and month": f"({year} * 100 + {month})"}[unit]


def group_keys(patterns: Patterns, number: int, group: Group, member: str, key: str) -> Lines:
    """Return a pattern from the members of a step's set to their groups' keys.

    The key of a group by a part of a date is that part.
    """
    if not group.unit:
        return patterns.chain(member, group.path, key)[0] or [f"BIND({member} AS {key})"]
    dates = end_items(patterns, number, Ends(group.path, "date"), member, Needs(utc=True))
    return [*dates.pattern, f"BIND({date_part(dates.value, group.unit)} AS {key})"]


def name_of(patterns: Patterns, term: str, terms: Handle) -> tuple[Lines, str]:
    """Return a pattern with at most one solution for a term, and its name in lower case.

    A node's name comes from a label where that gives just the name, and else from a table.

    Args:
        patterns: Of the query.
        term: A variable.
        terms: All that it may be bound to.
    """
    graph, notation = patterns.graph, patterns.notation
    terms = graph.listed(terms)
    listed = graph.terms_at(terms, np.arange(terms.size))
    if listed and not any(isinstance(one, Node) for one in listed):
        return [], f"LCASE(STR({term}))"
    names = dict(zip(listed, graph.names_of(terms), strict=True))
    predicate, labels = _labels(graph, terms, names)
    wrong = [one for one, own in names.items() if labels.get(one, []) != [own] * (own is not None)]
    name = patterns.fresh("name")
    lines = [f"{term} {notation.iri(predicate)} {name} ."]
    if wrong:
        rows = [
            f"({notation.term(one)} {iris.quote_text(names[one] or '')})"
            for one in wrong
            if names[one]
        ]
        table = block(f"VALUES ({term} {name})", rows)
        mislabelled = [one for one in wrong if one in labels]
        lines += filters([notation.among(term, mislabelled, negated=True)] if mislabelled else [])
        lines = union([lines, table]) if len(mislabelled) < len(labels) else table
    return lines, f"LCASE(STR({name}))"


def _labels(
    graph: Graph, terms: Handle, names: dict[Term, str | None]
) -> tuple[str, dict[Term, list[str | None]]]:
    """Return the predicate that labels most of some terms in the export, and each one's labels."""
    schema, found = graph.schema, dict[str, dict[Term, list[str | None]]]()
    if iris.RDFS_LABEL not in schema.relations:
        found[iris.RDFS_LABEL] = {
            term: [name]
            for term, name in names.items()
            if name and isinstance(term, Node) and iris.node_iri(schema, term.id) != term.id
        }
    listed = list(names)
    for relation in schema.relations.values():
        if relation.id == iris.RDFS_LABEL or (relation.label and schema.iris):
            sources, targets, ends = graph.pairs(terms, Hop(relation.id))
            texts, labels = graph.terms_at(ends, targets), defaultdict[Term, list[str | None]](list)
            for source, text in zip(sources.tolist(), texts, strict=True):
                labels[listed[source]].append(getattr(text, "text", None))
            found[iris.relation_iri(schema, relation.id)] = dict(labels)
    return max(found.items(), key=lambda item: len(item[1]))
