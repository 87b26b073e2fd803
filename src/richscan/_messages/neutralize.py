"""Outside text, made safe to quote.

Where the text will stand is unknown: after other words, in a list, behind `> `, in a fence, on a
`MEDIA:` line. So nothing here relies on a directive being inside code. Each marker is broken up
with a joiner (U+2060, an invisible character), and line breaks may be added at the two ends.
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
# `_may_open_a_span` appends to a line. After a longer line, that could pass the scanner's limit.
_LONGEST_PROBED_LINE = 1024

_BLANKS = r"[^\S\n]*+"
_INDENT = r"(?:[^\S\n]|\ufeff)*+"
# A delimiter that starts with a letter counts only where a word starts. A last `]` is too common
# to be taken for the start of a delimiter.
_STARTS_A_DELIMITER = r"(?:(?<![A-Za-z])(?=.)|(?=[^A-Za-z]))(?!\]\Z)"
_MARGIN = r"(?:[^\S\n]|[\ufeff>*+\-0-9.)])*+"
_BEFORE_FENCE = re.compile(rf"^{_MARGIN}(?=```|~~~)", re.MULTILINE)
# A code block with unindented fences stays a block wherever the text is put, except in a fence.
_CLOSED_BLOCK = re.compile(
    r"^(`{3,64}+|~{3,64}+)[^`~\n]{0,256}\n(?:(?![ \t]*+(?:```|~~~))[^\n]*+\n)*+\1(?:\r?\n|\Z)",
    re.MULTILINE,
)
_MAY_BE_INDENTED = re.compile(r"\t|    ")
_ONLY_MARGIN = re.compile(_MARGIN)
_BACKTICKS = re.compile("`+")

# The caller may put the text on a `MEDIA:` line. These are the ways in which that line may end so
# far, each with its number of sources.
_LINES_BEFORE = {KEYWORD: 0} | {KEYWORD + end: 1 for end in ("/a ", "/a.c ", "/a.c,")}
_BEFORE_ROOT = re.compile(
    r"""(?:^|[\s,;，、]|\]\()["'<“`*]{0,3}+"""
    r"""(?=[/~\\]|\.\.?/|[a-z][a-z0-9+.\-]{0,32}+:[/\\]|file:)""",
    re.IGNORECASE,
)
_BEFORE_EXTENSION = re.compile(r"\.(?=[a-z0-9])", re.IGNORECASE)


class _Markers:
    """Patterns for a dialect's directives and markup. A joiner goes after each match."""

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
        # Half a marker at either end, which the caller's text before or after could complete.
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

    Args:
        text: Outside text that you want to quote in a reply, such as a web page or an email.
        policy: The policy that will read the reply. Its dialect's markup is disarmed too.
        keep_blocks: Keep the text's code blocks as blocks. The result must then not be put inside
            a code fence.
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
    """Break `![` on a line with `](`, and on the last line, which the caller may go on with.

    Elsewhere it cannot start a Markdown image, so code such as `vec![1]` is left alone.
    """
    lines = text.split("\n")
    return "\n".join(
        line.replace(IMAGE, JOINER.join(IMAGE)) if "](" in line or number == len(lines) else line
        for number, line in enumerate(lines, 1)
    )


def _without_sources(text: str) -> str | None:
    """The text, changed so that it adds no source to a caller's `MEDIA:` line, if joiners can."""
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
    """Whether backticks on the line could start a code span that hides a later directive.

    The test appends a tag and every possible closing run of backticks, and scans for the tag.
    """
    if len(line) > _LONGEST_PROBED_LINE:
        return True
    # A backslash takes one backtick from an opener.
    closers = {run[escaped:] for run in _BACKTICKS.findall(line) for escaped in (0, 1)}
    return not core.scan(f"x{line} {PROBE} {' '.join(sorted(closers))}")
