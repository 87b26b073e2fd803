"""A text that grows at its end and is dropped from its start: a stream's input, or the output."""

from richscan._core.primitives.objects import substring
from richscan._core.primitives.text import Character, Text


class Store:
    """After each change, `text` shows all that is stored."""

    __slots__ = ("text", "data")
    text: Text
    data: bytearray


def open_store(store: Store, from_str: bool) -> None:
    """For the UTF-8 of a stream."""
    store.data = bytearray()
    store.text = Text(store.data, 0, False, from_str, from_str)


def open_store_for(store: Store, whole: Text) -> None:
    """For stretches of one text, which outlives the store."""
    open_store(store, whole.from_str)


def release_store(store: Store) -> None:
    store.data = store.text.data = bytearray()
    store.text.end = 0


def size_of(store: Store) -> int:
    return len(store.data)


def write(store: Store, text: Text, start: int, end: int) -> None:
    """Add a stretch of a text that has the same units."""
    store.data += text.data[start:end]
    store.text.end = len(store.data)


def write_as_utf8(store: Store, chunk: Text) -> None:
    store.data += chunk.data
    store.text.end = len(store.data)


def write_character(store: Store, ascii_character: Character) -> None:
    store.data.append(ord(ascii_character))
    store.text.end += 1


def shorten(store: Store, size: int) -> None:
    del store.data[size:]
    store.text.end = size


def drop_start(store: Store, count: int) -> None:
    del store.data[:count]
    store.text.end = len(store.data)


def shrink(store: Store) -> None:
    """Give back the room that one large chunk took. A `bytearray` has done so by itself."""


def stored_string(store: Store, start: int, end: int) -> str:
    return substring(store.text, start, end)


def is_broken(store: Store) -> bool:
    """See `lacks_items`."""
    return False
