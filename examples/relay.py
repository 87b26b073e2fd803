"""What both gateways share: the way from a model's stream to a chat.

The `openai` client reads OPENAI_API_KEY and OPENAI_BASE_URL, and MODEL names the model.
"""

import dataclasses
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from markdown_it import MarkdownIt
from openai import AsyncOpenAI
from semantic_text_splitter import MarkdownSplitter, TextSplitter

import richscan

SECONDS_BETWEEN_PREVIEWS = 1
CUT_OFF = "The answer was cut off."

log = logging.getLogger("gateway")


class Chat(Protocol):
    """One channel's part: the messages that answer one question."""

    def pages(self, text: str) -> list[Any]: ...
    async def send(self, page: Any, reply: richscan.Reply) -> Any: ...
    async def edit(self, message: Any, page: Any) -> None: ...
    async def attach(self, item: richscan.Attachment, reply: richscan.Reply) -> None: ...


async def relay(model: AsyncOpenAI, question: str, policy: richscan.Policy, chat: Chat) -> None:
    stream, text, shown, notes = richscan.Turn(policy).stream(), "", Shown(chat), []
    messages = [
        {"role": "system", "content": policy.instructions()},
        {"role": "user", "content": question},
    ]
    previewed = time.monotonic()
    with noting(notes, CUT_OFF):
        async with await model.chat.completions.create(
            model=os.environ["MODEL"], messages=messages, stream=True
        ) as events:
            async for segment in stream.aiter(events):
                retracted = isinstance(segment, richscan.Retraction)  # The text was reasoning.
                if retracted:
                    text = ""
                elif isinstance(segment, str):
                    text += segment
                if retracted or time.monotonic() - previewed > SECONDS_BETWEEN_PREVIEWS:
                    with noting([], "A preview failed."):
                        await shown.show(text, stream.reply)
                    previewed = time.monotonic()
        notes += [CUT_OFF] * stream.cut_off
    reply = stream.reply
    links, refused = links_for_embeds(reply.rejected, policy)
    text = "\n\n".join([text, *links]).strip("\n")
    with noting(notes, "Some of the answer could not be sent."):
        await shown.show(text, reply)  # A silent reply has no text, so nothing is sent.
    for item in reply.media:
        with noting(notes, "An attachment could not be sent."):
            await chat.attach(item, reply)
    notes = [*dict.fromkeys(notes), *one_note_for_each_reason(refused)]
    if not (text.strip() or reply.media or notes or reply.silent):
        notes.append("The model gave no answer.")
    await Shown(chat).show("\n".join(notes), reply)
    log.info("Answered.")


def links_for_embeds(
    rejected: tuple[richscan.Rejection, ...], policy: richscan.Policy
) -> tuple[list[str], list[richscan.Rejection]]:
    """A chat shows no embed, but it can link to a public one. The other rejections remain."""
    links, others = {}, []
    for rejection in rejected:
        canvases = ()
        if rejection.reason == "embed_surface":
            web = dataclasses.replace(policy, embeds=True)
            canvases = richscan.parse(f"[embed {rejection.source} /]", web).canvases
        if canvases and not canvases[0].url.startswith("/"):
            links[f"<{canvases[0].url}>"] = None
        elif not rejection.repeated:
            others.append(rejection)
    return list(links), others


def one_note_for_each_reason(rejected: list[richscan.Rejection]) -> Iterator[str]:
    for reason in dict.fromkeys(rejection.reason for rejection in rejected):
        first, *more = (rejection for rejection in rejected if rejection.reason == reason)
        yield first.message + f" The same goes for {len(more)} more." * bool(more)


class Shown:
    """The messages that hold one text, each with its page."""

    def __init__(self, chat: Chat) -> None:
        self.chat, self.messages, self.target = chat, [], None

    async def show(self, text: str, reply: richscan.Reply) -> None:
        """Send, edit and delete until the messages hold `text`."""
        # No edit can make a message a reply, so a target that comes late needs new ones.
        if (target := reply.reply_to_id or reply.reply_to_current) != self.target:
            await self.keep(0)
            self.target = target
        pages = self.chat.pages(text)
        for index, page in enumerate(pages):
            if index == len(self.messages):
                self.messages.append((await self.chat.send(page, reply), page))
            elif page != self.messages[index][1]:
                await self.chat.edit(self.messages[index][0], page)
                self.messages[index] = (self.messages[index][0], page)
        await self.keep(len(pages))

    async def keep(self, count: int) -> None:
        while len(self.messages) > count:
            await self.messages[-1][0].delete()
            self.messages.pop()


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
