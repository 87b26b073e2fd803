"""Outside text, made safe to quote.

Where the text will stand is unknown: after other words, in a list, behind `> `, in a fence, on a
`MEDIA:` line. So nothing here relies on a directive being inside code. Only word joiners, which
are invisible, and line breaks at the two ends are added.
"""

import re
from functools import lru_cache

from richscan._core.backend import core
from richscan._grammar.compile import markup_of
from richscan._grammar.dialect import Dialect, tags_of
from richscan._grammar.keywords import EMBED, IMAGE, JOINER, KEYWORD
from richscan._grammar.regexes import (
    NOTHING,
    any_word,
    delimiter_rest,
    delimiter_start,
    element_start,
)
from richscan._grammar.tags import PROBE
from richscan._model.arguments import switch
from richscan._model.results import Kind
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy

_PROTOCOL = Policy(dialect="protocol")
# On a longer line the scanner's 16 KiB limit could cut the probe short.
_LONGEST_PROBED_LINE = 1024

_BLANKS = r"[^\S\n]*+"
_INDENT = r"(?:[^\S\n]|\ufeff)*+"
# One that starts with a letter is looked for only where a word starts. Many texts end in `]`.
_STARTS_A_DELIMITER = r"(?:(?<![A-Za-z])(?=.)|(?=[^A-Za-z]))(?!\]\Z)"
_MARGIN = r"(?:[^\S\n]|[\ufeff>*+\-0-9.)])*+"
_BEFORE_FENCE = re.compile(rf"^{_MARGIN}(?=```|~~~)", re.MULTILINE)
# A block that is fenced at the left edge is a block wherever the text is put, but for in a fence.
_CLOSED_BLOCK = re.compile(
    r"^(`{3,64}+|~{3,64}+)[^`~\n]{0,256}\n(?:(?![ \t]*+(?:```|~~~))[^\n]*+\n)*+\1(?:\r?\n|\Z)",
    re.MULTILINE,
)
_MAY_BE_INDENTED = re.compile(r"\t|    ")
_ONLY_MARGIN = re.compile(_MARGIN)
_BACKTICKS = re.compile("`+")

# The ways in which a caller's `MEDIA:` line may end, and how many sources each has.
_LINES_BEFORE = {KEYWORD: 0} | {KEYWORD + end: 1 for end in ("/a ", "/a.c ", "/a.c,")}
_BEFORE_ROOT = re.compile(
    r"""(?:^|[\s,;，、]|\]\()["'<“`*]{0,3}+"""
    r"""(?=[/~\\]|\.\.?/|[a-z][a-z0-9+.\-]{0,32}+:[/\\]|file:)""",
    re.IGNORECASE,
)
_BEFORE_EXTENSION = re.compile(r"\.(?=[a-z0-9])", re.IGNORECASE)


class _Markers:
    """A dialect's markers. A joiner goes after each match of a pattern."""

    def __init__(self, dialect: Dialect) -> None:
        markup, word = markup_of(dialect), KEYWORD[:-1]
        blocks = [element.name for element in markup.elements if element.value]
        tag = rf"(?=(?:/{_BLANKS})?{any_word([*(tag.name for tag in tags_of(dialect)), *blocks])})"
        embed, element = rf"(?={EMBED[1:]}(?:\s|\Z))", element_start(markup)
        colon = "[:：]" if dialect.loose_media else ":"
        self.keywords = re.compile(
            rf"\[\[{_BLANKS}{tag}|\[{embed}|<(?={element})"
            rf"|(?:(?-i:{word})|^{_INDENT}{word})(?={colon})",
            re.IGNORECASE | re.MULTILINE,
        )
        self.delimiters = re.compile(f"(?={delimiter_start(markup)}).")
        tokens = [token.removesuffix("]") for token in dialect.silent]
        inside = "|".join(rf"{re.escape(token[0])}(?={token[1:]})" for token in tokens)
        self.tokens = re.compile(inside or NOTHING)
        self.tokens_in_any_case = re.compile(inside or NOTHING, re.IGNORECASE)
        # These could be completed by the text before or after.
        self.open_start = re.compile(
            rf"(?i:[\[`~]|{_BLANKS}{tag}|{embed}|{element}{_BLANKS}/?>)|{delimiter_rest(markup)}"
        )
        words = [*(start for token in dialect.silent for start in _starts(token[:-1]))]
        words += _starts(word) * dialect.loose_media
        angle = r"</?[\w:-]{0,130}+" if markup.elements else NOTHING
        self.open_end = re.compile(
            rf"(?:(?i:[\\`~]|\[\[{_BLANKS}/?{_BLANKS}[a-z0-9_-]*+|{any_word(_starts(EMBED[:-1]))}"
            rf"|{angle}|^{_INDENT}{any_word(_starts(word))})|(?<!\w){any_word(words)}"
            rf"|{_STARTS_A_DELIMITER}{delimiter_start(markup, or_end=True)})\Z"
        )


def _starts(word: str) -> list[str]:
    return [word[:end] for end in range(1, len(word) + 1)]


_markers_of = lru_cache(maxsize=32)(_Markers)


def neutralize(text: str, policy: Policy = DEFAULT_POLICY, *, keep_blocks: bool = False) -> str:
    """Make `text` read the same, but carry no directive and hide none that follows it.

    With `keep_blocks` its code blocks stay blocks, and it must not be put inside a fence.
    """
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}")
    switch("keep_blocks", keep_blocks)
    safe = _without_sources(_disarm(text, require_policy(policy), keep_blocks))
    return _disarm("\n" + text, policy, keep_blocks) if safe is None else safe


def _disarm(text: str, policy: Policy, keep_blocks: bool) -> str:
    markers = _markers_of(policy.dialect)
    for pattern in (markers.keywords, markers.delimiters, markers.tokens):
        text = pattern.sub(_with_joiner, text)
    if policy.dialect.silent and core.parse(text.strip(), policy).silent:
        text = markers.tokens_in_any_case.sub(_with_joiner, text)
    text = _break_images(text)
    blocks = list(_CLOSED_BLOCK.finditer(text)) if keep_blocks else []
    opens_with_a_block = bool(blocks) and blocks[0].start() == 0
    pieces = ["\n"] if opens_with_a_block else [JOINER] if markers.open_start.match(text) else []
    done = 0
    for block in blocks:
        pieces += (_BEFORE_FENCE.sub(_with_joiner, text[done : block.start()]), block[0])
        done = block.end()
    tail = _BEFORE_FENCE.sub(_with_joiner, text[done:])
    if done and not tail and not text.endswith("\n"):
        tail = "\n"  # More text on the closing fence's line would undo it.
    return "".join((*pieces, tail, _ending(tail, markers)))


def _with_joiner(match: re.Match[str]) -> str:
    return match[0] + JOINER


def _break_images(text: str) -> str:
    """Leave `vec![1]` alone unless its line has a destination, or may yet be given one."""
    lines = text.split("\n")
    return "\n".join(
        line.replace(IMAGE, JOINER.join(IMAGE)) if "](" in line or number == len(lines) else line
        for number, line in enumerate(lines, 1)
    )


def _without_sources(text: str) -> str | None:
    """The first line may go on a `MEDIA:` line of the caller's. `None` if no joiner helps."""
    line, newline, rest = text.partition("\n")
    for pattern in (_BEFORE_ROOT, _BEFORE_EXTENSION):
        if not _adds_a_source(line):
            return line + newline + rest
        line = pattern.sub(_with_joiner, line)
    return None if _adds_a_source(line) else line + newline + rest


def _adds_a_source(line: str) -> bool:
    return any(
        sum(found.kind is Kind.MEDIA for found in core.scan(before + line, _PROTOCOL)) > count
        for before, count in _LINES_BEFORE.items()
    )


def _ending(tail: str, markers: _Markers) -> str:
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
    return JOINER if indent_may_grow or markers.open_end.search(last) else ""


def _may_open_a_span(line: str) -> bool:
    """Follow the line with a tag and every closer that it could want: is the tag still seen?"""
    if len(line) > _LONGEST_PROBED_LINE:
        return True
    # A backslash takes one backtick from an opener.
    closers = {run[escaped:] for run in _BACKTICKS.findall(line) for escaped in (0, 1)}
    return not core.scan(f"x{line} {PROBE} {' '.join(sorted(closers))}")
