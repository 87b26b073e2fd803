"""JSON Lines: cut the content into blocks of whole lines, and pick the lines worth decoding.

A piece of a file owns the lines that start inside it, and numbers them from 1.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from richscan._archive.entries import Entry, Raw, is_plainly_valid
from richscan._archive.messages import Message
from richscan._archive.results import BadInput
from richscan._archive.shapes import Transcript
from richscan._archive.window import BOM, MARGIN, MAX_ENTRY, MIB, Window, too_long
from richscan._backend import core

# (data, start, end, the offset of data[0], whether the file ends here). Valid until the next.
Block = tuple[Raw, int, int, int, bool]
# Every format's reader yields lists of these. An empty one shows that the reading goes on.
Found = Message | BadInput

# A longer line waits on disk until its length is known.
_HELD_LINE = 8 * MIB
# A file whose first entries are all strange is taken for no transcript.
SHAPE_PROBES = 100
_SPACE = b" \t\r\n"


def unknown_shape() -> BadInput:
    message = "This JSON is in no known transcript shape: no message with a role and content."
    return BadInput("unknown_shape", message)


def blocks(
    window: Window, start: int, stop: int | None, spill: Callable[[Raw], object] | None = None
) -> Iterator[Block | None]:
    """The lines from `start` in the window that begin before the offset `stop`.

    `None` stands for a line over the limit, whose bytes go to `spill`.
    """
    while stop is None or window.offset + start < stop:
        data, filled, offset = window.data, window.filled, window.offset
        if stop is not None and (end := data.find(b"\n", stop - 1 - offset, filled) + 1):
            yield data, start, end, offset, window.ended and not data[end:filled].strip(_SPACE)
            return
        if window.ended:
            yield data, start, filled, offset, True
            return
        if end := data.rfind(b"\n", start, max(filled - MARGIN, 0)) + 1:
            yield data, start, end, offset, False
        elif filled - start > _HELD_LINE:
            line, end = _take_long_line(window, start, spill)
            last = window.ended and end == window.filled
            yield None if line is None else (line, 0, len(line), offset + start, last)
            del line
        else:
            end = start
        window.advance(end, stop)
        start = 0


def _take_long_line(
    window: Window, start: int, spill: Callable[[Raw], object] | None
) -> tuple[bytes | None, int]:
    """The line at `start` unless it is too long, and where the next starts in the window."""
    from tempfile import TemporaryFile

    with TemporaryFile() as spool:
        length = 0
        while True:
            newline = window.data.find(b"\n", start, window.filled)
            end = window.filled if newline < 0 else newline + 1
            length += end - start - (newline >= 0)
            if length <= MAX_ENTRY or spill:
                spool.write(window.data[start:end])
            if newline >= 0 or window.ended:
                break
            window.advance(end)
            start = 0
        spool.seek(0)
        if length <= MAX_ENTRY:
            return spool.read(), end
        while spill and (chunk := spool.read(MIB)):
            spill(chunk)
    return None, end


def entry_at(data: Raw, start: int, end: int, line: int, offset: int) -> Entry | None:
    """The entry on a line, or `None` if the line is empty."""
    if data.startswith(BOM, start, end):  # Files that were joined have one in mid-file.
        start += len(BOM)
    raw = data[start:end]
    return Entry(raw, line, offset + start) if raw and not raw.isspace() else None


def read_line(transcript: Transcript, line: int, offset: int, raw: Raw) -> Sequence[Found]:
    """The messages or the problem of a line that is not a file's last."""
    if (entry := entry_at(raw, 0, len(raw), line, offset)) is None:
        return ()
    try:
        return transcript.read(entry)
    except BadInput as error:
        return [decoding_problem(error, entry, False)]


class LineReader:
    """Decodes the filter's candidates, and a file's first and last lines; or else every line."""

    __slots__ = ("transcript", "images", "every_line", "lines", "_probes", "_strange")

    def __init__(self, transcript: Transcript, images: bool, every_line: bool) -> None:
        self.transcript = transcript
        self.images = images
        self.every_line = every_line
        # The line feeds passed so far.
        self.lines = 0
        # How many more entries may be decoded in search of a known shape.
        self._probes = 0 if transcript.resumed else SHAPE_PROBES
        self._strange = False

    def read(self, window: Window, offset: int, stop: int | None) -> Iterator[list[Found]]:
        start = _first_line(window, offset, stop) if offset else 0
        if start is None:
            return
        for block in blocks(window, start, stop):
            if block is None:
                self.lines += 1
                yield [too_long("The line", self.lines)]
            else:
                yield self._read_block(block, window.failure is not None)
        if self._strange:
            yield [unknown_shape()]

    def _read_block(self, block: Block, failed: bool) -> list[Found]:
        data, start, end, _, last = block
        transcript = self.transcript
        found: list[Found] = []
        while (self.every_line or self._probes) and start < end:
            line, stop = self.lines + 1, _line_end(data, start, end)
            self.lines += stop < end
            decoded = self._decode(block, line, start, stop, failed, found)
            if self._probes and decoded is not None:
                self._probes = 0 if transcript.known else self._probes - 1
                self._strange = (self._strange or decoded) and not transcript.known
            start = min(stop + 1, end)
        first, done = self.lines + 1, start
        picked, count = core.candidate_lines(
            data, start, end, self.images, bool(transcript.trusted)
        )
        self.lines += count
        for index, line_start, done in picked:
            self._decode(block, first + index, line_start, done, failed, found)
        if last:
            ending = data[max(done, end - MARGIN) : end]
            tail = end - len(ending) + len(ending.rstrip(_SPACE))
            start = data.rfind(b"\n", start, tail) + 1 or start
            if tail > done and not is_plainly_valid(data[start:tail]):
                line = self.lines + 1 - data.count(b"\n", tail, end)
                self._decode(block, line, start, _line_end(data, tail, end), failed, found)
        return found

    def _decode(
        self, block: Block, line: int, start: int, end: int, failed: bool, found: list[Found]
    ) -> bool | None:
        """Add a line's messages or its problem. Say whether it decoded; `None` if it is empty."""
        data, _, block_end, offset, last = block
        if (entry := entry_at(data, start, end, line, offset)) is None:
            return None
        try:
            found += self.transcript.read(entry)
        except BadInput as error:
            open_ended = last and end == block_end and data[end - 1] != ord("\n")
            # A read that failed is reported by itself, and explains the line that it cut.
            if not (open_ended and failed):
                found.append(decoding_problem(error, entry, open_ended))
            return False
        return True


def _line_end(data: Raw, position: int, end: int) -> int:
    newline = data.find(b"\n", position, end)
    return end if newline < 0 else newline


def _first_line(window: Window, offset: int, stop: int | None) -> int | None:
    """Move the window to the first line that starts at `offset` or later, if one does."""
    window.seek(offset - 1)
    while (newline := window.data.find(b"\n", 0, window.filled)) < 0:
        if window.ended or (stop is not None and window.offset + window.filled >= stop):
            return None
        window.advance(window.filled)
    return newline + 1


def decoding_problem(error: BadInput, entry: Entry, open_ended: bool) -> BadInput:
    """An object that is still open where the file ends may yet be finished by its writer."""
    raw = entry.raw
    unfinished = open_ended and raw.startswith(b"{") and core.value_end(raw, 0, len(raw)) < 0
    if unfinished and error.reason == "invalid_json":
        return BadInput("unfinished_line", "The last line is cut off.", entry.line)
    if b"}\r{" in raw:
        return BadInput(error.reason, "Lines end in a lone CR. Save with LF or CRLF.", entry.line)
    return BadInput(error.reason, error.message, entry.line)
