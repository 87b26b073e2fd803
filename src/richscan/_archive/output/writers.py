"""Records as JSON Lines and CSV. Each writer takes slices of records and a binary file."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Generator, Iterable
from typing import IO, Any, NamedTuple

from richscan._archive.engine.job import Batch
from richscan._core.backend import core
from richscan._model.records import FIELDS

_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# Where a cell starts, also for a spreadsheet that splits on semicolons and so heeds no quotes.
_FORMULA = re.compile(r'(?:\A|(?<=;))(?=[\s"]*+[=+\-@＝＋－＠])')
# One message may have any number of records, so no more than this is formatted at once.
_SLICE_BYTES = 1 << 20


class Slice(NamedTuple):
    """Some of a batch's records."""

    columns: core.Columns
    first: int
    stop: int

    def rows(self, fields: tuple[str, ...]) -> list[tuple[Any, ...]]:
        return self.columns.rows(fields, self.first, self.stop)


def slices(batches: Iterable[Batch]) -> Generator[Slice, None, None]:
    for batch in batches:
        first = 0
        while first < len(batch.records):
            stop = batch.records.cut(first, _SLICE_BYTES)
            yield Slice(batch.records, first, stop)
            first = stop


def printable(text: str) -> str:
    """Text with whatever a terminal would act on spelled out, as `\\x1b`."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def printable_json(written: str) -> str:
    """JSON with the same controls as escapes. Those that it has raw are only its own layout."""
    return re.sub(rf"(?!\n){_CONTROLS}", lambda found: f"\\u{ord(found[0]):04x}", written)


def write_jsonl(parts: Iterable[Slice], file: IO[bytes]) -> None:
    """Plain ASCII, which any terminal and any line reader takes as it is."""
    for part in parts:
        file.write(part.columns.json_lines(FIELDS, part.first, part.stop))
        file.flush()


def write_csv(parts: Iterable[Slice], file: IO[bytes]) -> None:
    file.write(",".join(FIELDS).encode() + b"\r\n")
    for part in parts:
        text = io.StringIO()
        csv.writer(text).writerows([map(_cell, row) for row in part.rows(FIELDS)])
        file.write(text.getvalue().encode())
        file.flush()


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(value, str):
        return _FORMULA.sub("'", printable(value))
    return value
