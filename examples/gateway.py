"""A Telegram gateway: a model's token stream goes out as text, photos, voice notes and replies.

    pip install python-telegram-bot
    TELEGRAM_TOKEN=... python examples/gateway.py WORKSPACE

Set TELEGRAM_API to use a Bot API server of your own. Whoever can write to the bot can ask for the
workspace's files, so give it a folder that you are happy to share.
"""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator

from telegram import Bot, InputFile, Message, ReplyParameters
from telegram.error import TelegramError

import richscan

# Telegram takes 4,096 UTF-16 units, and a character may need two.
MESSAGE_LENGTH = 2048

log = logging.getLogger("gateway")


class Delivery:
    """Sends one streamed reply in written order, and says what could not be sent."""

    def __init__(self, bot: Bot, question: Message, turn: richscan.Turn) -> None:
        self.bot = bot
        self.question = question
        self.turn = turn
        self.stream = turn.stream()
        self.text = ""
        self.problems: list[str] = []

    async def run(self, tokens: AsyncIterator[str]) -> None:
        # A token that completes a MEDIA: line has its file checked, so it is fed in a thread.
        async for token in tokens:
            await self.send(await asyncio.to_thread(self.stream.feed, token))
        await self.send(await asyncio.to_thread(self.stream.close))
        self.problems += [rejection.message for rejection in self.stream.reply.rejected]
        await self.send([f"\n\n{problem}" for problem in self.problems])
        await self.send_text(len(self.text))

    async def send(self, segments: list) -> None:
        for segment in segments:
            if isinstance(segment, richscan.Attachment):
                await self.send_text(len(self.text))
                await self.send_attachment(segment)
                continue
            self.text += segment  # Telegram's policy lets no canvas through.
            while len(self.text) > MESSAGE_LENGTH:
                await self.send_text(self.text.rfind(" ", 0, MESSAGE_LENGTH) + 1 or MESSAGE_LENGTH)

    async def send_text(self, length: int) -> None:
        text, self.text = self.text[:length].strip(), self.text[length:]
        if text:
            await self.bot.send_message(self.question.chat_id, text, reply_parameters=self.target())

    async def send_attachment(self, item: richscan.Attachment) -> None:
        send = {
            "image": self.bot.send_photo,
            "audio": self.bot.send_audio,
            "video": self.bot.send_video,
        }.get(item.media_type, self.bot.send_document)
        if item.voice:
            send = self.bot.send_voice
        try:
            # Telegram fetches a URL itself, so this host never does.
            content = item.source if item.remote else await asyncio.to_thread(read, item)
            await send(self.question.chat_id, content, reply_parameters=self.target())
        except (OSError, TelegramError) as error:
            log.warning("could not send %r: %s", item.source, error)
            self.turn.failed(item)
            self.problems.append("An attachment could not be sent.")

    def target(self) -> ReplyParameters | None:
        reply = self.stream.reply
        if reply.reply_to_id and reply.reply_to_id.isdecimal():
            return ReplyParameters(int(reply.reply_to_id), allow_sending_without_reply=True)
        return ReplyParameters(self.question.message_id) if reply.reply_to_current else None


def read(item: richscan.Attachment) -> InputFile:
    with item.open() as file:
        return InputFile(file, filename=item.path.name)


async def ask_model(prompt: str) -> AsyncIterator[str]:
    """Put your model here. This one attaches the file that the message names."""
    reply = f"[[reply_to_current]] Here it is.\nMEDIA:{richscan.neutralize(prompt)}"
    for start in range(0, len(reply), 4):
        yield reply[start : start + 4]


async def serve(bot: Bot, policy: richscan.Policy) -> None:
    offset = None
    async with bot:
        while True:
            for update in await bot.get_updates(offset, timeout=30):
                offset = update.update_id + 1
                if (question := update.message) and question.text:
                    delivery = Delivery(bot, question, richscan.Turn(policy))
                    try:
                        await delivery.run(ask_model(question.text))
                    except TelegramError:
                        log.exception("could not answer message %d", question.message_id)


if __name__ == "__main__":
    if len(sys.argv) != 2 or "TELEGRAM_TOKEN" not in os.environ:
        sys.exit(__doc__)
    api = os.environ.get("TELEGRAM_API", "https://api.telegram.org")
    policy = richscan.Policy.for_channel("telegram", files=richscan.FilePolicy(sys.argv[1]))
    asyncio.run(serve(Bot(os.environ["TELEGRAM_TOKEN"], base_url=f"{api}/bot"), policy))
