"""Text that looks like one of the table's tags and is none."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from richscan._grammar.tags import Tag
from richscan._model.results import Kind

BLANK = rb"(?:[ \t]|\xc2\xa0|\xe3\x80\x80)"

_TAG = re.compile(
    rb"\[(\[?)%b{0,8}([a-z][a-z0-9_ \-]{0,64}+)(?:[:=\xef][^\[\]\n]{0,512}+)?(\]{0,2})" % BLANK,
    re.IGNORECASE,
)
# What models write for the protocol's tags, or for a speech tag that no dialect was chosen for.
_GUESSED_STARTS = ("reply_", "audio_as", "as_voice")
_GUESSED_WITH_A_VALUE = ("reply", "replyto", "tts")
# A caller's names are short, so one slip is a larger part of them.
_LIKENESS, _LIKENESS_TO_OWN = 0.85, 0.75


def tag_suspects(data: bytes, tags: tuple[Tag, ...]) -> Iterator[tuple[int, int, str]]:
    """The start, end and reason of each."""
    by_name = {tag.name.lower(): tag for tag in tags}
    for found in _TAG.finditer(data):
        name = found[2].decode().lower().rstrip()
        word = name.partition(" ")[0]
        if found[3] == b"]" and data[found.end() : found.end() + 1] in (b"(", b"["):
            continue  # A link, or an index.
        if tag := by_name.get(word) or by_name.get(re.split("[0-9]", word)[0]):
            if found[1] or _is_meant(tag, name, found):
                yield *found.span(), "broken_tag"
        elif found[1] and _resembles_a_tag(name, found[0], tags):
            yield *found.span(), "unknown_tag"


def _is_meant(tag: Tag, name: str, found: re.Match[bytes]) -> bool:
    """In single brackets a name may be a word of the text, or a variable."""
    if tag.kind is Kind.TAG:
        indexes = found.string[max(found.start() - 1, 0) : found.start()].isalnum()
        return bool(found[3]) and name == tag.name.lower() and not indexes
    return tag.bare or bool(found[3] and f"{tag.name}:".encode() in found[0].lower())


def _resembles_a_tag(name: str, whole: bytes, tags: tuple[Tag, ...]) -> bool:
    squashed = _squash(name)
    own = [_squash(tag.name) for tag in tags if tag.kind is Kind.TAG]
    built_in = [_squash(tag.name) for tag in tags if tag.kind is not Kind.TAG and tag.bare]
    return (
        name.startswith(_GUESSED_STARTS)
        or (squashed in _GUESSED_WITH_A_VALUE and b":" in whole)
        or bool(get_close_matches(squashed, built_in, 1, _LIKENESS))
        or bool(get_close_matches(squashed, own, 1, _LIKENESS_TO_OWN))
    )


def _squash(name: str) -> str:
    return re.sub("[_ -]", "", name.lower())
