"""Fill in the patterns of `english.stock.patterns`."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence

from hoptrail.english.stock.patterns import LAST_JOINER

FIXED_SPACE = "\uf8ff"  # of private use, so that `str.split` leaves it alone

_CHOICE = re.compile(r"\[([^\[\]]*)\]")


def fill(pattern: str | Sequence[str], rng: random.Random, **slots: str) -> str:
    """Return one wording of a pattern, or of one of several. What fills a slot stays as it is."""
    text = pattern if isinstance(pattern, str) else rng.choice(pattern)
    while "[" in text:
        text = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), text)
    return text.replace("~", FIXED_SPACE).format(**slots)


def fixed(text: str) -> str:
    """Return some words in a form that no noise will split or shorten."""
    return FIXED_SPACE.join(text.split())


def listed(items: Sequence[str], rng: random.Random) -> str:
    """Return "a, b and c"."""
    if len(items) == 1:
        return items[0]
    joiner = fill(LAST_JOINER, rng)
    joiner = rng.choice((joiner, joiner, joiner, ", and", ",")) if len(items) > 2 else joiner
    return f"{', '.join(items[:-1])}{joiner} {items[-1]}"
