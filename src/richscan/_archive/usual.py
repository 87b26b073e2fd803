"""Shortcuts for nearly all entries that pass the filter: an OpenClaw header, or a reply with tags.

They build none of an entry's thinking, tool calls or usage figures. They give what `shapes` and
`records` would, or `None` for any other entry; `--strict` never takes them.
"""

from typing import Literal

import msgspec

from richscan._archive.entries import REFUSALS, positions_in_string
from richscan._archive.messages import utc
from richscan._archive.results import Row
from richscan._archive.sifting import Line
from richscan._backend import core
from richscan._results import Kind

_TAGS = frozenset((Kind.REPLY_TO_CURRENT, Kind.REPLY_TO, Kind.AUDIO_AS_VOICE))


class _Part(msgspec.Struct, gc=False):
    type: Literal["text", "thinking", "toolCall"]
    text: str = ""


# A field of type `None` is one that would change the rows, and so has to be absent.
class _Body(msgspec.Struct, gc=False):
    role: Literal["assistant"]
    content: list[_Part]
    model: str | None = None
    session_id: None = None
    openclawDelivery: None = None
    richscan: None = None


class _Event(msgspec.Struct, gc=False):
    id: str
    timestamp: str
    message: _Body
    sessionId: None = None
    session_id: None = None


class _Header(msgspec.Struct, gc=False):
    type: Literal["session"]
    id: str
    message: None = None
    messages: None = None
    role: None = None


_decode = msgspec.json.Decoder(_Event).decode
_decode_header = msgspec.json.Decoder(_Header).decode


def usual_session(raw: bytearray) -> str | None:
    try:
        return _decode_header(raw).id or None
    except REFUSALS:
        return None


def usual_rows(file: str, picked: Line, session: str | None) -> list[Row] | None:
    line, offset, raw = picked
    try:
        event = _decode(raw)
    except REFUSALS:
        return None
    text = path = None
    for index, part in enumerate(event.message.content):
        if part.type == "text":
            if path:
                return None
            text, path = part.text, ("message", "content", index, "text")
    if not (event.id and event.timestamp) or event.message.model == "delivery-mirror":
        return None
    if not (path and text and (directives := core.scan(text))):
        return []
    bounds: list[int] = []
    for directive in directives:
        if directive.kind not in _TAGS:
            return None
        bounds += directive.start, directive.end
    places = positions_in_string(raw, core.value_start(raw, path), bounds)
    time = utc(event.timestamp)
    rest = ("accepted", None, "text", session, event.id, time, "assistant", None, None)
    rows: list[Row] = []
    for index, directive in enumerate(directives):
        start, end = offset + places[2 * index], offset + places[2 * index + 1]
        rows.append((file, line, start, end, directive.kind, directive.value, *rest))
    return rows
