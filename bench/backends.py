"""Streams and processes on a chosen backend."""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import richscan
from richscan._policy.policy import DEFAULT_POLICY

CHUNK = 16


class Backend(NamedTuple):
    name: str
    core: ModuleType
    policy: richscan.Policy = DEFAULT_POLICY

    def new_stream(self) -> Any:
        """The public class where it is this backend's, so that its own cost is counted."""
        if self.name == richscan.BACKEND:
            return richscan.Stream(self.policy)
        return self.core.Reader(self.policy)

    def stream(self, chunks: Iterable[str]) -> None:
        """Stream one reply and, like a gateway, keep none of it."""
        stream = self.new_stream()
        for chunk in chunks:
            stream.feed(chunk)
        stream.close()

    def streamed(self, chunks: Iterable[str]) -> tuple[str, tuple[str, ...]]:
        """The text and the sources that come out of a stream."""
        stream = self.new_stream()
        segments = [segment for chunk in chunks for segment in stream.feed(chunk)]
        segments += stream.close()
        while richscan.Retraction() in segments:
            del segments[: segments.index(richscan.Retraction()) + 1]
        sources = tuple(item.source for item in segments if isinstance(item, richscan.Attachment))
        return "".join(item for item in segments if isinstance(item, str)), sources

    def python(self, *arguments: str | Path) -> bytes:
        """The output of a new interpreter."""
        environment = os.environ | {"RICHSCAN_BACKEND": self.name}
        return subprocess.check_output([sys.executable, *arguments], env=environment)

    def peak_memory(self, *arguments: str | Path, stall: float = 0) -> tuple[int, int]:
        """A new interpreter's peak resident bytes, and the number of lines that it wrote."""
        launcher = Path(__file__).with_name("peak_memory.py")
        peak, lines = self.python(launcher, str(stall), sys.executable, *arguments).split()
        return int(peak), int(lines)


def cut(text: str, size: int = CHUNK) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]
