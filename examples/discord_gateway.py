"""A Discord bot that streams a model's answer, with its files, to a direct message or a mention.

    pip install openai discord.py semantic-text-splitter
    DISCORD_TOKEN=... OPENAI_API_KEY=... MODEL=... python examples/discord_gateway.py WORKSPACE

Whoever can write to the bot can ask for the workspace's files, so give it a folder that you are
happy to share. discord.py waits out a 429 and retries a 502 by itself.
"""

import asyncio
import os
import sys

import discord
from openai import AsyncOpenAI
from relay import relay, split

import richscan

MESSAGE_LENGTH, UPLOAD_BYTES = 2000, 10 * 1024 * 1024


class Chat:
    def __init__(self, question: discord.Message) -> None:
        self.question = question

    def pages(self, text: str) -> list[str]:
        return split(text, MESSAGE_LENGTH)

    async def send(self, page: str, reply: richscan.Reply) -> discord.Message:
        return await self.question.channel.send(page, reference=self.target(reply))

    async def edit(self, message: discord.Message, page: str) -> None:
        await message.edit(content=page)

    async def attach(self, item: richscan.Attachment, reply: richscan.Reply) -> None:
        if item.remote:
            await self.send(item.source, reply)  # Discord fetches it, so this host never does.
            return
        with await asyncio.to_thread(item.open) as file:
            alt_text = item.caption and item.caption[:1024]
            upload = discord.File(file, item.filename, description=alt_text)
            await self.question.channel.send(file=upload, reference=self.target(reply))

    def target(self, reply: richscan.Reply) -> discord.MessageReference | None:
        named = reply.reply_to_id or ""
        number = int(named) if named.isdecimal() else reply.reply_to_current * self.question.id
        if not 0 < number < 2**63:
            return None
        return discord.MessageReference(
            message_id=number, channel_id=self.question.channel.id, fail_if_not_exists=False
        )


def main(workspace: str) -> None:
    caps = {f"max_{kind}_bytes": UPLOAD_BYTES for kind in ("image", "audio", "video", "document")}
    files = richscan.FilePolicy(workspace, **caps)
    policy = richscan.Policy.for_channel(
        "discord", files=files, local_images=True, external_embeds=True
    )
    model = AsyncOpenAI()
    # A model must not be able to ping @everyone.
    bot = discord.Client(
        intents=discord.Intents.default(), allowed_mentions=discord.AllowedMentions.none()
    )

    @bot.event
    async def on_message(message: discord.Message) -> None:
        if not message.author.bot and (message.guild is None or bot.user in message.mentions):
            await relay(model, message.clean_content, policy, Chat(message))

    bot.run(os.environ["DISCORD_TOKEN"], root_logger=True)


if __name__ == "__main__":
    if len(sys.argv) != 2 or {"DISCORD_TOKEN", "OPENAI_API_KEY", "MODEL"} - set(os.environ):
        sys.exit(__doc__)
    main(sys.argv[1])
