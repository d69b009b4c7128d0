"""Parse XML within the limits, and without fetching anything."""

from __future__ import annotations

import re
from collections.abc import Callable
from xml.parsers import expat

from hoptrail.ingest.files import limits
from hoptrail.ingest.files.text import utf8_chunks
from hoptrail.ingest.files.unpacking import File

_REFERENCE = re.compile(r"&([^;&\s]+);")


class XmlReader:
    """A streaming XML parser that enforces the limits. Subclasses override `start` and `end`."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._parser = expat.ParserCreate("utf-8")
        self._depth = 0
        self._last_tag = 0
        self._entities = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)

    @property
    def line(self) -> int:
        """The line that is being read."""
        return self._parser.CurrentLineNumber

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """Handle an opening tag, given without its namespace prefix."""

    def end(self, tag: str) -> None:
        """Handle a closing tag, given without its namespace prefix."""

    def read(self, text: Callable[[str], object] | None = None) -> None:
        """Parse the whole file.

        Args:
            text: Called with each piece of text between tags.

        Raises:
            InputError: The XML is invalid, is over a limit, or has an external entity.
        """
        parser = self._parser
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = text
        parser.EntityDeclHandler = self._entity
        given = 0
        try:
            for chunk in utf8_chunks(self.file):
                parser.Parse(chunk)
                given += len(chunk)
                if given - self._last_tag > limits.MAX_TEXT_BYTES:
                    raise limits.too_long(self.file.origin, "a tag or a text", self.line)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self.file.origin.error(
                f"this is not valid XML ({expat.ErrorString(error.code)})",
                "Correct the line, or export the file again.",
                error.lineno,
            ) from error

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._last_tag = self._parser.CurrentByteIndex
        if self._depth > limits.MAX_NESTING:
            raise limits.too_deep(self.file.origin, self.line)
        self.start(tag.rpartition(":")[2], attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self.end(tag.rpartition(":")[2])

    def _entity(self, name: str, _parameter: bool, value: str | None, *_: str | None) -> None:
        """Refuse an external or long entity. Ontologies abbreviate namespaces as short ones."""
        remedy = "Write out its text where it is used, and remove its declaration."
        if value is None:
            cause = f"the entity {name!r} lies outside the file, and hoptrail fetches nothing"
            raise self.file.origin.error(cause, remedy, self.line)
        names = _REFERENCE.findall(value)
        length = len(value) + sum(self._entities.get(other, limits.MAX_ENTITY) for other in names)
        if length > limits.MAX_ENTITY:
            cause = f"the entity {name!r} is over the limit of {limits.MAX_ENTITY:,} characters"
            raise self.file.origin.error(cause, remedy, self.line)
        self._entities[name] = length
