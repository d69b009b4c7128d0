"""English for hops and side paths: as a noun phrase, and as a clause about some members."""

from __future__ import annotations

from hoptrail.english.relation_words import Predicate, in_number, predicate
from hoptrail.graph.terms import Hop, Path
from hoptrail.plans.legal.grammar import Grammar

THEM = "them"


class PathPhrases:
    """Words the paths of one graph.

    Args:
        grammar: Knows the relations, and the type that each hop leads to.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._graph = grammar, grammar.graph

    def things(self, hop: Hop, plural: bool = True) -> str:
        """Return a noun for what a hop leads to: its usual type, or else "things"."""
        type_ = self._grammar.target_type(hop)
        return in_number((type_ and self._graph.name(type_)) or "thing", plural)

    def ends(self, hop: Hop, owner: str = THEM, plural: bool = True) -> str:
        """Return what a hop leads to, such as "capital of Peru" or "rivers that flow into them".

        Args:
            hop: In any of its forms.
            owner: A noun phrase for where it begins.
            plural: Whether that phrase is plural.
        """
        if noun := self._noun(hop):
            return f"{noun} of {owner}{_manner(hop)}"
        back, things = self._grammar.canonical(hop).reverse(), self.things(hop)
        if owner == THEM and back.direction != "backward" and (role := self._noun(back)):
            return f"{things} that have them as {role}{_manner(hop)}"
        if plural and owner != THEM and self._noun(back):
            owner = f"one of {owner}"
        return f"{things} {self._link(back, owner, True, plural)}"

    def noun(self, path: Path, brief: bool = False) -> str:
        """Return what a side path leads to from each member, such as "artist's name".

        Args:
            path: With none, the result is "value".
            brief: Name a hop that is no noun by its type alone, as a column's heading does.
        """
        words, possessive = "", True
        for hop in path:
            if (noun := self._noun(hop)) and possessive:
                words = f"{words}'s {noun}" if words else noun
                words += _manner(hop)
                continue
            if brief and not (noun or words) and self._is_told_by_type(hop):
                words = self.things(hop)
            elif words:
                words = self.ends(hop, f"{'their' if possessive else 'the'} {words}")
            else:
                words = self.ends(hop)
            possessive = False
        return words or "value"

    def own(self, path: Path) -> str:
        """Return `noun` with its determiner: "their area", or "the rivers that flow into them"."""
        return f"{'their' if self.is_noun(path) else 'the'} {self.noun(path)}"

    def is_noun(self, path: Path) -> bool:
        """Return whether every hop of a path is named by a noun, so that "whose" fits before it."""
        return all(map(self._noun, path))

    def clause(self, path: Path, end: str, negated: bool = False, plural: bool = True) -> str:
        """Return a relative clause for the members from which a path leads to something.

        Args:
            path: With none, the member is itself the end.
            end: What the end is, such as "Peru" or "more than 5".
            negated: The clause is for all the other members.
            plural: Whether the members are spoken of in the plural.

        Returns:
            Such as "that border Peru" or "whose capital's area is more than 5".
        """
        if not path:
            return f"that {'are' if plural else 'is'}{' not' * negated} {end}"
        if self.is_noun(path):
            return f"whose {self.noun(path)} is{' not' * negated} {end}"
        if len(path) > 1:
            some = "something" if (things := self.things(path[0], False)) == "thing" else ""
            end = f"{some or f'some {things}'} {self.clause(path[1:], end, plural=False)}"
        return self._link(path[0], end, plural, False, negated)

    def having(self, path: Path, negated: bool) -> str:
        """Return a relative clause for the members from which a path leads anywhere, or nowhere."""
        if self.is_noun(path):
            return f"that have {'no' if negated else 'some'} {self.noun(path)}"
        things = self.things(path[-1], False)
        some = "no" if negated and len(path) == 1 else "some"
        end = f"{some}{' ' * (things != 'thing')}{things}"
        return self.clause(path, end, negated and len(path) > 1)

    def fact(self, hop: Hop, end: str) -> str:
        """Return that one member's hop leads to something, such as "is the capital of Peru"."""
        clause = self._link(hop, end, False, False).removeprefix("that ")
        return f"{clause} it" if clause.startswith(end) else clause

    def _is_told_by_type(self, hop: Hop) -> bool:
        """Return whether a hop leads to a known type, other than the one that it begins at."""
        return self._grammar.target_type(hop) not in (
            None,
            self._grammar.target_type(hop.reverse()),
        )

    def _predicate(self, hop: Hop) -> Predicate:
        relation = self._graph.schema.relations.get(hop.relation)
        return predicate(
            *((relation.words, relation.literal > 0.5) if relation else (hop[0], True))
        )

    def _noun(self, hop: Hop) -> str | None:
        """Return the noun for a hop's ends, if its relation's words give one."""
        hop = self._grammar.canonical(hop)
        kind, words, _ = self._predicate(hop)
        if hop.direction == "backward":
            return None
        relation = self._graph.schema.relations.get(hop.relation)
        if kind != "noun" and relation and relation.literal > 0.5:
            return f'"{relation.words}"'
        return words if kind == "noun" else None

    def _link(self, hop: Hop, end: str, plural: bool, ends: bool, negated: bool = False) -> str:
        """Return the clause for one hop. `plural` is said of the members, and `ends` of `end`."""
        hop = self._grammar.canonical(hop)
        (kind, one, many), manner = self._predicate(hop), _manner(hop)
        backward, no = hop.direction == "backward", " not" * negated
        if backward and kind != "noun":
            end, plural = "they" if end == THEM else end, ends
        be = "are" if plural else "is"
        if kind == "noun":
            if backward:
                return f"that {be}{no} the {one} of {end}{manner}"
            return f"whose {one} is{no} {end}{manner}"
        if kind == "state":
            verb = f"{be}{no} {one}"
        elif negated:
            verb = f"never {one}" if one == many else f"{'do' if plural else 'does'} not {many}"
        else:
            verb = many if plural else one
        return f"that {end} {verb}{manner}" if backward else f"that {verb} {end}{manner}"


def _manner(hop: Hop) -> str:
    ways = ["either way round"] * (hop.direction == "both") + ["at any depth"] * hop.repeat
    return f" ({', '.join(ways)})" if ways else ""
