"""Server-sent events, as WHATWG's HTML standard frames them: lines, and a blank line after each."""

import json
import re
from typing import Any, NamedTuple

# An event may carry several generated images.
LONGEST_EVENT = 64 << 20
BOM = b"\xef\xbb\xbf"

_LINE_END = re.compile(rb"\r\n?|\n")
# A line's last byte, and another line end. Starting with a set lets the search skip ahead quickly.
_EVENT_END = re.compile(rb"[\r\n](?:\r\n?|(?<=\n)\n)")
_STARTS_ALONE = (b":", b"\r", b"\n")
# Also in Python's own notation, and in JSON that has been quoted again.
_TEXT_FIELD = re.compile(rb"""(?:content|text|delta|output)\\*+["']\s*+:""")
_FIELDS = (b"", b"event", b"id", b"retry")
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Received(dict[str, Any]):
    """A decoded event with its bytes, which leave in its place if it stays as it is."""

    __slots__ = ("written",)
    written: bytes


class ServerEvent(NamedTuple):
    data: bytes
    has_name: bool
    # Its comments, and its lines with an `id` or a `retry`.
    other_lines: bytes
    # Where the data starts, if it is all on one line.
    data_start: int | None


def end_of_unit(data: bytes | bytearray, start: int, searched: int, is_last: bool) -> int | None:
    """The end of the event, or of the lone comment or blank line, that starts at `start`.

    `None` if that takes more bytes. There is no end before `searched`.
    """
    ending = _LINE_END if data.startswith(_STARTS_ALONE, start) else _EVENT_END
    found = ending.search(data, max(start, searched - 4))
    if (found.end() if found else len(data)) - start > LONGEST_EVENT:
        raise ValueError(f"an event of the upstream is longer than {LONGEST_EVENT >> 20} MiB")
    # A line feed may yet follow a carriage return.
    if found is None or (found.end() == len(data) and data.endswith(b"\r") and not is_last):
        return None
    return found.end()


def may_start_an_event(data: bytes) -> bool:
    name, colon, _ = data.strip().partition(b":")
    return any(name == each if colon else each.startswith(name) for each in (b"data", *_FIELDS))


def read_event(written: bytes) -> ServerEvent:
    values, other_lines, has_name, position, start = [], b"", False, 0, 0
    for line in written.splitlines(keepends=True):
        name, _, value = line.rstrip(b"\r\n").partition(b":")
        if name == b"data":
            values.append(value.removeprefix(b" "))
            start = position + len(b"data:") + len(value) - len(value.lstrip(b" \t"))
        elif name == b"event":
            has_name = True
        elif name not in _FIELDS:
            _refuse_text_in(line, "has a line that is no field of a server-sent event")
        elif name or line.startswith(b":"):
            other_lines += line
        position += len(line)
    return ServerEvent(
        b"\n".join(values), has_name, other_lines, start if len(values) == 1 else None
    )


def decoded(data: bytes) -> dict[str, Any] | None:
    """`None` for data that is no JSON object and has no text."""
    try:
        event = json.loads(data.decode(errors="replace")) if data else None
    except (ValueError, RecursionError) as error:
        _refuse_text_in(data, f"is not JSON ({error})")
        return None
    if not isinstance(event, dict):
        _refuse_text_in(data, "is not a JSON object")
        return None
    return event


def _refuse_text_in(data: bytes, fault: str) -> None:
    """What cannot be read may be passed on only if it holds no text, which might be reasoning."""
    if _TEXT_FIELD.search(data):
        raise ValueError(f"an event of the upstream may hold text, and {fault}")


def written_form(event: dict[str, Any], with_name: bool) -> bytes:
    name = event.get("type") if with_name else None
    head = f"event: {name}\n" if isinstance(name, str) and name.isprintable() else ""
    return f"{head}data: {_as_json(event)}\n\n".encode()
