"""Text tables: which character separates the cells, whether quotes enclose them, and the rows."""

from __future__ import annotations

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from hoptrail.ingest.files.formats import bare_name, format_suffix
from hoptrail.ingest.files.limits import MAX_COLUMNS, MAX_LINES_IN_ROW, MAX_TEXT_BYTES, check_width
from hoptrail.ingest.files.text import NOT_TEXT, is_text, read_lines
from hoptrail.ingest.files.unpacking import File
from hoptrail.ingest.tables.grid import Grid, Row

_DELIMITERS = "\t|,;"
_USUAL = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # as Excel reads and writes
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 20_000
_UNCLOSED = (
    "the row cannot be split into columns",
    'Close every quoted value, and double a quote inside one: "a ""b"" c".',
)


@dataclass(eq=False, kw_only=True)
class TextGrid(Grid):
    """A text table, which is read from its file each time.

    Attributes:
        quoted: A quote at the start of a cell encloses it. None takes it as text, unless the
            quotes are well formed and were needed, as in what a spreadsheet writes between tabs.
    """

    file: File
    quoted: bool | None

    def rows(self) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT_BYTES))
        delimiter, quotes = self.delimiter, _Quotes(self.delimiter)
        splitter = None if delimiter == " " else delimiter
        lines = enumerate(read_lines(self.file), 1)
        again: deque[tuple[int, str]] = deque()
        while entry := (again.popleft() if again else next(lines, None)):
            number, line = entry
            if number == 1 and _SEPARATOR_LINE.fullmatch(line):
                continue
            if len(line) > MAX_COLUMNS and '"' not in line:
                check_width(self.origin, number, line.count(delimiter) + 1)
            if line[0] == "\ufeff":  # files joined end to end have marks in the middle
                line = line[1:]
            if '"' in line and (self.quoted or (self.quoted is None and quotes.needed(line))):
                line = quotes.whole_row(line, lines, again)
                if not line:
                    self.origin.reject_line(number, *_UNCLOSED)
                    continue
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                check_width(self.origin, number, len(cells))
            else:
                cells = line.split(splitter)
            if ("\0" in line or not line.isascii()) and not is_text(line):
                self.origin.reject_line(number, *NOT_TEXT)
            elif any(cells := list(map(str.strip, cells))):
                yield number, cells


def text_grid(file: File, delimiter: str | None = None, quoted: bool | None = None) -> TextGrid:
    """A text table. What neither the caller nor an option gives is judged from the first lines."""
    options = file.origin.options
    first = islice((line for line in read_lines(file) if line.strip()), _SAMPLE_LINES)
    lines = [line[:_SAMPLE_CHARACTERS] for line in first]
    stated = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    lines = lines[1:] if stated else lines
    delimiter = options.delimiter or delimiter or (stated[1] if stated else None)
    if delimiter is None or delimiter in '"\r\0':
        usual = _USUAL.get(format_suffix(file.path))
        delimiter = max(_DELIMITERS, key=lambda mark: (_best_fit(lines, mark), mark == usual))
    if options.quoted is not None:
        quoted = options.quoted
    elif quoted is None and (delimiter in ",; " or _needs_quotes(lines, delimiter)):
        quoted = True
    name = bare_name(file.path)
    return TextGrid(
        file.origin, file.path, name, (), file.listed, None, delimiter, file=file, quoted=quoted
    )


class _Quotes:
    """Where a quoted row ends. `csv` alone refuses padding after a quote, or else never objects."""

    def __init__(self, delimiter: str) -> None:
        mark = re.escape(delimiter)
        inside = '(?:[^"]++|"")*+'
        pad = "" if delimiter == " " else " *+"
        cell = rf'(?: *+"{inside}"{pad}|(?! *")[^{mark}\r\n]*+)'
        self._row = re.compile(rf'(?:{cell}{mark})*+(?:{cell}\s*|(?P<open> *"{inside}))')
        self._needed = re.compile(rf'(?:^|{mark})"[^"{mark}]*+(?:""|{mark})')

    def needed(self, line: str) -> bool:
        row = self._row.fullmatch(line)
        return bool(row and not row["open"] and self._needed.search(line))

    def whole_row(
        self, line: str, lines: Iterator[tuple[int, str]], again: deque[tuple[int, str]]
    ) -> str:
        """The row that starts with a line. If it is broken: "", and its other lines go `again`."""
        taken: list[tuple[int, str]] = []
        length = len(line)
        row = self._row.fullmatch(line)
        while row and row["open"] and length <= MAX_TEXT_BYTES and len(taken) < MAX_LINES_IN_ROW:
            entry = again.popleft() if again else next(lines, None)
            if entry is None:
                break
            taken.append(entry)
            length += len(entry[1])
            row = self._row.fullmatch('"' + entry[1])
        if row and not row["open"]:
            return line + "".join(text for _, text in taken) if taken else line
        again.extendleft(reversed(taken))
        return ""


def _widths(lines: Sequence[str], delimiter: str, quoted: bool) -> list[int]:
    if not quoted:
        return [line.count(delimiter) + 1 for line in lines]
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return [len(row) for row in rows]
    except csv.Error:
        return []


def _fit(widths: Sequence[int]) -> tuple[float, bool]:
    """The share of rows that agree on a number of columns, and whether that is three."""
    counts = Counter(width for width in widths if width > 1)
    # Two columns are often one comma in a text.
    shares = [
        (n / len(widths) * (0.7 if width == 2 else 1), width == 3) for width, n in counts.items()
    ]
    return max(shares, default=(0.0, False))


def _best_fit(lines: Sequence[str], delimiter: str) -> tuple[float, bool]:
    quoted = delimiter in ",;" or _needs_quotes(lines, delimiter)
    if not quoted:
        # Bars inside the quoted cells of a comma file separate nothing.
        lines = [re.sub(r'(?<![^,;])"[^"]*"(?![^,;\r\n])', "", line) for line in lines]
    return _fit(_widths(lines, delimiter, quoted))


def _needs_quotes(lines: Sequence[str], delimiter: str) -> bool:
    """Whether a program has put quotes round every text, or round cells of several lines."""
    if all(line.startswith('"') for line in lines) and any(
        f'"{delimiter}' in line for line in lines
    ):
        return True
    return _fit(_widths(lines, delimiter, True))[0] == 1 > _fit(_widths(lines, delimiter, False))[0]
