"""Chat Completions: each choice is a reply, and each chunk has a delta for some of them."""

from typing import Any

from richscan._messages.apis import (
    CALL_FIELDS,
    ERROR,
    REPEATS,
    EventStep,
    a_list,
    delta_of,
    field,
    index_of,
    is_whole,
    reasoning_of,
    text_and_other_parts,
)
from richscan._messages.compiled import deltas
from richscan._messages.gateway.cleaned import (
    NOTHING,
    PAYLOAD,
    CleanReply,
    Event,
    FilterOptions,
    Shown,
    without,
)
from richscan._messages.gateway.cleaner import ApiCleaner, arguments_of, new_id
from richscan._model.results import Segment, ToolCall


class ChatCleaner(ApiCleaner):
    __slots__ = ("_envelope",)

    def __init__(self, options: FilterOptions, lanes: dict[int, deltas.TextLane]) -> None:
        super().__init__(options, lanes)
        # The chunk that started a reply. A chunk of our own repeats its id and model.
        self._envelope: Event = {}

    def feed(self, event: Event) -> list[Event]:
        choices = event.get("choices")
        if error := event.get(ERROR):
            # A client stops reading at an error, so all else goes first.
            cleaned = self.feed(without(event, ERROR)) if choices else []
            return [*cleaned, *self.close(), {ERROR: error} if choices else event]
        cleaned = []
        for choice in () if choices is None else a_list("choices", choices):
            cleaned += self._clean(event, choice)
        # A client adds up the usage of all chunks.
        for chunk in cleaned[:-1]:
            chunk.pop("usage", None)
        return cleaned or [event]

    def show_delta(self, event: Event, segments: list[Segment]) -> list[Event]:
        (choice,) = event["choices"]
        shown = self.replies[index_of(choice)].show(segments)
        return [event | {"choices": [self._showing(choice, "delta", shown)]}]

    def close(self) -> list[Event]:
        self._lanes.clear()
        # Each has a `content`, since LiteLLM drops a chunk whose delta is empty.
        return [
            self._own_chunk(index, reply.show(reply.end(False)), content="")
            | {PAYLOAD: reply.payload()}
            for index, reply in self.replies.items()
            if not reply.is_over
        ]

    def whole(self, response: Event) -> Event:
        choices = response["choices"]
        if not (isinstance(choices, list) and all(field(choice, "message") for choice in choices)):
            raise ValueError("not a whole chat completion: its choices need a message")
        return response | {"choices": [self._whole_choice(response, each) for each in choices]}

    def _whole_choice(self, response: Event, choice: Event) -> Event:
        choice = without(choice, "text") | {"finish_reason": choice.get("finish_reason") or "stop"}
        message = delta_of(choice | {"delta": choice["message"]})
        reply = self._start(len(self.replies), response)
        choice, segments = _read(reply, choice, message)
        segments += reply.end(is_whole(choice["finish_reason"]))
        choice = self._showing(choice, "message", reply.show(segments))
        if reply.recovered:
            calls = {"tool_calls": list(map(_as_call, reply.recovered))}
            choice |= {"message": choice["message"] | calls, "finish_reason": "tool_calls"}
        return choice | {PAYLOAD: reply.payload()}

    def _clean(self, chunk: Event, choice: Event) -> list[Event]:
        delta, index, reason = delta_of(choice), index_of(choice), choice.get("finish_reason")
        choice, reply = without(choice, *REPEATS), self.replies.get(index)
        if reply is None or reply.is_over:
            # Azure's first chunks name no model yet, and the model decides whether text is held.
            says_more = any(without(delta, "role").values())
            starts = reply is None and (chunk.get("model") or reason or says_more)
            if not (starts or delta.get("content")):
                return [chunk | {"choices": [choice]}]
            reply = self._start(index, chunk)
        choice, segments = _read(reply, choice, delta)
        if reply.logprobs or reason:
            self._lanes.pop(index, None)
        segments += reply.end(is_whole(reason)) if reason else []
        shown, cleaned = reply.show(segments), []
        # Text that was held leaves before a call, in a chunk of its own.
        if shown.text and (reply.recovered or (_has_call(delta) and not delta.get("content"))):
            shown, cleaned = NOTHING, [self._own_chunk(index, shown)]
        if reply.recovered:
            calls = [{"index": n} | _as_call(call) for n, call in enumerate(reply.recovered)]
            cleaned.append(self._own_chunk(index, NOTHING, tool_calls=calls))
            choice = choice | {"finish_reason": "tool_calls"}
        chunk = chunk | {"choices": [self._showing(choice, "delta", shown)]}
        if reason:
            chunk[PAYLOAD] = reply.payload()
        return [*cleaned, chunk]

    def _start(self, index: int, chunk: Event) -> CleanReply:
        reply = CleanReply(self._options, chunk.get("model"))
        reply.keeps_reasoning = self._options.keeps_reasoning
        self.replies[index] = self._lanes[index] = reply
        self._envelope = chunk
        return reply

    def _showing(self, choice: Event, key: str, shown: Shown) -> Event:
        """The choice with what is `shown` in place of the text that it has under `key`."""
        delta = choice.get(key) or {}
        changes = _with_text(delta.get("content"), shown.text)
        if shown.reasoning and self._options.keeps_reasoning:
            changes["reasoning_content"] = (delta.get("reasoning_content") or "") + shown.reasoning
        if changes:
            choice = choice | {key: delta | changes}
        if shown.logprobs:
            logprobs = (choice.get("logprobs") or {}) | {"content": shown.logprobs}
            choice = choice | {"logprobs": logprobs}
        return choice

    def _own_chunk(self, index: int, shown: Shown, **delta: Any) -> Event:
        choice = {"index": index, "delta": delta, "finish_reason": None}
        envelope = without(self._envelope, "usage", ERROR)
        return envelope | {"choices": [self._showing(choice, "delta", shown)]}


def _read(reply: CleanReply, choice: Event, delta: Event) -> tuple[Event, list[Segment]]:
    """Read a delta or a message. The choice comes back without the log probabilities that wait."""
    if not (delta or choice.get("logprobs")):
        return choice, []
    text, other_parts = text_and_other_parts(delta.get("content"))
    reasons, calls = reasoning_of(delta, other_parts) is not None, _has_call(delta)
    if logprobs := choice.get("logprobs"):
        # They spell their tokens. Those in an unknown form cannot be told apart, so all go.
        entries = field(logprobs, "content")
        if not isinstance(logprobs, dict) or any(map(logprobs.get, ("tokens", "top_logprobs"))):
            choice = choice | {"logprobs": None}
        elif entries and (text or not (reasons or calls)):
            reply.add_logprobs(text, entries)
            choice = choice | {"logprobs": logprobs | {"content": []}}
    segments = reply.follow([(EventStep.REASONING, "")]) if reasons else []
    segments += reply.read_text(text)
    segments += reply.follow([(EventStep.CALL, None)]) if calls else []
    return choice, segments


def _has_call(delta: Event) -> bool:
    return any(map(delta.get, CALL_FIELDS))


def _with_text(content: object, text: str) -> Event:
    """The fields of a delta that change when its `content` is to say `text`."""
    if isinstance(content, list):
        parts = text_and_other_parts(content)[1]
        return {"content": parts + [{"type": "text", "text": text}] * bool(text)}
    return {"content": text} if text or content else {}


def _as_call(call: ToolCall) -> Event:
    function = {"name": call.name, "arguments": arguments_of(call)}
    return {"id": new_id("call_"), "type": "function", "function": function}
