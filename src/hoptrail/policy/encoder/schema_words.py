"""Find the words of a question that the graph's schema has too.

These marks tell the head which words a plan must account for, on a graph that is new to it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from hoptrail.english.inflection import singulars, stem
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.protocol import Graph
from hoptrail.plans.mentions import Span

SCHEMA_MARKS = ("relation word", "relation's root", "whole relation", "number's word", "type word")

_WORD = re.compile(r"[^\W\d_]+")
_ROOT, _LONGEST = 4, 4  # letters that words of one root share; words of a label
_MOST_LABELS = 1000  # with more, nearly every word is in one of them


class SchemaWords:
    """The words of one graph's relations and types."""

    def __init__(self, graph: Graph) -> None:
        self._marks = defaultdict[tuple[str, ...], set[str]](set)
        self._roots: set[str] = set()
        schema = graph.schema
        if len(schema.relations) + len(schema.types) > _MOST_LABELS:
            return
        for relation in (r for r in schema.relations.values() if not r.hidden):
            for label in map(_content_stems, (relation.words, *relation.synonyms)):
                self._marks[label].add("whole relation")
                self._roots.update(word[:_ROOT] for word in label)
                for word in label:
                    self._marks[word,].add("relation word")
                    self._marks[word,].update(["number's word"] * (relation.kind == "number"))
        for type_ in schema.types:
            for word in _content_stems(graph.name(type_) or ""):
                self._marks[word,].add("type word")

    def has(self, word: str) -> bool:
        """Return whether a word, or its singular, is one of some relation or type."""
        return (self._stem(word),) in self._marks

    def _stem(self, word: str) -> str:
        known = (form for form in singulars(word.casefold()) if (form,) in self._marks)
        return next(known, stem(word))

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Yield the characters of each word or phrase of a question, with one of `SCHEMA_MARKS`."""
        words = [word for word in _WORD.finditer(text) if word[0].lower() not in STOP_WORDS]
        stems = [self._stem(word[0]) for word in words]
        for first, word in enumerate(words):
            if stems[first][:_ROOT] in self._roots:
                yield word.span(), "relation's root"
            for last in range(first, min(first + _LONGEST, len(words))):
                for mark in self._marks.get(tuple(stems[first : last + 1]), ()):
                    yield (word.start(), words[last].end()), mark


def _content_stems(label: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in _WORD.findall(label) if word.lower() not in STOP_WORDS)
