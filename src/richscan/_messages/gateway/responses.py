"""Responses: one reply, whose text is in the `output_text` parts of the items of type `message`.

After its deltas, a part's text is repeated by three `done` events and by the response's last event.
The `done` events wait for the next event, which decides whether text that is still held belongs to
that part. An item of commentary is cleaned apart from the reply.
"""

from richscan._messages.apis import (
    COMMENTARY,
    ERROR,
    MOST_PLACES,
    RESPONSES_DELTA,
    RESPONSES_ENDS,
    EventStep,
    a_list,
    a_text,
    an_object,
    block_steps,
    cut_of,
    field,
    index_of,
    steps_of,
)
from richscan._messages.compiled import deltas
from richscan._messages.gateway.cleaned import PAYLOAD, CleanReply, Event, FilterOptions, without
from richscan._messages.gateway.cleaner import ApiCleaner
from richscan._messages.gateway.response_items import (
    ITEM_ADDED,
    ITEM_DONE,
    PART_ADDED,
    PART_DONE,
    TEXT_DONE,
    TextPart,
    events_of,
    is_text,
    new_call,
    new_message,
    texts_in,
    with_text,
    with_texts,
)
from richscan._model.results import Segment, ToolCall

_PLACE = ("item_id", "output_index", "content_index")
_NUMBER = "sequence_number"


class ResponsesCleaner(ApiCleaner):
    __slots__ = (
        "_response", "_commentary", "_commentary_calls", "_parts", "_items", "_open", "_waiting",
        "_late", "_has_deltas", "_item_count", "_own_items", "_last_number", "_own_count",
    )  # fmt: skip

    def __init__(self, options: FilterOptions, lanes: dict[int, deltas.TextLane]) -> None:
        super().__init__(options, lanes)
        # The response as the upstream last described it.
        self._response: Event = {}
        # The item of commentary that is being read, and the calls that leaked in earlier ones.
        self._commentary: CleanReply | None = None
        self._commentary_calls: tuple[ToolCall, ...] = ()
        # All text parts so far: in order, and by their item and their number in it.
        self._parts: list[TextPart] = []
        self._items: dict[object, dict[int, TextPart]] = {}
        # The part that can still take text, and its `done` events by their type.
        self._open: TextPart | None = None
        self._waiting: dict[str, Event] = {}
        # What came out of the reply's stream while no part could take it.
        self._late: list[Segment] = []
        # Unset while reading items that are all there, whose text needs no events.
        self._has_deltas = True
        self._item_count = 0
        self._own_items: list[Event] = []
        # The sequence number of the last event that left, and how many events were our own.
        self._last_number: int | None = None
        self._own_count = 0

    @property
    def _reply(self) -> CleanReply:
        if not self.replies:
            self.replies[0] = CleanReply(self._options, self._response.get("model"))
        return self.replies[0]

    def feed(self, event: Event) -> list[Event]:
        self._end_short_way()
        return self._numbered(self._clean(event))

    def show_delta(self, event: Event, segments: list[Segment]) -> list[Event]:
        assert self._open is not None
        return [self._delta(self._open, event, segments)]

    def close(self) -> list[Event]:
        if self._reply.is_over:
            return []
        self._end_short_way()
        events, text = self._end_text(False), "".join(self._reply.pieces)
        output = [new_message(text, "incomplete")] if text else []
        response = without(self._response, "output_text") | {
            "status": "incomplete",
            "output": output,
        }
        ending = {"type": "response.incomplete", "response": response}
        return self._numbered([*events, ending | {PAYLOAD: self._reply.payload()}])

    def whole(self, response: Event) -> Event:
        self._response = response
        self._read_items(a_list("output", response["output"]))
        self._end_text(not (cut_of(response) or response.get(ERROR)))
        return self._cleaned_response(response) | {PAYLOAD: self._reply.payload()}

    def drop_held_text(self) -> None:
        super().drop_held_text()
        if self._commentary is not None:
            self._commentary.drop_held_text()

    def _clean(self, event: Event) -> list[Event]:
        kind = event.get("type")
        if kind == RESPONSES_DELTA:
            return self._read_delta(without(event, "snapshot"))
        if kind in RESPONSES_ENDS:
            return self._finish(event)
        if kind == ERROR or event.get(ERROR):
            events = [] if self._reply.is_over else self._end_text(False)
            return [*events, event | {PAYLOAD: self._reply.payload()}]
        if kind == ITEM_ADDED:
            return self._start_item(event)
        if kind == PART_ADDED and is_text(an_object("part", event.get("part"))):
            events, holder = self._release(), event["part"]
            added = event | {"part": with_text(holder, [])} if holder.get("text") else event
            return [*events, added, *self._read_unsent(self._open_part(event), holder)]
        if kind == TEXT_DONE or (
            kind == PART_DONE and is_text(an_object("part", event.get("part")))
        ):
            return self._end_part(event)
        if kind == ITEM_DONE and texts_in([an_object("item", event.get("item") or {})]):
            return self._end_item(event)
        if event.get("response") is not None:
            self._response = an_object("response", event["response"])
            cleaned = self._cleaned_response(self._response)
            return [event if cleaned == self._response else event | {"response": cleaned}]
        if kind in (PART_ADDED, ITEM_DONE) and self._open in self._parts_of(event).values():
            return [*self._release(), event]
        steps = steps_of(event, False) if isinstance(kind, str) else []
        steps = [step for step in steps if step[0] is EventStep.REASONING]
        return (
            [*self._own_delta(self._reply, self._reply.follow(steps)), event] if steps else [event]
        )

    def _read_delta(self, event: Event) -> list[Event]:
        text, part, events = a_text("delta", event.get("delta")), self._open, []
        if part is None or self._waiting or part is not self._part_of(event):
            events, part = self._release(), self._open_part(event)
        part.is_read |= bool(text)
        if event.get("logprobs"):
            part.reply.add_logprobs(text, event["logprobs"])
        if part.is_read and not (self._own_count or part.reply.logprobs):
            self._lanes[index_of(event, "output_index")] = part.reply
        return [*events, self._delta(part, event, part.reply.read_text(text))]

    def _delta(self, part: TextPart, event: Event, segments: list[Segment]) -> Event:
        if part.reply is self._reply:
            segments, self._late = self._late + segments, []
        shown = part.reply.show(segments)
        part.logprobs += shown.logprobs
        changes: Event = {"delta": shown.text}
        if shown.logprobs or event.get("logprobs"):
            changes["logprobs"] = shown.logprobs
        return event | changes

    def _own_delta(self, reply: CleanReply, segments: list[Segment]) -> list[Event]:
        """The event for text that no delta of the upstream's can carry."""
        part = self._open
        if not self._has_deltas:
            part = next((part for part in reversed(self._parts) if part.reply is reply), None)
        if part is None or part.reply is not reply:
            self._late += segments if reply is self._reply else ()
            return []
        event = self._delta(part, {"type": RESPONSES_DELTA, **part.place, "logprobs": []}, segments)
        return [event] if event["delta"] and self._has_deltas and part.takes_deltas else []

    def _start_item(self, event: Event) -> list[Event]:
        item = an_object("item", event.get("item") or {})
        events = self._enter_item(item)
        self._item_count = max(self._item_count + 1, index_of(event, "output_index") + 1)
        if any(part.get("text") for part in texts_in([item])):
            event = event | {"item": with_texts([item], [])[0]}  # Its `done` has the text again.
        return [*events, event]

    def _enter_item(self, item: Event) -> list[Event]:
        events, reply = self._end_commentary(True), self._reply
        events += self._own_delta(reply, reply.follow(block_steps(item.get("type"))))
        if item.get("phase") == COMMENTARY:
            self._commentary = CleanReply(self._options, None, is_commentary=True)
        return events + self._release()

    def _parts_of(self, event: Event) -> dict[int, TextPart]:
        return self._items.get(_item_of(event), {})

    def _part_of(self, event: Event) -> TextPart | None:
        return self._parts_of(event).get(index_of(event, "content_index"))

    def _open_part(self, event: Event) -> TextPart:
        part, reply = self._part_of(event), self._commentary or self._reply
        if part is None or part.reply is not reply:
            if len(self._parts) == MOST_PLACES:
                raise ValueError(f"a response may have at most {MOST_PLACES:,} blocks of text")
            place = {key: event[key] for key in _PLACE if key in event}
            part = TextPart(reply, place, self._has_deltas)
            self._parts.append(part)
            self._items.setdefault(_item_of(event), {})[index_of(event, "content_index")] = part
            self._item_count = max(self._item_count, index_of(event, "output_index") + 1)
        part.numbers.append(reply.start_part())
        self._open = part
        return part

    def _read_unsent(self, part: TextPart, holder: Event) -> list[Event]:
        """Some servers have the text in no delta, but only in an event that should repeat it."""
        text = a_text("text", holder.get("text"))
        if part.is_read or not text:
            return []
        part.is_read = True
        if holder.get("logprobs"):
            part.reply.add_logprobs(text, holder["logprobs"])
        return self._own_delta(part.reply, part.reply.read_text(text))

    def _end_part(self, event: Event) -> list[Event]:
        part, events, holder = self._part_of(event), [], event
        if event["type"] == PART_DONE:
            holder = event["part"]
        a_text("text", field(holder, "text"))
        if part is None and event["type"] not in self._waiting:
            part = self._open
        if part is None:
            events, part = self._release(), self._open_part(event)
        if part is not self._open:
            return [_cleaned_done(event, [part])]
        self._waiting[event["type"]] = event
        return events + self._read_unsent(part, holder)

    def _end_item(self, event: Event) -> list[Event]:
        parts, events = self._parts_of(event), []
        if not parts and self._open is not None and ITEM_DONE not in self._waiting:
            parts = self._parts_of(self._open.place)
        has_text = any(part.get("text") for part in texts_in([event["item"]]))
        if not parts or (has_text and not any(part.is_read for part in parts.values())):
            # The client knows of no part, so it gets the text with the item alone.
            events = self._release()
            self._items.pop(_item_of(event), None)
            self._parts = [part for part in self._parts if part not in parts.values()]
            self._read_parts(event["item"], _item_of(event))
            parts = self._parts_of(event)
        if self._open not in parts.values():
            return [*events, _cleaned_done(event, list(parts.values()))]
        self._waiting[ITEM_DONE] = event
        return events

    def _release(self) -> list[Event]:
        """The open part takes no more text, so its `done` events leave."""
        part, waiting, self._open, self._waiting = self._open, self._waiting, None, {}
        if part is None:
            return []
        of_item = list(self._parts_of(part.place).values())
        return [
            _cleaned_done(e, of_item if kind == ITEM_DONE else [part])
            for kind, e in waiting.items()
        ]

    def _finish(self, event: Event) -> list[Event]:
        response, events = an_object("response", event.get("response") or {}), []
        self._response = self._response or response
        if not self._reply.is_over:
            items = [an_object("item", i) for i in a_list("output", response.get("output") or [])]
            if texts_in(items) and not any(part.is_read for part in self._parts):
                events, self._parts, self._items = self._release(), [], {}
                self._read_items(items)
            # A server may have made a real call of text that it has streamed.
            steps = [step for item in items for step in block_steps(field(item, "type"))]
            calls = [step for step in steps if step[0] is EventStep.CALL]
            events += self._own_delta(self._reply, self._reply.follow(calls[:1]))
            self._item_count = max(self._item_count, len(items))
            events += self._end_text(event["type"] == RESPONSES_ENDS[0] and not cut_of(response))
        cleaned = {"response": self._cleaned_response(response)} if response else {}
        return [*events, event | cleaned | {PAYLOAD: self._reply.payload()}]

    def _read_items(self, items: list[Event]) -> None:
        """Read an output that is all there, and that was not streamed."""
        self._has_deltas = False
        for index, item in enumerate(items):
            self._enter_item(an_object("item", item))
            self._read_parts(item, index)

    def _read_parts(self, item: Event, name: object) -> None:
        had_deltas, self._has_deltas = self._has_deltas, False
        place = {"output_index" if type(name) is int else "item_id": name}
        for index, holder in enumerate(texts_in([item])):
            self._read_unsent(self._open_part(place | {"content_index": index}), holder)
        self._has_deltas = had_deltas

    def _end_commentary(self, ends_whole: bool) -> list[Event]:
        if (commentary := self._commentary) is None:
            return []
        events = self._own_delta(commentary, commentary.end(ends_whole)) + self._release()
        self._commentary_calls = (self._commentary_calls + commentary.calls)[:MOST_PLACES]
        self._commentary = None
        return events

    def _end_text(self, ends_whole: bool) -> list[Event]:
        events, reply = self._end_commentary(ends_whole), self._reply
        events += self._own_delta(reply, reply.end(ends_whole, self._commentary_calls))
        events += self._release()
        if self._late:
            reply.start_part()
            if text := reply.show(self._late).text:
                self._own_items.append(new_message(text))
        self._own_items += map(new_call, reply.recovered)
        for index, item in enumerate(self._own_items, self._item_count):
            events += events_of(item, index)
        return events

    def _cleaned_response(self, response: Event) -> Event:
        if response.get("output") or self._own_items:
            items = with_texts(a_list("output", response.get("output") or []), self._parts)
            response = response | {"output": items + self._own_items}
        if response.get("output_text"):
            texts = texts_in(response.get("output") or [])
            response = response | {"output_text": "".join(part["text"] for part in texts)}
        return response

    def _end_short_way(self) -> None:
        """Each delta that took it had a sequence number too."""
        if self._open is not None:
            if self._last_number is not None:
                self._last_number += self._open.reply.delta_count
            self._open.reply.delta_count = 0
        self._lanes.clear()

    def _numbered(self, events: list[Event]) -> list[Event]:
        """Each event of our own gets a sequence number, and pushes the later ones up by one."""
        for position, event in enumerate(events):
            number, last = event.get(_NUMBER), self._last_number
            if (
                number is None
                and last is not None
                and str(event.get("type")).startswith("response.")
            ):
                self._own_count += 1
                number = last + 1
            elif type(number) is not int:
                continue
            elif self._own_count and last is not None:
                number = max(number + self._own_count, last + 1)
            if self._own_count:
                events[position] = event | {_NUMBER: number}
                self._lanes.clear()
            self._last_number = number
        return events


def _item_of(event: Event) -> object:
    """What names an event's item: its number, or with llama.cpp only its ID."""
    if event.get("output_index") is not None:
        return index_of(event, "output_index")
    return a_text("item_id", event.get("item_id") or field(event.get("item"), "id"))


def _cleaned_done(event: Event, parts: list[TextPart]) -> Event:
    if event["type"] == TEXT_DONE:
        return with_text(event, parts)
    if event["type"] == PART_DONE:
        key, cleaned = "part", with_text(event["part"], parts)
    else:
        key, cleaned = "item", with_texts([event["item"]], parts)[0]
    return event if cleaned == event[key] else event | {key: cleaned}
