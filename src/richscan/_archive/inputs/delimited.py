"""CSV and TSV, also as spreadsheets save them. The header row says what parts the cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from richscan._archive.inputs.header import NoMessages, Row, fields_in
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.streams import MIB
from richscan._archive.problems import BadInput

_DELIMITERS = ",;\t|"
# A title and some notes may stand above the header.
_LINES_TO_HEADER = 20
_LONGEST_HEADER = 1 << 16
_LONGEST_CELL = 256 * MIB
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    fields: dict[str, int]


def delimited_rows(content: Content) -> Iterator[Row | BadInput]:
    """A row's line is the one that it starts on."""
    # The module has one limit for the whole process, and 128 KiB is less than a long message.
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = _lines(content)
    opening = list(islice(lines, _LINES_TO_HEADER))
    if not "".join(opening).strip():
        return
    header = _find_header(opening)
    spaced = header.delimiter + " " in opening[header.line - 1]
    below = chain(opening[header.line :], lines)
    reader = csv.reader(below, delimiter=header.delimiter, skipinitialspace=spaced, strict=True)
    is_utf8 = True
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield _broken(error, line)
            continue
        if is_utf8 and not (text := "".join(cells)).isascii() and _NOT_UTF8.search(text):
            is_utf8 = False
            yield BadInput("not_utf8", "The table is not UTF-8. Save it as CSV UTF-8.", line)
        if any(cell.strip() for cell in cells[len(header.cells) :]):
            message = "The row has more cells than the header. Put its text in quotes."
            yield BadInput("invalid_row", message, line)
        elif any(cells) and cells != header.cells:
            yield Row(line, _by_field(cells, header))


def _lines(content: Content) -> Iterator[str]:
    binary = io.BufferedReader(content.stream)
    text = io.TextIOWrapper(binary, "utf-8-sig", "surrogateescape", newline="")
    while line := text.readline(_LONGEST_CELL + 1):
        if len(line) > _LONGEST_CELL:
            raise _too_long(None)
        yield line


def _find_header(lines: list[str]) -> _Header:
    """Of several, the one with the most columns known. A title may well read `Messages`."""
    headers = [
        _Header(number, delimiter, cells, fields)
        for number, line in enumerate(lines, 1)
        if len(line) < _LONGEST_HEADER
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if (fields := fields_in(cells))
    ]
    if not headers:
        raise NoMessages
    return max(headers, key=lambda h: (len(h.fields), sum(map(bool, h.cells)), len(h.cells)))


def _by_field(cells: list[str], header: _Header) -> dict[str, object]:
    named: dict[str, object] = {f: cells[at] for f, at in header.fields.items() if at < len(cells)}
    is_message = "content" in named and "role" in named
    # A footer, or the rest of a text that lacks its quotes. It is reported if it has a marker.
    return named if is_message or "role" not in header.fields else {"cells": cells}


def _too_long(line: int | None) -> BadInput:
    return BadInput("too_long", f"A row is over the limit of {_LONGEST_CELL // MIB} MiB.", line)


def _broken(error: csv.Error, line: int) -> BadInput:
    if "end of data" in str(error):
        return BadInput("cut_off", "A quote in this row is never closed.", line)
    if "limit" in str(error):
        return _too_long(line)
    return BadInput("invalid_row", "A quote inside a quoted cell must be doubled.", line)
