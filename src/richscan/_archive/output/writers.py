"""Records as JSON Lines and CSV. Each writer takes slices of records and a binary file."""

import csv
import io
import json
import re
from collections.abc import Generator, Iterable
from typing import IO, Any, NamedTuple

from richscan._archive.engine.job import Batch
from richscan._core.backend import core
from richscan._core.program import JSON_FIELDS
from richscan._model.records import FIELDS

# A page has this in its head, and a Parquet file in its footer.
MAKER = "richscan result"
_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# Where a cell starts, also for a spreadsheet that splits on semicolons and so heeds no quotes.
_FORMULA = r'(?:\A|(?<=;))(?=[\s"]*+[=+\-@＝＋－＠])'
# One message may have any number of records, so no more than this is formatted at once.
_SLICE_BYTES = 1 << 20


class Slice(NamedTuple):
    """Some of a batch's records."""

    columns: core.Columns
    first: int
    stop: int

    def rows(self, fields: tuple[str, ...]) -> list[tuple[Any, ...]]:
        return self.columns.rows(fields, self.first, self.stop)

    def column(self, field: str) -> list[Any]:
        """With what is held as JSON decoded. Equal values are one object."""
        values = [value for (value,) in self.rows((field,))]
        if field not in JSON_FIELDS:
            return values
        decoded = {value: value and json.loads(value) for value in set(values)}
        return [decoded[value] for value in values]


def slices(batches: Iterable[Batch]) -> Generator[Slice, None, None]:
    for batch in batches:
        first = 0
        while first < len(batch.records):
            stop = batch.records.cut(first, _SLICE_BYTES)
            yield Slice(batch.records, first, stop)
            first = stop


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def printable(text: str) -> str:
    """Text with whatever a terminal would act on spelled out, as `\\x1b`."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def write_json(value: object, file: IO[bytes]) -> None:
    """Indented, with those controls as escapes too. The line breaks are only its layout."""
    written = json.dumps(value, indent=2, ensure_ascii=False)
    written = re.sub(rf"(?!\n){_CONTROLS}", lambda found: f"\\u{ord(found[0]):04x}", written)
    file.write(written.encode() + b"\n")


def write_jsonl(parts: Iterable[Slice], file: IO[bytes], fields: tuple[str, ...] = FIELDS) -> None:
    """Plain ASCII, which any terminal and any line reader takes as it is."""
    for part in parts:
        file.write(part.columns.json_lines(fields, part.first, part.stop))
        file.flush()


def write_csv(parts: Iterable[Slice], file: IO[bytes], fields: tuple[str, ...] = FIELDS) -> None:
    file.write(",".join(fields).encode() + b"\r\n")
    for part in parts:
        text = io.StringIO()
        csv.writer(text).writerows([map(_cell, row) for row in part.rows(fields)])
        file.write(text.getvalue().encode())
        file.flush()


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(value, str):
        return re.sub(_FORMULA, "'", printable(value))
    return value
