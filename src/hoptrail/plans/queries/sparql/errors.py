"""Why a query gives no plan."""

from hoptrail.errors import InputError


class NotConvertible(InputError):
    """No plan says what the query says. Its answers can still be used.

    Attributes:
        reason: The cause alone, in plain words.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class NoStart(NotConvertible):
    """The query ranges over the whole graph."""

    def __init__(self) -> None:
        super().__init__("it names no entity, value or type to start at")


class RefusedQuery(InputError):
    """The query would change a graph or read from elsewhere, so it is neither converted nor run."""
