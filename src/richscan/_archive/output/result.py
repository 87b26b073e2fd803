"""The file that takes a run's result. It replaces only an earlier result of richscan's."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO

from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.output import files, places
from richscan._archive.output.writers import MAKER

_OPENINGS = (
    rb'\{"file":"(?:[^"\\]|\\.)*","line":\d+,"(?:byte_start|session)":',  # JSON Lines
    rb"file,line,(?:byte_start|session),",  # CSV
    rb"   line  (?:kind|time \(UTC\))  ",  # Tables
    rb"(?:[a-z_]+ {2,})+(?:count\n|replies  )",
    rb'\{\n  "total": \d+,\n  "[a-z_,]+": \[',  # Counts as JSON
    rb"(?s)<!doctype html>.*" + MAKER.encode(),
    rb"\Z",  # No rows, compressed.
)
_STEP = 1 << 20


class ResultKept(FileExistsError):
    pass


class ResultFile:
    """Refuses at once to take another file's place."""

    def __init__(self, path: str, inputs: Inputs, force: bool) -> None:
        self._path, self._inputs = path, inputs
        size = places.size_of(path)
        is_replaceable = not size or _is_result(InputFile(path, size))
        # A second run finds the first one's result, if that lies in a folder of its input.
        if is_replaceable and size is not None:
            identity = places.identity_of(path)
            for file in [file for file in inputs.files if file.root and file.identity == identity]:
                inputs.files.remove(file)
                inputs.left_out.append(LeftOut(file.name, "the output"))
        places.refuse_inputs([path], inputs)
        if not (is_replaceable or force):
            raise FileExistsError(
                f"{path} exists and is no result of richscan's; choose another name, or add --force"
            )

    @contextmanager
    def open(self, failed: Callable[[], bool]) -> Iterator[IO[bytes]]:
        """An earlier result stays if the run had nothing to read, or has `failed` by its end."""
        path, sources = self._path, self._inputs.files
        with files.whole_file(path, sources, places.ending_and_compression(path)[1]) as file:
            yield file
            if (failed() or not sources) and places.size_of(path):
                raise ResultKept(f"{path} is left as it was, since nothing could be read")


def _is_result(file: InputFile) -> bool:
    with closing(contents(file)) as opened:
        content = next(opened, None)
        if not isinstance(content, Content) or content.packed:
            return False
        if content.format != "parquet":
            return any(re.match(opening, content.stream.first) for opening in _OPENINGS)
        tail = b""
        while more := content.stream.read(_STEP):
            tail = tail[-_STEP:] + more
        return MAKER.encode() in tail
