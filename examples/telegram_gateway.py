"""A Telegram bot that streams a model's answer, with its photos, voice notes and files.

    pip install openai 'python-telegram-bot[rate-limiter]' semantic-text-splitter \\
        telegramify-markdown
    TELEGRAM_TOKEN=... OPENAI_API_KEY=... MODEL=... python examples/telegram_gateway.py WORKSPACE

Set TELEGRAM_API to use a Bot API server of your own. Whoever can write to the bot can ask for the
workspace's files, so give it a folder that you are happy to share.
"""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from datetime import timedelta
from typing import Any

from openai import AsyncOpenAI
from relay import log, relay, split
from telegram import InputFile, Message, MessageEntity, ReplyParameters, Update
from telegram.error import BadRequest, RetryAfter
from telegram.ext import AIORateLimiter, Application, MessageHandler, filters
from telegram.request import HTTPXRequest
from telegramify_markdown import convert, split_entities

import richscan

MESSAGE_LENGTH, UPLOAD_BYTES = 4096, 50_000_000
# What Telegram fetches by URL. Any other type is uploaded as a document, or sent as a link.
KINDS = {
    "image/jpeg": "photo", "image/png": "photo", "image/webp": "photo", "image/gif": "animation",
    "audio/mpeg": "audio", "audio/mp4": "audio", "video/mp4": "video",
    "application/pdf": "document", "application/zip": "document",
}  # fmt: skip

Page = tuple[str, list[dict[str, Any]]]


class Chat:
    def __init__(self, question: Message) -> None:
        self.question = question

    def pages(self, text: str) -> list[Page]:
        # Formatting can lengthen a table. Telegram refuses a message for a link that is no URL.
        return [
            (plain, [e.to_dict() for e in entities if e.type != "text_link" or "://" in e.url])
            for part in split(text, MESSAGE_LENGTH)
            for plain, entities in split_entities(*convert(part), MESSAGE_LENGTH)
        ]

    async def send(self, page: Page, reply: richscan.Reply) -> Message:
        entities = MessageEntity.de_list(page[1])
        return await self.question.reply_text(page[0], entities=entities, **self.target(reply))

    async def edit(self, message: Message, page: Page) -> None:
        try:
            await message.edit_text(page[0], entities=MessageEntity.de_list(page[1]))
        except BadRequest as error:
            if "not modified" not in error.message:
                raise

    async def attach(self, item: richscan.Attachment, reply: richscan.Reply) -> None:
        kind = KINDS.get(item.mime) if item.mime else "photo" * (item.media_type == "image")
        options = {"caption": item.caption and item.caption[:512], **self.target(reply)}
        # The library would try a bare string as a local path first, so a URL goes around it.
        file = "" if item.remote else await asyncio.to_thread(read, item)
        if kind := "voice" if item.voice else kind:
            url = {kind: item.source} if item.remote else None
            with suppress(BadRequest):  # Too large for its kind, or Telegram could not fetch it.
                await getattr(self.question, f"reply_{kind}")(file, api_kwargs=url, **options)
                return
        if item.remote:
            await self.send((f"{item.caption or ''}\n{item.source}".strip(), []), reply)
        else:
            await self.question.reply_document(file, **options)

    def target(self, reply: richscan.Reply) -> dict[str, Any]:
        named = reply.reply_to_id or ""
        number = int(named) if named.isdecimal() else reply.reply_to_current * self.question.id
        if not 0 < number < 2**31:
            return {"do_quote": False}
        return {"reply_parameters": ReplyParameters(number, allow_sending_without_reply=True)}


def read(item: richscan.Attachment) -> InputFile:
    with item.open() as file:
        return InputFile(file, filename=item.filename)


class Request(HTTPXRequest):
    """Has the rate limiter try again after a 502 too. Polling does so by itself."""

    async def do_request(self, *arguments: Any, **options: Any) -> tuple[int, bytes]:
        status, body = await super().do_request(*arguments, **options)
        if status in (502, 503, 504):
            raise RetryAfter(timedelta(seconds=1))
        return status, body


def main(workspace: str) -> None:
    files = richscan.FilePolicy(workspace, max_document_bytes=UPLOAD_BYTES)
    policy = richscan.Policy.for_channel(
        "telegram", files=files, local_images=True, external_embeds=True
    )
    model = AsyncOpenAI()

    async def answer(update: Update, _: object) -> None:
        await relay(model, update.message.text, policy, Chat(update.message))

    bot = (
        Application.builder()
        .token(os.environ["TELEGRAM_TOKEN"])
        .base_url(os.environ.get("TELEGRAM_API", "https://api.telegram.org") + "/bot")
        .request(Request(media_write_timeout=120, read_timeout=60))
        .rate_limiter(AIORateLimiter(max_retries=5))
        .concurrent_updates(True)
        .build()
    )
    bot.add_handler(MessageHandler(filters.TEXT & filters.UpdateType.MESSAGE, answer))
    bot.run_polling(bootstrap_retries=5)


if __name__ == "__main__":
    if len(sys.argv) != 2 or {"TELEGRAM_TOKEN", "OPENAI_API_KEY", "MODEL"} - set(os.environ):
        sys.exit(__doc__)
    logging.basicConfig()
    log.setLevel(logging.INFO)  # Not for all loggers: httpx would log URLs that hold the token.
    main(sys.argv[1])
