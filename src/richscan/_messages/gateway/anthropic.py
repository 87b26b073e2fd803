"""Anthropic Messages: one reply, whose text is in the blocks of type `text`.

The API refuses a conversation that has an empty text block. So a text block starts for the client
only once it has something to show, and later blocks are numbered to match. Its stop waits for the
next event, which decides whether text that is still held belongs to it.
"""

from dataclasses import dataclass

from richscan._messages.apis import (
    ANTHROPIC_DELTA,
    ERROR,
    a_list,
    a_text,
    an_object,
    block_steps,
    field,
    index_of,
    is_whole,
)
from richscan._messages.compiled import deltas
from richscan._messages.gateway.cleaned import PAYLOAD, CleanReply, Event, FilterOptions, without
from richscan._messages.gateway.cleaner import ApiCleaner, arguments_of, new_id
from richscan._model.results import Segment, ToolCall

_START, _STOP = "content_block_start", "content_block_stop"
# The SDK's `stream()` helper adds these to the API's events, and they repeat the text.
_HELPERS_EVENTS = ("text", "citation", "thinking", "signature", "input_json")


@dataclass(slots=True)
class _TextBlock:
    start: Event
    # The upstream's number for it, unless it is a block of our own.
    upstream_index: int | None
    # The client's number for it, once its start has left.
    index: int | None = None
    stop: Event | None = None


class AnthropicCleaner(ApiCleaner):
    __slots__ = ("_message", "_block", "_indexes", "_count")

    def __init__(self, options: FilterOptions, lanes: dict[int, deltas.TextLane]) -> None:
        super().__init__(options, lanes)
        # What `message_start` said.
        self._message: Event = {}
        # The latest text block, until its stop has left.
        self._block: _TextBlock | None = None
        # The client's number for each open block, by the upstream's; and how many it has got.
        self._indexes: dict[int, int] = {}
        self._count = 0

    @property
    def _reply(self) -> CleanReply:
        if not self.replies:
            self.replies[0] = CleanReply(self._options, self._message.get("model"))
        return self.replies[0]

    def feed(self, event: Event) -> list[Event]:
        kind = event.get("type")
        if kind == ANTHROPIC_DELTA:
            return self._delta(event)
        if kind == _START:
            return self._start(event)
        if kind == _STOP:
            return self._stop(
                without(event, "content_block") if "content_block" in event else event
            )
        if kind == "message_start":
            return [self._start_message(event)]
        if kind == "message_delta":
            reason = a_text("stop_reason", field(event.get("delta"), "stop_reason"))
            return self._finish(event, is_whole(reason)) if reason else [event]
        if kind == "message_stop":
            reason = a_text("stop_reason", self._message.get("stop_reason"))
            ending = self._finish(None, not reason or is_whole(reason))
            return [*ending, without(event, "message")]
        if kind == ERROR or event.get(ERROR):
            return [*self.close(), event]
        return [] if kind in _HELPERS_EVENTS else [event]

    def show_delta(self, event: Event, segments: list[Segment]) -> list[Event]:
        text = self._reply.show(segments).text
        assert self._block is not None
        if self._block.index is None and not text:
            return [{"type": "ping"}]  # Long reasoning must not look like a dead connection.
        starts = self._begin_block()
        return [
            *starts,
            event | {"index": self._block.index, "delta": event["delta"] | {"text": text}},
        ]

    def close(self) -> list[Event]:
        return self._finish(None, False)

    def whole(self, response: Event) -> Event:
        self._message, reason = response, a_text("stop_reason", response.get("stop_reason"))
        blocks = self._clean_blocks(response.get("content"), not reason or is_whole(reason))
        reply = self._reply
        blocks = [block for block in blocks if block.get("type") != "text" or block["text"]]
        cleaned = response | {"content": blocks + list(map(_as_block, reply.recovered))}
        return cleaned | _stop_for_calls(reply) | {PAYLOAD: reply.payload()}

    def _clean_blocks(self, content: object, ends_whole: bool | None) -> list[Event]:
        """Blocks that are all there. With `ends_whole` true or false, the reply ends after them."""
        blocks, reply, parts = a_list("content", content), self._reply, {}
        for position, block in enumerate(blocks):
            if an_object("block", block).get("type") == "text":
                parts[position] = reply.start_part()
                reply.show(reply.read_text(a_text("text", block.get("text"))))
            else:
                reply.show(reply.follow(block_steps(block.get("type"))))
        if ends_whole is not None:
            reply.show(reply.end(ends_whole))
        return [
            block | {"text": reply.text_of_part(parts[position])} if position in parts else block
            for position, block in enumerate(blocks)
        ]

    def _start_message(self, event: Event) -> Event:
        if self.replies:
            raise ValueError("a second message starts; use a new ChunkFilter for each response")
        self._message = message = an_object("message", event.get("message") or {})
        if not message.get("content"):
            return event
        blocks = self._clean_blocks(message["content"], None)
        self._count = len(blocks)
        return event | {"message": message | {"content": blocks}}

    def _start(self, event: Event) -> list[Event]:
        block, index = an_object("content_block", event.get("content_block")), index_of(event)
        if block.get("type") != "text":
            events = self._end_block(self._reply.follow(block_steps(block.get("type"))))
            return [*events, _numbered(event, self._next_index(index))]
        text, events = a_text("text", block.get("text")), self._end_block([])
        start = event | {"content_block": block | {"text": ""}} if text else event
        self._block = _TextBlock(start, index)
        return events + self._own_delta(self._reply.read_text(text))

    def _delta(self, event: Event) -> list[Event]:
        delta, index, block = an_object("delta", event.get("delta")), index_of(event), self._block
        if "text" not in delta:
            starts = self._begin_block() if block and block.upstream_index == index else []
            if delta.get("thinking") and not self._reply.is_over:
                starts += self._own_delta(self._reply.follow(block_steps("thinking")[1:]))
            return [*starts, _numbered(event, self._indexes.get(index, index))]
        segments = self._reply.read_text(a_text("text", delta["text"]))
        if block is None and self._count == 0:  # The upstream sent no start.
            self._block = _TextBlock(_text_start(), index, self._next_index(index))
        elif block is None:
            self._block = _TextBlock(_text_start(), None)
        return self.show_delta(event, segments)

    def _stop(self, event: Event) -> list[Event]:
        index = index_of(event)
        if self._block is not None and self._block.upstream_index == index:
            self._block.stop = event
            return []
        # A text block that never started for the client has no number.
        return [_numbered(event, self._indexes.pop(index))] if index in self._indexes else []

    def _finish(self, event: Event | None, ends_whole: bool) -> list[Event]:
        """`event` is the `message_delta` with the stop reason, unless the upstream sent none."""
        reply = self._reply
        if reply.is_over:
            return [] if event is None else [event]
        events = self._end_block(reply.end(ends_whole), is_last=True)
        for call in reply.recovered:
            events += _call_events(call, self._next_index(None))
        if event is None:
            stop = {"stop_reason": self._message.get("stop_reason"), "stop_sequence": None}
            usage = {"output_tokens": field(self._message.get("usage"), "output_tokens") or 0}
            event = {"type": "message_delta", "delta": stop, "usage": usage}
        delta = event["delta"] | _stop_for_calls(reply)
        return [*events, event | {"delta": delta, PAYLOAD: reply.payload()}]

    def _own_delta(self, segments: list[Segment]) -> list[Event]:
        if not (text := self._reply.show(segments).text):
            return []
        self._block = block = self._block or _TextBlock(_text_start(), None)
        starts, delta = self._begin_block(), {"type": "text_delta", "text": text}
        return [*starts, {"type": ANTHROPIC_DELTA, "index": block.index, "delta": delta}]

    def _begin_block(self) -> list[Event]:
        """The text block's start, unless it has left."""
        block = self._block
        if block is None or block.index is not None:
            return []
        block.index = self._next_index(block.upstream_index)
        if block.index == block.upstream_index:
            self._lanes[block.index] = self._reply
        return [_numbered(block.start, block.index)]

    def _end_block(self, segments: list[Segment], is_last: bool = False) -> list[Event]:
        """The text block's last text and its stop. Some servers stop all blocks at the end."""
        events, block, self._block = self._own_delta(segments), self._block, None
        self._lanes.clear()
        if block is None or block.index is None:
            return events
        if block.stop or is_last or block.upstream_index is None:
            self._indexes.pop(-1 if block.upstream_index is None else block.upstream_index, None)
            events.append(_numbered(block.stop or {"type": _STOP}, block.index))
        return events

    def _next_index(self, upstream_index: int | None) -> int:
        if upstream_index is not None:
            self._indexes[upstream_index] = self._count
        self._count += 1
        return self._count - 1


def _numbered(event: Event, index: int) -> Event:
    return event if event.get("index") == index else event | {"index": index}


def _text_start() -> Event:
    return {"type": _START, "content_block": {"type": "text", "text": ""}}


def _stop_for_calls(reply: CleanReply) -> Event:
    return {"stop_reason": "tool_use", "stop_sequence": None} if reply.recovered else {}


def _as_block(call: ToolCall) -> Event:
    return {"type": "tool_use", "id": new_id("toolu_"), "name": call.name, "input": call.arguments}


def _call_events(call: ToolCall, index: int) -> list[Event]:
    delta = {"type": "input_json_delta", "partial_json": arguments_of(call)}
    return [
        {"type": _START, "index": index, "content_block": _as_block(call) | {"input": {}}},
        {"type": ANTHROPIC_DELTA, "index": index, "delta": delta},
        {"type": _STOP, "index": index},
    ]
