"""Seeded OpenClaw transcripts with the make-up of real ones."""

import json
import random
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from bench import traffic
from bench.traffic import Message, size_at

# Quantile -> bytes. A file ends after the step that passes its size, so it comes out larger.
_FILE_BYTES = {0: 1200, 0.25: 2500, 0.5: 7000, 0.9: 550_000, 1: 3_000_000}
_TOOL_TEXT = {0: 10, 0.25: 180, 0.5: 550, 0.75: 2000, 0.9: 6000, 0.99: 70_000, 1: 250_000}
_THINKING = {0: 10, 0.5: 220, 0.9: 2400, 0.99: 11_000, 1: 40_000}
_USER_TEXT = {0: 20, 0.5: 400, 0.9: 2400, 0.99: 15_000, 1: 60_000}

# What looks like a directive, where none counts, and how often a real entry has it.
_DECOYS = {
    "if [[ -f out.log ]]; then": 0.02,
    "To send an image, write MEDIA:./image.png": 0.006,
    "\x1b[32mok\x1b[0m": 0.04,
}
# Of real tool calls, about this many go to the `message` tool.
_SHARE_OF_SENDS = 0.008
_TIME = "2026-03-01T10:00:05.000Z"
_USAGE = {"input": 808, "output": 31, "cacheRead": 34920, "cacheWrite": 0, "totalTokens": 35759}


def generate(size: int, density: str) -> tuple[list[bytes], int]:
    """Files of about `size` bytes in all, and the number of directives in them.

    The `worst` density is real traffic with every decoy in every tool result and user turn. The
    density `sends` has no directives, but calls of the `message` tool, and counts their files.
    """
    rng = random.Random(1)
    real = traffic.generate(min(max(size // 13_000, 100), 3000))
    messages = traffic.at_density(real, {"worst": "real", "sends": "none"}.get(density, density))
    writer = _SessionWriter(rng, messages, density)
    count = max(size // 215_000, 3)
    ranks = [(index + 0.5) / count for index in rng.sample(range(count), count)]
    return [writer.file(size_at(_FILE_BYTES, rank)) for rank in ranks], writer.directives


class _SessionWriter:
    def __init__(self, rng: random.Random, messages: list[Message], density: str) -> None:
        self.rng = rng
        self.messages = cycle(messages)
        self.all_decoys = density == "worst"
        self.sends = density == "sends"
        self.filler = "\n".join(item.visible for item in traffic.generate(1000, seed=2)).encode()
        self.directives = 0

    def file(self, size: int) -> bytes:
        header = {"type": "session", "version": 3, "id": self.id(), "timestamp": _TIME}
        data = bytearray(_line(header))
        while len(data) < size:
            data += self.entries(calls=self.rng.random() < 0.79)
        # Nine in ten real sessions end with a reply, not with a tool's result.
        return bytes(data + self.entries(calls=self.rng.random() < 0.09))

    def entries(self, calls: bool) -> bytes:
        event = {"type": "message", "id": self.id(), "parentId": self.id(), "timestamp": _TIME}
        sends = self.sends and calls and self.rng.random() < _SHARE_OF_SENDS
        step = self.send() if sends else self.step(calls)
        return b"".join(_line(event | {"message": message}) for message in step)

    def send(self) -> Iterator[dict[str, Any]]:
        self.directives += 1
        call, route = self.id(), {"channel": "telegram", "to": "100"}
        arguments = {"action": "send", "filePath": f"/srv/out/{call}.pdf", **route}
        part = {"type": "toolCall", "id": call, "name": "message", "arguments": arguments}
        yield {"role": "assistant", "content": [part], "model": "example-1", "usage": _USAGE}
        failure = {"status": "error", "error": "not found"}
        details = route | {"messageId": "1"} if self.rng.random() < 0.7 else failure
        content = [{"type": "text", "text": json.dumps(details, indent=2)}]
        result = {"role": "toolResult", "toolCallId": call, "toolName": "message"}
        yield result | {"content": content, "details": details, "isError": False}

    def step(self, calls: bool) -> Iterator[dict[str, Any]]:
        if self.rng.random() < 0.27:
            yield {"role": "user", "content": self.inert_parts(_USER_TEXT)}
        parts: list[dict[str, Any]] = [{"type": "thinking", "thinking": self.text(_THINKING)}]
        if self.rng.random() < 0.41:
            message = next(self.messages)
            self.directives += message.directives
            parts.append({"type": "text", "text": message.text})
        if calls:
            arguments = {"path": f"notes/{self.id()}.md"}
            parts.append({"type": "toolCall", "name": "read", "arguments": arguments})
        usage = _USAGE | {"cost": dict.fromkeys(_USAGE, 0)}
        yield {"role": "assistant", "content": parts, "model": "example-1", "usage": usage}
        if calls:
            result = {"role": "toolResult", "toolCallId": self.id(), "toolName": "read"}
            yield result | {"content": self.inert_parts(_TOOL_TEXT), "isError": False}

    def inert_parts(self, sizes: dict[float, int]) -> list[dict[str, str]]:
        decoys = [d for d, share in _DECOYS.items() if self.all_decoys or self.rng.random() < share]
        return [{"type": "text", "text": "\n".join([self.text(sizes), *decoys])}]

    def text(self, sizes: dict[float, int]) -> str:
        size = size_at(sizes, self.rng.random())
        start = self.rng.randrange(len(self.filler) - size)
        return self.filler[start : start + size].decode(errors="ignore")

    def id(self) -> str:
        return self.rng.randbytes(4).hex()


def _line(entry: dict[str, Any]) -> bytes:
    return json.dumps(entry, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
