"""A stream, fed on an event loop. Only the check of a local file goes to a thread."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing

from richscan._core.backend import core
from richscan._core.ledger import Ledger
from richscan._model.canvas import Canvas
from richscan._model.results import Attachment, Segment

_Call = Callable[[], list[Segment]]


async def segments_of(
    stream: core.Reader,
    chunks: AsyncIterable[object] | Iterable[object],
    calls: Callable[[object], Iterable[_Call]],
    end: _Call,
    ledger: Ledger | None,
) -> AsyncGenerator[Segment, None]:
    core.pause_at_files(stream)
    ready: deque[Segment] = deque()
    failure, is_over = None, False
    try:
        async with aclosing(_each(chunks)) as source:
            while not is_over:
                try:
                    chunk = await anext(source)
                except StopAsyncIteration:
                    is_over = True
                except Exception as error:
                    failure, is_over = error, True
                for call in [end if failure is None else stream.abort] if is_over else calls(chunk):
                    ready += call()
                    if core.is_paused(stream):
                        await _resume_in_a_thread(stream, ready)
                while ready:
                    yield ready.popleft()
    finally:
        core.abandon(stream)
        # A caller that left early never got these, so the turn can still deliver them.
        for segment in ready:
            if ledger is not None and isinstance(segment, Attachment | Canvas):
                ledger.remove(segment)
    if failure is not None:
        raise failure


async def _each(chunks: AsyncIterable[object] | Iterable[object]) -> AsyncGenerator[object, None]:
    if isinstance(chunks, AsyncIterable):
        async for chunk in chunks:
            yield chunk
    else:
        for chunk in chunks:
            yield chunk


async def _resume_in_a_thread(stream: core.Reader, ready: deque[Segment]) -> None:
    """A thread cannot be stopped, so a task that is cancelled waits until the stream is free."""
    reading = asyncio.ensure_future(asyncio.to_thread(lambda: ready.extend(core.resume(stream))))
    try:
        await asyncio.shield(reading)
    except asyncio.CancelledError:
        await asyncio.wait([reading])
        raise
