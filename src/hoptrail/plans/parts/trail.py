"""The collector of a plan's evidence. Each step adds its own part."""

from hoptrail.graph.protocol import Graph, Handle, Listing
from hoptrail.graph.terms import Hop, Path, Triple
from hoptrail.plans.parts import paths


class Trail:
    """Collects the hops that lead to some answers, from the answers back to the start.

    Args:
        graph: The graph that the plan ran on.
        single: Keep one way to the answers, and not all of them.
    """

    def __init__(self, graph: Graph, single: bool) -> None:
        self.graph, self._single = graph, single
        self._legs: list[tuple[Handle, Hop, Handle]] = []  # sources, one use of a hop, targets

    def triples(self, limit: int) -> Listing[Triple]:
        """Return up to `limit` stored triples of what was added, in the order of the steps."""
        found: dict[Triple, None] = {}
        for sources, hop, targets in reversed(self._legs):
            listing = self.graph.edges(sources, hop, targets, limit)
            found |= dict.fromkeys(listing.items)
            if len(found) > limit or not listing.complete:
                return Listing(list(found)[:limit], False)
        return Listing(list(found), True)

    def add_hop(self, sources: Handle, hop: Hop, targets: Handle) -> Handle:
        """Add how a hop leads to the targets, and return the sources that it leads from."""
        if hop.repeat:
            return self._add_repeated(sources, [Hop(hop.relation, hop.direction)], targets)
        return self._add_once(sources, [hop], targets)

    def add_path(self, members: Handle, path: Path, ends: Handle) -> Handle:
        """Add how a side path leads to the ends, and return the members that it leads from."""
        layers = paths.layers(self.graph, members, path)
        ends = self.narrow(self.graph.intersect(layers.pop(), ends))
        for layer, hop in zip(reversed(layers), reversed(path), strict=True):
            ends = self.add_hop(layer, hop, ends)
        return ends

    def add_types(self, members: Handle, types: Handle) -> None:
        """Add the type and subclass triples that make the members instances of the types."""
        graph = self.graph
        broader = [Hop(relation) for relation in graph.schema.subclass_relations]
        typed = [Hop(relation) for relation in graph.schema.type_relations]
        own = paths.follow_any(graph, members, typed)
        own = self.narrow(graph.intersect(own, paths.with_subtypes(graph, types)))
        self._add_repeated(graph.subtract(own, types), broader, types)
        self._legs += [(members, hop, own) for hop in typed]

    def narrow(self, members: Handle) -> Handle:
        """Return the members; or only the first of them, if one way is to be kept."""
        if self._single and members.size > 1:
            return self.graph.select(self.graph.members(members, 1).items)
        return members

    def _add_once(self, sources: Handle, hops: list[Hop], targets: Handle) -> Handle:
        before = paths.follow_any(self.graph, targets, map(Hop.reverse, hops))
        sources = self.narrow(self.graph.intersect(sources, before))
        self._legs += [(sources, hop, targets) for hop in hops]
        return sources

    def _add_repeated(self, sources: Handle, hops: list[Hop], targets: Handle) -> Handle:
        graph, levels = self.graph, paths.breadth_first(self.graph, sources, hops)
        if self._single:  # a shortest way: back through the levels, from the first that arrives
            for depth, level in enumerate(levels):
                if (arrived := graph.intersect(paths.follow_any(graph, level, hops), targets)).size:
                    targets = self.narrow(arrived)
                    for earlier in reversed(levels[: depth + 1]):
                        targets = self._add_once(earlier, hops, targets)
                    return targets
            return graph.select(())
        onward = paths.union(graph, paths.breadth_first(graph, targets, [*map(Hop.reverse, hops)]))
        return graph.intersect(sources, self._add_once(paths.union(graph, levels), hops, onward))
