"""Entries that OpenClaw keeps compressed: in its database, or in hexadecimal in a git backup."""

import io
from collections.abc import Iterator

import richscan._core.program as _program
from richscan._archive.engine.job import Event
from richscan._archive.inputs.compression import compression_of, decompressor_of, zstd
from richscan._archive.inputs.jsonl import read_lines
from richscan._archive.inputs.streams import ByteStream, Expansion
from richscan._archive.inputs.window import Window, too_long
from richscan._archive.problems import BadInput
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason


def read_hex(extractor: core.Extractor, event: Event, nested: bool) -> Iterator[BadInput | None]:
    if nested:
        yield BadInput(ProblemReason.TOO_DEEP, "A compressed row holds another.", event.line)
        return
    try:
        blob = bytes.fromhex(event.value or "")
    except ValueError:
        yield BadInput(ProblemReason.UNREADABLE, "The row's data is not hexadecimal.", event.line)
        return
    extractor.remember("session", event.session)
    if event.kind == "packed lines":
        yield from read_packed_lines(extractor, blob, event.line)
        return
    try:
        entry = unpacked_entry(blob)
    except BadInput as error:
        yield BadInput(error.reason, error.message, event.line)
    else:
        extractor.value(entry, 0, len(entry), event.line, None)
        yield None


def unpacked_entry(frame: bytes) -> bytes:
    decompressor = decompressor_of("zstd")()
    try:
        entry: bytes = decompressor.decompress(frame, _program.MAX_ENTRY + 1)
    except zstd().ZstdError as error:
        raise BadInput(ProblemReason.UNREADABLE, f"{error}.") from None
    if len(entry) > _program.MAX_ENTRY:
        raise too_long("The row")
    if not decompressor.eof:
        raise BadInput(ProblemReason.CUT_OFF, "The row's compressed data stops before its end.")
    return entry


class RowUnpacker:
    """Decompresses many short frames, on one thread.

    The standard library needs a new decompressor for each frame, and in a virtual machine making
    one takes twice as long as decompressing a row.
    """

    def __init__(self) -> None:
        import zstandard  # Only a database's rows are worth the time that it takes to load.

        self._size_of, self._error = zstandard.frame_content_size, zstandard.ZstdError
        self._decompress = zstandard.ZstdDecompressor().decompress

    def unpack(self, frame: bytes | memoryview, most: int) -> bytes:
        """Empty if it has more than `most` bytes or is damaged. `unpacked_entry` takes those."""
        try:
            return self._decompress(frame, most) if self._size_of(frame) <= most else b""
        except self._error:
            return b""


def unpacking(blob: bytes) -> ByteStream:
    """The bytes of a blob that may be compressed."""
    stream, compression = ByteStream(io.BytesIO(blob).readinto), compression_of(blob)
    return Expansion(stream).decompressing(stream, compression) if compression else stream


def read_packed_lines(
    extractor: core.Extractor, blob: bytes, row: int
) -> Iterator[BadInput | None]:
    """A whole conversation as JSON Lines, compressed or not."""
    window = Window()
    window.open(unpacking(blob).readinto)
    yield from read_lines(window, extractor, row=row)
    if window.failure is not None:
        yield BadInput(window.failure.reason, window.failure.message, row)
