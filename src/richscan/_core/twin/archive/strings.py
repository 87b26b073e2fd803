"""A column of strings in one of Arrow's layouts, each the plain text of one message."""

from collections.abc import Iterator
from struct import unpack_from
from typing import Any

# A view has its text's length, and then either the text or where that lies.
_VIEW, _INLINE = 16, 12


def arrow_strings(
    buffers: list[Any], width: int, first: int, stop: int
) -> Iterator[tuple[int, bytes]]:
    """The index and the text of each row that is not null."""
    validity, places, *data = (memoryview(buffer or b"").cast("B") for buffer in buffers)
    if not (
        width in (4, 8, _VIEW)
        and 0 <= first <= stop <= len(places) // width - (width != _VIEW)
        and (buffers[0] is None or stop <= 8 * len(validity))
    ):
        raise ValueError("the column's buffers are too short")
    for index in range(first, stop):
        if buffers[0] is None or validity[index >> 3] >> (index & 7) & 1:
            yield index, _string(places, index * width, width, data)


def _string(places: memoryview, at: int, width: int, data: list[memoryview]) -> bytes:
    if width == _VIEW:
        size, _, buffer, start = unpack_from("=4i", places, at)
        if 0 <= size <= _INLINE:
            return bytes(places[at + 4 : at + 4 + size])
        end = start + size
    else:
        buffer, (start, end) = 0, unpack_from("=2i" if width == 4 else "=2q", places, at)
    if not (0 <= buffer < len(data) and 0 <= start <= end <= len(data[buffer])):
        raise ValueError("a row of the column lies outside its buffer")
    return bytes(data[buffer][start:end])
