"""From the scanner's hits to `Directive` objects."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from richscan._results import Directive, Kind
from richscan._twin.inline import Found
from richscan._twin.scanner import Scanner
from richscan._twin.text import Data, Text, count_characters, decode, utf8_of

if TYPE_CHECKING:
    from typing_extensions import Buffer

_P = ParamSpec("_P")
_T = TypeVar("_T")
_KINDS = (*Kind, Kind.MEDIA)


class Offsets:
    """Turns rising byte offsets into indices of the caller's text."""

    __slots__ = ("from_str", "position", "index")

    def __init__(self, from_str: bool) -> None:
        self.from_str = from_str
        self.position = self.index = 0

    def index_of(self, data: Data, position: int) -> int:
        passed = data[self.position : position]
        self.index += count_characters(passed) if self.from_str else len(passed)
        self.position = position
        return self.index


def maker(cls: Callable[_P, _T]) -> Callable[_P, _T]:
    """The quickest way to build a result from all of its fields, in order."""
    return cls


def scan(data: str | Buffer) -> list[Directive]:
    """Find every directive in a `str` or a buffer of UTF-8. No policy is applied."""
    return candidates(data, False, False)


def candidates(data: str | Buffer, images: bool, tool: bool) -> list[Directive]:
    """`scan`, with Markdown images as media, or by the narrower rules for a tool's text."""
    utf8 = utf8_of(data)
    offsets = Offsets(isinstance(data, str))
    return [
        Directive(
            _KINDS[hit.kind],
            None
            if hit.kind in (Found.AUDIO_AS_VOICE, Found.REPLY_TO_CURRENT)
            else decode(utf8[hit.value_start : hit.value_end], offsets.from_str),
            offsets.index_of(utf8, hit.start),
            offsets.index_of(utf8, hit.end),
            hit.start,
            hit.end,
        )
        for hit in Scanner(images, tool).run(Text(utf8, len(utf8), True))
    ]
