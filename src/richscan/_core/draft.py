# cython: language_level=3, annotation_typing=False, auto_pickle=False
# cython: freethreading_compatible=True
"""A reply in the making: what its tags have said, what has been placed, and what still has to wait.

The policy's verdicts come in here. An item is then placed among the segments, or is a duplicate,
or is doubted because a reasoning closer may follow. On their way out, segments wait while the text
could be silence or, on request, reasoning. Audio waits for a voice tag. Only what leaves enters a
turn's ledger.

The twin runs this file as it is. For the extension, Cython compiles it with `native_draft.pxd`.
A collection is `None` while it would be empty, as most stay: that keeps an idle stream small.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from richscan._core.ledger import Ledger, keys_of
from richscan._grammar.limits import LONGEST_SILENCE, LOOK_AHEAD, SPOKEN
from richscan._grammar.tags import Tag
from richscan._model.canvas import Canvas
from richscan._model.results import (
    UNNAMED_REASONING,
    Attachment,
    Hidden,
    Kind,
    Reason,
    Rejection,
    Reply,
    Retraction,
    Segment,
)
from richscan._policy.file_options import Checked
from richscan._policy.policy import Policy
from richscan._policy.rejections import reject
from richscan._policy.verdicts import EMBED, SOURCE, Fate, Form, is_irrevocable

if TYPE_CHECKING:
    from richscan._core.calls.collector import CallCollector

Item = Attachment | Canvas
# A lone item stands for its own keys, since most replies have no second to compare it with.
Keys = set[object] | Item | None

_VOICE, _CURRENT, _TARGET, _LISTED = (
    Kind.AUDIO_AS_VOICE, Kind.REPLY_TO_CURRENT, Kind.REPLY_TO, Kind.TAG
)  # fmt: skip
_GOES, _STAYS = Fate.GOES, Fate.STAYS
_START = attrgetter("start")


class Doubted(NamedTuple):
    """An item that waits, and how it was written."""

    item: Item
    form: Form
    written: str
    start: int
    end: int


class Marks:
    """What the built-in tags have said. A turn's messages share one, each maybe in a thread."""

    __slots__ = ("voice", "current", "target")

    def __init__(self) -> None:
        self.voice = self.current = False
        # Threads may share a dict even without the GIL, but not a compiled class's attribute.
        self.target: dict[Kind, str | None] = {}

    def note(self, kind: Kind, value: str | None) -> None:
        self.voice |= kind is _VOICE
        self.current |= kind is _CURRENT
        if kind is _TARGET:
            self.target[kind] = value

    def take_over(self, other: "Marks") -> None:
        self.voice, self.current = other.voice, other.current
        self.note(_TARGET, other.target.get(_TARGET))


# Most replies have no tag, and need no marks of their own.
_UNMARKED = Marks()


class Draft:
    """With a turn's `ledger` it delivers: a local file has to be checked."""

    __slots__ = (
        "policy", "grammar", "ledger", "marks", "keeps", "items", "rejected", "duplicates", "tags",
        "markup", "silence_token", "silent", "called", "answered", "named", "named_count",
        "overflowed", "marked", "reasons", "placed", "checked", "doubted", "revocable",
        "since_closer", "tags_before_closer", "retracted", "gated", "gate", "gate_text",
        "gate_hidden", "waiting",
        "hold", "held", "made_call", "reasoned_apart", "refused_count",
        "calls", "follows_calls", "concluded", "had_silence",
    )  # fmt: skip

    def __init__(
        self, policy: Policy, grammar: Any, ledger: Ledger | None = None, marks: Marks | None = None
    ) -> None:
        self.start(policy, grammar, ledger, marks)

    def start(
        self, policy: Policy, grammar: Any, ledger: Ledger | None, marks: Marks | None
    ) -> None:
        """The extension calls this itself, which spares it a tuple of arguments."""
        self.policy = policy
        self.grammar = grammar
        self.ledger = ledger
        self.marks = _UNMARKED if marks is None else marks
        # If set, no source or image is judged. It says, by text and place, which of them stay.
        self.keeps: Callable[[str, int], bool] | None = None
        # What tags have said since the last lone closer, which a retraction leaves standing.
        self.since_closer: Marks | None = None
        # What a retraction took back and has not left yet.
        self.retracted: list[Segment] | None = None
        self.waiting: list[Segment] | None = None
        # How many more characters may wait for a lone closer, and the segments that do.
        self.hold = 0
        self.held: list[Segment] | None = None
        # The model has called a tool through its API, so it owes no answer yet.
        self.made_call = False
        # Its API has sent reasoning in a field of its own.
        self.reasoned_apart = False
        # The tool calls that leaked into the text, once there is one or the caller offers tools.
        self.calls: CallCollector | None = None
        # The editor has to pass on all text and markup, because it may bear on a call.
        self.follows_calls = False
        # The message is over, so the next `release` reports what was lost.
        self.concluded = False
        self._start_message()
        self._start_block()

    def _start_message(self) -> None:
        # The keys of the items that count toward `max_items`, and of those placed on no ledger.
        self.named: Keys = None
        self.placed: Keys = None
        self.named_count = self.refused_count = 0
        self.doubted: list[Doubted] | None = None
        # What is on the turn's ledger, and a retraction would take off it.
        self.revocable: list[Item] | None = None
        # An item was over the limit; a tool call leaked; there is something to deliver.
        self.overflowed = self.called = self.answered = False
        # An earlier block of the message had a silence token.
        self.had_silence = False
        # Some markup went; the text so far ends inside reasoning.
        self.marked = self.reasons = False

    def _start_block(self) -> None:
        # What has left.
        self.items: list[Item] | None = None
        self.rejected: list[Rejection] | None = None
        self.duplicates: list[Item] | None = None
        self.tags: list[tuple[str, str | None]] | None = None
        self.markup: list[str] | None = None
        self.tags_before_closer = 0
        self.silence_token: str | None = None
        self.silent = False
        self.checked: Checked | None = None
        self._shut_gate()

    def _shut_gate(self) -> None:
        # While the text could still be silence, the draft is `gated`: the segments from the first
        # text on wait in the `gate`.
        self.gate: list[Segment] | None = None
        self.gated, self.gate_text, self.gate_hidden = bool(self.grammar.tokens), "", 0

    def holds_back(self) -> bool:
        holds = self.gated or self.waiting is not None or self.hold > 0 or self.held is not None
        return holds or self.follows_calls

    def note_tag(self, tag: Tag, value: str | None) -> None:
        if tag.kind is _LISTED:
            self.tags = _appended(self.tags, (tag.name, value))
            return
        self.marks = Marks() if self.marks is _UNMARKED else self.marks
        self.marks.note(tag.kind, value)
        if self.since_closer is not None:
            self.since_closer.note(tag.kind, value)

    def note_markup(self, name: str, is_call: bool) -> None:
        if self.markup is None or name not in self.markup:
            self.markup = _appended(self.markup, name)
        self.marked, self.called = True, self.called or is_call

    def note_progress(self, has_text: bool, in_reasoning: bool) -> None:
        if has_text and not (self.calls is not None and self.calls.awaits_answer):
            self.answered = True
        self.reasons = in_reasoning

    def offer(self, tools: Iterable[object]) -> None:
        """Take the request's tools, before any text."""
        self.calls = _new_collector(self.policy, tools)
        self.follows_calls = self.calls.wants_text

    def open_call(self, rule: int, opener: str, start: int, end: int) -> None:
        if self.calls is None:
            self.calls = _new_collector(self.policy, None)
        self.calls.open(rule, opener, start, end)
        self.follows_calls = self.calls.wants_text

    def extend_call(self, content: str, end: int) -> None:
        if self.calls is not None:
            self.calls.extend(content, end)

    def close_call(self, closer: str, end: int) -> None:
        """Any markup ends the call that is open. Only a `closer` is part of the call."""
        if self.calls is not None:
            self.calls.close(closer, end)
            self.follows_calls = self.calls.wants_text

    def note_text(self, text: str, before_markup: bool) -> None:
        """The text outside markup, as it was written, while the draft `follows_calls`."""
        if self.calls is not None:
            self.calls.note_text(text, before_markup)
            self.follows_calls = self.calls.wants_text

    def take(
        self,
        form: Form,
        written: str,
        alt: str,
        start: int,
        end: int,
        doubted: bool,
        placed: list[Segment],
    ) -> Fate:
        """Have an item judged. Into `placed` goes what takes its place."""
        if self.keeps is not None and form is not EMBED:
            return _STAYS if self.keeps(written, start) else _GOES
        item = self._judge(form, written, alt)
        if item is None:
            return _STAYS
        if type(item) is Reason:
            return self._refuse(item, form, written, start, end)
        if not self._has_room(item):
            self._overflow(form.refuse(Reason.TOO_MANY_ITEMS, written, self.policy)[0], start, end)
        elif doubted and self._has_to_wait(item):
            self.doubted = _appended(self.doubted, Doubted(item, form, written, start, end))
        else:
            self._place(item, placed)
        return _GOES

    def _judge(self, form: Form, written: str, alt: str) -> Any:
        if self.checked is None and self.policy.files is not None:
            self.checked = {}
        verdict = form.judge(written, self.policy, self.checked, alt)
        if self.ledger is not None and isinstance(verdict, Attachment) and not verdict.checked:
            return Reason.NO_FILE_POLICY
        return verdict

    def _refuse(self, reason: Reason, form: Form, written: str, start: int, end: int) -> Fate:
        source, fate = form.refuse(reason, written, self.policy)
        if self._is_at_limit(self.refused_count):
            self._overflow(source, start, end)
        else:
            self.refused_count += 1
            self._report(reject(reason, source, start, end))
        return fate

    def _is_at_limit(self, count: int) -> bool:
        """`max_items` caps items, refusals and duplicates alike, which bounds a stream's memory."""
        limit = self.policy.max_items
        return limit is not None and count >= limit

    def _overflow(self, source: str, start: int, end: int) -> None:
        """One rejection stands for all the items and refusals that are over the limit."""
        if not self.overflowed:
            self.overflowed = True
            self._report(reject(Reason.TOO_MANY_ITEMS, source, start, end))

    def _note_duplicate(self, item: Item) -> None:
        if not self._is_at_limit(len(self.duplicates or ())):
            self.duplicates = _appended(self.duplicates, item)

    def _report(self, rejection: Rejection) -> None:
        if self.ledger is not None:
            rejection = self.ledger.report(rejection)
        self.rejected = _appended(self.rejected, rejection)

    def _has_room(self, item: Item) -> bool:
        """What the turn has handed out counts too, or its final reply would deliver the rest."""
        limit = self.policy.max_items
        if limit is None or _has(self.named, item):
            return True
        if self.named_count >= limit:
            return False
        self.named, self.named_count = _with(self.named, item), self.named_count + 1
        return True

    def _has_to_wait(self, item: Item) -> bool:
        """What can be taken back waits only to keep its order among the canvases or the repeats."""
        if is_irrevocable(item):
            return True
        for entry in self.doubted or ():
            if type(entry.item) is Canvas:
                return True
        return self.doubted is not None and self._is_repeat(item)

    def _place(self, item: Item, segments: list[Segment]) -> None:
        self.answered = True
        if self._is_repeat(item):
            self._note_duplicate(item)
        else:
            self.placed = _with(self.placed, item)
            segments.append(item)

    def _is_repeat(self, item: Item) -> bool:
        return _has(self.placed, item) or (self.ledger is not None and item in self.ledger)

    def note_lone_closer(self) -> None:
        self.since_closer, self.tags_before_closer = Marks(), len(self.tags or ())
        if self.calls is not None:
            self.calls.note_reasoning_closer()

    def retract(self) -> None:
        """All before the last lone closer was reasoning."""
        if self.calls is not None:
            self.calls.retract()
            self.follows_calls = self.calls.wants_text
        if self.marks is not _UNMARKED:
            self.marks.take_over(self.since_closer or _UNMARKED)
        tags, markup = (self.tags or [])[self.tags_before_closer :], self.markup
        if self.ledger is not None:
            self.ledger.withdraw(self.revocable or [], self.rejected or [])
        self._start_message()
        self._start_block()
        self.tags, self.markup = tags, markup

    def retract_stream(self, segments: list[Segment]) -> None:
        """`retract`, with the text before it handed out first, so that it leaves a trace.

        Text that was held has not been seen, so it leaves as reasoning and needs no retraction.
        """
        self.retracted = self.retracted or []
        bare = () if self.calls is None else self.calls.held()
        for segment in _joined([*(self.held or ()), *(self.gate or ()), *bare, *segments]):
            if self.hold > 0 and type(segment) is str:
                self.retracted.append(Hidden(UNNAMED_REASONING, segment, True))
            elif type(segment) is not Canvas:
                self.retracted.append(segment)
        if self.hold <= 0:
            self.retracted.append(Retraction())
        self.hold, self.held = 0, None
        segments.clear()
        self.retract()

    def end_doubt(self, in_reasoning: bool, segments: list[Segment]) -> None:
        if in_reasoning and self.calls is not None:
            self.calls.note_reasoning_closer()
        doubted, self.doubted = self.doubted, None
        if doubted is None:
            return
        first_later = bisect_left(self.rejected or (), doubted[0].start, key=_START)
        for item, form, written, start, end in doubted:
            if in_reasoning and is_irrevocable(item):
                self._refuse(Reason.IN_REASONING, form, written, start, end)
            else:
                self._place(item, segments)
        if in_reasoning and self.rejected:
            # Back into written order. Sorting the earlier ones each time would be quadratic.
            self.rejected[first_later:] = sorted(self.rejected[first_later:], key=_START)

    def adopt(
        self, blocks: "Draft", decides: bool, in_reasoning: bool, hidden: str
    ) -> list[Segment]:
        """What the `blocks` had to doubt, unless this whole text has it or hides it.

        With a reasoning closer of its own, the whole text alone `decides` what was reasoning.
        """
        segments: list[Segment] = []
        doubted, blocks.doubted = blocks.doubted, None
        if not (self.answered or self.marked):  # It is empty, as after a cut-off.
            self.marked, self.called, self.reasons = blocks.marked, blocks.called, blocks.reasons
            self.answered, self.had_silence = blocks.answered, blocks.had_silence
            if blocks.calls is not None and not (self.calls and self.calls.first_place):
                self.calls, blocks.calls = blocks.calls, None
        for item, form, written, start, end in () if decides else doubted or ():
            if written in hidden:
                continue
            # A file may have changed while it waited.
            item = self._judge(form, written, getattr(item, "caption", None) or "")
            if type(item) is Reason:
                self._refuse(item, form, written, start, end)
            elif not self._is_repeat(item) and self._has_room(item):
                self.doubted = _appended(self.doubted, Doubted(item, form, written, start, end))
        self.end_doubt(in_reasoning, segments)
        self.conclude()
        return segments

    def note_half_directive(self, start: int, end: int) -> None:
        self._report(reject(Reason.CUT_OFF, "", start, end))

    def note_cut(self) -> None:
        """A cut after reasoning that came apart from the text is a cut inside reasoning."""
        if self.reasoned_apart:
            self.reasons = self.marked = True

    def conclude(self) -> None:
        """The message is over. One `release` is still to come."""
        self.concluded = True
        if self.calls is not None:
            self.calls.close("", 0, is_last=True)

    def _report_loss(self) -> None:
        """Say so if the message was cut short of its answer, or else if a call in it was lost."""
        self.concluded = False
        if self.made_call or self.silent or (self.had_silence and not self.answered):
            return
        place = None if self.calls is None else self.calls.first_place
        cut_short = self.called or place is not None or (self.reasons and self.marked)
        if self.answered and place is not None:
            self._report(reject(Reason.LEAKED_CALL, "", *place))
        elif cut_short and not self.answered and self.silence_token is None:
            self._report(reject(Reason.NO_ANSWER, ""))

    def _without_bare_calls(self, segments: list[Segment], final: bool) -> list[Segment]:
        if self.calls is not None and self.calls.awaits_answer:
            segments = self.calls.without_bare_calls(segments, final)
            self.answered = self.answered or not self.calls.awaits_answer
            self.follows_calls = self.calls.wants_text
        return segments

    def _through_gate(
        self, segments: list[Segment], final: bool, word_ended: bool
    ) -> list[Segment]:
        passed: list[Segment] = []
        for segment in segments:
            if type(segment) is str:
                if len(self.gate_text) <= LONGEST_SILENCE:
                    self.gate_text += segment
            elif self.gate is None:
                passed.append(segment)
                continue
            elif type(segment) is Hidden:
                self.gate_hidden += len(segment.text)
            self.gate = _appended(self.gate, segment)
        verdict, text = SPOKEN, self.gate_text
        if self.gate_hidden <= LOOK_AHEAD and len(text) <= LONGEST_SILENCE:
            # The space may yet go, but the word before it is over.
            if word_ended and not final and 0 < len(text) < LONGEST_SILENCE:
                text += " "
            verdict = self.grammar.whole_silence(text, final)
        if verdict != SPOKEN and not final:
            return passed
        if verdict >= 0 and self.silence_token is None:
            self.silence_token = self.grammar.tokens[verdict]
        self.silent = verdict != SPOKEN and self.silence_token is not None
        for segment in self.gate or ():
            if not (self.silent and type(segment) is str):
                passed.append(segment)
        self.gated, self.gate, self.gate_text = False, None, ""
        return passed

    def _through_hold(self, segments: list[Segment], final: bool) -> list[Segment]:
        held = self.held or []
        for segment in segments:
            held.append(segment)
            if type(segment) is str:
                self.hold -= len(segment)
            elif type(segment) is Hidden:
                self.hold -= len(segment.text)
        if self.hold > 0 and not final:
            self.held = held
            return []
        self.hold, self.held = 0, None
        return _joined(held)

    def _hold_audio(self, segments: list[Segment], may_wait: bool) -> list[Segment]:
        """Audio waits for the next segment, so that a voice tag right after it applies."""
        stop = len(segments)
        while may_wait and stop and _may_be_voice(segments[stop - 1]):
            stop -= 1
        if stop == len(segments) and self.waiting is None:
            return segments
        if may_wait and not stop:
            self.waiting = self.waiting or []
            self.waiting += segments
            return []
        waited, self.waiting = self.waiting or [], segments[stop:] or None
        return waited + segments[:stop]

    def _enter(self, item: Item) -> bool:
        """Put an item on the turn's ledger. False if the turn handed it out while it waited."""
        if self.ledger is None or self.placed is None:
            return True
        self.placed = _as_set(self.placed)
        self.placed.difference_update(keys_of(item))
        if not self.ledger.enter(item):
            self._note_duplicate(item)
            return False
        if not is_irrevocable(item):
            self.revocable = _appended(self.revocable, item)
        return True

    def release(self, segments: list[Segment], final: bool, word_ended: bool) -> list[Segment]:
        """The segments that may leave now. The list that it is given is used up."""
        if self.follows_calls:
            segments = self._without_bare_calls(segments, final)
        if self.gated:
            segments = self._through_gate(segments, final, word_ended)
        if self.concluded:
            self._report_loss()
        if self.hold > 0 or self.held is not None:
            segments = self._through_hold(segments, final)
        voice = self.marks.voice
        segments = self._hold_audio(segments, not (final or voice))
        kept = 0
        for segment in segments:
            if type(segment) is Attachment or type(segment) is Canvas:
                if not self._enter(segment):
                    continue
                if voice and _may_be_voice(segment):
                    segment = _as_voice(segment)
                self.items = _appended(self.items, segment)
            segments[kept] = segment
            kept += 1
        if kept < len(segments):
            del segments[kept:]
        retracted, self.retracted = self.retracted, None
        return segments if retracted is None else retracted + segments

    def reply(self, segments: list[Segment]) -> Reply:
        """The reply so far, with the text and the reasoning that `segments` hold."""
        items: list[Any] | None = self.items
        if self.holds_back():
            items = [*(items or ()), *(self.waiting or ()), *(self.held or ()), *(self.gate or ())]
        # Most replies have one string, which needs no list and no join.
        text, pieces, reasoning = "", None, None
        for segment in segments:
            if type(segment) is str and not text:
                text = segment
            elif type(segment) is str:
                pieces = _appended(pieces or [text], segment)
            elif type(segment) is Hidden and segment.is_reasoning:
                reasoning = _appended(reasoning, segment.text)
        return Reply(
            text if pieces is None else "".join(pieces),
            tuple(segments),
            _only(items, Attachment),
            _only(items, Canvas),
            self.marks.voice,
            self.marks.current,
            self.marks.target.get(_TARGET),
            _frozen(self.rejected),
            _frozen(self.duplicates),
            self.silent,
            "" if reasoning is None else "\n".join(reasoning),
            _frozen(self.tags),
            self.silence_token,
            _frozen(self.markup),
            () if self.calls is None else self.calls.calls(self.made_call),
        )

    def attach(self, sources: Iterable[str], refusal: Reason | None = None) -> list[Segment]:
        """The segments for sources that came in a field. With a `refusal`, none is judged."""
        placed: list[Segment] = []
        for source in sources:
            if refusal is None:
                self.take(SOURCE, source, "", 0, 0, False, placed)
            else:
                self._refuse(refusal, SOURCE, source, 0, 0)
        return placed

    def finish(self, segments: list[Segment]) -> Reply:
        """The reply for a whole text. The draft is then ready for the message's next block."""
        reply = self.reply(self.release(segments, True, True))
        self.had_silence = self.had_silence or self.silence_token is not None
        self._start_block()
        if self.calls is not None:
            self.calls.start_block()
        return reply


def _new_collector(policy: Policy, tools: Iterable[object] | None) -> "CallCollector":
    # Most programs never meet a call, and need not load the readers.
    from richscan._core.calls import collector

    return collector.CallCollector(policy.dialect, tools)


def drop_last_break(segments: list[Segment]) -> None:
    """Take the line break off the last text, where a stream added it and nothing followed."""
    for index in reversed(range(len(segments))):
        if type(text := segments[index]) is str:
            segments[index : index + 1] = filter(None, [text.removesuffix("\n")])
            return


def _joined(segments: list[Segment]) -> list[Segment]:
    joined: list[Segment] = []
    for kind, run in groupby(segments, type):
        pieces = list(run)
        joined += ["".join(map(str, pieces))] if kind is str else pieces
    return joined


def _appended(items: list[Any] | None, item: object) -> list[Any]:
    if items is None:
        return [item]
    items.append(item)
    return items


def _only(items: list[Any] | None, kind: type) -> tuple[Any, ...]:
    if items is None:
        return ()
    count = 0
    for item in items:
        count += type(item) is kind
    if not count:
        return ()
    return tuple(items if count == len(items) else [item for item in items if type(item) is kind])


def _frozen(items: list[Any] | None) -> tuple[Any, ...]:
    return () if items is None else tuple(items)


def _as_set(keys: Any) -> set[object]:
    return keys if type(keys) is set else set(keys_of(keys))


def _has(keys: Keys, item: Item) -> bool:
    return keys is not None and not _as_set(keys).isdisjoint(keys_of(item))


def _with(keys: Keys, item: Item) -> Keys:
    if keys is None:
        return item
    keys = _as_set(keys)
    keys.update(keys_of(item))
    return keys


def _may_be_voice(segment: Segment) -> bool:
    return type(segment) is Attachment and (segment.media_type or "audio") == "audio"


def _as_voice(item: Any) -> Attachment:
    """`dataclasses.replace` would take longer than all the rest of `parse`."""
    if item.remote:  # Reading a field is slow too, and a URL has no file's fields.
        return Attachment(
            item.source, True, item.media_type, item.mime, True, True, None, None, None,
            item.caption,
        )  # fmt: skip
    return Attachment(
        item.source, False, item.media_type, item.mime, True, item.checked, item.path,
        item.size, item._identity, item.caption,
    )  # fmt: skip
