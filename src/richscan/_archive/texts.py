"""A text file is one message. A large one is read in sections that cannot affect each other."""

from __future__ import annotations

import re
from collections.abc import Iterator

from richscan._archive.discover import InputFile
from richscan._archive.entries import LongEntry
from richscan._archive.lines import Found
from richscan._archive.messages import PlainMessage
from richscan._archive.results import BadInput, Problem, problem_from
from richscan._archive.sources.open import Content, contents
from richscan._archive.window import BOM, MAX_ENTRY, MIB, Window, too_long
from richscan._backend import core

_TEXTS = ("text", "lines", "document", "csv")
_SECTION = 2 * MIB
# Outside a fence, an unindented line after an empty one closes everything. A bracket there could
# close an embed, and other blanks could be part of one.
_LAST_BREAK = re.compile(rb"(?s).*\n\r?\n(?=[^\[\s\xc2\xe3])")
_PROBE = b"[[audio_as_voice]]"
# A later section starts with a paragraph of its own, since a message's opening has its own rules.
_LEAD = b".\n\n"


def read_text(window: Window) -> Iterator[list[Found]]:
    lead, line = b"", 1
    if window.data.find(b"\n", 0, window.filled) < 0 < window.data.find(b"\r", 0, window.filled):
        yield [BadInput("lone_cr", "A lone CR ends no line. Save with LF or CRLF.", line)]
    while True:
        if window.ended:
            end = window.filled
        else:
            end = _section_end(window, lead) if window.filled >= _SECTION else 0
        if (end or window.filled) > MAX_ENTRY:
            yield [too_long("A stretch of text with no paragraph break", line)]
            return
        if end:
            raw = lead + window.data[:end]
            # A BOM is no column of the first line.
            entry = LongEntry(
                raw, line - lead.count(b"\n"), window.offset - len(lead), -raw.startswith(BOM)
            )
            yield [PlainMessage(entry, continues=bool(lead))]
            lead, line = _LEAD, entry.line_at(len(raw))
        if window.ended:
            return
        window.advance(end)


def read_message(name: str) -> bytes | Problem:
    """All of a file, for `parse`."""
    window = Window()
    for content in contents(InputFile(name)):
        if isinstance(content, Problem) and content.reason != "no_transcripts":
            return content
        if not isinstance(content, Content) or content.packed or content.format not in _TEXTS:
            return Problem(name, None, "unsupported", "This is not the text of one message.")
        window.open(content)
        while not window.ended and window.filled <= MAX_ENTRY:
            window.advance(0)
    if window.failure or window.filled > MAX_ENTRY:
        return problem_from(window.failure or too_long("The message"), name)
    return bytes(window.data[window.after_bom() : window.filled])


def _section_end(window: Window, lead: bytes) -> int:
    """The last break in the window, if a tag there would count, so that no fence is open."""
    found = _LAST_BREAK.match(window.data, 0, window.filled)
    if found is None:
        return 0
    probed = lead + window.data[: found.end()] + _PROBE
    directives = core.scan(probed)
    return found.end() if directives and directives[-1].end == len(probed) else 0
