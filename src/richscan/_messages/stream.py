"""A reply that arrives in pieces."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any

from richscan._core.backend import core
from richscan._core.ledger import Ledger
from richscan._messages.apis import Step, is_event, is_whole, steps_of
from richscan._model.results import UNNAMED_REASONING, Hidden, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

Call = Callable[[], list[Segment]]


def _constructor(
    policy: Policy = DEFAULT_POLICY, *, hold: int = 0, tools: Iterable[object] | None = None
) -> None:
    """The extension's cannot show its signature, and one in Python would cost each stream."""


@dataclass(slots=True)
class _Events:
    """What a stream remembers of an API's events."""

    choices: set[int] = field(default_factory=set)
    finish_reason: str | None = None


class Stream(core.Reader):
    """Reads a reply chunk by chunk, or event by event, with the result of `parse`.

    Each method returns the segments that are now certain. Chunks are all `str` or all bytes, cut
    anywhere. With `hold`, up to that many characters wait while they may yet prove to be
    reasoning. `tools` are the request's, as for `parse`. One thread at a time.
    """

    __module__ = "richscan"
    # Each is set only where it is needed: on a turn's stream, and by the first event.
    __slots__ = ("_ledger", "_events")
    _ledger: Ledger
    _events: _Events
    if not TYPE_CHECKING:
        __signature__: Signature = signature(_constructor)

    @property
    def finish_reason(self) -> str | None:
        """The API's own word for why the reply ended, once an event has ended the stream."""
        return self._events.finish_reason if hasattr(self, "_events") else None

    def event(self, event: object) -> list[Segment]:
        """Read an event of Chat Completions, Responses or Anthropic Messages, as a dict or object.

        The event with the finish reason closes the stream, or aborts it.
        """
        return [segment for call in self._calls(event) for segment in call()]

    def _calls(self, event: object) -> Iterator[Call]:
        """What an event asks for, one call at a time, since `aiter` may have to wait after each."""
        is_first = not hasattr(self, "_events")
        steps = steps_of(event, is_first)
        seen = _Events() if is_first else self._events
        choices = {value for step, value in steps if step is Step.CHOICE} | seen.choices
        if len(choices) > 1:
            raise ValueError("a stream reads one choice; give each its own, or use ChunkFilter")
        self._events, seen.choices = seen, choices
        for step, value in steps:
            if step is Step.TEXT:
                yield partial(self.feed, value)
            elif step is Step.CHOICE or seen.finish_reason is not None:
                continue
            elif step is Step.REASONING:
                yield partial(core.note_reasoning, self)
                yield partial(_as_hidden, value)
            elif step is Step.FINISH:
                seen.finish_reason = value
                yield self.close if is_whole(value) else self.abort
            else:
                yield self.boundary
                if step is Step.CALL:
                    yield partial(core.note_call, self)

    def aiter(
        self, chunks: AsyncIterable[object] | Iterable[object]
    ) -> AsyncGenerator[Segment, None]:
        """The segments of all chunks or events, with files checked off the event loop.

        It ends the stream. If `chunks` raises, what `abort()` gives comes first, and then the same
        exception. Events that stop with no finish reason were cut off too.
        """
        from richscan._messages.aiter import segments_of  # asyncio is heavy.

        def calls(chunk: Any) -> Iterable[Call]:
            if isinstance(chunk, str) or not is_event(chunk):
                return (partial(self.feed, chunk),)
            return self._calls(chunk)

        def end() -> list[Segment]:
            return self.abort() if hasattr(self, "_events") else self.close()

        return segments_of(self, chunks, calls, end, getattr(self, "_ledger", None))


def _as_hidden(reasoning: str) -> list[Segment]:
    return [Hidden(UNNAMED_REASONING, reasoning, True)] if reasoning else []
