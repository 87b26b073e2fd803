"""Times this process's backend for `richscan bench`. Messages come in as JSON, and rows go out."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import richscan

_CHUNK = 16
# With fewer entries, the time would be mostly that of opening the file.
_FEWEST_ENTRIES = 2000
_ROUNDS = 3
_SHORTEST_ROUND = 0.03

# The seconds for one unit, and a digest of each input's result.
Row = tuple[float, list[int]]


def _rows(texts: list[str], path: Path) -> dict[str, Row]:
    chunks = [[text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK)] for text in texts]
    entries = texts * -(-_FEWEST_ENTRIES // len(texts))
    path.write_text(
        "".join(json.dumps({"role": "assistant", "content": t}) + "\n" for t in entries)
    )
    return {
        "scan, per message": _row(richscan.scan, texts, len(texts)),
        "parse, per message": _row(richscan.parse, texts, len(texts)),
        "Stream, per chunk": _row(_stream, chunks, sum(map(len, chunks))),
        "scan_archive, per message": _row(_scan_archive, [path.name], len(entries)),
    }


def _stream(chunks: list[str]) -> object:
    """The text is joined, since the backends may release it in different pieces."""
    stream, pieces = richscan.Stream(), list[str]()
    for segment in [segment for chunk in chunks for segment in stream.feed(chunk)] + stream.close():
        if isinstance(segment, str):
            pieces.append(segment)
        elif isinstance(segment, richscan.Retraction):
            pieces.clear()
    return "".join(pieces), stream.reply


def _scan_archive(path: str) -> object:
    return list(richscan.scan_archive(path, jobs=1))


def _row(read: Callable[[Any], object], inputs: Sequence[object], units: int) -> Row:
    def seconds() -> float:
        passes, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < _SHORTEST_ROUND or not passes:
            for item in inputs:
                read(item)
            passes += 1
        return elapsed / passes

    digests = [crc32(ascii(read(item)).encode()) for item in inputs]
    return statistics.median(seconds() for _ in range(_ROUNDS)) / units, digests


if __name__ == "__main__":
    # Records have their file's name, which must be the same for both backends.
    with TemporaryDirectory() as folder, chdir(folder):
        json.dump(_rows(json.load(sys.stdin), Path("messages.jsonl")), sys.stdout)
