"""One spelling for a channel and a target, whether a call, a result or a store gave them."""

import re

_CHANNELS = ("telegram", "discord", "slack", "whatsapp", "signal", "matrix", "feishu", "imessage")
# A result names only the chat, where a call may also say its kind, or a thread in it.
_CHAT = r"(?s)(?:(?:channel|chat|group|user):)?(?:(-?\d+)(?::topic)?:\d+|(.*))"


def route(channel: str | None, target: str | None) -> tuple[str | None, str | None]:
    """`telegram:111` is the channel `telegram` and the target `111`."""
    channel = channel and channel.lower()
    prefix, colon, rest = (target or "").partition(":")
    if colon and prefix.lower() in (channel, *_CHANNELS):
        channel, target = prefix.lower(), rest
    chat = re.fullmatch(_CHAT, target or "")
    return channel, (chat and (chat[1] or chat[2])) or None
