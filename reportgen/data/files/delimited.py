"""CSV and its kin. Arrow reads a regular file; the csv module reads the rest, and finds the faulty line."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from reportgen.data.cells.text import folded, tidy
from reportgen.data.files.foot import MOST_FOOT_ROWS, SUMMARY_WORD
from reportgen.data.files.grid import blank_rows, table_of_columns, table_of_records
from reportgen.data.files.header import HEAD_RECORDS, Header, Record, find_header, names_found
from reportgen.data.files.request import Request
from reportgen.data.files.totals import LABEL_COLUMNS, may_have_subtotals
from reportgen.data.limits import LONGEST_LINE
from reportgen.data.table import Notation, Table
from reportgen.errors import InputError

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "whitespace": " ", "comma": ",", "semicolon": ";"}
_SEP_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n?|\n")
_SNIFFED_BYTES = 2**18
_HEAD_CELLS = 20_000


@dataclass(frozen=True)
class _Text:
    content: bytes
    separator: str
    skipped: int
    """Lines at the top that are not to be read at all."""
    request: Request

    @cached_property
    def has_quoting(self) -> bool:
        """Tab-separated text often has none: each line is then a row, and a lone quote is a character."""
        if self.separator != "\t" or b'"' not in self.content:
            return True
        lines = [line for line in self.content.splitlines()[self.skipped :] if line]
        is_even = len({line.count(b"\t") for line in lines}) == 1
        return not (is_even and any(line.count(b'"') % 2 for line in lines))

    def records(self) -> Iterator[Record]:
        """Every record but the blank lines."""
        csv.field_size_limit(2**31 - 1)
        stream = io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8", errors="replace", newline="")
        is_spaced = self.separator == " "
        pending: dict[int, str] = {}

        def lines() -> Iterator[str]:
            numbered = enumerate(iter(partial(stream.readline, LONGEST_LINE), ""), 1)
            for number, line in islice(numbered, self.skipped, None):
                if len(line) == LONGEST_LINE:
                    message = f"a line has more than {LONGEST_LINE:,} characters, the limit"
                    raise self.request.error(message, "give each row a line", number)
                if pending or not line.isspace():
                    pending[number] = line.strip().replace("\t", " ") + "\n" if is_spaced else line
                    yield pending[number]

        quote = '"' if self.has_quoting else None
        for cells in csv.reader(lines(), delimiter=self.separator, skipinitialspace=True, quotechar=quote):
            if len(pending) > 1:
                self._check_quotes(list(pending.values()), min(pending))
            yield Record(min(pending), max(pending), cells)
            pending.clear()

    def head(self) -> list[Record]:
        head: list[Record] = []
        for record in self.records():
            self.request.check_width(len(record.cells))
            tidied = record._replace(cells=[tidy(cell) for cell in record.cells])
            if tidied.filled:
                head.append(tidied)
            if len(head) == HEAD_RECORDS or (len(head) > 10 and len(head) * len(record.cells) > _HEAD_CELLS):
                break
        return head

    def _check_quotes(self, lines: list[str], line: int) -> None:
        """A stray quote swallows the rows below it, so a cell of several lines must be quoted by the book."""
        try:
            list(csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            mend = 'close the quote; inside a quoted cell, write a quote twice: "5"" disk"'
            raise self.request.error("a quote opens here and is not closed properly", mend, line) from None


def read_delimited(content: bytes, request: Request) -> Table:
    text = _with_separator(content, request)
    head = text.head()
    header = find_header(head, request)
    # Semicolons are the custom where the comma marks decimals, so there 1.234 may well be a thousand.
    notation = request.notation((cell for record in head for cell in record.cells), text.separator != ";")
    table = _read_regular(text, header, notation)
    if table is None:
        table = table_of_records(text.records(), header, notation, request)
    separator = _SEPARATORS.get(text.separator, f'"{text.separator}"')
    comma = ["decimal commas"] if notation.likely_decimal == "," else []
    return table.described_as(f"separated by {separator}", *comma)


def _with_separator(content: bytes, request: Request) -> _Text:
    declared = _SEP_LINE.match(content)
    skipped = max(request.options.skip_rows or 0, int(bool(declared)))
    stated = request.options.separator or (declared[1].decode(errors="replace") if declared else None)
    if stated:
        separator = _SEPARATOR_NAMES.get(stated.lower(), stated)
        if len(separator) != 1 or separator in '"\r\n':
            raise request.error(f'"{stated}" cannot be a separator', "give one character, or tab, or space")
        return _Text(content, separator, skipped, request)
    offset = _offset(content, skipped)
    start = content[offset : offset + _SNIFFED_BYTES]
    fits = {separator: _fit(_Text(start, separator, 0, request)) for separator in _SEPARATORS}
    if any(share > 0.5 for separator, (_, share) in fits.items() if separator != " "):
        del fits[" "]
    best = max(fits, key=fits.__getitem__)
    return _Text(content, best if fits[best][1] else ",", skipped, request)


def _fit(text: _Text) -> tuple[int, float]:
    """How many of the spec's names a separator brings to light, and the share of rows that it cuts alike."""
    head: list[Record] = []
    try:
        for record in islice(text.records(), HEAD_RECORDS):
            if record.filled:
                head.append(record)
    except InputError:
        pass  # a broken quote, or one that the sample cuts short, is for the full reading to judge
    split = [record for record in head if len(record.cells) > 1]
    if not split:
        return 0, 0
    found = max(names_found(record, text.request) for record in split)
    return found, max(Counter(len(record.cells) for record in split).values()) / len(head)


def _read_regular(text: _Text, header: Header, notation: Notation) -> Table | None:
    """The table, if each line is a row with the header's number of cells."""
    content, request = text.content, text.request
    start = _offset(content, header.last_line)
    quoted = content.find(b'"', start) >= 0
    if text.separator == " " or not text.separator.isascii() or not text.has_quoting:
        return None
    # Arrow takes a quote after padding for a part of the value.
    padded_quote = re.compile(rb' "(?<=[%s\n ] ")' % re.escape(text.separator.encode()))
    if quoted and padded_quote.search(content, start):
        return None
    everything = list(range(len(header.names)))
    wanted = [at for at in everything if request.wants(header.names[at])]
    if len(wanted) < 2 or SUMMARY_WORD.search(_last_lines(content)):
        wanted = everything
    elif may_have_subtotals(content, start):
        wanted = sorted({*wanted, *everything[:LABEL_COLUMNS]})
    numeric = {at for at in wanted if folded(header.names[at]) in request.numeric}
    columns = None
    if numeric and notation.likely_decimal != "," and (notation.likely_decimal or notation.point_is_usual):
        columns = _parse(text, start, len(everything), wanted, numeric)
    columns = columns or _parse(text, start, len(everything), wanted, set())
    if columns is None:
        return None
    count = len(columns[wanted[0]])
    if quoted and count != _count_lines(content, start):
        return None
    if wanted != everything and _has_gaps(columns, count):
        # Only the other columns can tell an empty row or a footnote from a row with gaps.
        columns = _parse(text, start, len(everything), everything, set())
    lines = np.arange(count) + header.last_line + 1
    return table_of_columns(columns, lines, header, notation, request) if columns else None


def _has_gaps(columns: dict[int, pa.ChunkedArray], count: int) -> bool:
    last_cells = [cells[count - 1].as_py() for cells in columns.values() if count]
    return None in last_cells or "" in last_cells or bool(blank_rows(columns.values(), count).any())


def _parse(
    text: _Text, start: int, width: int, wanted: list[int], numeric: set[int]
) -> dict[int, pa.ChunkedArray] | None:
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(text.content)[start : max(start, _end(text.content))]),
            arrow_csv.ReadOptions(column_names=list(map(str, range(width))), block_size=2**24),
            arrow_csv.ParseOptions(delimiter=text.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types={str(at): pa.float64() if at in numeric else pa.string() for at in wanted},
                include_columns=list(map(str, wanted)),
                null_values=[""],
            ),
        )
    except pa.ArrowInvalid:
        return None
    return dict(zip(wanted, table.columns, strict=True))


def _offset(content: bytes, lines: int) -> int:
    """Where the content goes on after this many lines."""
    if not lines:
        return 0
    ends = islice(_LINE_END.finditer(content), lines - 1, None)
    return next((found.end() for found in ends), len(content))


def _end(content: bytes) -> int:
    """Where the content ends, less its last line ends."""
    tail = content[-_SNIFFED_BYTES:]
    return len(content) - len(tail) + len(tail.rstrip(b"\r\n"))


def _last_lines(content: bytes) -> str:
    return b" ".join(content[-_SNIFFED_BYTES:].rstrip().splitlines()[-MOST_FOOT_ROWS:]).decode(
        errors="replace"
    )


def _count_lines(content: bytes, start: int) -> int:
    end = _end(content)
    feeds = content.count(b"\n", start, end)
    if b"\r" not in content:
        return feeds + 1
    return feeds + content.count(b"\r", start, end) - content.count(b"\r\n", start, end) + 1
