"""The sources of a run: what each becomes, its other spellings, and where a text repeats it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from richscan._archive.tools.rewrite.escapes import unescape
from richscan._archive.tools.rewrite.secrets import (
    REDACTED,
    is_path_token,
    is_remnant,
    is_secret,
    secret_values,
)
from richscan._model.extensions import KNOWN
from richscan._policy.paths import has_scheme, local_path

# Anything else could as well be a key of the JSON, a number or a word of prose.
_DISTINCTIVE = re.compile(r"(?s)(?=.*[^\W_])(?=.*[/\\:]|.*\.[^\W\d]|.*[^\W\d]\.\w|.{24})")
# A shorter secret could stand elsewhere by chance.
_SHORTEST_VALUE = 16
# A text is looked up by its first few characters, and then by some more.
_HEAD, _LONG_HEAD = 4, 32
# With more heads than this, a look at each position is quicker than a search for each head.
_MOST_SEARCHES = 200
_CONTEXT = 64

_TOKEN_GOES_ON = re.compile(r"[\w-]", re.ASCII)
_NAME_GOES_ON = r"[0-9A-Za-z/%]|[._~+=@-]++[0-9A-Za-z]"
_FILE_GOES_ON = re.compile(_NAME_GOES_ON)
_PATH_GOES_ON = re.compile(rf"{_NAME_GOES_ON}|[\w-]|\.\w")
_URL_GOES_ON = re.compile(rf"{_NAME_GOES_ON}|=|[?#&:]++(?!(?:quot|[lg]t|apos|#?x?\d+);)[0-9A-Za-z]")
# A word in a script without spaces may touch a path. After a slash, it is a folder's name.
_PATH_BEGAN = re.compile(r"(?:[0-9A-Za-z/\\~%]|[0-9A-Za-z][_+@-]++|\.|[/\\][^\W\x00-\x7f]++)\Z")
# A tool's output may have a terminal's colours, whose codes end in a letter.
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Spelling(NamedTuple):
    """One way in which a source is written."""

    source: str
    # What is written in its place, or `None` if the source stays.
    new: str | None
    # The new source that `new` stands for.
    meant: str = ""
    is_secret: bool = False
    # It is only the source's secret, which goes even from within a longer word.
    is_value: bool = False

    @property
    def is_part(self) -> bool:
        """Whether it is only a part of a source, so that a directive reads as well without it."""
        return self.is_value or (self.is_secret and is_remnant(self.source))


class Repeat(NamedTuple):
    """A spelling, where it stands in a text."""

    start: int
    old: str
    spelling: Spelling
    # Whether it is more than a part of some longer path or URL.
    stands_alone: bool


def is_distinctive(source: str) -> bool:
    return _DISTINCTIVE.match(source) is not None or is_secret(source)


class Sources:
    """`changes` has the new source for each old one, once the removed secrets are out of both."""

    def __init__(
        self, changes: dict[str, str], unchanged: set[str], written: dict[str, str]
    ) -> None:
        """`written` has the source for each spelling with Markdown's or HTML's escapes."""
        values = _removed_values(changes)
        self.changes = changes = _without_values(changes, unchanged, values)
        self.spellings = spellings = dict(values)
        for spelled, old in written.items():
            if old in changes:
                new = changes[old]
                spellings[spelled] = Spelling(old, as_destination(new), new, is_secret(old))
        for old, new in changes.items():
            spellings.update(_other_spellings(old, new))
        spellings |= {old: Spelling(old, new, new, is_secret(old)) for old, new in changes.items()}
        # A source that stays shields a changed source that is a part of it.
        changing = _TextSet(spellings)
        for old in unchanged - spellings.keys():
            if any(changing.find(old)):
                spellings[old] = Spelling(old, None)
        self._texts = _TextSet(spellings)

    def find(self, text: str) -> Iterator[Repeat]:
        """From left to right, and at one place from long to short."""
        for start, old in self._texts.find(text):
            spelling = self.spellings[old]
            yield Repeat(start, old, spelling, _stands_alone(text, start, old, spelling))


class _TextSet:
    """Finds where any of many texts stands in another."""

    def __init__(self, texts: Collection[str]) -> None:
        self._texts = set(texts)
        self._head = min(_HEAD, *map(len, texts))
        # By the short head, the lengths of the short texts. By the long head, those of the others.
        lengths: dict[str, set[int]] = {text[: self._head]: set() for text in texts}
        self._heads = set(lengths)
        for text in texts:
            head = text[: _LONG_HEAD if len(text) >= _LONG_HEAD else self._head]
            lengths.setdefault(head, set()).add(len(text))
        self._lengths = {head: sorted(some, reverse=True) for head, some in lengths.items()}

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """From left to right, and at one place from long to short."""
        for start in self._starts(text):
            long_head = text[start : start + _LONG_HEAD]
            longer = self._lengths.get(long_head, []) if len(long_head) == _LONG_HEAD else []
            for length in longer + self._lengths[long_head[: self._head]]:
                if (
                    start + length <= len(text)
                    and (found := text[start : start + length]) in self._texts
                ):
                    yield start, found

    def _starts(self, text: str) -> list[int]:
        heads, size = self._heads, self._head
        if len(heads) > min(_MOST_SEARCHES, len(text)):
            return [at for at in range(len(text)) if text[at : at + size] in heads]
        starts = []
        for head in heads:
            at = -1
            while (at := text.find(head, at + 1)) >= 0:
                starts.append(at)
        return sorted(starts)


def _removed_values(changes: dict[str, str]) -> dict[str, Spelling]:
    """The long secrets that the changes remove, each percent-encoded and not.

    Each gets a placeholder of its own, since it may also be an ID that keeps two things apart.
    """
    spellings: dict[str, Spelling] = {}
    for old, new in changes.items():
        for value in secret_values(old):
            if len(value) < _SHORTEST_VALUE or value in spellings or value in secret_values(new):
                continue
            plain, number = unquote(value), len(spellings) + 1
            # Digits may stand in the JSON as a number, which must stay one.
            placeholder = str(10**15 + number) if value.isdecimal() else f"{REDACTED}-{number}"
            encoded = quote(plain, safe="", errors="surrogatepass")
            for form in (value, plain, plain.rstrip("="), encoded):
                if form == value or len(form) >= _SHORTEST_VALUE:
                    spellings.setdefault(form, Spelling(old, placeholder, placeholder, True, True))
    return spellings


def _without_values(
    changes: dict[str, str], unchanged: set[str], values: dict[str, Spelling]
) -> dict[str, str]:
    """A removed secret may also stand in a new source, or in one that was to stay."""
    if not values:
        return changes
    texts = _TextSet(values)

    def scrubbed(source: str) -> str:
        pieces, reached = [], 0
        for start, value in texts.find(source):
            if start >= reached:
                pieces += [source[reached:start], values[value].meant]
                reached = start + len(value)
        return "".join([*pieces, source[reached:]])

    more = {old: new for old in sorted(unchanged) if (new := scrubbed(old)) != old}
    return more | {old: scrubbed(new) for old, new in changes.items()}


def as_destination(source: str) -> str:
    """For a Markdown image, whose paths are percent-encoded."""
    if not has_scheme(source) and not _is_file_url(source):
        return quote(source, safe="/:~", errors="surrogatepass")
    return re.sub(r"[\\()<>]|&(?=#?\w+;)", r"\\\g<0>", source)


def _is_file_url(source: str) -> bool:
    return source[:5].lower() == "file:"


def _other_spellings(old: str, new: str) -> Iterator[tuple[str, Spelling]]:
    if _is_file_url(old):
        # A gateway stores the path.
        if is_distinctive(path := local_path(old)[0]):
            new_path = local_path(new)[0]
            yield path, Spelling(old, new_path, new_path)
    elif old.startswith("/"):
        url = f"file://{as_destination(new)}" if new.startswith("/") else new
        for path in (old, as_destination(old)):
            yield f"file://{path}", Spelling(old, url, url)
    if "&" in old and has_scheme(old):
        escaped = Spelling(old, new.replace("&", "&amp;"), new, is_secret(old))
        yield old.replace("&", "&amp;"), escaped


def _stands_alone(text: str, start: int, old: str, spelling: Spelling) -> bool:
    if spelling.is_value:
        return True
    end = start + len(old)
    after = text[end : end + _CONTEXT]
    if "\\" in old and after.startswith("\\") and after[1:2].isalnum():
        return False
    # The text may be JSON in its turn, in which the name goes on with an escape.
    while after.startswith("\\") and (plainer := unescape(after)) != after:
        after = plainer
    if is_path_token(old):
        return not _TOKEN_GOES_ON.match(after)
    if has_scheme(old) or spelling.is_secret:
        return not _URL_GOES_ON.match(after)
    goes_on = _FILE_GOES_ON if old.rpartition(".")[2].lower() in KNOWN else _PATH_GOES_ON
    before = _COLOUR.sub(" ", text[max(start - _CONTEXT, 0) : start])
    return not (goes_on.match(after) or (before[-1:].strip() and _PATH_BEGAN.search(before)))
