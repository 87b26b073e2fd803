"""CSV and TSV, also as spreadsheets save them. The header row says what parts the cells."""

import io
import re
from collections.abc import Iterator
from itertools import islice

from richscan._archive.inputs.header import (
    HEADER_BYTES,
    LONGEST_CELL,
    Header,
    NoMessages,
    TableRow,
    csv,
    find_header,
)
from richscan._archive.inputs.open import Content
from richscan._archive.problems import BadInput
from richscan._model.statuses import ProblemReason

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def delimited_rows(content: Content) -> Iterator[TableRow | BadInput]:
    """A row's line is the one that it starts on."""
    if not (head := content.stream.head(HEADER_BYTES)).decode("utf-8-sig", "replace").strip():
        return
    if (header := find_header(head)) is None:
        raise NoMessages
    lines = _lines(content)
    *_, written = islice(lines, header.line)
    spaced = header.delimiter + " " in written
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=spaced, strict=True)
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
            yield BadInput(
                ProblemReason.NOT_UTF8, "The table is not UTF-8. Save it as CSV UTF-8.", line
            )
        if any(cell.strip() for cell in cells[len(header.cells) :]):
            message = "The row has more cells than the header. Put its text in quotes."
            yield BadInput(ProblemReason.INVALID_ROW, message, line)
        elif any(cells) and cells != header.cells:
            yield TableRow(line, _by_field(cells, header))


def _lines(content: Content) -> Iterator[str]:
    binary = io.BufferedReader(content.stream)
    text = io.TextIOWrapper(binary, "utf-8-sig", "surrogateescape", newline="")
    while line := text.readline(LONGEST_CELL + 1):
        if len(line) > LONGEST_CELL:
            raise _too_long(None)
        yield line


def _by_field(cells: list[str], header: Header) -> dict[str, object]:
    named: dict[str, object] = {f: cells[at] for f, at in header.fields.items() if at < len(cells)}
    is_message = "content" in named and "role" in named
    # A footer, or the rest of a text that lacks its quotes. It is reported if it has a marker.
    return named if is_message or "role" not in header.fields else {"cells": cells}


def _too_long(line: int | None) -> BadInput:
    return BadInput(
        ProblemReason.TOO_LONG, f"A row is over the limit of {LONGEST_CELL >> 20} MiB.", line
    )


def _broken(error: Exception, line: int) -> BadInput:
    if "end of data" in str(error):
        return BadInput(ProblemReason.CUT_OFF, "A quote in this row is never closed.", line)
    if "limit" in str(error):
        return _too_long(line)
    return BadInput(
        ProblemReason.INVALID_ROW, "A quote inside a quoted cell must be doubled.", line
    )
