"""List the forms of one query, by converting it again for each combination of choices."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

from hoptrail.plans.queries.sparql.errors import NotConvertible

T = TypeVar("T")

_MAX_ATTEMPTS = 200


class Choices:
    """The choices of one attempt. Each is made once, and its first option is the best.

    Args:
        given: The options to take, in the order in which choices are met. The rest take the first.
    """

    def __init__(self, given: tuple[int, ...]) -> None:
        self._given, self._made = given, dict[Hashable, int]()
        self.sizes: list[int] = []

    def pick(self, name: Hashable, options: int) -> int:
        """Return the number, from 0, of the option to take."""
        if name not in self._made:
            at = len(self.sizes)
            self._made[name] = self._given[at] if at < len(self._given) else 0
            self.sizes.append(options)
        return self._made[name]

    def rather(self, form: str) -> bool:
        """Return whether to take a second-best form, wherever the query has room for it."""
        return self.pick(form, 2) == 1


def alternatives(convert: Callable[[Choices], T]) -> Iterator[T]:
    """Yield each distinct result of a conversion, those with the best options first.

    Raises:
        NotConvertible: Every attempt failed. It is the first one's error.
    """
    waiting: list[tuple[int, int, tuple[int, ...]]] = [(0, 0, ())]
    seen, errors, arrivals = set[T](), list[NotConvertible](), count(1)
    for _ in range(_MAX_ATTEMPTS):
        if not waiting:
            break
        cost, _, given = heappop(waiting)
        choices = Choices(given)
        try:
            if (result := convert(choices)) not in seen:
                seen.add(result)
                yield result
        except NotConvertible as error:
            errors.append(error)
        for at in reversed(range(len(given), len(choices.sizes))):
            for option in range(1, choices.sizes[at]):
                changed = (*given, *(0,) * (at - len(given)), option)
                heappush(waiting, (cost + option, next(arrivals), changed))
    if not seen:
        raise errors[0]
