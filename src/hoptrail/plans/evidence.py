"""The stored triples that support a plan's answers, found by pruning back from the final set."""

from hoptrail.graph.protocol import Graph, Handle, Listing
from hoptrail.graph.terms import Triple
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps import Plan, Result, Top
from hoptrail.plans.steps.running import trace_plan


def evidence(graph: Graph, plan: Plan, result: Result, limit: int = 200) -> Listing[Triple]:
    """Return the triples on the way to the answers, and on the side paths that chose them.

    An absence (`!=`, `has not`, an exclusion) has no triple.

    Args:
        graph: The graph that the plan ran on.
        plan: A finished plan.
        result: What `execute` returned for it.
        limit: The most triples to return.

    Returns:
        The triples, in the order of the steps. Where there are more than `limit`, the listing is
        incomplete, and holds one whole trail for each of the first-ranked answers.
    """

    def trace(members: Handle, single: bool) -> tuple[Handle, Listing[Triple]]:
        """Return those of the members that the answers come from, and their triples."""
        trail = Trail(graph, single)
        return trace_plan(trail, plan, result, members), trail.triples(limit)

    supporters, everything = trace(result.sets[-1], single=False)
    if everything.complete:
        return everything
    order = plan[-2].order if isinstance(plan[-2], Top) else None
    kept: dict[Triple, None] = {}
    for member in graph.members(supporters, limit, order).items:
        _, triples = trace(graph.select([member]), single=True)
        longer = kept | dict.fromkeys(triples.items)
        if len(longer) > limit:
            break
        kept = longer
    return Listing(list(kept), False)
