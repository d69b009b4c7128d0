"""Errors, warnings and skipped lines, each with the file and line that it is about."""

from __future__ import annotations

from dataclasses import dataclass, field

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError


@dataclass
class ReadLog:
    """The warnings and skipped lines of one import. A file may be read twice, so each is kept once.

    Attributes:
        warnings: The messages, as an ordered set.
        decisions: Those of the warnings that ask the user to choose.
        skipped: The cause and remedy of each broken line, by its origin and number.
    """

    warnings: dict[str, None] = field(default_factory=dict)
    decisions: set[str] = field(default_factory=set)
    skipped: dict[tuple[Origin, int], tuple[str, str]] = field(default_factory=dict)

    def skipped_lines(self) -> list[str]:
        """Return a message for each broken line, in order of file and line."""
        keys = sorted(self.skipped, key=lambda key: (key[0].label, key[1]))
        return [f"{origin.at(line)}: {self.skipped[origin, line][0]}" for origin, line in keys]


@dataclass(frozen=True, eq=False)
class Origin:
    """The file, sheet or object in memory that some data came from.

    Attributes:
        label: What messages call it, such as its path.
        options: The read options that apply to it.
        log: Takes its warnings and skipped lines. All origins of an import share one.
        unit: What its numbers count: "line", "row", "item" or "record".
    """

    label: str
    options: ReadOptions
    log: ReadLog
    unit: str = "line"

    def at(self, line: int | None) -> str:
        """Return a location as messages give it, such as "staff.csv, line 3".

        Args:
            line: None gives the label alone.
        """
        return self.label if line is None else f"{self.label}, {self.unit} {line}"

    def error(self, cause: str, remedy: str, line: int | None = None) -> InputError:
        """Return the error to raise for a problem that skipping a line would not solve.

        Args:
            cause: What is wrong, in lower case and without a full stop.
            remedy: What to do about it, in whole sentences.
            line: None where the problem is the whole source's.
        """
        return InputError(f"{self.at(line)}: {cause}.\n{remedy}")

    def reject_line(self, line: int, cause: str, remedy: str) -> None:
        """Stop at a broken line, or with `skip_broken` record it, for the caller to pass over.

        Args:
            line: Its number, from 1.
            cause: What is wrong, in lower case and without a full stop.
            remedy: What to do about it, in whole sentences.

        Raises:
            InputError: `skip_broken` is off.
        """
        if not self.options.skip_broken:
            raise self.error(cause, f"{remedy} --skip-broken leaves such {self.unit}s out.", line)
        self.log.skipped[self, line] = cause, remedy

    def warn(self, message: str, line: int | None = None, needs_decision: bool = False) -> None:
        """Record a warning about a choice that was made for the user.

        Args:
            message: What was chosen and how to change it. It follows the location and a colon.
            line: None where it is about the whole source.
            needs_decision: The data cannot show whether the choice is right.
        """
        warning = f"{self.at(line)}: {message}"
        self.log.warnings[warning] = None
        if needs_decision:
            self.log.decisions.add(warning)

    def leave_out(self, reason: str) -> None:
        """Warn that the whole source is left out.

        Args:
            reason: A clause such as "it is empty".
        """
        self.log.warnings[f"{self.label} is left out, as {reason}."] = None


def how_to_set(assignment: str) -> str:
    """Return a message's words for setting an option that has no flag, such as `header = false`."""
    return f"set {assignment} under [read] in a description file"


def quote(text: str) -> str:
    """Return a text in quotes, for a message.

    Args:
        text: It is cut to 60 characters.
    """
    return repr(text if len(text) <= 60 else text[:59] + "…")
