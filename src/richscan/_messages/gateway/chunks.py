"""Chat Completions chunks in, clean chunks out. A chunk that is handed in is never changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from richscan._core.backend import core
from richscan._messages.apis import (
    CALL_FIELDS,
    CHOICES,
    CONTENT,
    DELTA,
    ERROR,
    FINISH_REASON,
    INDEX,
    LOGPROBS,
    MESSAGE,
    MODEL,
    REASONING_CONTENT,
    REASONING_FIELDS,
    REPEATS,
    STOP,
    TEXT,
    TEXT_PART,
    TYPE,
    USAGE,
    delta_of,
    field,
    is_bare_chunk,
    is_whole,
    opens_reasoning,
    text_and_other_parts,
)
from richscan._messages.gateway.answer import Answer
from richscan._messages.gateway.logprobs import Logprobs
from richscan._messages.stream import Stream
from richscan._model.arguments import switch
from richscan._model.results import Hidden, Retraction, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

Chunk = dict[str, Any]

# More than any model reasons in one reply.
_LONGEST_REASONING = 2_000_000
_PAYLOAD = "richscan"
# Of a rejection, the client sees no more: its source may hold a server's path or a password.
_FIT_FOR_THE_CHAT = ("reason", "message")


@dataclass(slots=True)
class _Choice(Answer):
    # The first chunk, whose id and model a chunk of our own repeats.
    envelope: Chunk
    logprobs: Logprobs | None = None
    after_call: bool = False


class ChunkFilter:
    """Cleans one Chat Completions response for a proxy. One thread at a time.

    `hold` is a `Stream`'s; by default the chunks' `model` decides. With `reasoning_content`,
    hidden text moves to that field.
    """

    __module__ = "richscan"
    __slots__ = ("_policy", "_hold", "_moves_hidden", "_open", "_finished", "_closed")

    def __init__(
        self,
        policy: Policy = DEFAULT_POLICY,
        *,
        hold: int | None = None,
        reasoning_content: bool = False,
    ) -> None:
        Stream(policy, hold=0 if hold is None else hold)  # A wrong argument shows here, not later.
        self._policy, self._hold = policy, hold
        self._moves_hidden = switch("reasoning_content", reasoning_content)
        self._open: dict[int, _Choice] = {}
        self._finished: set[int] = set()
        self._closed = False

    def feed(self, chunk: Any) -> list[Chunk]:
        """The chunks to send for this one, which is a dict or the SDK's object."""
        # Nearly every chunk is one more piece of text for one choice, and most stay as they are.
        try:
            (choice,) = chunk[CHOICES]
            delta, state = choice[DELTA], self._open[choice[INDEX]]
            text = delta[CONTENT]
        except (LookupError, TypeError, ValueError):
            return self._feed_any(chunk)
        if (
            type(text) is not str
            or type(chunk) is not dict
            or (len(delta) > 1 and _says_more(delta))
            or choice.get(FINISH_REASON)
            or choice.get(LOGPROBS)
            or MESSAGE in choice
            or TEXT in choice
            or ERROR in chunk
            or state.logprobs
        ):
            return self._feed_any(chunk)
        segments = state.stream.feed(text)
        if len(segments) == 1 and type(shown := segments[0]) is str:
            state.pieces.append(shown)
            if shown == text:
                return [chunk]
            return [{**chunk, CHOICES: [{**choice, DELTA: {**delta, CONTENT: shown}}]}]
        return [{**chunk, CHOICES: [self._showing(state, segments, choice, delta)]}]

    def close(self) -> list[Chunk]:
        """The last chunk of each choice that the upstream left unfinished, and so cut off."""
        self._closed = True
        return [self._cut_off(index) for index in list(self._open)]

    def whole(self, completion: Any) -> Chunk:
        """A response that was not streamed, cleaned alike. Each choice has its payload."""
        completion = _as_dict(completion)
        choices = completion.get(CHOICES)
        if not (isinstance(choices, list) and all(field(choice, MESSAGE) for choice in choices)):
            raise ValueError(f"not a whole chat completion: its choices need a {MESSAGE}")
        return {**completion, CHOICES: list(map(self._whole_choice, choices))}

    def _whole_choice(self, choice: Chunk) -> Chunk:
        cleaner = ChunkFilter(self._policy, reasoning_content=self._moves_hidden)
        ending = {DELTA: choice[MESSAGE], FINISH_REASON: choice.get(FINISH_REASON) or STOP}
        (chunk,) = cleaner.feed({CHOICES: [choice | ending]})
        (clean,) = chunk[CHOICES]
        return _without(clean, DELTA) | {MESSAGE: clean[DELTA], _PAYLOAD: chunk[_PAYLOAD]}

    def _feed_any(self, chunk: Any) -> list[Chunk]:
        if self._closed:
            raise ValueError("the filter is closed")
        chunk = _as_dict(chunk)
        choices = chunk.get(CHOICES)
        if choices is None and not (self._open or self._finished or is_bare_chunk(chunk)):
            raise ValueError(f"not a chunk of Chat Completions: its keys are {list(chunk)}")
        if error := chunk.get(ERROR):
            # A client stops reading at an error, so all else goes first.
            cleaned = self._feed_any(_without(chunk, ERROR)) if choices else []
            cleaned += map(self._cut_off, list(self._open))
            return [*cleaned, {ERROR: error} if choices else dict(chunk)]
        cleaned = [made for choice in choices or () for made in self._clean(dict(chunk), choice)]
        # A client adds up the usage of all chunks.
        for made in cleaned[:-1]:
            made.pop(USAGE, None)
        return cleaned or [dict(chunk)]

    def _clean(self, chunk: Chunk, choice: Chunk) -> list[Chunk]:
        delta, index = delta_of(choice), choice.get(INDEX) or 0
        text, other_parts = text_and_other_parts(delta.get(CONTENT))
        reasons = other_parts or any(map(delta.get, REASONING_FIELDS))
        calls, reason = any(map(delta.get, CALL_FIELDS)), choice.get(FINISH_REASON)
        choice = _without(choice, *REPEATS)
        # Azure's first chunks name no model yet, and the model decides whether text is held.
        is_early = not (index in self._open or chunk.get(MODEL) or reasons or calls or reason)
        if not text and (is_early or index in self._finished):
            return [chunk | {CHOICES: [choice]}]
        state = self._open.get(index) or self._start(index, chunk)
        stream, cleaned, segments = state.stream, [], []
        logprobs = choice.get(LOGPROBS) or {}
        if logprobs.get(CONTENT) and (text or not (reasons or calls)):
            state.logprobs = state.logprobs or Logprobs()
            state.logprobs.add(text, logprobs[CONTENT])
            choice[LOGPROBS] = logprobs | {CONTENT: []}
        if reasons:
            segments += core.note_reasoning(stream)
        if text:
            segments += stream.feed(text)
        if calls:
            segments += stream.boundary() + core.note_call(stream)
            state.after_call = True
            if segments and not text:
                cleaned.append(self._own_chunk(index, state, segments))
                segments = []
        if reason:
            rest = stream.close() if is_whole(reason) else stream.abort()
            segments += _without_blanks(rest) if state.after_call else rest
        chunk[CHOICES] = [self._showing(state, segments, choice, delta)]
        if reason:
            chunk[_PAYLOAD] = self._finish(index)
        return [*cleaned, chunk]

    def _start(self, index: int, chunk: Chunk) -> _Choice:
        hold = self._hold
        if hold is None:
            hold = _LONGEST_REASONING if opens_reasoning(chunk.get(MODEL)) else 0
        envelope = _without(chunk, USAGE, ERROR)
        state = self._open[index] = _Choice(Stream(self._policy, hold=hold), envelope)
        return state

    def _showing(self, state: _Choice, segments: list[Segment], choice: Chunk, delta: Any) -> Chunk:
        """The choice with the text of `segments` in place of its own."""
        text = hidden = ""
        entries: list[Any] = []
        for segment in segments:
            if isinstance(segment, str):
                text += segment
                state.pieces.append(segment)
                entries += state.logprobs.show(segment) if state.logprobs else ()
            elif isinstance(segment, Hidden):
                hidden += segment.text
                if state.logprobs:
                    state.logprobs.hide(segment.text)
            elif isinstance(segment, Retraction):
                # What has been sent stays, set apart from the answer.
                unsent, text = text, "\n\n" * (len("".join(state.pieces)) > len(text))
                hidden += unsent
                state.pieces.clear()
                entries.clear()
        choice, changes = dict(choice), _with_text(delta.get(CONTENT), text)
        if hidden and self._moves_hidden:
            changes[REASONING_CONTENT] = (delta.get(REASONING_CONTENT) or "") + hidden
        if changes:
            choice[DELTA] = delta | changes
        if entries:
            choice[LOGPROBS] = (choice.get(LOGPROBS) or {}) | {CONTENT: entries}
        return choice

    def _own_chunk(self, index: int, state: _Choice, segments: list[Segment]) -> Chunk:
        choice = {INDEX: index, DELTA: {}, FINISH_REASON: None}
        return state.envelope | {CHOICES: [self._showing(state, segments, choice, {})]}

    def _cut_off(self, index: int) -> Chunk:
        state = self._open[index]
        chunk = self._own_chunk(index, state, state.stream.abort())
        return chunk | {_PAYLOAD: self._finish(index)}

    def _finish(self, index: int) -> dict[str, Any]:
        self._finished.add(index)
        payload = self._open.pop(index).payload()
        rejected = [{key: item[key] for key in _FIT_FOR_THE_CHAT} for item in payload["rejected"]]
        return payload | {"rejected": rejected}


def _as_dict(chunk: Any) -> Mapping[str, Any]:
    if hasattr(chunk, "model_dump"):
        chunk = chunk.model_dump(mode="json", exclude_unset=True, warnings=False)
    if not isinstance(chunk, Mapping):
        raise TypeError(f"expected a dict or the SDK's object, not {type(chunk).__name__}")
    return chunk


def _without(fields: Mapping[str, Any], *keys: str) -> Chunk:
    return {key: value for key, value in fields.items() if key not in keys}


def _says_more(delta: Chunk) -> bool:
    return any(map(delta.get, CALL_FIELDS + REASONING_FIELDS))


def _without_blanks(segments: list[Segment]) -> list[Segment]:
    """A client takes text after a tool call for a new block, so a last line break is left out."""
    return [item for item in segments if not (isinstance(item, str) and item.isspace())]


def _with_text(content: object, text: str) -> Chunk:
    """The fields of a delta that change when its `content` is to say `text`."""
    if isinstance(content, list):
        parts = text_and_other_parts(content)[1]
        return {CONTENT: parts + [{TYPE: TEXT_PART, TEXT: text}] * bool(text)}
    return {CONTENT: text} if text or content else {}
