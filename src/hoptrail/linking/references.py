"""Turn what a user wrote for a topic or a value into the graph's terms."""

from __future__ import annotations

import math
from datetime import date, timedelta
from functools import cached_property, lru_cache

from rapidfuzz import fuzz

from hoptrail.english.words import TRUTH_WORDS
from hoptrail.errors import InputError
from hoptrail.graph import spelling
from hoptrail.graph.former_names import current_terms
from hoptrail.graph.literals.long_numbers import long_digits
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node, Quantity, Term
from hoptrail.linking.candidates import find_candidates
from hoptrail.linking.lexicon import Lexicon
from hoptrail.linking.text.durations import find_durations
from hoptrail.linking.text.quantities import StatedQuantity, find_quantities, whole_readings
from hoptrail.linking.text.sentence import Sentence, name_words

Reference = str | Node | float | bool

_MAX_LITERALS = 400
_MAX_YEARS = 2
_MAX_SUGGESTIONS = 3
_MAX_SHOWN = 200  # characters of a reference that a message repeats
_TOPIC_REMEDY = "Correct the topic, or give none and hoptrail will find the entities itself."


class Resolver:
    """Finds the terms for names, ids and quantities.

    Args:
        graph: Where they are sought.
        lexicon: That graph's cached names.
    """

    def __init__(self, graph: Graph, lexicon: Lexicon) -> None:
        self._graph, self.lexicon = graph, lexicon
        self._has_durations = graph.schema.has_durations
        self._equal = lru_cache(4096)(self._find_equal)

    def resolve(self, reference: Reference) -> list[Term]:
        """Return the terms that a reference stands for, as `Linker.resolve` describes."""
        if isinstance(reference, Node):
            return current_terms(self._graph, reference)
        if isinstance(reference, bool):
            spellings = (word for word, truth in TRUTH_WORDS.items() if truth == reference)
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

    def quantities(self, text: str) -> list[StatedQuantity]:
        """Return the quantities in a text, with dates read in the graph's order."""
        stated = find_quantities(text, self._graph.schema.day_first, lambda: self._years)
        return stated + find_durations(text, stated) if self._has_durations else stated

    def values(self, reference: Reference) -> list[Quantity]:
        """Return the readings of a reference that is nothing but a quantity."""
        if isinstance(reference, Node | bool):
            return []
        if isinstance(reference, str):
            text = reference.strip()
            return whole_readings(text, self.quantities(text))
        if not abs(reference) <= 1e300:  # NaN too
            return []
        value, text = float(reference), reference_text(reference)
        return [Quantity("number", value, value, text, long_digits(Literal(text)))]

    def equal_literals(self, quantity: Quantity) -> tuple[Term, ...]:
        """Return the graph's literals that equal a quantity, or none where there are too many."""
        return self._equal(
            Quantity(quantity.kind, quantity.low, quantity.high, "", quantity.digits)
        )

    def unknown(
        self, reference: Reference, role: str = "topic", remedy: str = _TOPIC_REMEDY
    ) -> InputError:
        """Return the error for a reference that resolves to nothing.

        Args:
            reference: What the user gave.
            role: What it was given as: "topic" or "answer".
            remedy: The message's last sentence.

        Returns:
            An error that lists the nearest names.
        """
        text = reference_text(reference)[:_MAX_SHOWN]
        labels = [label for label, _ in find_candidates(Sentence(text), self.lexicon)]
        wanted = spelling.plain(text)
        ratios = {label.text: fuzz.WRatio(wanted, spelling.plain(label.text)) for label in labels}
        near = sorted((n for n in ratios if ratios[n] >= 60), key=lambda name: -ratios[name])
        what = "no node with that id" if isinstance(reference, Node) else "no such name or value"
        listed = ", ".join(repr(name) for name in near[:_MAX_SUGGESTIONS])
        hint = f"The nearest names are {listed}. " if near else ""
        return InputError(f"unknown {role} {text!r}: the graph has {what}.\n{hint}{remedy}")

    def _by_value(self, reference: str | float) -> list[Term]:
        return list(next(filter(None, map(self.equal_literals, self.values(reference))), ()))

    def _by_key(self, text: str) -> list[Term]:
        """Look a name up without accents, punctuation or spaces. In a number, those matter."""
        key = spelling.key(text)
        if key.isdigit() and self.values(text):
            return []
        groups = self.lexicon.keyed(key)
        words = tuple(name_words(text))
        labels = [label for label in groups if label.words == words] or list(groups)
        return list(dict.fromkeys(name.term for label in labels for name in groups[label]))

    def _find_equal(self, quantity: Quantity) -> tuple[Term, ...]:
        equal = self._graph.compare(None, "=", quantity)
        few = 0 < equal.size <= _MAX_LITERALS
        return tuple(self._graph.members(equal, _MAX_LITERALS).items) if few else ()

    @cached_property
    def _years(self) -> range:
        """The years that the graph's dates lie in, if so few that a question may leave them out."""
        every = self._graph.compare(None, ">=", Quantity("date", -math.inf, -math.inf, ""))
        ends = [self._graph.extreme(every, "date", largest) for largest in (False, True)]
        if ends[0] is None or ends[1] is None or max(-ends[0].low, ends[1].low) > 3e10:
            return range(0)
        first, last = ((date(1970, 1, 1) + timedelta(seconds=e.low)).year for e in ends if e)
        return range(first, last + 1) if last - first < _MAX_YEARS else range(0)


def reference_text(reference: Reference) -> str:
    """Return a topic or an answer as text.

    Args:
        reference: A name, a node, a number or a truth value.

    Returns:
        A node's id, "true" or "false", a number without a final ".0", or the string itself.
    """
    if isinstance(reference, Node):
        return reference.id
    return reference if isinstance(reference, str) else str(reference).lower().removesuffix(".0")
