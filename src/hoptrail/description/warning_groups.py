"""Group warnings of one kind, and put those that need a decision first.

A warning's kind is told from its wording, since that is all that a stored graph keeps of it.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

_LEAST_GROUP = 3  # fewer are shown whole
_LEAST_SHARED = 0.6  # of two warnings' words, for them to be of one kind
_LISTED_PLACES = 8
_LISTED_DECISIONS = 20

_PLACE = re.compile(r"([^\n]+?)(?:, (?:line|row|item|record) \d+)?(?:: |(?= is left out, as ))")
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|\[[^\]\n]*\])""")
_WORD = re.compile(r"(?<!\S)[a-z]+(?=[,.:]?(?:\s|$))")
_SENTENCE_END = re.compile(r"(?<=\.)\s+(?=[A-Z-])")


class WarningGroup(NamedTuple):
    """Warnings of one kind.

    Attributes:
        warnings: Each whole, in the order in which they were given.
        needs_decision: The data cannot show whether what was chosen is right.
    """

    warnings: list[str]
    needs_decision: bool

    def text(self) -> str:
        """Return the first warning, and then where the others are, or what each leaves open."""
        first, *others = self.warnings
        if not others:
            return first
        if self.needs_decision:
            causes = [f"  {_SENTENCE_END.split(text)[0]}" for text in others[:_LISTED_DECISIONS]]
            rest = len(others) - len(causes)
            more = [f"  and {rest:,} more, which `hoptrail info --json` lists"] if rest else []
            return "\n".join([first, f"Likewise, {len(others):,} more:", *causes, *more])
        places = list(dict.fromkeys(filter(None, map(_short_place, others))))
        listed = "; ".join(places[:_LISTED_PLACES]) + ("; …" if places[_LISTED_PLACES:] else "")
        return f"{first}\nLikewise, {len(others):,} more{': ' if listed else ''}{listed}."


def group_warnings(warnings: Iterable[str], decisions: Container[str]) -> list[WarningGroup]:
    """Return warnings grouped by their kind, with those that need a decision first.

    Args:
        warnings: Whole messages. Each is in exactly one group.
        decisions: Those of them that need a decision.
    """
    kinds: list[tuple[frozenset[str], WarningGroup]] = []
    for warning in warnings:
        words, needed = _fixed_words(warning), warning in decisions
        for known, group in kinds:
            shared = len(words & known) > _LEAST_SHARED * len(words | known)
            if shared and group.needs_decision == needed:
                group.warnings.append(warning)
                break
        else:
            kinds.append((words, WarningGroup([warning], needed)))
    groups: list[WarningGroup] = []
    for _, group in sorted(kinds, key=lambda kind: not kind[1].needs_decision):
        apart = (WarningGroup([warning], group.needs_decision) for warning in group.warnings)
        groups += [group] if len(group.warnings) >= _LEAST_GROUP else apart
    return groups


def _fixed_words(warning: str) -> frozenset[str]:
    """Return a warning's words without its place, its quotations and the plural."""
    place = _PLACE.match(warning)
    words = _WORD.findall(_QUOTED.sub("", warning[place.end() if place else 0 :]))
    return frozenset(word.removesuffix("s") for word in words if word not in ("a", "is", "are"))


def _short_place(warning: str) -> str:
    """Return a warning's file or table, without its folders, and the first text that it quotes."""
    place, quoted = _PLACE.match(warning), _QUOTED.search(warning)
    name = re.split(r"[/\\]", place[1])[-1] if place else ""
    return f"{name} {quoted[0] if quoted else ''}".strip()
