"""The sources of a run: what each becomes, its other spellings, and where a text repeats it."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from richscan._archive.tools.rewrite.escapes import unescape
from richscan._model.extensions import KNOWN
from richscan._policy.paths import has_scheme, local_path

# No usual writer of JSON escapes these. The sieve reports each place where one does.
_NEVER_ESCAPED = re.compile(r"[0-9A-Za-z._-]+")
_LONGEST_WORD, _TELLING_WORD = 32, 20
# Anything else could as well be a key of the JSON, a number or a word of prose.
_DISTINCTIVE = re.compile(r"(?s)(?=.*[^\W_])(?=.*[/\\:]|.*\.[^\W\d]|.*[^\W\d]\.\w|.{24})")
_ESCAPED_WORD = re.compile(rb"(?i)\\u00(?:2[de]|3\d|[46][1-9a-f]|[57][0-9a]|5f)")
# A surrogate pair that is escaped six times over.
_LONGEST_ESCAPE = 74
_MOST_TRIES = 8
_HEAD = 4
# With more heads than this, a look at each position is quicker than a search for each.
_MOST_SEARCHES = 200
_CONTEXT = 64

_NAME_GOES_ON = r"[0-9A-Za-z/%]|[._~+=@-]++[0-9A-Za-z]"
_FILE_GOES_ON = re.compile(_NAME_GOES_ON)
_PATH_GOES_ON = re.compile(rf"{_NAME_GOES_ON}|[\w-]|\.\w")
_URL_GOES_ON = re.compile(rf"{_NAME_GOES_ON}|=|[?#&:]++(?!(?:quot|[lg]t|apos|#?x?\d+);)[0-9A-Za-z]")
# A word in a script without spaces may touch a path. After a slash, it is a folder's name.
_PATH_BEGAN = re.compile(r"(?:[0-9A-Za-z/\\~%]|[0-9A-Za-z][_+@-]++|\.|[/\\][^\W\x00-\x7f]++)\Z")
# A tool's output may have a terminal's colours, whose codes end in a letter.
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Spelling(NamedTuple):
    """What a way to write `source` is replaced with, and the source that this stands for."""

    source: str
    new: str | None
    meant: str = ""


class Match(NamedTuple):
    start: int
    old: str
    spelling: Spelling
    # Whether it is more than a part of some longer path or URL.
    stands_alone: bool


def is_distinctive(source: str) -> bool:
    return _DISTINCTIVE.match(source) is not None


class Sources:
    """`unchanged` ones are looked for too, since one may start with a source that changes."""

    def __init__(
        self, changes: dict[str, str], unchanged: set[str], written: dict[str, str]
    ) -> None:
        """`written` has the source for each spelling with Markdown's or HTML's escapes."""
        spellings = {old: Spelling(old, None) for old in unchanged if is_distinctive(old)}
        for spelled, old in written.items():
            if old in changes:
                spellings[spelled] = Spelling(old, as_destination(changes[old]), changes[old])
        for old, new in changes.items():
            spellings |= _other_spellings(old, new)
        self._spellings = spellings | {old: Spelling(old, new, new) for old, new in changes.items()}
        self._head = min(_HEAD, *map(len, self._spellings))
        lengths: dict[str, set[int]] = {}
        for old in self._spellings:
            lengths.setdefault(old[: self._head], set()).add(len(old))
        self._lengths = {head: sorted(some, reverse=True) for head, some in lengths.items()}
        # Raw JSON that repeats a changed source holds one of these, or escapes some ASCII.
        # With each: the runs that end in it, and their sources.
        self.words: dict[bytes, list[tuple[bytes, str]]] = {}
        for old, spelling in self._spellings.items():
            for run in _runs_for(old) if spelling.new is not None else ():
                self.words.setdefault(run[-_LONGEST_WORD:], []).append((run, old))
        self._shortest = min(map(len, self.words))
        self._word_lengths: dict[bytes, set[int]] = {}
        for word in self.words:
            self._word_lengths.setdefault(word[: self._shortest], set()).add(len(word))

    def may_be_at(self, data: bytearray, place: int) -> bool:
        """Whether raw JSON has more of a source than the word at this place."""
        here = bytes(data[place : place + _LONGEST_WORD])
        for length in self._word_lengths.get(here[: self._shortest], ()):
            runs = self.words.get(here[:length], ())
            if len(runs) > _MOST_TRIES:
                return True
            for run, old in runs:
                if data.endswith(run, 0, place + length) and _is_around(data, place, old):
                    return True
        return _ESCAPED_WORD.match(here) is not None

    def find(self, text: str) -> Iterator[Match]:
        """From left to right, and at one place from long to short."""
        for start in self._starts(text):
            for length in self._lengths[text[start : start + self._head]]:
                old = text[start : start + length]
                if len(old) == length and (spelling := self._spellings.get(old)):
                    yield Match(start, old, spelling, _stands_alone(text, start, old))

    def _starts(self, text: str) -> list[int]:
        heads, size = self._lengths, self._head
        if len(heads) > _MOST_SEARCHES:
            return [at for at in range(len(text)) if text[at : at + size] in heads]
        starts = []
        for head in heads:
            at = -1
            while (at := text.find(head, at + 1)) >= 0:
                starts.append(at)
        return sorted(starts)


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
        yield old.replace("&", "&amp;"), Spelling(old, new.replace("&", "&amp;"), new)


def _runs_for(source: str) -> list[bytes]:
    """The longest is the rarest. Of equals, the last is more its own than a host or a folder."""
    if runs := _NEVER_ESCAPED.findall(source[-4096:]):
        best = max(reversed(runs), key=lambda run: min(len(run), _TELLING_WORD))
        return [best.encode()]
    return [max(source).encode(errors="surrogatepass"), b"\\u"]


def _is_around(data: bytearray, place: int, source: str) -> bool:
    plain = source.encode(errors="surrogatepass")
    near = data[max(place - len(plain), 0) : place + len(plain)]
    if source.isascii() and b"\\" not in near:
        return plain in near
    reach = _LONGEST_ESCAPE * len(source)
    runs = _NEVER_ESCAPED.findall(source)
    return all(data.find(run.encode(), max(place - reach, 0), place + reach) >= 0 for run in runs)


def _stands_alone(text: str, start: int, old: str) -> bool:
    end = start + len(old)
    after = text[end : end + _CONTEXT]
    if "\\" in old and after.startswith("\\") and after[1:2].isalnum():
        return False
    # The text may be JSON in its turn, in which the name goes on with an escape.
    while after.startswith("\\") and (plainer := unescape(after)) != after:
        after = plainer
    if has_scheme(old):
        return not _URL_GOES_ON.match(after)
    goes_on = _FILE_GOES_ON if old.rpartition(".")[2].lower() in KNOWN else _PATH_GOES_ON
    before = _COLOUR.sub(" ", text[max(start - _CONTEXT, 0) : start])
    return not (goes_on.match(after) or (before[-1:].strip() and _PATH_BEGAN.search(before)))
