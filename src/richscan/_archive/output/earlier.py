"""Tells a result of richscan's own, which a new one may replace, from any other file."""

import re
from contextlib import closing

from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import Content, contents
from richscan._archive.output.files import size_of

# A page has this in its head, and a Parquet file in its footer.
MAKER = "richscan result"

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


def require_replaceable(path: str) -> None:
    if (size := size_of(path)) and not _is_result(InputFile(path, size)):
        raise FileExistsError(
            f"{path} exists and is no result of richscan's; choose another name, or add --force"
        )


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
