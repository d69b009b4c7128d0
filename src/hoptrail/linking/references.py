"""Turn what a user wrote for a topic or a value into the graph's terms."""

from __future__ import annotations

import math
from datetime import date, timedelta
from functools import cached_property, lru_cache

from rapidfuzz import fuzz

from hoptrail.errors import InputError
from hoptrail.graph import spelling
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node, Quantity, Term
from hoptrail.linking.candidates import find_candidates
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.text import scripts
from hoptrail.linking.text.quantities import StatedQuantity, find_quantities
from hoptrail.linking.text.sentence import Sentence

Reference = str | Node | float | bool

_MOST_LITERALS = 400
_MOST_YEARS = 2
_SUGGESTIONS = 3
_SHOWN = 200  # characters of a reference that a message repeats


class Resolver:
    """Terms for names, ids and quantities."""

    def __init__(self, graph: Graph, lexicon: Lexicon) -> None:
        self._graph = graph
        self._lexicon = lexicon
        self._equal = lru_cache(4096)(self._find_equal)

    def resolve(self, reference: Reference) -> list[Term]:
        """See `Linker.resolve`."""
        if isinstance(reference, Node):
            return [reference] if self._holds(reference) else []
        if isinstance(reference, bool):
            spellings = ("true", "yes") if reference else ("false", "no")
            found = [term for text in spellings for term in self._graph.names.exact(text)]
            return [term for term in found if isinstance(term, Literal)] or found
        if not isinstance(reference, str):
            return self._by_value(reference) or self._graph.names.exact(reference_text(reference))
        return (
            self._graph.names.exact(reference)
            or self.resolve(Node(reference))
            or self._by_value(reference)
            or self._by_key(reference)
        )

    def stated(self, text: str) -> list[StatedQuantity]:
        """The quantities in a text, with dates read as the graph writes them."""
        return find_quantities(text, self._graph.schema.day_first, lambda: self._years)

    def values(self, reference: Reference) -> list[Quantity]:
        """The readings of a reference that is nothing but a quantity."""
        if isinstance(reference, Node | bool):
            return []
        if isinstance(reference, str):
            text = reference.strip()
            found = self.stated(text)
            return [s.quantity for s in found if s.span == (0, len(text)) and not s.ordinal]
        if not -math.inf < reference < math.inf or abs(reference) > 1e300:
            return []
        return [Quantity("number", float(reference), float(reference), reference_text(reference))]

    def equal(self, quantity: Quantity) -> tuple[Term, ...]:
        """The graph's literals that equal a quantity; none where they are too many to list."""
        return self._equal(Quantity(quantity.kind, quantity.low, quantity.high, ""))

    def unknown(self, reference: Reference) -> InputError:
        """The error for a topic that resolves to nothing."""
        text = reference_text(reference)[:_SHOWN]
        labels = [label for label, _ in find_candidates(Sentence(text), self._lexicon)]
        wanted = spelling.plain(text)
        ratios = {label.text: fuzz.WRatio(wanted, spelling.plain(label.text)) for label in labels}
        near = sorted((n for n in ratios if ratios[n] >= 60), key=lambda name: -ratios[name])
        what = "no node with that id" if isinstance(reference, Node) else "no such name or value"
        listed = ", ".join(repr(name) for name in near[:_SUGGESTIONS])
        return InputError(
            f"unknown topic {text!r}: the graph has {what}.\n"
            + (f"The nearest names are {listed}. " if near else "")
            + "Correct the topic, or give none and hoptrail will find the entities itself."
        )

    def _holds(self, node: Node) -> bool:
        return self._graph.select([node]).size > 0

    def _by_value(self, reference: str | float) -> list[Term]:
        return next((list(terms) for q in self.values(reference) if (terms := self.equal(q))), [])

    def _by_key(self, text: str) -> list[Term]:
        """Without accents, punctuation or spaces, except in a number, where they matter."""
        key = spelling.key(text)
        if key.isdigit() and self.values(text):
            return []
        groups = self._lexicon.keyed(key)
        words = tuple(scripts.words(text))
        labels = [label for label in groups if label.words == words] or list(groups)
        return list(dict.fromkeys(name.term for label in labels for name in groups[label]))

    def _find_equal(self, quantity: Quantity) -> tuple[Term, ...]:
        equal = self._graph.compare(None, "=", quantity)
        if not 0 < equal.size <= _MOST_LITERALS:
            return ()
        return tuple(self._graph.members(equal, _MOST_LITERALS).items)

    @cached_property
    def _years(self) -> range:
        """The years that the graph's dates lie in, if so few that a question may leave them out."""
        every = self._graph.compare(None, ">=", Quantity("date", -math.inf, -math.inf, ""))
        ends = [self._graph.extreme(every, "date", largest) for largest in (False, True)]
        if ends[0] is None or ends[1] is None or max(-ends[0].low, ends[1].low) > 3e10:
            return range(0)
        first, last = ((date(1970, 1, 1) + timedelta(seconds=e.low)).year for e in ends if e)
        return range(first, last + 1) if last - first < _MOST_YEARS else range(0)


def reference_text(reference: Reference) -> str:
    """A reference as text."""
    if isinstance(reference, Node):
        return reference.id
    if isinstance(reference, bool):
        return str(reference).lower()
    return reference if isinstance(reference, str) else str(reference).removesuffix(".0")
