"""A stream, fed on an event loop."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing

from richscan._core.backend import core
from richscan._core.ledger import Ledger
from richscan._model.buffer import Buffer
from richscan._model.canvas import Canvas
from richscan._model.results import Attachment, Segment

_Chunk = str | Buffer
_Read = Callable[..., list[Segment]]


async def segments_of(
    stream: core.Reader, chunks: AsyncIterable[_Chunk] | Iterable[_Chunk], ledger: Ledger | None
) -> AsyncGenerator[Segment, None]:
    call = _in_a_thread if core.policy_of(stream).files is not None else _on_the_loop
    ready: deque[Segment] = deque()
    failure = None
    try:
        async with aclosing(_each(chunks)) as source:
            while True:
                try:
                    chunk = await anext(source)
                except StopAsyncIteration:
                    break
                except Exception as error:
                    failure = error
                    break
                await call(ready, stream.feed, chunk)
                while ready:
                    yield ready.popleft()
        await call(ready, stream.close if failure is None else stream.abort)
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


async def _each(chunks: AsyncIterable[_Chunk] | Iterable[_Chunk]) -> AsyncGenerator[_Chunk, None]:
    if isinstance(chunks, AsyncIterable):
        async for chunk in chunks:
            yield chunk
    else:
        for chunk in chunks:
            yield chunk


async def _on_the_loop(ready: deque[Segment], read: _Read, *chunk: _Chunk) -> None:
    ready.extend(read(*chunk))


async def _in_a_thread(ready: deque[Segment], read: _Read, *chunk: _Chunk) -> None:
    """A thread cannot be stopped, so a task that is cancelled waits until the stream is free."""
    reading = asyncio.ensure_future(asyncio.to_thread(lambda: ready.extend(read(*chunk))))
    try:
        await asyncio.shield(reading)
    except asyncio.CancelledError:
        await asyncio.wait([reading])
        raise
