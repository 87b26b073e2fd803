"""Joins the scanner, the judge and the cutter, and reads whole messages with them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from richscan._policy.options import DEFAULT_POLICY, Policy, require_policy
from richscan._results import Reply
from richscan._twin.cutter import Cutter
from richscan._twin.inline import Found, Hit
from richscan._twin.results import Offsets
from richscan._twin.scanner import Scanner
from richscan._twin.text import Text, decode, utf8_of

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from richscan._policy.judge import Judge, Segment

_KEYWORD_END = re.compile(r":(?<=[iI][aA]:)")


def parse(text: str | Buffer, policy: Policy = DEFAULT_POLICY) -> Reply:
    """Read one message: its visible text, attachments, canvases and reply target."""
    images = require_policy(policy).markdown_images
    # The common message has no marker, and need not be encoded.
    if isinstance(text, str) and "[" not in text and not _KEYWORD_END.search(text):
        return Reply(text, (text,) if text else ())
    data = utf8_of(text)
    hits = Scanner(images, False).run(Text(data, len(data), True))
    if not hits:
        plain = text if isinstance(text, str) else decode(data, False)
        return Reply(plain, (plain,) if plain else ())
    from richscan._policy.judge import Judge

    judge = Judge(policy)
    editor = Editor(judge, isinstance(text, str))
    return judge.finish(editor.edit(bytes(data), hits, len(data), True))


class Editor:
    """Asks the judge about each hit and tells the cutter. The text before `done` has been told."""

    __slots__ = ("judge", "cutter", "offsets", "done")

    def __init__(self, judge: Judge, from_str: bool) -> None:
        self.judge = judge
        self.cutter = Cutter()
        self.offsets = Offsets(from_str)
        self.done = 0

    def edit(self, data: bytes, hits: list[Hit], end: int, final: bool) -> list[Segment]:
        for index, hit in enumerate(hits):
            replacement: list[Segment] | None = None
            if hit.kind is Found.MEDIA:
                if line := hits[index : index + hit.line_hits]:
                    sources = [self._show(data, part) for part in line if part.kind is Found.MEDIA]
                    replacement = self.judge.media_line(sources)
            elif hit.kind is Found.EMBED:
                replacement = self.judge.embed(*self._show(data, hit))
            elif hit.kind is Found.IMAGE:
                replacement = self.judge.image(*self._show(data, hit))
            else:
                self.judge.note_tags(
                    hit.kind is Found.AUDIO_AS_VOICE,
                    hit.kind is Found.REPLY_TO_CURRENT,
                    self._value(data, hit) or None,
                )
                replacement = []
            # A tag between two sources has gone with them.
            if replacement is not None and hit.start >= self.done:
                self._keep(data, hit.start)
                self.cutter.cut(replacement)
                self.done = max(hit.end, hit.cut_end)
        self._keep(data, end)
        return self.cutter.take(final)

    def shift(self, data: bytes, count: int) -> None:
        self.offsets.index_of(data, self.done)
        self.offsets.position -= count
        self.done -= count

    def _keep(self, data: bytes, end: int) -> None:
        self.cutter.add(decode(data[self.done : end], self.offsets.from_str))
        self.done = end

    def _value(self, data: bytes, hit: Hit) -> str:
        return decode(data[hit.value_start : hit.value_end], self.offsets.from_str)

    def _show(self, data: bytes, hit: Hit) -> tuple[str, int, int]:
        start = self.offsets.index_of(data, hit.start)
        return self._value(data, hit), start, self.offsets.index_of(data, hit.end)
