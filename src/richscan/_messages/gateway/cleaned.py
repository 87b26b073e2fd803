"""One reply on its way through a proxy, whatever the API: what to send, and what it came to."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from richscan._core.backend import core
from richscan._messages.apis import MOST_PLACES, EventStep, Steps
from richscan._messages.compiled import deltas
from richscan._messages.gateway.answer import payload_of
from richscan._messages.gateway.logprobs import Logprobs
from richscan._messages.gateway.request import ClientRequest, Reasoning
from richscan._messages.gateway.structured import JsonText, without_silence
from richscan._messages.stream import Stream
from richscan._model.results import (
    UNNAMED_REASONING,
    Hidden,
    Reason,
    Reply,
    Retraction,
    Segment,
    ToolCall,
)
from richscan._policy.policy import Policy
from richscan._policy.rejections import reject

Event = dict[str, Any]

PAYLOAD = "richscan"
# More than any model reasons in one reply.
_LONGEST_REASONING = 2_000_000


@dataclass(slots=True)
class FilterOptions:
    """A `ChunkFilter`'s arguments."""

    policy: Policy
    hold: int | None
    keeps_reasoning: bool
    request: ClientRequest
    recovers_calls: bool
    # The request's tools as `Stream` takes them, or `None`.
    tools: Any


class Shown(NamedTuple):
    """What the client gets for some segments."""

    text: str
    reasoning: str
    logprobs: list[Any]


NOTHING = Shown("", "", [])


class CleanReply(deltas.TextLane):
    """`read_text`, `follow` and `end` give segments, and `show` says what to send for those."""

    __slots__ = (
        "_options", "_stream", "_json", "_starts_in_reasoning", "_after_call", "_part_starts",
        "_has_no_answer", "logprobs", "is_over", "cut_off", "calls", "recovered",
    )  # fmt: skip

    def __init__(self, options: FilterOptions, model: object, is_commentary: bool = False) -> None:
        request, hold = options.request, options.hold
        reasoning = Reasoning.NO if is_commentary else request.reasoning_of(model)
        if hold is None:
            hold = 0 if reasoning is Reasoning.NO else _LONGEST_REASONING
        policy = without_silence(options.policy) if request.wants_json else options.policy
        self._options, self._stream = options, Stream(policy, hold=hold, tools=options.tools)
        self._json = JsonText(self._stream) if request.wants_json else None
        # No closing tag has come, and until one does, the text is certainly reasoning.
        self._starts_in_reasoning = hold > 0 and reasoning is Reasoning.CERTAINLY
        self._after_call = self._has_no_answer = self.is_over = self.cut_off = False
        # For an API that has its text in several parts: where each starts in `pieces`.
        self._part_starts: list[int] = []
        self.logprobs: Logprobs | None = None
        # Once it is over: the calls that leaked, and those of them that the client gets to run.
        self.calls: tuple[ToolCall, ...] = ()
        self.recovered: list[ToolCall] = []
        super().__init__((self._json or self._stream).feed)

    def read_text(self, text: str) -> list[Segment]:
        return self._noting(self.read(text)) if text else []

    def add_logprobs(self, text: str, entries: object) -> None:
        """They wait for `text`, which is read next."""
        self.logprobs = self.logprobs or Logprobs()
        self.logprobs.add(text, entries)

    def follow(self, steps: Steps) -> list[Segment]:
        """The segments that reasoning, a tool call or another block lets go."""
        segments = self._json.flush() if self._json and steps else []
        for step, _ in steps:
            if step is EventStep.REASONING:
                self._starts_in_reasoning = False
                segments += core.note_reasoning(self._stream)
            elif step is EventStep.BLOCK:
                segments += self._stream.boundary()
            elif step is EventStep.CALL:
                self._starts_in_reasoning, self._after_call = False, True
                segments += self._stream.boundary() + core.note_call(self._stream)
        return self._noting(segments)

    def end(self, is_whole: bool, other_calls: tuple[ToolCall, ...] = ()) -> list[Segment]:
        """What was still held. `other_calls` leaked in the response's commentary."""
        segments = self._json.flush() if self._json else []
        if is_whole and self._starts_in_reasoning and not self.has_released:
            segments += self._stream.boundary() + core.trust_lone_closer(self._stream)
        segments += self._stream.close() if is_whole else self._stream.abort()
        self.is_over, self.cut_off = True, not is_whole
        if self._starts_in_reasoning and not (is_whole or self.has_released):
            self._has_no_answer = True
            texts = (item.text if isinstance(item, Hidden) else item for item in segments)
            return [Hidden(UNNAMED_REASONING, text, True) for text in texts if type(text) is str]
        self.calls = other_calls + self._stream.reply.tool_calls
        if self.calls and self._options.recovers_calls and is_whole and not self._after_call:
            request = self._options.request
            allowed = [call for call in self.calls if call.may_run and request.allows(call.name)]
            self.recovered = allowed[: request.most_calls]
        if self._after_call:
            # A client takes text after a tool call for a new block, so a last line break goes.
            return [item for item in segments if not (isinstance(item, str) and item.isspace())]
        return segments

    def drop_held_text(self) -> None:
        """An event was lost. It may have had the tag that makes the held text reasoning."""
        core.abandon(self._stream)
        self._json, self._starts_in_reasoning = None, True

    def show(self, segments: list[Segment]) -> Shown:
        text = reasoning = ""
        entries: list[Any] = []
        pieces, logprobs, has_sent_text = self.pieces, self.logprobs, bool(self.pieces)
        unsent_from = 0
        for segment in segments:
            if isinstance(segment, str):
                text += segment
                pieces.append(segment)
                entries += logprobs.show(segment) if logprobs else ()
            elif isinstance(segment, Hidden):
                reasoning += segment.text if segment.is_reasoning else ""
                if logprobs:
                    logprobs.hide(segment.text)
            elif isinstance(segment, Retraction):
                # What has been sent stays, set apart from the answer.
                reasoning += text[unsent_from:]
                text = "\n\n" * has_sent_text
                unsent_from = len(text)
                pieces.clear()
                entries.clear()
                self._part_starts = [0] * len(self._part_starts)
        return Shown(text, reasoning, entries)

    def start_part(self) -> int:
        """The text that is shown from now on belongs to a new part. Returns the part's number."""
        if len(self._part_starts) == MOST_PLACES:
            raise ValueError(f"a response may have at most {MOST_PLACES:,} blocks of text")
        self._part_starts.append(len(self.pieces))
        return len(self._part_starts) - 1

    def text_of_part(self, number: int) -> str:
        start, end, *_ = *self._part_starts[number : number + 2], len(self.pieces)
        return "".join(self.pieces[start:end])

    def reply(self) -> Reply:
        return replace(self._textless_reply(), text="".join(self.pieces))

    def payload(self) -> dict[str, Any]:
        """For the client, so without a rejection's source or a call's arguments."""
        reply = self._textless_reply()
        payload = payload_of(reply, "".join(self.pieces), self.cut_off)
        payload["rejected"] = [
            {"reason": rejection.reason.value, "message": rejection.message}
            for rejection in reply.rejected
        ]
        payload["toolCalls"] = [{"name": call.name} for call in self.calls]
        return payload

    def _noting(self, segments: list[Segment]) -> list[Segment]:
        self.has_released |= bool(segments)
        return segments

    def _textless_reply(self) -> Reply:
        if self._has_no_answer:
            return Reply("", rejected=(reject(Reason.NO_ANSWER, ""),))
        reply = self._stream.reply
        if not self.recovered:
            return reply
        mended = [
            Reason.NO_ANSWER,
            *[Reason.LEAKED_CALL] * (len(self.recovered) == len(self.calls)),
        ]
        rejected = tuple(item for item in reply.rejected if item.reason not in mended)
        return replace(reply, rejected=rejected)


def without(fields: Event, *keys: str) -> Event:
    kept = dict(fields)
    for key in keys:
        kept.pop(key, None)
    return kept
