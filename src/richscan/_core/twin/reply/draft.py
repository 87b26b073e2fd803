"""A reply in the making: what its tags have said, what has been placed, and what still has to wait.

The policy's verdicts come in here. An item is then placed among the segments, or is a duplicate,
or is doubted because a lone closer may follow. On their way out, segments wait while the text
could be silence, and audio waits for a voice tag. Only what leaves enters a turn's ledger.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeGuard, TypeVar

from richscan._core.ledger import Ledger, keys_of
from richscan._core.twin.scan.grammar import Use, grammar_of
from richscan._core.twin.scan.hits import Found
from richscan._core.twin.scan.silence import LONGEST_SILENCE, SPOKEN, whole_silence
from richscan._core.twin.scan.text import LIMIT
from richscan._model.canvas import Canvas
from richscan._model.frozen import maker
from richscan._model.results import (
    Attachment,
    Hidden,
    Kind,
    Reason,
    Rejection,
    Reply,
    Retraction,
    Segment,
)
from richscan._model.verdicts import Checked
from richscan._policy.policy import Policy

new_reply = maker(Reply)
_ITEMS = (Attachment, Canvas)
_T = TypeVar("_T")
# A list is `()` while it would be empty, as most stay. That keeps an idle stream small.
_Lazy = list[_T] | tuple[()]


def _appended(items: _Lazy[_T], item: _T) -> list[_T]:
    items = items or []
    items.append(item)
    return items


class Written(NamedTuple):
    """A source, an image's destination or an embed's attributes, and its place."""

    kind: Found
    text: str
    start: int = 0
    end: int = 0
    alt: str = ""


Doubted = _Lazy[tuple[Attachment | Canvas, Written]]


class Marks:
    """What the built-in tags have said. A turn shares one among its messages."""

    __slots__ = ("voice", "current", "reply_to_id")

    def __init__(self) -> None:
        self.voice = self.current = False
        self.reply_to_id: str | None = None

    def note(self, kind: Kind, value: str | None) -> None:
        self.voice |= kind is Kind.AUDIO_AS_VOICE
        self.current |= kind is Kind.REPLY_TO_CURRENT
        if kind is Kind.REPLY_TO:
            self.reply_to_id = value

    def take_over(self, other: "Marks") -> None:
        self.voice, self.current, self.reply_to_id = other.voice, other.current, other.reply_to_id


class Draft:
    """With a turn's `ledger` it delivers: a local file has to be checked."""

    __slots__ = (
        "policy", "grammar", "ledger", "marks", "items", "rejected", "duplicates", "tags",
        "silence_token", "silent", "placed", "checked", "doubted", "since_closer",
        "tags_before_closer", "retracted", "gated", "gate", "gate_text", "gate_hidden", "waiting",
    )  # fmt: skip

    def __init__(
        self,
        policy: Policy,
        ledger: Ledger | None = None,
        marks: Marks | None = None,
        tool: bool = False,
    ) -> None:
        self.policy = policy
        self.grammar = grammar_of(policy, Use.TOOL if tool else Use.PARSE)
        self.ledger = ledger
        self.marks = marks or Marks()
        # The keys of what was placed and is on no ledger.
        self.placed: dict[object, None] = {}
        self.doubted: Doubted = ()
        # What tags have said since the last lone closer, which a retraction leaves standing.
        self.since_closer: Marks | None = None
        # What a retraction took back and has not left yet.
        self.retracted: _Lazy[Segment] = ()
        self.waiting: _Lazy[Segment] = ()
        self._start()

    def _start(self) -> None:
        # What has left.
        self.items: _Lazy[Segment] = ()
        self.rejected: _Lazy[Rejection] = ()
        self.duplicates: _Lazy[Attachment | Canvas] = ()
        self.tags: _Lazy[tuple[str, str | None]] = ()
        self.tags_before_closer = 0
        self.silence_token: str | None = None
        self.silent = False
        self.checked: Checked = {}
        self._shut_gate()

    def _shut_gate(self) -> None:
        # The segments from the first text on, while that text could be silence.
        self.gate: _Lazy[Segment] = ()
        self.gated, self.gate_text, self.gate_hidden = bool(self.grammar.tokens), "", 0

    @property
    def holds_back(self) -> bool:
        return self.gated or bool(self.waiting)

    def note_tag(self, index: int, value: str | None) -> None:
        tag = self.grammar.tags[index]
        if tag.kind is Kind.TAG:
            self.tags = _appended(self.tags, (tag.name, value))
        self.marks.note(tag.kind, value)
        if self.since_closer is not None:
            self.since_closer.note(tag.kind, value)

    def take(self, written: Written, doubted: bool, placed: list[Segment]) -> bool:
        """Have a source, an image or an embed judged. True if it stays in the text."""
        verdict = self._judge(written)
        if isinstance(verdict, Reason):
            return self._refuse(verdict, written)
        if doubted:
            self.doubted = _appended(self.doubted, (verdict, written))
        else:
            self._place(verdict, placed)
        return False

    def judge_again(self, doubted: Doubted) -> Doubted:
        """The items that are no repeats, as they are now: a file may change while it waits."""
        current = []
        for _, written in doubted:
            if isinstance(verdict := self._judge(written), Reason):
                self._refuse(verdict, written)
            elif not self._is_repeat(verdict):
                current.append((verdict, written))
        return current

    def _judge(self, written: Written) -> Attachment | Canvas | Reason:
        verdicts = self.policy._verdicts()
        verdict: Attachment | Canvas | Reason
        if written.kind is Found.MEDIA:
            verdict = verdicts.source(written.text, self.policy, self.checked)
        elif written.kind is Found.IMAGE:
            verdict = verdicts.image(written.text, self.policy, written.alt, self.checked)
        else:
            verdict = verdicts.embed(written.text, self.policy)
        if self.ledger is not None and isinstance(verdict, Attachment) and not verdict.checked:
            return Reason.NO_FILE_POLICY
        return verdict

    def _refuse(self, reason: Reason, written: Written) -> bool:
        verdicts = self.policy._verdicts()
        refuse = {
            Found.MEDIA: verdicts.refuse_source,
            Found.IMAGE: verdicts.refuse_image,
            Found.EMBED: verdicts.refuse_embed,
        }[written.kind]
        rejection, stays = refuse(reason, written.text, self.policy, written.start, written.end)
        self.rejected = _appended(
            self.rejected, rejection if self.ledger is None else self.ledger.report(rejection)
        )
        return stays

    def _place(self, item: Attachment | Canvas, segments: list[Segment]) -> None:
        if self._is_repeat(item):
            self.duplicates = _appended(self.duplicates, item)
        else:
            self.placed |= dict.fromkeys(keys_of(item))
            segments.append(item)

    def _is_repeat(self, item: Attachment | Canvas) -> bool:
        handed_out = self.ledger is not None and item in self.ledger
        return handed_out or not self.placed.keys().isdisjoint(keys_of(item))

    def note_lone_closer(self) -> None:
        self.since_closer, self.tags_before_closer = Marks(), len(self.tags)

    def retract(self) -> None:
        """All before the last lone closer was reasoning."""
        self.marks.take_over(self.since_closer or Marks())
        self.tags = list(self.tags[self.tags_before_closer :])
        if self.ledger is not None:
            self.ledger.withdraw(self.rejected or [])
        self.rejected, self.doubted, self.silence_token = (), (), None
        self._shut_gate()

    def retract_stream(self, segments: list[Segment]) -> None:
        """`retract`, with what was read before it handed out first, so that it leaves a trace."""
        self.retracted = self.retracted or []
        self.retracted += (*self.gate, *segments, Retraction())
        segments.clear()
        self.retract()

    def end_doubt(self, doubted: Doubted, in_reasoning: bool, segments: list[Segment]) -> None:
        for item, written in doubted:
            if in_reasoning:
                self._refuse(Reason.IN_REASONING, written)
            else:
                self._place(item, segments)
        if in_reasoning and self.rejected:
            self.rejected.sort(key=lambda rejection: rejection.start)

    def _through_gate(
        self, segments: list[Segment], final: bool, word_ended: bool
    ) -> list[Segment]:
        passed: list[Segment] = []
        for segment in segments:
            if isinstance(segment, str):
                self.gate_text += segment if len(self.gate_text) <= LONGEST_SILENCE else ""
            elif not self.gate:
                passed.append(segment)
                continue
            elif isinstance(segment, Hidden):
                self.gate_hidden += len(segment.text)
            self.gate = _appended(self.gate, segment)
        verdict, text = SPOKEN, self.gate_text
        if self.gate_hidden <= LIMIT:
            # The space may yet go, but the word before it is over.
            text += " " * (word_ended and not final and 0 < len(text) < LONGEST_SILENCE)
            verdict = whole_silence(self.grammar, text, final)
        if verdict != SPOKEN and not final:
            return passed
        if verdict >= 0 and self.silence_token is None:
            self.silence_token = self.grammar.tokens[verdict]
        self.silent = verdict != SPOKEN and self.silence_token is not None
        passed += [held for held in self.gate if not (self.silent and isinstance(held, str))]
        self.gated, self.gate, self.gate_text = False, (), ""
        return passed

    def _hold_audio(self, segments: list[Segment], may_wait: bool) -> list[Segment]:
        """Audio waits for the next segment, so that a voice tag right after it applies."""
        stop = len(segments)
        while may_wait and stop and _may_be_voice(segments[stop - 1]):
            stop -= 1
        if may_wait and not stop:
            self.waiting = self.waiting or []
            self.waiting += segments
            return []
        waited, self.waiting = self.waiting, segments[stop:] or ()
        return [*waited, *segments[:stop]]

    def _enter(self, item: Attachment | Canvas, ledger: Ledger) -> bool:
        """Put an item on the turn's ledger. False if the turn handed it out while it waited."""
        for key in keys_of(item):
            self.placed.pop(key, None)
        if ledger.enter(item):
            return True
        self.duplicates = _appended(self.duplicates, item)
        return False

    def release(self, segments: list[Segment], final: bool, word_ended: bool) -> list[Segment]:
        """The segments that may leave now."""
        if self.gated:
            segments = self._through_gate(segments, final, word_ended)
        leaving, self.retracted = self.retracted or [], ()
        for segment in self._hold_audio(segments, not (final or self.marks.voice)):
            if isinstance(segment, _ITEMS):
                if self.ledger is not None and not self._enter(segment, self.ledger):
                    continue
                if self.marks.voice and _may_be_voice(segment):
                    segment = segment._replace(voice=True)
                self.items = _appended(self.items, segment)
            leaving.append(segment)
        return leaving

    def reply(self, segments: list[Segment]) -> Reply:
        """The reply so far, with the text and the reasoning that `segments` hold."""
        items, marks = [*self.items, *self.waiting, *self.gate], self.marks
        strings, reasoning = [], []
        for segment in segments:
            if isinstance(segment, str):
                strings.append(segment)
            elif isinstance(segment, Hidden) and segment.is_reasoning:
                reasoning.append(segment.text)
        return new_reply(
            "".join(strings),
            tuple(segments),
            tuple([item for item in items if isinstance(item, Attachment)]) if items else (),
            tuple([item for item in items if isinstance(item, Canvas)]) if items else (),
            marks.voice,
            marks.current,
            marks.reply_to_id,
            tuple(self.rejected),
            tuple(self.duplicates),
            self.silent,
            "\n".join(reasoning),
            tuple(self.tags),
            self.silence_token,
        )

    def attach(self, sources: Iterable[str], refusal: Reason | None = None) -> list[Segment]:
        """The segments for sources that came in a field. With a `refusal`, none is judged."""
        placed: list[Segment] = []
        for source in sources:
            if refusal is None:
                self.take(Written(Found.MEDIA, source), False, placed)
            else:
                self._refuse(refusal, Written(Found.MEDIA, source))
        return placed

    def finish(self, segments: list[Segment]) -> Reply:
        """The reply for a whole text. The draft is then ready for the message's next block."""
        reply = self.reply(self.release(segments, True, True))
        self._start()
        return reply


def _may_be_voice(segment: Segment) -> TypeGuard[Attachment]:
    return isinstance(segment, Attachment) and segment.media_type in ("audio", None)
