"""Why a query gives no plan."""

from hoptrail.errors import InputError


class NotConvertible(InputError):
    """No plan says what the query says. The message is the cause alone, in plain words."""


class NoStart(NotConvertible):
    """The query ranges over the whole graph."""

    def __init__(self) -> None:
        super().__init__("it names no entity, value or type to start at")


class RefusedQuery(InputError):
    """The query would change a graph or read from elsewhere, so it is neither converted nor run."""
