"""A reply that arrives in pieces."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from typing import TYPE_CHECKING, Any

from richscan._core.backend import core
from richscan._core.ledger import Ledger
from richscan._model.buffer import Buffer
from richscan._model.results import Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy


class _Signature:
    """The extension's constructor cannot show its own, and one in Python would cost each stream."""

    def __get__(self, instance: object, owner: object) -> Any:
        from inspect import signature

        def construct(policy: Policy = DEFAULT_POLICY) -> None: ...

        return signature(construct)


class Stream(core.Reader):
    """`Stream(policy=Policy())` reads a reply chunk by chunk, with the result of `parse`.

    `feed(chunk)`, `close()` and `abort()` each return the segments that are now certain. Chunks
    are all `str` or all bytes, cut anywhere. One thread at a time.
    """

    __module__ = "richscan"
    # Set on a turn's stream only.
    __slots__ = ("_ledger",)
    _ledger: Ledger
    if not TYPE_CHECKING:
        __signature__ = _Signature()

    def aiter(
        self, chunks: AsyncIterable[str | Buffer] | Iterable[str | Buffer]
    ) -> AsyncGenerator[Segment, None]:
        """The segments of all `chunks`, with files checked off the event loop. It ends the stream.

        If `chunks` raises, what `abort()` gives comes first, and then the same exception.
        """
        from richscan._messages.aiter import segments_of

        return segments_of(self, chunks, getattr(self, "_ledger", None))
