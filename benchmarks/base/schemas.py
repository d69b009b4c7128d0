"""Read the model-written schemas in `domains/`, whose README gives their form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hoptrail.english.morphology import inflect

_PLURAL = {"is": "are", "was": "were", "does": "do", "did": "did"}


class Verb(NamedTuple):
    """A verb phrase without its object, such as "was" and "written by", or "did" and "write"."""

    auxiliary: str
    rest: str

    @property
    def is_passive(self):
        """Whether it is made with "be", so that `rest` alone can follow a noun."""
        return self.auxiliary in ("is", "was")

    def helper(self, plural):
        """Return the auxiliary, as it agrees with its subject."""
        return _PLURAL[self.auxiliary] if plural else self.auxiliary

    def finite(self, plural):
        """Return the phrase as it follows its subject: "were written by", "wrote"."""
        if self.is_passive:
            return f"{self.helper(plural)} {self.rest}"
        if self.auxiliary == "did":
            return self._inflected("VBD")
        return self.rest if plural else self._inflected("VBZ")

    def reduced(self):
        """Return the phrase as it follows a noun: "written by", "playing for", "that wrote"."""
        if self.is_passive:
            return self.rest
        return f"that {self.finite(True)}" if self.auxiliary == "did" else self._inflected("VBG")

    def inverted(self, subject, plural):
        """Return the phrase in a question's order: "did Ann write"."""
        return f"{self.helper(plural)} {subject} {self.rest}"

    def _inflected(self, tag):
        lemma, *others = self.rest.split()
        return " ".join((inflect(lemma, tag), *others))


class Kind(NamedTuple):
    """A type: the words for it, how its members are named, and those that are listed."""

    words: list[str]
    naming: str
    members: tuple[str, ...] = ()


@dataclass
class Phrases:
    """The ways to say a relation from one of its ends: nouns for the other end, and verbs."""

    nouns: list[str] = field(default_factory=list)
    verbs: list[Verb] = field(default_factory=list)


@dataclass(eq=False)
class Property:
    """A relation to a type, or to a value if `target` is a range or "date".

    Attributes:
        marked: By their first character, the phrases that begin with one of `@#+-?`.
    """

    source: str
    target: str | range
    many: bool = False
    forward: Phrases = field(default_factory=Phrases)
    backward: Phrases = field(default_factory=Phrases)
    marked: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Schema:
    """One domain's types, by their first words, and its relations."""

    name: str
    kinds: dict[str, Kind] = field(default_factory=dict)
    links: list[Property] = field(default_factory=list)
    values: list[Property] = field(default_factory=list)


def read_schemas():
    """Return every schema, by name."""
    schemas = []
    for path in sorted((Path(__file__).parent / "domains").glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                schemas.append(Schema(line[2:]))
            else:
                _read_line(schemas[-1], line)
    return {schema.name: schema for schema in schemas}


def _read_line(schema, line):
    if " = " in line:
        name, members = line.split(" = ")
        schema.kinds[name] = Kind([name], "listed", tuple(members.split(", ")))
        return
    head, body = line.split(": ")
    match head.split():
        case [naming]:
            for words in (kind.split(", ") for kind in body.split("; ")):
                schema.kinds[words[0]] = Kind(words, naming)
        case [source, arrow, target]:
            schema.links.append(_with_phrases(Property(source, target, arrow == ">>"), body))
        case [source, values]:
            target = values if values == "date" else range(*map(int, values.split("-")))
            schema.values.append(_with_phrases(Property(source, target), body))


def _with_phrases(relation, body):
    for phrase in body.split(", "):
        if phrase[0] in "@#+-?":
            relation.marked.setdefault(phrase[0], []).append(phrase[1:])
            continue
        side = relation.backward if phrase[0] == "<" else relation.forward
        first, _, rest = phrase.lstrip("<").partition(" ")
        if first in _PLURAL:
            side.verbs.append(Verb(first, rest))
        else:
            side.nouns.append(phrase.lstrip("<"))
    return relation
