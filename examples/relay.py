"""What both gateways share: the way from a model's stream to a chat.

The `openai` client reads OPENAI_API_KEY and OPENAI_BASE_URL, and MODEL names the model.
"""

import logging
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from markdown_it import MarkdownIt
from openai import AsyncOpenAI
from semantic_text_splitter import MarkdownSplitter, TextSplitter

import richscan

PROMPT = "To attach a file, write MEDIA:<path> on its own line. To stay silent, write NO_REPLY."
SECONDS_BETWEEN_PREVIEWS = 1

log = logging.getLogger("gateway")


class Chat(Protocol):
    """One channel's part: the messages that answer one question."""

    def pages(self, text: str) -> list[Any]: ...
    async def send(self, page: Any, reply: richscan.Reply) -> Any: ...
    async def edit(self, message: Any, page: Any) -> None: ...
    async def attach(self, item: richscan.Attachment, reply: richscan.Reply) -> None: ...


async def relay(model: AsyncOpenAI, question: str, policy: richscan.Policy, chat: Chat) -> None:
    stream, text, shown, notes = richscan.Turn(policy).stream(), "", [], []
    previewed = time.monotonic()
    with noting(notes, "The answer was cut off."):
        async for segment in stream.aiter(tokens(model, question)):
            retracted = isinstance(segment, richscan.Retraction)  # The text so far was reasoning.
            if retracted:
                text = ""
            elif isinstance(segment, str):
                text += segment
            if retracted or time.monotonic() - previewed > SECONDS_BETWEEN_PREVIEWS:
                with noting([], "A preview failed."):
                    await show(chat, shown, text, stream.reply)
                previewed = time.monotonic()
    reply = stream.reply
    with noting(notes, "Some of the answer could not be sent."):
        await show(chat, shown, text, reply)  # A silent reply has no text, so nothing is sent.
    for item in reply.media:
        with noting(notes, "An attachment could not be sent."):
            await chat.attach(item, reply)
    notes += [rejection.message for rejection in reply.rejected if not rejection.repeated]
    await show(chat, [], "\n".join(notes), reply)
    log.info("Answered.")


async def show(chat: Chat, shown: list[tuple[Any, Any]], text: str, reply: richscan.Reply) -> None:
    """Send, edit and delete until the messages in `shown` hold `text`."""
    pages = chat.pages(text)
    for index, page in enumerate(pages):
        if index == len(shown):
            shown.append((await chat.send(page, reply), page))
        elif page != shown[index][1]:
            await chat.edit(shown[index][0], page)
            shown[index] = (shown[index][0], page)
    while len(shown) > len(pages):
        await shown[-1][0].delete()
        shown.pop()


async def tokens(model: AsyncOpenAI, question: str) -> AsyncIterator[str]:
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    ending = None
    async with await model.chat.completions.create(
        model=os.environ["MODEL"], messages=messages, stream=True
    ) as chunks:
        async for chunk in chunks:
            for choice in chunk.choices:
                ending = choice.finish_reason or ending
                yield choice.delta.content or ""
    if ending != "stop":
        # `aiter` then aborts the stream, so that half a URL is not attached.
        raise EOFError(f"the model's answer ended with {ending}")


@contextmanager
def noting(notes: list[str], note: str) -> Iterator[None]:
    """The clients have already retried. One step that still fails must not cost the others."""
    try:
        yield
    except Exception:
        log.exception(note)
        notes.append(note)


def split(text: str, length: int) -> list[str]:
    """Messages of at most `length`. A code block too long for one is fenced anew in each."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    room = length - 100  # The rest is for the fences.
    for block in reversed(MarkdownIt().parse(text)):
        if block.type == "fence" and units(block.content) > room:
            lines[slice(*block.map)] = [
                "\n".join((block.markup + block.info, part.strip("\n"), block.markup))
                for part in TextSplitter.from_callback(units, room, trim=False).chunks(
                    block.content
                )
            ]
    return MarkdownSplitter.from_callback(units, length).chunks("\n".join(lines))


def units(text: str) -> int:
    """Telegram counts UTF-16 units, and an emoji takes two."""
    return len(text.encode("utf-16-le")) // 2
