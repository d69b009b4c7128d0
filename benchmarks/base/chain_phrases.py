"""Word a set that a hop leads to, as a noun phrase or as a question."""

from typing import NamedTuple

from schemas import Kind, Phrases

from hoptrail.english.morphology import with_number
from hoptrail.graph.terms import Path

_REQUESTS = ("list {}", "name {}", "show me {}", "give me {}", "find {}", "tell me {}", "{}")
_REQUESTS += ("I need {}", "can you tell me {}", "I'd like to know {}")
_PREPOSITIONS = ("in", "at", "on", "for", "to", "from", "with", "by", "under")


class Edge(NamedTuple):
    """A way from one type to another.

    Attributes:
        onward: Nouns for the target, and verbs whose subject is the source.
        back: Verbs whose subject is the target.
        many: One source may have several targets.
        attributive: A target's name can stand before the source's noun.
    """

    source: str
    target: str
    path: Path
    onward: Phrases
    back: Phrases
    many: bool
    attributive: bool = False


class NounPhrase(NamedTuple):
    """Some words for a set. `is_name` says that they can take "'s" and be followed by a clause."""

    text: str
    plural: bool = False
    is_name: bool = False


class Description(NamedTuple):
    """A set: the things of a `kind` that an `edge` leads to from `inner`, if there is an edge.

    Attributes:
        before: Adjectives, each with a space after it.
        after: A clause that narrows the set, with a space before it.
        needs_type: The words must name the type, since the hop leads to others too.
    """

    kind: Kind
    plural: bool
    edge: Edge | None = None
    inner: NounPhrase | None = None
    before: str = ""
    after: str = ""
    needs_type: bool = False

    @property
    def is_bare(self):
        """Whether nothing but the hop has to be said."""
        return not (self.before or self.after or self.needs_type)

    def noun(self, word):
        """Return a noun in the set's number, with its adjectives."""
        return self.before + (plural(word) if self.plural else word)

    def head(self, rng):
        """Return a word for the type, with all that narrows it."""
        words = self.kind.words
        word = words[0] if self.needs_type or rng.random() < 0.55 else rng.choice(words)
        if self.kind.naming == "person" and not self.needs_type and rng.random() < 0.2:
            word = "person"
        return self.noun(word) + self.after


def plural(noun):
    """Return a noun's plural."""
    return "people" if noun == "person" else with_number(noun, True)


def a(noun):
    """Return a noun with its indefinite article."""
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def noun_phrase(described, rng):
    """Return a set as "the author of X", "X's author", "papers written by X" or the like."""
    edge, inner, head = described.edge, described.inner, described.head(rng)
    if edge is None:
        return NounPhrase(f"the {head}", described.plural)
    the = "" if described.plural and rng.random() < 0.3 else "the "
    that = rng.choice(("that", "who" if described.kind.naming == "person" else "which"))
    forms = []
    if not described.needs_type and (inner.is_name or not described.after):
        for noun in map(described.noun, edge.onward.nouns):
            forms += [f"the {noun} of {inner.text}{described.after}"] * 2
            forms += [f"{inner.text}'s {noun}{described.after}"] * inner.is_name
    joint = " and" if described.after.startswith((" that", " whose")) else ""
    for verb in edge.back.verbs:
        forms.append(f"{the}{head}{joint} {that} {verb.finite(described.plural)} {inner.text}")
        forms += [f"{the}{head} {verb.reduced()} {inner.text}"] * (not described.after)
    for verb in edge.onward.verbs:
        link = rng.choice((f" {that}", "")) if not described.after else f"{joint} {that}"
        clause = f"{inner.text} {verb.finite(inner.plural)}"
        if inner.is_name or not forms:
            forms.append(f"the {head}{link} {clause}")
    if not forms:
        be = "are" if inner.plural else "is"
        forms = [f"the {head} whose {noun} {be} {inner.text}" for noun in edge.back.nouns]
    forms = forms or [f"the {head} among the {plural(edge.onward.nouns[0])} of {inner.text}"]
    return NounPhrase(rng.choice(forms), described.plural)


def request(phrase, rng, wh="what"):
    """Return a question or an order that asks for a noun phrase."""
    if rng.random() < 0.35:
        return rng.choice(_REQUESTS).format(phrase.text)
    be = " are" if phrase.plural else rng.choice((" is", " is", " was", "'s"))
    return f"{wh}{be} {phrase.text}"


def question(described, rng, counting=False):
    """Return a question that asks for a set, or for its size."""
    edge, inner, naming = described.edge, described.inner, described.kind.naming
    which = f"{'how many' if counting else rng.choice(('which', 'what'))} {described.head(rng)}"
    bare, wh = described.is_bare and not counting, "who" if naming == "person" else "what"
    forms = []
    for verb in edge.back.verbs if edge else ():
        forms.append(f"{which} {verb.finite(described.plural)} {inner.text}")
        forms += [f"{wh} {verb.finite(False)} {inner.text}"] * bare
    for verb in edge.onward.verbs if edge else ():
        clause = verb.inverted(inner.text, inner.plural)
        forms.append(f"{which} {clause}")
        forms += [f"{wh} {clause}"] * (bare and naming != "place")
        start, _, last = clause.rpartition(" ")
        if bare and naming == "place" and last in ("in", "at", "from", "to"):
            forms += [f"where {clause if last == 'from' else start}"] * 2
        if (chance := rng.random()) < 0.25 and last in _PREPOSITIONS:
            forms.append(f"{last} {which} {start}")
        elif chance > 0.75:
            forms.append(f"{inner.text} {verb.finite(inner.plural)} {which}")
    for noun in edge.back.nouns if edge and inner.is_name else ():
        forms.append(f"{which} {'have' if described.plural else 'has'} {inner.text} as {a(noun)}")
    if counting and edge and described.is_bare:
        have = f"{'do' if inner.plural else 'does'} {inner.text} have"
        forms += [f"how many {plural(noun)} {have}" for noun in edge.onward.nouns]
    if (
        forms
        and (described.plural or not described.before + described.after)
        and rng.random() < 0.7
    ):
        return rng.choice(forms)
    phrase = noun_phrase(described, rng)
    if counting:
        frames = ("count {}", "what is the number of {}", "how many {} are there")
        frame = rng.choice(frames[: 2 if "'s " in phrase.text else 3])
        return frame.format(phrase.text if frame == frames[0] else phrase.text.removeprefix("the "))
    return request(phrase, rng, wh)
