"""The items of a Responses API's output: finding their text, replacing it, and making new ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from richscan._messages.apis import RESPONSES_DELTA, a_list, an_object
from richscan._messages.gateway.cleaned import CleanReply, Event
from richscan._messages.gateway.cleaner import arguments_of, new_id
from richscan._model.results import ToolCall

ITEM_ADDED, ITEM_DONE = "response.output_item.added", "response.output_item.done"
PART_ADDED, PART_DONE = "response.content_part.added", "response.content_part.done"
TEXT_DONE = "response.output_text.done"


@dataclass(slots=True, eq=False)
class TextPart:
    """What the client has got of one `output_text` part."""

    reply: CleanReply
    # The fields by which an event names it.
    place: Event
    # The client has heard of it. Otherwise it gets the text with the part's item alone.
    takes_deltas: bool
    # Its numbers among the parts of `reply`. It has several if a tool call came between its deltas.
    numbers: list[int] = field(default_factory=list)
    logprobs: list[Any] = field(default_factory=list)
    # The upstream has sent some of its text, so a `done` event has nothing new.
    is_read: bool = False

    @property
    def text(self) -> str:
        return "".join(map(self.reply.text_of_part, self.numbers))


def is_text(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in ("output_text", "text")


def texts_in(items: Iterable[object]) -> list[Event]:
    """The text parts of those items that are messages."""
    messages = [item for item in items if isinstance(item, dict) and item.get("type") == "message"]
    parts = [part for item in messages for part in a_list("content", item.get("content") or [])]
    return [part for part in parts if is_text(an_object("part", part))]


def with_text(holder: Event, parts: list[TextPart]) -> Event:
    """A text part, or `response.output_text.done`, with the clean text of `parts`."""
    changes: Event = {"text": "".join(part.text for part in parts)}
    if holder.get("logprobs"):
        changes["logprobs"] = [entry for part in parts for entry in part.logprobs]
    if holder.get("parsed") is not None:  # The SDK's helper adds it.
        changes["parsed"] = None
    is_same = all(holder.get(key) == value for key, value in changes.items())
    return holder if is_same else holder | changes


def with_texts(items: list[Event], parts: list[TextPart]) -> list[Event]:
    """The items, with the clean text of `parts` in their text parts.

    They are paired in order, since some servers give the items of their last event new IDs.
    """
    count = len(texts_in(items))
    if len(parts) != count:
        parts = [part for part in parts if part.is_read or part.text]
    shares = iter([*(parts[n : n + 1] for n in range(count - 1)), parts[count - 1 :]])

    def cleaned(item: Event) -> Event:
        content = [with_text(p, next(shares)) if is_text(p) else p for p in item["content"]]
        return item | {"content": content}

    return [cleaned(item) if texts_in([item]) else item for item in items]


def new_message(text: str, status: str = "completed") -> Event:
    message = {"type": "message", "id": new_id("msg_"), "role": "assistant", "status": status}
    return message | {"content": [{"type": "output_text", "text": text, "annotations": []}]}


def new_call(call: ToolCall) -> Event:
    ids = {"id": new_id("fc_"), "call_id": new_id("call_")}
    function = {"name": call.name, "arguments": arguments_of(call)}
    return {"type": "function_call", **ids, **function, "status": "completed"}


def events_of(item: Event, output_index: int) -> list[Event]:
    """The events that stream a new message or a new call."""
    index = {"output_index": output_index}
    place = {"item_id": item["id"]} | index
    empty: Event
    if item["type"] == "message":
        (part,) = item["content"]
        empty, place = {"content": []}, place | {"content_index": 0}
        middle: list[Event] = [
            {"type": PART_ADDED, "part": part | {"text": ""}},
            {"type": RESPONSES_DELTA, "delta": part["text"], "logprobs": []},
            {"type": TEXT_DONE, "text": part["text"], "logprobs": []},
            {"type": PART_DONE, "part": part},
        ]
    else:
        empty, function = {"arguments": ""}, {key: item[key] for key in ("name", "arguments")}
        middle = [
            {"type": "response.function_call_arguments.delta", "delta": item["arguments"]},
            {"type": "response.function_call_arguments.done", **function},
        ]
    return [
        {"type": ITEM_ADDED, **index, "item": item | empty | {"status": "in_progress"}},
        *(event | place for event in middle),
        {"type": ITEM_DONE, **index, "item": item},
    ]
