"""Where each kind of transcript keeps its messages.

A shape is a key that tells it, and a small reader. A reader returns whether the object really was
of its shape. To add one, write the reader and list it in `_SHAPES`. The filter passes on only
lines with the word `assistant`, so a shape that names that role otherwise needs a marker there.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from richscan._archive.entries import Entry, JsonPath, decode, too_deep
from richscan._archive.messages import Message, label
from richscan._stored import TEXT_PARTS

Json = dict[str, Any]
# What the objects around a message say of it: its ID, its time and its session.
Around = tuple[object, object, object]

_NOTHING: Around = (None, None, None)
_TOOL_ROLES = ("toolResult", "tool", "function")
_OTHER_ROLES = ("user", "system", "developer")
_BOOKKEEPING = (
    "model_change", "thinking_level_change", "compaction", "custom", "summary",
    "file-history-snapshot", "queue-operation",
)  # fmt: skip
# A result follows its call closely, so older calls can be forgotten.
_REMEMBERED_CALLS = 10_000


class Transcript:
    """Reads a file's entries in order, and remembers what later ones depend on."""

    __slots__ = ("trusted", "resumed", "known", "session", "calls", "_entry", "_found")

    def __init__(
        self, trusted: frozenset[str], resumed: bool = False, session: str | None = None
    ) -> None:
        self.trusted = trusted
        self.resumed = resumed
        # Whether any entry has had a known shape.
        self.known = session is not None
        self.session = session
        self.calls: dict[str, str | None] = {}

    def read(self, entry: Entry) -> list[Message]:
        return self.read_decoded(entry, decode(entry.raw))

    def read_decoded(self, entry: Entry, value: object) -> list[Message]:
        self._entry = entry
        self._found: list[Message] = []
        try:
            if isinstance(value, dict):
                self.known |= _any_shape(self, value, (), _NOTHING)
            else:
                self.known |= self.each(_any_shape, value, (), _NOTHING)
        except RecursionError:
            raise too_deep() from None
        return self._found

    def read_inner(self, written: str) -> None:
        """An entry that is stored as a string in another has no bytes of its own in the file."""
        if self._entry.offset is None:
            return  # The filter sees through one level of quoting, and no store has more.
        inner = Transcript(self.trusted, self.resumed, self.session)
        inner.calls = self.calls
        raw = written.encode(errors="backslashreplace")
        self._found += inner.read(Entry(raw, self._entry.line, None))

    def each(self, reader: Reader, items: object, path: JsonPath, around: Around) -> bool:
        known = items == []
        for index, item in enumerate(items if isinstance(items, list) else ()):
            if isinstance(item, dict):
                known |= reader(self, item, (*path, index), around)
        return known

    def add(self, body: Json, path: JsonPath, key: str, role: str, around: Around) -> Message:
        content = body.get(key)
        parts: list[tuple[str, JsonPath]] = []
        if isinstance(content, str):
            parts.append((content, (*path, key)))
        elif isinstance(content, list):
            for index, part in enumerate(content):
                if type(part) is str:
                    parts.append((part, (*path, key, index)))
                elif type(part) is dict and part.get("type") in TEXT_PARTS:
                    text = part.get("text")
                    if type(text) is str:
                        parts.append((text, (*path, key, index, "text")))
        id, time, session = around
        if id is None:
            id = body.get("id")
        session = label(session or body.get("session_id")) or self.session
        time = time or body.get("timestamp")
        message = Message(self._entry, path, body, parts, role, id, time, session)
        self._found.append(message)
        return message

    def add_result(
        self, body: Json, path: JsonPath, key: str, role: str, around: Around, call: object
    ) -> None:
        name = label(body.get("toolName") or body.get("tool_name") or body.get("name"))
        call = label(call)
        if name is None and call is not None:
            if self.resumed and call not in self.calls:
                self.add(body, path, key, role, around).call = call
            name = self.calls.get(call)
        if name in self.trusted:
            self.add(body, path, key, role, around).tool = name

    def note_call(self, call: object, name: object) -> None:
        if (call := label(call)) is not None:
            self.calls.pop(call, None)
            self.calls[call] = label(name)
            if len(self.calls) > _REMEMBERED_CALLS:
                del self.calls[next(iter(self.calls))]


Reader = Callable[[Transcript, Json, JsonPath, Around], bool]


def _any_shape(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    for key, reader in _SHAPES:  # noqa: SIM110 - a generator would double the time
        if key in value and reader(transcript, value, path, around):
            return True
    return False


def _message(transcript: Transcript, body: Json, path: JsonPath, around: Around) -> bool:
    role = body.get("role")
    if role == "assistant":
        if body.get("model") != "delivery-mirror":
            transcript.add(body, path, "content", role, around)
    elif role in _TOOL_ROLES:
        if transcript.trusted:
            transcript.add_result(body, path, "content", role, around, body.get("tool_call_id"))
    elif role not in _OTHER_ROLES:
        return False
    if transcript.trusted:
        transcript.each(_openai_call, body.get("tool_calls"), path, around)
        transcript.each(_tool_part, body.get("content"), (*path, "content"), around)
    return "content" in body or "tool_calls" in body


def _openai_call(transcript: Transcript, call: Json, path: JsonPath, around: Around) -> bool:
    called = call.get("function") or call.get("custom")
    transcript.note_call(call.get("id"), called.get("name") if isinstance(called, dict) else None)
    return True


def _tool_part(transcript: Transcript, part: Json, path: JsonPath, around: Around) -> bool:
    """Anthropic keeps calls and results among a message's parts."""
    if part.get("type") == "tool_use":
        transcript.note_call(part.get("id"), part.get("name"))
    elif part.get("type") == "tool_result":
        transcript.add_result(part, path, "content", "tool", around, part.get("tool_use_id"))
    return True


def _event(transcript: Transcript, event: Json, path: JsonPath, around: Around) -> bool:
    """OpenClaw's and Claude Code's entries, and a choice of a chat completion."""
    body = event.get("message")
    if not isinstance(body, dict):
        return False
    around = (
        event.get("id") or event.get("uuid") or around[0],
        event.get("timestamp") or around[1],
        event.get("sessionId") or event.get("session_id") or around[2],
    )
    return _message(transcript, body, (*path, "message"), around)


def _conversation(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    around = (None, None, value.get("session_id") or value.get("id"))
    return transcript.each(_any_shape, value["messages"], (*path, "messages"), around)


def _completion(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    around = (value.get("id"), value.get("created"), None)
    return transcript.each(_event, value["choices"], (*path, "choices"), around)


def _response(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    if value.get("object") != "response" and not isinstance(value["output"], list):
        return False
    around = (None, value.get("created_at"), None)
    known = transcript.each(_any_shape, value["output"], (*path, "output"), around)
    return known or value.get("object") == "response"


def _batch_line(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    """OpenAI's `response.body`, or Anthropic's `result`. A request that failed has no message."""
    response, result = value.get("response"), value.get("result")
    if isinstance(response, dict) and isinstance(body := response.get("body"), dict):
        return _any_shape(transcript, body, (*path, "response", "body"), around) or "error" in body
    if isinstance(result, dict):
        return _event(transcript, result, (*path, "result"), around) or "error" in result
    return bool(value.get("error"))


def _cold_archive(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    if value["kind"] == "header" and "sessionId" in value:
        transcript.session = label(value["sessionId"]) or transcript.session
        return True
    row = value.get("row")
    written = row.get("event_json") if isinstance(row, dict) else None
    if value["kind"] != "event" or not isinstance(written, str):
        return False
    transcript.read_inner(written)
    return True


def _typed_entry(transcript: Transcript, value: Json, path: JsonPath, around: Around) -> bool:
    kind = value["type"]
    if kind == "session":
        transcript.session = label(value.get("id")) or transcript.session
    elif kind == "function_call":
        if transcript.trusted:
            transcript.note_call(value.get("call_id"), value.get("name"))
    elif kind == "function_call_output":
        if transcript.trusted:
            transcript.add_result(value, path, "output", "tool", around, value.get("call_id"))
    else:
        return kind in _BOOKKEEPING
    return True


_SHAPES: tuple[tuple[str, Reader], ...] = (
    ("message", _event),
    ("role", _message),
    ("messages", _conversation),
    ("type", _typed_entry),
    ("choices", _completion),
    ("output", _response),
    ("response", _batch_line),
    ("result", _batch_line),
    ("kind", _cold_archive),
)
