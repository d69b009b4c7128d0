"""The steps that rank a set or reduce it to one value, as SPARQL."""

from typing import assert_never

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Handle, Order
from hoptrail.graph.terms import AMOUNTS, Hop, Path
from hoptrail.plans.parts.paths import path_kind, walk
from hoptrail.plans.queries.sparql.writing.expressions import Scope
from hoptrail.plans.queries.sparql.writing.notation import Lines, block, inline, subquery
from hoptrail.plans.queries.sparql.writing.patterns import Patterns
from hoptrail.plans.steps import Reduce, Top, TopBy


def reduce(patterns: Patterns, number: int, step: Reduce) -> Lines:
    """Return the query of a plan that ends with a Reduce of a step's set."""
    name = patterns.fresh(step.reduction)
    if step.reduction in ("minimum", "maximum"):
        return _extreme(patterns, number, step)
    body = patterns.enclosed(number, member := patterns.fresh("x"))
    if step.reduction == "exists":
        return block("ASK", body)
    if step.reduction == "count":
        return block(f"SELECT (COUNT(DISTINCT {member}) AS {name}) WHERE", body)
    order = Order(step.path, kind=patterns.graph.schema.summed_kind(step.path[-1]))
    rows, value = _addends(patterns, number, member, body, order, by_member=False)
    if step.reduction == "sum":
        return block(f"SELECT (SUM({value}) AS {name}) WHERE", rows)
    if step.reduction == "average":
        return block(f"SELECT (AVG({value}) AS {name}) WHERE", rows, "HAVING (COUNT(*) > 0)")
    assert_never(step.reduction)


def top(patterns: Patterns, number: int, step: Top, member: str) -> Lines:
    """Return a pattern for the members whose key lies between the first and last place's."""
    own, key = _keyed(patterns, number - 1, step.order, member)
    rivals, rival = _keyed(patterns, number - 1, step.order, patterns.fresh("rival"))
    patterns.arrivals.pop(member, None)
    return own + _placed(patterns, step, key, rivals, rival)


def top_by(patterns: Patterns, number: int, step: TopBy, member: str) -> Lines:
    """Return a pattern for the members whose value lies between the first and last place's."""
    scope, other = Scope(patterns, number - 1), patterns.fresh("rival")
    body, own = (
        patterns.step(number - 1, member),
        scope.cell(step.expression, member, step.descending),
    )
    rivals, rival = (
        patterns.distinct(number - 1, other),
        scope.cell(step.expression, other, step.descending),
    )
    rivals += [*rival.lines, f"FILTER(BOUND({rival.value}))"]
    return body + own.lines + _placed(patterns, step, own.value, rivals, rival.value)


def _placed(patterns: Patterns, step: Top | TopBy, key: str, rivals: Lines, rival: str) -> Lines:
    """Return the lines that pass a key if it is in a step's places among the rivals' keys."""
    descending = step.sort_key.descending
    if step.last == 1:
        best, function = patterns.fresh("best"), "MAX" if descending else "MIN"
        bounds = subquery(f"({function}({rival}) AS {best})", rivals)
        return [*bounds, f"FILTER({key} = {best})"]
    low, high = patterns.fresh("low"), patterns.fresh("high")
    window = f"ORDER BY {'DESC' if descending else 'ASC'}({rival})"
    window += f" OFFSET {step.first - 1}" if step.first > 1 else ""
    places = subquery(rival, rivals, f"{window} LIMIT {step.last - step.first + 1}")
    bounds = subquery(f"(MIN({rival}) AS {low}) (MAX({rival}) AS {high})", places)
    return [*bounds, f"FILTER({key} >= {low} && {key} <= {high})"]


def _keyed(patterns: Patterns, number: int, order: Order, member: str) -> tuple[Lines, str]:
    """Return a subquery with a row for each member that has a key, and the key's variable."""
    body = patterns.enclosed(number, member)
    if order.by == "count":
        lines, end = patterns.chain(member, order.path)
        body += [f"OPTIONAL {inline(lines)}"] if lines else []
        aggregate = f"COUNT(DISTINCT {end})"
    elif order.by == "sum":
        body, value = _addends(patterns, number, member, body, order, by_member=True)
        aggregate = f"SUM({value})"
    else:
        lines, value = patterns.to_values(number, member, order.path)
        body += lines + patterns.of_kind(value, order.kind)
        aggregate = f"{'MAX' if order.descending else 'MIN'}({value})"
    key = patterns.fresh("key")
    return subquery(f"{member} ({aggregate} AS {key})", body, f"GROUP BY {member}"), key


def _addends(
    patterns: Patterns, number: int, member: str, body: Lines, order: Order, by_member: bool
) -> tuple[Lines, str]:
    """Return a subquery with a row for each last subject and number, and the term to add.

    Equal numbers of different subjects thus each count. SPARQL cannot add durations, so the
    query carries a table of their seconds.
    """
    if order.kind not in AMOUNTS:
        raise InputError(f"SPARQL cannot add {order.kind}s.\nOnly sum numbers.")
    lines, subject = patterns.chain(member, order.path[:-1])
    columns = [member, subject] if by_member else [subject]
    if order.kind == "duration":
        ends: Handle | None = walk(patterns.graph, patterns.members(number), order.path)
    else:
        ends = _respelled(patterns, number, order.path) if order.path else None
    if ends is not None:
        last, spelled = patterns.chain(subject, order.path[-1:])
        table, value = patterns.table(
            spelled, ends, "duration" if order.kind == "duration" else None
        )
        lines += last + table
        columns.append(spelled)
    else:
        last, value = patterns.to_values(number, subject, order.path[-1:])
        lines += last
    projection = " ".join(dict.fromkeys(["DISTINCT", *columns, value]))
    addend = patterns.notation.addend(value, order.path[-1]) if order.path else value
    return subquery(projection, body + lines + patterns.of_kind(value, "number")), addend


def _respelled(patterns: Patterns, number: int, path: Path) -> Handle | None:
    """Return the path's ends if a subject may hold two spellings of one number, or None."""
    graph, relation = patterns.graph, patterns.graph.schema.relations.get(path[-1].relation)
    if relation is None or relation.native:
        return None
    if relation.triples == relation.sources and not path[-1].repeat:
        return None
    ends = walk(graph, patterns.members(number), path)
    values = [value.low for value in patterns.parsed(ends).values() if value.kind == "number"]
    return ends if len(set(values)) < len(values) else None


def _extreme(patterns: Patterns, number: int, step: Reduce) -> Lines:
    """Return a query for the literals at the path's end that equal the best of its values."""
    *before, last = step.path
    if last.direction == "both" and not last.repeat:
        last = Hop(last.relation)  # only a forward hop arrives at a literal
    member, rival, path = patterns.fresh("x"), patterns.fresh("rival"), (*before, last)
    body = patterns.enclosed(number, member)
    lines, subject = patterns.chain(member, path[:-1])
    body += [*lines, patterns.triple(subject, last, "?answer")]
    patterns.arrivals["?answer"] = subject, last
    lines, value = patterns.own_value(number, path, "?answer")
    rivals = patterns.enclosed(number, rival)
    ends, end = patterns.to_values(number, rival, path)
    rivals += ends + patterns.of_kind(end, path_kind(patterns.graph, path))
    best, function = patterns.fresh("best"), "MAX" if step.reduction == "maximum" else "MIN"
    body += lines + subquery(f"({function}({end}) AS {best})", rivals)
    return block("SELECT DISTINCT ?answer WHERE", [*body, f"FILTER({value} = {best})"])
