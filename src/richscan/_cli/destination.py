"""Where a command's result goes, and in which format: `--output` and `--format` together."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

from richscan._archive.inputs.discover import Inputs
from richscan._archive.output import places
from richscan._archive.output.arrow import write_parquet
from richscan._archive.output.writers import Slice, write_csv, write_jsonl
from richscan._cli.arguments import FORMATS, UsageError
from richscan._cli.process import widen_pipe
from richscan._model.records import FIELDS
from richscan._model.reply_rows import REPLY_FIELDS

# A file with one of these extensions is expected to have that format. Only `--format` can put
# another format into it.
_PROMISES = (
    "7z arrow avro csv db doc docx duckdb feather html jpg jsonl numbers ods orc parquet pdf png "
    "sqlite svg tar tgz tsv xls xlsb xlsm xlsx xml yaml yml zip"
)
_SYNONYMS = {"htm": "html", "ndjson": "jsonl"}


class Destination:
    def __init__(self, output: str | None, force: bool = False) -> None:
        self._force = force
        self._file: Any = None
        is_standard = output in (None, "-") or places.descriptor_of(output or "") == 1
        self._path = None if is_standard else output
        if is_standard and sys.__stdout__ is None:
            raise UsageError("standard output is closed")
        self.is_terminal = is_standard and sys.stdout.isatty()
        self._ending = places.ending_and_compression(self._path or "")[0]

    def format(self, asked: str | None, formats: Sequence[str], default: str) -> str:
        named = _SYNONYMS.get(self._ending, self._ending)
        if asked or named in formats:
            return asked or named
        if named in _PROMISES.split():
            raise UsageError(
                f"{self._path}: this command writes no .{self._ending} file; choose another name"
                + f", or say what to write with --format {'|'.join(formats)}" * (len(formats) > 1)
            )
        return default

    def rows_format(self, asked: str | None) -> str:
        format = self.format(asked, FORMATS, "table" if self.is_terminal else "jsonl")
        if format == "parquet" and self.is_terminal:
            raise UsageError("Parquet is not for a terminal; add --output FILE")
        return format

    def keep_apart_from(self, inputs: Inputs) -> None:
        if self._path is None:
            places.leave_out_own_output(sys.stdout, inputs)
            widen_pipe(sys.stdout)
        else:
            from richscan._archive.output.result import ResultFile  # It loads every compressor.

            self._file = ResultFile(self._path, inputs, self._force)

    def open(self, failed: Callable[[], bool]) -> AbstractContextManager[IO[bytes]]:
        return self._file.open(failed) if self._file else nullcontext(sys.stdout.buffer)


def write_rows(noun: str, format: str, parts: Iterable[Slice], file: IO[bytes]) -> None:
    if format == "table":
        from richscan._cli.views import TABLES  # It loads rich.

        TABLES[noun](parts, file)
    else:
        write = {"jsonl": write_jsonl, "csv": write_csv, "parquet": write_parquet}[format]
        write(parts, file, REPLY_FIELDS if noun == "reply" else FIELDS)
