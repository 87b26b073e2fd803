"""A failed send's error, as a cause that a page for other people may show.

An error may name a file, a person or a credential, or quote a message. Each of those is replaced
by a label such as `[path]`. Errors that differ only in such details then also count together.
"""

import json
import re
from contextlib import suppress

LONGEST_CAUSE = 300
# Masking shortens a text, so more is read than is shown. This bounds the time for one error.
_MOST_READ = 4 * LONGEST_CAUSE

_JSON_START = re.compile(r'\{\s*"')
_JSON_CAUSE = re.compile(
    r'"(?:error|message|description|detail|reason|needed)"\s*:\s*("(?:[^"\\]|\\.)+")'
)
_STACK_FRAME = re.compile(r'^[ \t]+(?:at |File ".*\n {4}|File ").*', re.MULTILINE)

# The rest of a word, without the quotes, brackets and punctuation that close round it.
_REST = r"""(?:\S*[^\s"'`”)\]>.,;:!?])?"""
_EXTENSION = r"\.[A-Za-z]\w{1,4}\b"
_PATH_START = r"(?<![\w/])(?:[~.]{0,2}/|[A-Za-z]:[/\\]|\\\\)(?=\S)"
# A name may have spaces. It then runs to an extension in the same clause, or to the last slash.
_PATH = rf"{_PATH_START}(?:(?:(?![.,;:] ).)*?{_EXTENSION})?{_REST}(?: \S*[/\\]{_REST})*"
_SECRET_FOLLOWS = r"(?i:\bbearer |(?:token|key|secret|password|signature)[\"']? ?[=:] ?[\"']?)"
_TOKEN_CHARACTER = r"[\w+=~-]"
_TOKENS = (
    r"(?:xox[a-z]|xapp|sk|pk|rk|gh[a-z]|glpat|github_pat)[-_][\w-]{6,}",
    # Letters and digits that are long, or that alternate; or letters that keep changing case.
    rf"(?={_TOKEN_CHARACTER}*?\d)(?={_TOKEN_CHARACTER}*?[A-Za-z]){_TOKEN_CHARACTER}{{16,}}",
    r"(?=\w{9})(?:[A-Za-z]*+\d++[A-Za-z]++\d)\w*",
    r"(?=\w{16})\w*?(?:[A-Z]++[a-z]{1,3}){4}[A-Z]\w*",
)
_MASKS = [
    (re.compile(pattern), label)
    for pattern, label in (
        (rf"\b(?:[A-Za-z][\w+.-]*://|(?:data|file|sandbox|mailto):(?=\S)){_REST}", "[URL]"),
        (_PATH, "[path]"),
        # One slash alone, as in `image/png` or `group/channel`, makes no path.
        (rf"(?<![\w.-])[\w.-]++[/\\]\S*?(?:[/\\]|{_EXTENSION}){_REST}", "[path]"),
        (r"(?<![\w.+-])[\w.+-]*+@\w(?:[\w.:-]*\w)?", "[address]"),
        (r"\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?", "[address]"),
        (
            r"(?i)(?<![\w:])(?=[\da-f:]*\d)(?:[\da-f]{0,4}:){3,}[\da-f]+|\b[\da-f]+::\d\w*",
            "[address]",
        ),
        (rf"({_SECRET_FOLLOWS})(?=\S{{6}})(?![a-z]+\b|\[){_REST}", r"\1[token]"),
        (rf"(?<!{_TOKEN_CHARACTER})(?:{'|'.join(_TOKENS)})(?:[./]{_TOKEN_CHARACTER}+)*", "[token]"),
        # A file's or a host's name.
        (rf"(?<![\w.-])[\w.-]+(?:{_EXTENSION}|\.internal)(?!\.?\w)(?::\d+)?", "[name]"),
        (r"\+?\(?\d(?:[ ().-]{0,2}\d){6,}|\d{5,}", "[number]"),
    )
]
_QUOTATION = re.compile(r"""(?<!\w)(?:(["'`]).*?(?:\1(?!\w)|\Z)|“.*?(?:”|\Z))""")


def cause_of(error: str, source: str | None = None, target: str | None = None) -> str:
    """`source` and `target` are the send's file and chat, which are masked however they look."""
    said = " ".join(_STACK_FRAME.sub("", _without_json(error)).split())
    is_cut = len(said) > _MOST_READ
    said = _whole_words(said, _MOST_READ)
    if source and "." in (name := re.split(r"[/\\]", source)[-1]):
        # As one word, the name is found by the patterns below, spaces or none.
        said = said.replace(name, "name.ext")
    for pattern, label in _MASKS:
        said = pattern.sub(label, said)
    if target:
        said = re.sub(rf"(?<![\w\[]){re.escape(target)}(?!\w)", "[address]", said)
    # One quoted word is mostly a method or a permission. Several may be from the conversation.
    said = _QUOTATION.sub(lambda found: "[text]" if " " in found[0] else found[0], said)
    if is_cut or len(said) > LONGEST_CAUSE:
        return f"{_whole_words(said, LONGEST_CAUSE - 2)} …".lstrip()
    return said or "No cause was recorded."


def _without_json(error: str) -> str:
    """In place of a JSON object, those of its fields that tell the cause."""
    if (start := _JSON_START.search(error)) is None:
        return error
    causes = []
    for written in _JSON_CAUSE.findall(error, start.start()):
        with suppress(ValueError):
            causes.append(json.loads(written))
    return error[: start.start()] + ": ".join(dict.fromkeys(causes)) if causes else error


def _whole_words(text: str, length: int) -> str:
    """Half a token would not be recognized, so a text is cut at a space if it has any."""
    if len(text) <= length:
        return text
    return text[: length + 1].rpartition(" ")[0] or text[:length]
