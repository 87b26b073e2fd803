"""Writes a set of transcripts again and again, up to a size, and keeps the result."""

import gzip
import re
import shutil
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MARKERS = ("[[", "[embed", "media:")

_SUFFIXES = {"folder": "", "file": ".jsonl", "gzip": ".jsonl.gz", "zstd": ".jsonl.zst"}
_ENCODERS = {"file": bytes, "gzip": gzip.compress, "zstd": zstd.compress}
_MARKED_LINE = re.compile(b"(?:%s).*" % "|".join(map(re.escape, MARKERS)).encode())


class Archive(NamedTuple):
    """What is on disk, and what each reader must find in it. Sizes are before compression."""

    path: Path
    size: int
    records: int
    lines: int
    marked_lines: int
    longest_line: int
    copies: int


def build(home: Path, files: list[bytes], records: int, size: int, form: str) -> Archive:
    """`form` is `folder`, `file`, `gzip` or `zstd`. An archive that is there already is reused."""
    joined = b"".join(files)
    copies = max(round(size / len(joined)), 1)
    path = home / f"{zlib.crc32(joined):08x}-x{copies}{_SUFFIXES[form]}"
    if not path.exists():
        draft = home / "unfinished"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        if form == "folder":
            _write_folder(draft / path.name, files, copies)
        else:
            block = _ENCODERS[form](joined)
            with (draft / path.name).open("wb") as file:
                file.writelines([block] * copies)
        (draft / path.name).rename(path)
    lines = [len(line) for line in joined.split(b"\n")[:-1]]
    marked = len(_MARKED_LINE.findall(joined.lower()))
    counts = (count * copies for count in (len(joined), records, len(lines), marked))
    return Archive(path, *counts, max(lines), copies)


def _write_folder(path: Path, files: list[bytes], copies: int) -> None:
    for copy in range(copies):
        folder = path / "agents" / f"agent{copy}" / "sessions"
        folder.mkdir(parents=True)
        for index, data in enumerate(files):
            (folder / f"{index:05}.jsonl").write_bytes(data)
