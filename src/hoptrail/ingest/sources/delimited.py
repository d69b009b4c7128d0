"""Delimited text, such as CSV and TSV, as a grid."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from hoptrail.ingest.files.formats import bare_name
from hoptrail.ingest.files.limits import (
    MAX_COLUMNS,
    MAX_LINES_IN_ROW,
    MAX_TEXT_BYTES,
    check_width,
    too_long,
)
from hoptrail.ingest.files.text import NOT_TEXT, is_text, read_lines
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.tables.grid import Grid, Row

_DELIMITERS = ("\t", "|", ";", ",")
# Only double quotes enclose a cell and nothing escapes one, so other such marks are hidden
# from the sniffer, as is NUL, which it refuses.
_OTHER_QUOTES = str.maketrans("'~\\\0", "xxxx")
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n\0])"?[,;\t]*\s*', re.IGNORECASE)  # Excel's
_SEMICOLON_ROW = re.compile(r'(?=[^"]*;\S)(?:[^,]++|, )*+')
_ALWAYS_QUOTED = ",; "  # between other delimiters, a quote may be text
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 100_000  # the sniffer refuses a cell of over 131,072
_UNCLOSED = (
    "the row cannot be split into columns",
    'Close every quoted value, and double a quote inside one: "a ""b"" c".',
)


@dataclass(eq=False, kw_only=True)
class TextGrid(Grid):
    """A delimited text file, which is read again each time that its rows are asked for.

    Attributes:
        quoted: Whether a quote at the start of a cell encloses it. With None it does so only in a
            well-formed row that needs the quotes, as a spreadsheet writes them between tabs.
        quote: The character that encloses cells.
    """

    file: File
    quoted: bool | None
    quote: str = '"'

    def rows(self) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_BYTES))
        delimiter, quote = self.delimiter, self.quote
        quotes = _QuotedRows(self.file, delimiter, quote)
        splitter = None if delimiter == " " else delimiter
        lines = read_lines(self.file)
        pending: deque[tuple[int, str]] = deque()
        while entry := (pending.popleft() if pending else next(lines, None)):
            number, line = entry
            if number == 1 and _SEPARATOR_LINE.fullmatch(line):
                continue
            if len(line) > MAX_COLUMNS and quote not in line:
                check_width(self.origin, line.count(delimiter) + 1, number)
            if line[0] == "\ufeff":  # files joined end to end have marks in the middle
                line = line[1:]
            if quote in line and (self.quoted or (self.quoted is None and quotes.needed(line))):
                line = quotes.whole_row(number, line, lines, pending)
                if not line:
                    self.origin.reject_line(number, *_UNCLOSED)
                    continue
                cells = quotes.split(line)
                check_width(self.origin, len(cells), number)
            else:
                cells = line.split(splitter)
            if ("\0" in line or not line.isascii()) and not is_text(line):
                self.origin.reject_line(number, *NOT_TEXT)
            elif any(cells := list(map(str.strip, cells))):
                yield number, cells


def text_grid(
    file: File, delimiter: str | None = None, quoted: bool | None = None, quote: str | None = None
) -> TextGrid:
    """Open a delimited text file as a grid.

    Args:
        file: Its `delimiter`, `quoted` and `quote` options override the other arguments.
        delimiter: None takes it from a `sep=` line, or else sniffs it from the first lines.
        quoted: Whether quotes enclose cells. None decides by the delimiter and the first lines.
        quote: The character that encloses cells, if it is not the double quote.

    Returns:
        A grid that reads the file again each time that its rows are asked for.
    """
    options = file.origin.options
    filled = (line[:_SAMPLE_CHARACTERS] for _, line in read_lines(file) if line.strip())
    lines = list(islice(filled, _SAMPLE_LINES))
    delimiter = options.delimiter or delimiter
    if lines and (stated := _SEPARATOR_LINE.fullmatch(lines[0])):
        delimiter, lines = delimiter or stated[1], lines[1:]
    quoted = quoted if options.quoted is None else options.quoted
    if (quote := options.quote or quote) and quoted is None:
        quoted = True
    if delimiter is None or (quoted is None and delimiter not in _ALWAYS_QUOTED):
        delimiter, enclosing = _sniff(
            [line.replace(quote or '"', '"') for line in lines], delimiter
        )
        quoted = (enclosing or None) if quoted is None else quoted
    if quoted is None and delimiter in _ALWAYS_QUOTED:
        quoted = True
    name = bare_name(file.path)
    return TextGrid(
        file.origin,
        file.path,
        name,
        (),
        file.discovered,
        None,
        delimiter,
        file=file,
        quoted=quoted,
        quote=quote or '"',
    )


def _sniff(lines: Sequence[str], delimiter: str | None) -> tuple[str, bool]:
    """Ask CleverCSV for the delimiter, and whether quotes enclose cells throughout the file."""
    from clevercsv import Detector

    # A tab or bar on every line is the delimiter. Commas may be text: `Lee, Ann|knows|Wu, Bo`.
    everywhere = [mark for mark in "\t|" if all(mark in line for line in lines)]
    # So is a semicolon, where only the commas have a space after them, as in prose.
    if not everywhere and all(map(_SEMICOLON_ROW.fullmatch, lines)):
        everywhere = [";"]
    candidates = [delimiter] if delimiter else everywhere or _DELIMITERS
    sample = "".join(lines)[:_SAMPLE_CHARACTERS].encode(errors="replace").decode()
    dialect = Detector().detect(sample.translate(_OTHER_QUOTES), delimiters=candidates)
    # Quotes round a title here and there are text. A program quotes every row, or line breaks.
    throughout = all(line[0] == '"' for line in lines) or any(line.count('"') % 2 for line in lines)
    enclosing = bool(dialect and dialect.quotechar and throughout)
    return (dialect and dialect.delimiter) or candidates[0], enclosing


class _QuotedRows:
    """Finds where a quoted row ends, checks it, and splits it.

    `csv` only splits: when strict it refuses padding after a quote, and otherwise it lets an
    unclosed quote swallow the rows below.
    """

    def __init__(self, file: File, delimiter: str, quote: str) -> None:
        mark, end = re.escape(delimiter), re.escape(quote)
        inside = f"(?:[^{end}]++|{end}{end})*+"
        pad = "" if delimiter == " " else " *+"
        cell = rf"(?: *+{end}{inside}{end}{pad}|(?! *{end})[^{mark}\r\n]*+)"
        self._origin, self._quote = file.origin, quote
        self._ahead, self._ahead_at = read_lines(file), 0
        self._row = re.compile(rf"(?:{cell}{mark})*+(?:{cell}\s*|(?P<open> *{end}{inside}))")
        self._needed = re.compile(rf"(?:^|{mark}){end}[^{end}{mark}]*+(?:{end}{end}|{mark})")
        # One reader, fed a row at a time, is quicker than one for each row.
        self._fed: list[str] = []
        self._reader = csv.reader(
            iter(self._fed.pop, None), delimiter=delimiter, quotechar=quote, skipinitialspace=True
        )

    def split(self, row: str) -> list[str]:
        """Return the cells of a result of `whole_row`."""
        self._fed.append(row)
        return next(self._reader)

    def needed(self, line: str) -> bool:
        """Return whether a line is a whole row that quotes a delimiter or a doubled quote."""
        row = self._row.fullmatch(line)
        return bool(row and not row["open"] and self._needed.search(line))

    def whole_row(
        self,
        number: int,
        line: str,
        lines: Iterator[tuple[int, str]],
        pending: deque[tuple[int, str]],
    ) -> str:
        """Return the row that starts with a line, or "" if it is broken.

        The later lines of a broken row go back into `pending`, to be read as rows of their own.

        Raises:
            InputError: The row is well formed, but over a limit.
        """
        row = self._row.fullmatch(line)
        if row and not row["open"]:
            return line
        taken: list[tuple[int, str]] = []
        length = len(line)
        while row and row["open"] and length <= MAX_TEXT_BYTES and len(taken) < MAX_LINES_IN_ROW:
            entry = pending.popleft() if pending else next(lines, None)
            if entry is None:
                break
            taken.append(entry)
            length += len(entry[1])
            row = self._row.fullmatch(self._quote + entry[1])
        if row and not row["open"]:
            return line + "".join(text for _, text in taken)
        is_cut = length > MAX_TEXT_BYTES or len(taken) >= MAX_LINES_IN_ROW
        if row and is_cut and (end := self._closing_line(number + len(taken))):
            if length > MAX_TEXT_BYTES:
                raise too_long(self._origin, "the row", number)
            raise self._origin.error(
                f"the row runs to line {end}, and the limit is {MAX_LINES_IN_ROW:,} lines in a row",
                "Shorten its quoted cell, or save the table as Parquet.",
                number,
            )
        pending.extendleft(reversed(taken))
        return ""

    def _closing_line(self, after: int) -> int | None:
        """Return where a row that is still open after a line ends, or None if it is broken.

        A second reader looks ahead, and only ever moves on, so that no line has to be held.
        """
        if self._ahead_at > after:
            return None
        for number, line in self._ahead:
            self._ahead_at = number
            if number > after and self._quote in line:
                row = self._row.fullmatch(self._quote + line)
                if not (row and row["open"]):
                    return number if row else None
        return None
