"""A program, and the filter that its needles make."""

import re
from collections.abc import Iterator

from richscan._core.program import Needle, Program
from richscan._core.twin.archive.nodes import Raw

# What stands between a key and its value, also where both are quoted in a string.
_GAP = b'": \\\t\r'


class Plan:
    def __init__(self, program: Program, kernel: str | None = None) -> None:
        self.groups = program.groups
        self.grammars = program.grammars
        self.filtered = program.filtered
        self.harmless = program.harmless
        self._needles = [(needle, _pattern(needle)) for needle in program.needles]

    def needles_in(self, data: Raw, only_markers: bool = False) -> Iterator[int]:
        """Where needles start, in no order."""
        lower = data.lower()
        for needle, pattern in self._needles:
            if needle.is_marker or not only_markers:
                for found in pattern.finditer(lower):
                    if needle.capital and data[found.start() + needle.anchor + 1] >= ord("a"):
                        continue
                    if not needle.key or _follows_key(lower, found.start(), needle.key):
                        yield found.start()

    def holds_needle(self, data: Raw, only_markers: bool = False) -> bool:
        return next(self.needles_in(data, only_markers), None) is not None


def _pattern(needle: Needle) -> re.Pattern[bytes]:
    """It takes only the first byte, so that matches may overlap."""
    then = b" *+[%b]" % re.escape(needle.then) if needle.then else b""
    return re.compile(
        b"%b(?=%b%b)" % (re.escape(needle.word[:1]), re.escape(needle.word[1:]), then)
    )


def _follows_key(data: Raw, at: int, key: bytes) -> bool:
    while at and (data[at - 1] in _GAP or data[max(at - 2, 0) : at] in (b"\\t", b"\\n", b"\\r")):
        at -= 1
    return data.endswith(key, 0, at)
