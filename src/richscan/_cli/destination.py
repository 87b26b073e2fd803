"""Where a command's result goes, and in which format: `--output` and `--format` together."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.output import files
from richscan._archive.output.earlier import require_replaceable
from richscan._cli.arguments import FORMATS, UsageError
from richscan._cli.process import widen_pipe

# A name with one of these promises a format, so it never gets another unasked.
_PROMISES = (
    "7z arrow avro csv db doc docx duckdb feather html jpg jsonl numbers ods orc parquet pdf png "
    "sqlite svg tar tgz tsv xls xlsb xlsm xlsx xml yaml yml zip"
)
_SYNONYMS = {"htm": "html", "ndjson": "jsonl"}


class Destination:
    def __init__(self, output: str | None, force: bool = False) -> None:
        self._force = force
        self._sources: list[InputFile] = []
        is_standard = output in (None, "-") or files.descriptor_of(output or "") == 1
        self._path = None if is_standard else output
        if is_standard and sys.__stdout__ is None:
            raise UsageError("standard output is closed")
        self.is_terminal = is_standard and sys.stdout.isatty()
        self._ending, self._compression = files.ending_and_compression(self._path or "")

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
        self._sources = inputs.files
        if self._path is None:
            files.leave_out_own_output(sys.stdout, inputs)
        else:
            files.refuse_inputs([self._path], inputs)
            if not self._force:
                require_replaceable(self._path)

    @contextmanager
    def open(self, failed: Callable[[], bool]) -> Iterator[IO[bytes]]:
        """An earlier result stays if the run had nothing to read, or has `failed` by its end."""
        if self._path is None:
            widen_pipe(sys.stdout)
            yield sys.stdout.buffer
            return
        with files.whole_file(self._path, self._sources, self._compression) as file:
            yield file
            if (failed() or not self._sources) and files.size_of(self._path):
                raise UsageError(f"{self._path} is left as it was, since nothing could be read")
