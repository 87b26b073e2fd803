# cython: language_level=3, annotation_typing=False, auto_pickle=False
# cython: freethreading_compatible=True
"""The short way for a plain delta: an event that has the next piece of text and says nothing else.

Nearly every event of a stream is one. Here its text goes straight to the scanner. Any other event
takes the general way, through `apis.py` and `gateway/`, which also decides where plain deltas are
expected next. The short way never changes a result.

The fallback runs this file as it is. For the extension, Cython compiles it with
`native_deltas.pxd`, and `compiled.py` picks one of the two.
"""

from collections.abc import Callable
from typing import Any

from richscan._core.backend import core
from richscan._messages.apis import (
    ANTHROPIC_DELTA,
    CALL_FIELDS,
    MOST_PLACES,
    REASONING_FIELDS,
    RESPONSES_DELTA,
    Api,
)
from richscan._model.buffer import Buffer
from richscan._model.results import Hidden, Segment

_BESIDE_TEXT = (*CALL_FIELDS, *REASONING_FIELDS, "refusal")
# The APIs that have plain deltas, and where each has the text.
_APIS = (Api.CHAT, Api.ANTHROPIC, Api.RESPONSES)
_PATHS = (("choices", "delta", "content"), ("delta", "text"), ("delta",))
_IN_CHAT, _IN_ANTHROPIC, _IN_RESPONSES = range(3)
# Every key that `DeltaReader` looks at. Events that agree in these are read alike.
_KEYS = core.SampleKeys(
    (
        "choices", "index", "delta", "content", "finish_reason", "logprobs", "message", "text",
        "error", "type", "output_index", "snapshot", *_BESIDE_TEXT,
    )
)  # fmt: skip
_NOWHERE = object()


class DeltaReader:
    """Finds the text of a plain delta."""

    __slots__ = ("api", "place")

    def _plain_text(self, event: Any) -> str | None:
        """`None` for any other event. Sets `api`, and `place`: the number of a choice or block."""
        choices = event.get("choices")
        if choices is not None:
            if type(choices) is not list or len(choices) != 1 or "error" in event:
                return None
            return self._text_of_choice(choices[0])
        kind = event.get("type")
        if type(kind) is not str:
            return None
        if kind == ANTHROPIC_DELTA:
            delta = _fields_of(event.get("delta"))
            if delta is None or "thinking" in delta:
                return None
            return self._found(delta.get("text"), _IN_ANTHROPIC, event.get("index"))
        if kind != RESPONSES_DELTA or event.get("logprobs") or "snapshot" in event:
            return None
        return self._found(event.get("delta"), _IN_RESPONSES, event.get("output_index"))

    def _text_of_choice(self, holder: Any) -> str | None:
        choice = _fields_of(holder)
        if choice is None or choice.get("finish_reason") or choice.get("logprobs"):
            return None
        delta = _fields_of(choice.get("delta"))
        if delta is None or "message" in choice or "text" in choice:
            return None
        if len(delta) > 1:
            for name in _BESIDE_TEXT:
                if delta.get(name):
                    return None
        return self._found(delta.get("content"), _IN_CHAT, choice.get("index"))

    def _found(self, text: Any, api: int, place: Any) -> str | None:
        place = 0 if place is None else place
        if type(text) is not str or type(place) is not int or not 0 <= place < MOST_PLACES:
            return None
        self.api, self.place = api, place
        return text


class EventState(DeltaReader):
    """What a `Stream` remembers of the events that it has read."""

    __slots__ = ("choice", "finish_reason", "in_commentary")

    def __init__(self) -> None:
        self.choice = -1  # Until an event has named one.
        self.finish_reason: str | None = None
        self.in_commentary = False

    def text_to_feed(self, event: Any) -> str | None:
        fields = _fields_of(event)
        text = None if fields is None or self.in_commentary else self._plain_text(fields)
        if text is not None and self.api == _IN_CHAT:
            if self.choice >= 0 and self.choice != self.place:
                return None
            self.choice = self.place
        return text


class EventReader:
    """The method of `Stream` that runs for every event. `Stream` supplies the general way."""

    __slots__ = ()

    def event(self, event: object) -> list[Segment]:
        """Read one event of a model's API, and return the segments that are now certain.

        The event with the finish reason closes the stream, or aborts it if the reason says that
        the reply was cut off. An event that cannot be read raises `TypeError` or `ValueError`, and
        leaves the stream as it was.

        Args:
            event: A dict or an SDK's object, of Chat Completions, Responses, Anthropic Messages,
                Ollama or Gemini.
        """
        return _read_event(self, event)  # type: ignore[no-any-return]


def _read_event(stream: Any, event: object) -> Any:
    known = getattr(stream, "_events", None)
    state = EventState() if known is None else known
    text = state.text_to_feed(event)
    if text is None:
        return stream._read_any(event)
    if known is None:
        stream._events = state
    return stream.feed(text) if text else []


class TextLane:
    """Where the plain deltas of one reply go. `pieces` is the visible text that has left."""

    __slots__ = ("read", "pieces", "keeps_reasoning", "has_released", "delta_count")

    def __init__(self, read: Callable[[str], list[Segment]]) -> None:
        self.read = read
        self.pieces: list[str] = []
        # The client is to get the reasoning too, in a field of its own.
        self.keeps_reasoning = False
        # Some segment has come out of the stream, so the reply is not being held.
        self.has_released = False
        # How many deltas have come this way.
        self.delta_count = 0

    def text_to_send(self, segments: list[Any]) -> str | None:
        """The text of `segments`, or `None` if they ask for more than a change of the text."""
        text = ""
        self.delta_count += 1
        self.has_released |= len(segments) > 0
        for segment in segments:
            if type(segment) is str:
                text = text + segment if text else segment
            elif type(segment) is not Hidden or self.keeps_reasoning:
                return None
        if text:
            self.pieces.append(text)
        return text


class DeltaFilter(DeltaReader):
    """The two methods of `ChunkFilter` that run for every event. It supplies the general way."""

    __slots__ = (
        "_api", "_lanes", "_sample", "_text_of", "_event_with", "_sampled_lane",
        "_is_between_events",
    )  # fmt: skip

    def __init__(self) -> None:
        self._api: Api | None = None
        # By place. The general way leaves a lane here for as long as plain deltas may skip it.
        self._lanes: dict[int, TextLane] = {}
        # The bytes of the last plain delta that had to be decoded, and its lane.
        self._sample: core.EventSample | None = None
        self._sampled_lane: TextLane | None = None
        # The bytes so far end with a whole event, and all that is to be sent for them has left.
        self._is_between_events = False

    def feed(self, chunk: Any) -> list[dict[str, Any]]:
        """Clean one event of a streamed response, and return the events to send in its place.

        An event that cannot be read raises `TypeError` or `ValueError`; after that, only `close`
        is left to call.

        Args:
            chunk: The event, as a dict or an SDK's object. It is not changed. What is returned may
                be this dict itself, or share parts with it.
        """
        return self._feed_dict(chunk if type(chunk) is dict else self._as_dict(chunk))

    def _feed_dict(self, event: dict[str, Any]) -> list[dict[str, Any]]:
        text = self._plain_text(event)
        lane = None if text is None else self._lanes.get(self.place)
        if text is None or lane is None or _APIS[self.api] is not self._api:
            self._sampled_lane = None
            return self._feed_any(event)
        segments = lane.read(text)
        shown = lane.text_to_send(segments)
        if shown is None:
            return self._feed_segments(event, segments)
        return [event if shown is text or shown == text else _with_text(event, self.api, shown)]

    def feed_sse(self, data: Buffer) -> bytes:
        """Clean the next bytes of a streamed response's body, and return the bytes to send.

        The result is empty while an event lacks its end. An event that may hold text and cannot be
        read raises `TypeError` or `ValueError`; after that, only `close_sse` is left to call.

        Args:
            data: The next piece of the body, which is server-sent events. It may be cut anywhere.
        """
        if not self._is_between_events or type(data) is not bytes:
            return self._feed_any_bytes(data)
        sent = self._pass_plain(data, 0)
        if sent is None:
            return self._feed_any_bytes(data)
        assert self._sample is not None
        if sent is data or (end := self._sample.end) == len(data):
            return sent
        output = [sent]
        return self._feed_any_bytes(data[self._pass_all_plain(data, end, output) :], output)

    def _pass_all_plain(self, data: bytes, start: int, output: list[bytes]) -> int:
        """Clean the plain deltas from `start` on into `output`, and return where they end."""
        while start < len(data) and (sent := self._pass_plain(data, start)) is not None:
            assert self._sample is not None
            output.append(sent)
            start = self._sample.end
        return start

    def _pass_plain(self, data: bytes, start: int) -> bytes | None:
        """What to send for the event at `start`, if it is like the sample."""
        lane, sample = self._sampled_lane, self._sample
        if lane is None or sample is None or (text := self._text_of(data, start)) is None:
            return None
        segments = lane.read(text)
        shown = lane.text_to_send(segments)
        if shown is None:
            return self._feed_segments_of_bytes(data[start : sample.end], segments)
        return self._event_with(data, None if shown is text or shown == text else shown)

    def _take_sample(self, event: dict[str, Any], written: bytes, start: int | None) -> None:
        """If `event` is a plain delta, expect more like it. Its JSON is at `start` of `written`."""
        self._sampled_lane = None
        if start is not None and self._plain_text(event) is not None and self.place in self._lanes:
            self._sampled_lane = self._lanes[self.place]
            self._sample = core.EventSample(_KEYS, _PATHS[self.api], written, start)
            # Looking these up for each event would cost a twentieth of its time.
            self._text_of, self._event_with = self._sample.text_of, self._sample.with_text

    def _as_dict(self, chunk: Any) -> dict[str, Any]:
        raise NotImplementedError

    def _feed_any(self, event: dict[str, Any]) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _feed_segments(
        self, event: dict[str, Any], segments: list[Segment]
    ) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _feed_any_bytes(self, data: Buffer, output: list[bytes] | None = None) -> bytes:
        raise NotImplementedError

    def _feed_segments_of_bytes(self, written: bytes, segments: list[Segment]) -> bytes:
        raise NotImplementedError


def _fields_of(holder: Any) -> dict[str, Any] | None:
    """A dict as it is, or the fields of an SDK's pydantic object."""
    if type(holder) is dict:
        return holder
    extra: Any = getattr(holder, "__pydantic_extra__", _NOWHERE)
    if extra is _NOWHERE:
        return None
    return holder.__dict__ | extra if extra else holder.__dict__  # type: ignore[no-any-return]


def _with_text(event: dict[str, Any], api: int, text: str) -> dict[str, Any]:
    if api == _IN_RESPONSES:
        return _with(event, "delta", text)
    if api == _IN_ANTHROPIC:
        return _with(event, "delta", _with(event["delta"], "text", text))
    choice = _fields_of(event["choices"][0])
    assert choice is not None
    delta = _with(choice["delta"], "content", text)
    return _with(event, "choices", [_with(choice, "delta", delta)])


def _with(holder: Any, key: str, value: object) -> dict[str, Any]:
    """A copy of `holder`, which has `key`, with another value there."""
    fields = _fields_of(holder)
    assert fields is not None
    changed = fields.copy() if len(fields) > 1 else {}
    changed[key] = value
    return changed
