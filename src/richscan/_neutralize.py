"""Outside text, made safe to quote.

Where the text will stand is unknown: after other words, in a list, behind `> `. So nothing here
relies on a directive being inside code. Only word joiners, which are invisible, and line breaks
at the two ends are added.
"""

import re

from richscan._backend import core

_JOINER = "\u2060"
_PROBE = "[[reply_to_current]]"
# On a longer line the scanner's 16 KiB limit could cut the probe short.
_LONGEST_PROBED_LINE = 1024

_TAG_NAME = r"(?=reply_to|audio_as_voice)"
_EMBED = r"(?=embed(?:\s|\Z))"
# A joiner goes after each match.
_KEYWORDS = re.compile(
    rf"\[\[[^\S\n]*+{_TAG_NAME}|\[{_EMBED}|(?:(?-i:MEDIA)|^(?:[^\S\n]|\ufeff)*+media)(?=:)",
    re.IGNORECASE | re.MULTILINE,
)
_MARGIN = r"(?:[^\S\n]|[\ufeff>*+\-0-9.)])*+"
_BEFORE_FENCE = re.compile(rf"^{_MARGIN}(?=```|~~~)", re.MULTILINE)
# A block that is fenced at the left edge is a block wherever the text is put, and so may stay.
_CLOSED_BLOCK = re.compile(
    r"^(`{3,64}+|~{3,64}+)[^`~\n]{0,256}\n(?:(?![ \t]*+(?:```|~~~))[^\n]*+\n)*+\1(?:\r?\n|\Z)",
    re.MULTILINE,
)
# These could be completed by the text before or after.
_OPEN_START = re.compile(rf"\[|[^\S\n]*+{_TAG_NAME}|{_EMBED}", re.IGNORECASE)
_OPEN_END = re.compile(
    r"(?:\\|\[(?:\[[^\S\n]*+[a-z_]*+|e(?:m(?:be?)?)?)?"
    r"|^(?:[^\S\n]|\ufeff)*+m(?:e(?:d(?:ia?)?)?)?)\Z",
    re.IGNORECASE,
)
_MAY_BE_INDENTED = re.compile(r"\t|    ")
_ONLY_MARGIN = re.compile(_MARGIN)
_BACKTICKS = re.compile("`+")


def neutralize(text: str) -> str:
    """Make `text` read the same, but carry no directive and hide none that follows it."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}")
    text = _break_images(_KEYWORDS.sub(_join, text))
    pieces = ["\n"] if _CLOSED_BLOCK.match(text) else [_JOINER] if _OPEN_START.match(text) else []
    done = 0
    for block in _CLOSED_BLOCK.finditer(text):
        pieces += (_BEFORE_FENCE.sub(_join, text[done : block.start()]), block[0])
        done = block.end()
    tail = _BEFORE_FENCE.sub(_join, text[done:])
    if done and not tail and not text.endswith("\n"):
        tail = "\n"  # More text on the closing fence's line would undo it.
    return "".join((*pieces, tail, _ending(tail)))


def _join(match: re.Match[str]) -> str:
    return match[0] + _JOINER


def _break_images(text: str) -> str:
    """Leave `vec![1]` alone unless its line has a destination, or may yet be given one."""
    lines = text.split("\n")
    return "\n".join(
        line.replace("![", f"!{_JOINER}[") if "](" in line or number == len(lines) else line
        for number, line in enumerate(lines, 1)
    )


def _ending(tail: str) -> str:
    """What keeps the end of the text from reaching into whatever comes next."""
    lines = tail.rpartition("\n\n")[2].split("\n")
    if any("`" in line and _may_open_a_span(line) for line in lines):
        return "\n" if tail.endswith("\n") else "\n\n"
    last = lines[-1]
    margin = _ONLY_MARGIN.match(last)
    # The caller may indent each further line, and so add to an indentation that is too small.
    indented = "\n" in tail and last.startswith(" ")
    if indented or (margin and _MAY_BE_INDENTED.search(margin[0])):
        return "\n"
    indent_may_grow = last.endswith(" ") and _ONLY_MARGIN.fullmatch(last)
    return _JOINER if indent_may_grow or _OPEN_END.search(last) else ""


def _may_open_a_span(line: str) -> bool:
    """Follow the line with a tag and every closer that it could want: is the tag still seen?"""
    if len(line) > _LONGEST_PROBED_LINE:
        return True
    # A backslash takes one backtick from an opener.
    closers = {run[escaped:] for run in _BACKTICKS.findall(line) for escaped in (0, 1)}
    return not core.scan(f"x{line} {_PROBE} {' '.join(sorted(closers))}")
