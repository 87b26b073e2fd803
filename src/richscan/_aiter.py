"""A stream, fed on an event loop."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing

from richscan._backend import core
from richscan._lazy import Buffer
from richscan._results import Segment

_Chunk = str | Buffer


async def segments_of(
    stream: core.Reader, chunks: AsyncIterable[_Chunk] | Iterable[_Chunk]
) -> AsyncGenerator[Segment, None]:
    call = _in_a_thread if core.policy_of(stream).files is not None else _on_the_loop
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
                for segment in await call(stream.feed, chunk):
                    yield segment
        for segment in await call(stream.abort if failure else stream.close):
            yield segment
    finally:
        core.abandon(stream)
    if failure:
        raise failure


async def _each(chunks: AsyncIterable[_Chunk] | Iterable[_Chunk]) -> AsyncGenerator[_Chunk, None]:
    if isinstance(chunks, AsyncIterable):
        async for chunk in chunks:
            yield chunk
    else:
        for chunk in chunks:
            yield chunk


async def _on_the_loop(read: Callable[..., list[Segment]], *chunk: _Chunk) -> list[Segment]:
    return read(*chunk)


async def _in_a_thread(read: Callable[..., list[Segment]], *chunk: _Chunk) -> list[Segment]:
    """A thread cannot be stopped, so a task that is cancelled waits until the stream is free."""
    reading = asyncio.ensure_future(asyncio.to_thread(read, *chunk))
    try:
        return await asyncio.shield(reading)
    except asyncio.CancelledError:
        await asyncio.wait([reading])
        raise
