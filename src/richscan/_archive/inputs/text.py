"""A text file is one message. A large one is read in sections that cannot affect each other."""

import re
from collections.abc import Callable, Iterator

import richscan._core.program as _program
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.window import Window, too_long
from richscan._archive.problems import BadInput, problem_from
from richscan._core.backend import core
from richscan._grammar.tags import PROBE
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason
from richscan._policy.policy import Policy

# Takes a section's text, its line and its offset, and whether it continues the one before.
TakeSection = Callable[[bytes, int, int, bool], None]

_SECTION = 16 << 20
_TEXTS = ("text", "lines", "document", "csv")
# Outside a fence, an unindented line after an empty one closes everything. A bracket there could
# close an embed, and other blanks could be part of one.
_LAST_BREAK = re.compile(rb"(?s).*\n\r?\n(?=[^\[\s\xc2\xe3])")
_PROBE = PROBE.encode()


def read_text(window: Window, policy: Policy, take: TakeSection) -> Iterator[BadInput | None]:
    lead, line = b"", 1
    if window.data.find(b"\n", 0, window.filled) < 0 < window.data.find(b"\r", 0, window.filled):
        yield BadInput(ProblemReason.LONE_CR, "A lone CR ends no line. Save with LF or CRLF.", line)
    window.live = False
    while True:
        if window.ended:
            end = window.filled
        else:
            end = _section_end(window, lead, policy) if window.filled >= _SECTION else 0
        if (end or window.filled) > _program.MAX_ENTRY:
            yield too_long("A stretch of text with no paragraph break", line)
            return
        if end:
            text = lead + memoryview(window.data)[:end]
            take(text, line - lead.count(b"\n"), window.offset - len(lead), bool(lead))
            lead, line = _later_lead(policy), line + text.count(b"\n", len(lead))
            yield None
        if window.ended:
            return
        window.advance(end)


def read_message(name: str) -> bytes | Problem:
    """All of a file, for `parse`."""
    window = Window()
    for content in contents(InputFile(name)):
        if isinstance(content, Problem) and content.reason != ProblemReason.NO_TRANSCRIPTS:
            return content
        if not isinstance(content, Content) or content.packed or content.format not in _TEXTS:
            return Problem(
                name, None, ProblemReason.UNSUPPORTED, "This is not the text of one message."
            )
        window.open(content.readinto)
        while not window.ended and window.filled <= _program.MAX_ENTRY:
            window.advance(0)
    if window.failure or window.filled > _program.MAX_ENTRY:
        return problem_from(window.failure or too_long("The message"), name)
    return bytes(window.data[window.after_bom() : window.filled])


def _later_lead(policy: Policy) -> bytes:
    """A later section starts with a paragraph, since a message's opening has its own rules."""
    dialect = policy.dialect
    closer = f"</{min(dialect.reasoning)}>" if dialect.starts_in_reasoning else ""
    return closer.encode() + b".\n\n"


def _section_end(window: Window, lead: bytes, policy: Policy) -> int:
    """The last break in the window, if a tag there would count: no fence or element is open."""
    found = _LAST_BREAK.match(window.data, 0, window.filled)
    if found is None:
        return 0
    probed = b"".join((lead, memoryview(window.data)[: found.end()], _PROBE))
    directives = core.scan(probed, policy)
    return found.end() if directives and directives[-1].end == len(probed) else 0
