"""A reply that arrives in pieces."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from functools import partial
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any

from richscan._core.backend import core
from richscan._core.ledger import Ledger
from richscan._messages.apis import COMMENTARY, EventStep, is_event, is_whole, steps_of
from richscan._messages.compiled import deltas
from richscan._model.results import UNNAMED_REASONING, Hidden, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

Call = Callable[[], list[Segment]]


def _constructor(
    policy: Policy = DEFAULT_POLICY, *, hold: int = 0, tools: Iterable[object] | None = None
) -> None:
    """The extension's cannot show its signature, and one in Python would cost each stream."""


class Stream(core.Reader, deltas.EventReader):
    """Reads a reply chunk by chunk, or event by event, with the result of `parse`.

    Give it text with `feed`, or an API's events with `event`, or either with `aiter`. End text
    with `close`, or with `abort` if it was cut off; events end the stream themselves. Call
    `boundary` where something other than text came between two chunks. Each of these returns the
    segments that are now certain. Use a stream for one reply, from one thread at a time.

    Args:
        policy: What to read and what to accept.
        hold: How many characters may wait while they could still prove to be reasoning whose
            opening tag is missing. With 0, text leaves at once, and a `Retraction` takes it back.
        tools: The request's tools, as any of the APIs spells them. With them, the arguments of a
            leaked call get their schema's types, and a call with no delimiters is found too.

    Attributes:
        reply: The flags, attachments, leaked calls and rejections so far. Its `text` is empty,
            since a stream keeps none: join the `str` segments.
        cut_off: Whether the stream was aborted.
        finish_reason: The API's own word for why the reply ended, or `None` until it has come.
    """

    __module__ = "richscan"
    # Each is set only where it is needed: on a turn's stream, and by the first event.
    __slots__ = ("_ledger", "_events")
    _ledger: Ledger
    _events: deltas.EventState
    if not TYPE_CHECKING:
        __signature__: Signature = signature(_constructor)

    @property
    def finish_reason(self) -> str | None:
        """The API's own word for why the reply ended, once an event has ended the stream."""
        return self._events.finish_reason if hasattr(self, "_events") else None

    def _read_any(self, event: object) -> list[Segment]:
        """The general way, for an event that is more than the next piece of text."""
        return [segment for call in self._calls(event) for segment in call()]

    def _calls(self, event: object) -> Iterator[Call]:
        """What an event asks for, one call at a time, since `aiter` may have to wait after each."""
        known = getattr(self, "_events", None)
        steps, state = steps_of(event, is_first=known is None), known or deltas.EventState()
        choice = state.choice
        for step, value in steps:
            if step is EventStep.CHOICE:
                if choice not in (-1, value):
                    raise ValueError(
                        "a stream reads one choice; give each its own, or use ChunkFilter"
                    )
                choice = value
        self._events, state.choice = state, choice
        for step, value in steps:
            if step is EventStep.TEXT and state.in_commentary:
                yield partial(_as_hidden, COMMENTARY, value)
            elif step is EventStep.TEXT:
                yield partial(self.feed, value)
            elif step is EventStep.CHOICE or state.finish_reason is not None:
                continue
            elif step is EventStep.FINISH:
                state.finish_reason = value
                yield self.close if is_whole(value) else self.abort
            elif step is EventStep.PHASE:
                state.in_commentary = value
            elif step is EventStep.REASONING:
                yield partial(core.note_reasoning, self)
                yield partial(_as_hidden, UNNAMED_REASONING, value)
            else:
                yield self.boundary
                if step is EventStep.CALL:
                    yield partial(core.note_call, self)

    def aiter(
        self, chunks: AsyncIterable[object] | Iterable[object]
    ) -> AsyncGenerator[Segment, None]:
        """Read all the chunks, end the stream, and yield each segment once it is certain.

        Local files are checked in a thread, so they never block the event loop. If `chunks` raises,
        what `abort()` gives comes first, and then the same exception. Events that stop with no
        finish reason count as cut off too.

        Args:
            chunks: An async or a plain iterable, of an API's events or of pieces of text.
        """
        from richscan._messages.aiter import segments_of  # asyncio is heavy.

        def calls(chunk: Any) -> Iterable[Call]:
            if isinstance(chunk, str) or not is_event(chunk):
                return (partial(self.feed, chunk),)
            return self._calls(chunk)

        def end() -> list[Segment]:
            return self.abort() if hasattr(self, "_events") else self.close()

        return segments_of(self, chunks, calls, end, getattr(self, "_ledger", None))


def _as_hidden(name: str, text: str) -> list[Segment]:
    return [Hidden(name, text, name == UNNAMED_REASONING)] if text else []
