"""The quick way through plain JSON Lines on disk: copy out the lines that matter, decode later.

A read sweeps the processor's caches, which slows the Python code after it. So a task sifts all of
its pieces in one tight loop before it decodes any. A piece with anything unusual about it is left
to the general reader, which starts it afresh and reports what is wrong.
"""

from __future__ import annotations

from io import FileIO

from richscan._archive.entries import is_plainly_valid
from richscan._archive.window import MARGIN, MIB, OVERSHOOT, STEP
from richscan._backend import core

# A line's number in its piece, its offset in the file, and its bytes.
Line = tuple[int, int, bytearray]
# The file's first line if the piece has it, the filter's candidates, and the count of line feeds.
Sifted = tuple[bytearray | None, list[Line], int]

# What one task may hold, and what a line takes beside its bytes.
_ROOM = 4 * MIB
_LINE_OVERHEAD = 200


class Sifter:
    """Sifts the pieces of one task, reading through the buffer `data`."""

    __slots__ = ("_data", "_images", "_tools", "_room")

    def __init__(self, data: bytearray, images: bool, tools: bool) -> None:
        self._data = data
        self._images = images
        self._tools = tools
        self._room = _ROOM

    def sift(self, path: str, start: int, stop: int, size: int) -> Sifted | None:
        """The lines that begin from `start` to `stop`.

        `None` unless the file starts and ends like JSON Lines, still has its `size`, and has only
        lines that fit.
        """
        try:
            with FileIO(path) as file:
                return self._sift(file, start, stop, size) if self._room > 0 else None
        except OSError:
            return None

    def _sift(self, file: FileIO, start: int, stop: int, size: int) -> Sifted | None:
        data, view = self._data, memoryview(self._data)
        if start and file.read(2) != b'{"':
            return None
        offset = file.seek(start - 1) if start else 0
        filled = file.readinto(view[: min(STEP, stop - start + OVERSHOOT)])
        first = data.find(b"\n", 0, filled) + 1
        if not first or not (start or data.startswith(b'{"')):
            return None
        head, line_feeds = (None, 0) if start else (data[: first - 1], 1)
        self._room -= first
        picked: list[Line] = []
        while True:
            end = data.find(b"\n", stop - 1 - offset, filled) + 1 if stop < size else 0
            done = end > 0 or offset + filled >= size
            end = end or (filled if done else data.rfind(b"\n", 0, filled) + 1)
            candidates, count = core.candidate_lines(data, first, end, self._images, self._tools)
            for index, left, right in candidates:
                picked.append((line_feeds + index + 1, offset + left, data[left:right]))
                self._room -= right - left + _LINE_OVERHEAD
            line_feeds += count
            if done:
                break
            kept, offset, first = filled - end, offset + end, 0
            view[:kept] = view[end:filled]
            wanted = min(STEP, max(stop - offset - kept, 0) + OVERSHOOT)
            filled = kept + file.readinto(view[kept : kept + wanted])
            if filled == kept or self._room < 0:
                return None
        if stop < size:
            usual = offset + end < size - MARGIN  # Else the file's last line may be this piece's.
        else:
            last = data.rfind(b"\n", 0, end - 1) + 1
            usual = offset + end == size and is_plainly_valid(view[last:end])
        return (head, picked, line_feeds) if usual else None
