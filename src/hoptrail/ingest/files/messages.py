"""Where a problem lies, and whether it stops the import, skips a line or only warns."""

from __future__ import annotations

from dataclasses import dataclass, field

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError


@dataclass
class ReadLog:
    """What to tell the user. A file may be read twice, so each note is kept once.

    Attributes:
        skipped: The cause and remedy of each broken line, by its place and number.
    """

    warnings: dict[str, None] = field(default_factory=dict)
    skipped: dict[tuple[Origin, int], tuple[str, str]] = field(default_factory=dict)

    def skipped_lines(self) -> list[str]:
        """The broken lines in order, each with its place and cause."""
        keys = sorted(self.skipped, key=lambda key: (key[0].label, key[1]))
        return [f"{origin.at(line)}: {self.skipped[origin, line][0]}" for origin, line in keys]


@dataclass(frozen=True, eq=False)
class Origin:
    """A file, sheet or object in memory, as messages call it, with the options that apply to it."""

    label: str
    options: ReadOptions
    log: ReadLog
    unit: str = "line"

    def at(self, line: int | None) -> str:
        """The place, or one of its lines, in words."""
        return self.label if line is None else f"{self.label}, {self.unit} {line}"

    def error(self, cause: str, remedy: str, line: int | None = None) -> InputError:
        """The error to raise for a problem that skipping a line would not solve."""
        return InputError(f"{self.at(line)}: {cause}.\n{remedy}")

    def reject_line(self, line: int, cause: str, remedy: str) -> None:
        """Stop at a broken line, or with `skip_broken` note it for the caller to pass over."""
        if not self.options.skip_broken:
            raise self.error(cause, f"{remedy} --skip-broken leaves such {self.unit}s out.", line)
        self.log.skipped[self, line] = cause, remedy

    def warn(self, message: str, line: int | None = None) -> None:
        """Note something that was decided for the user."""
        self.log.warnings[f"{self.at(line)}: {message}"] = None

    def leave_out(self, reason: str) -> None:
        """Note that the whole place is passed over."""
        self.log.warnings[f"{self.label} is left out, as {reason}."] = None


def how_to_set(assignment: str) -> str:
    """How a message names an option that has no flag."""
    return f"set {assignment} under [read] in a description file"


def quote(text: str) -> str:
    """A cell as a message quotes it."""
    return repr(text if len(text) <= 60 else text[:59] + "…")
