"""Mentions: sources that have no record, since nothing would deliver them from where they stand.

They may be in any string of a file, whoever wrote it: what follows `MEDIA:`, an image, a link to a
media file or a document, a tool's media field, and a URL with a secret. The engine finds *leads*,
the few places where one may stand, and only the strings at those places are decoded.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from richscan._archive.engine.job import Batch
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.window import STEP
from richscan._archive.problems import BadInput, problem_from
from richscan._archive.tools.copier.walk import (
    CopyWindow,
    Replacement,
    TranscriptEdit,
    open_transcript,
    walk,
)
from richscan._archive.tools.rewrite.directives import KEYWORDS
from richscan._archive.tools.rewrite.escapes import has_escapes, readings, unescape
from richscan._archive.tools.rewrite.secrets import PATH_TOKEN_LEADS, SECRET_NAMES, secret_sources
from richscan._archive.tools.rewrite.strings import outside_escape, string_end, string_start
from richscan._core.backend import core
from richscan._grammar.keywords import IMAGE, KEYWORD
from richscan._model.extensions import KNOWN, type_by_name
from richscan._model.results import Kind
from richscan._model.statuses import ProblemReason
from richscan._policy.paths import MAX_LENGTH, has_scheme
from richscan._policy.verdicts import image_source

# A link to a page or to a text file is a reference, and no attachment.
_FILES = [name for name, (_, mime) in KNOWN.items() if not re.search("text/|json", mime)]
_NAMES_A_FILE = re.compile(rf"(?i)[^?#]*\.(?:{'|'.join(_FILES)})(?:[?#]|\Z)")
_DESTINATION = re.compile(r"\]\(\s*+(?:<([^<>\n]++)>|((?:[^\s()\\]++|\\.|\([^\s()]*+\))++))")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:\\[^\\]+)+\Z")
_CLOSERS = re.compile(r"(?<=\S)(?:\*\*|\*\B|[`<|]).*")
_EMPHASIS_END = re.compile(r"(?<=[^\s_~])[_~]++(?![\w/]|\.\w).*")
# Where a tool's result has the files that a gateway sends, perhaps in JSON inside a string.
_MEDIA_FIELD = re.compile(
    rb'mediaUrls?\\*+"\s*+:\s*+(\[[^\]]{0,65536}+|\\*+"[^"]{1,%d}+")' % (2 * MAX_LENGTH)
)
_VALUE = re.compile(r'"([^"]+)"')
_WORD = KEYWORD[:-1].lower().encode()
_DIRECTIVE_LEAD = re.compile(rb"(?i)!\[|\]\(|%b[*_`]*+(?::|\xef|\\+u)" % _WORD)
# A compressed row of a git backup. The copier has unpacked those in the backup's own tables.
_PACKED_ROW = re.compile(rb'(?:event_zstd|archive_blob)"\s*:\s*\{\s*"\Z')
# How much before a lead is decoded: room for a keyword's emphasis, or for the start of a URL.
_BEFORE_DIRECTIVE, _BEFORE_SECRET = 256, 2 * MAX_LENGTH
_MOST_REMEMBERED = 100_000

# Each source in the readings of a string, and how it is written there.
Finder = Callable[[list[str]], Iterator[tuple[str, str]]]


class Mention(NamedTuple):
    file: str
    line: int
    source: str
    written: str


@cache
def _leads() -> core.Leads:
    words = [(IMAGE.encode(), b""), (_WORD, b":*_`\xef\\u"), (b"$hex", b'"'), *PATH_TOKEN_LEADS]
    return core.Leads(words, map(str.encode, SECRET_NAMES), map(str.encode, _FILES))


class MentionReader:
    """One worker. Its batches have a `Mention` for at least the first place of each source."""

    def __init__(self) -> None:
        self._window = CopyWindow()
        # The hashes of the strings that were decoded. Transcripts repeat themselves a lot.
        self._seen: set[int] = set()

    def read_task(self, files: list[InputFile]) -> Iterator[Batch]:
        batch = Batch()
        for file in files:
            try:
                with open_transcript(file) as content:
                    search = _MentionSearch(file, content.format, self._window)
                    search.seen, search.found = self._seen, batch.rows
                    for _ in walk(content, search, None):
                        pass
            except (BadInput, MemoryError, OSError) as error:
                batch.problems.append(problem_from(error, file.name))
            if len(self._seen) > _MOST_REMEMBERED:
                self._seen.clear()
        yield batch


class _MentionSearch(TranscriptEdit):
    """An edit that only looks."""

    seen: set[int]
    found: list[Mention]

    def replacements(self, end: int) -> Iterable[Replacement]:
        data, is_json = self.window.data, self.format != "text"
        # How far the block has been decoded in search of media fields, directives and secrets.
        for_fields = for_directives = for_secrets = 0
        for place in self.window.places(_leads().places, end):
            if data[place] == ord("$") and is_json and _PACKED_ROW.search(data, place - 64, place):
                message = "Its compressed rows may hold a source, and cannot be edited."
                raise BadInput(ProblemReason.NOT_REWRITTEN, message)
            if place >= for_fields and (field := _MEDIA_FIELD.match(data, place, end)):
                for_fields = field.end()
                for value in _values(field[1].decode(errors="surrogateescape")):
                    self._add(place, value, value)
            is_directive = _DIRECTIVE_LEAD.match(data, place) is not None
            if place >= for_directives and (is_directive or data[place] == ord("\\")):
                first = max(outside_escape(data, max(place - _BEFORE_DIRECTIVE, 0)), for_directives)
                for_directives = self._decode(first, place, end, _in_directives)
            if place >= for_secrets and not (is_directive or data[place] in b"mM"):
                # A page that a tool fetched may be one long line, and a URL ends at a space.
                first = max(outside_escape(data, max(place - _BEFORE_SECRET, 0)), for_secrets)
                first = max(data.rfind(b" ", first, place), first)
                space = data.find(b" ", place, min(place + STEP, end))
                for_secrets = self._decode(first, place, end if space < 0 else space, _in_secrets)
        return ()

    def _decode(self, first: int, place: int, last: int, find: Finder) -> int:
        """Look in the string at `place`, between `first` and `last`, and say where it ends."""
        data, is_json = self.window.data, self.format != "text"
        start = string_start(data, first, place, is_json)
        stop = string_end(data, start, place, last, is_json)
        written = data[start:stop].decode(errors="surrogateescape")
        if (key := hash((written, find, is_json))) not in self.seen:
            self.seen.add(key)
            for source, spelled in dict.fromkeys(find(readings(written)[is_json:] or [written])):
                self._add(place, source, spelled)
        return stop

    def _add(self, place: int, source: str, written: str) -> None:
        if (key := hash((source, written))) not in self.seen:
            self.seen.add(key)
            self.found.append(Mention(self.file.name, self.window.line_at(place), source, written))


def _values(written: str) -> Iterator[str]:
    """The strings of a JSON value, in the first reading that has their quotes bare."""
    text = next((each for each in readings(written) if '\\"' not in each), "")
    return map(unescape, _VALUE.findall(text))


def _in_directives(texts: list[str]) -> Iterator[tuple[str, str]]:
    """Only the last of a string's readings has no escapes, but a Windows path looks like some."""
    for text in texts:
        for source in _after_keywords(text):
            if text is texts[-1] or _WINDOWS_PATH.match(source):
                yield source, source
    for written in _destinations(texts[-1]):
        yield image_source(written), written


def _in_secrets(texts: list[str]) -> Iterator[tuple[str, str]]:
    for written in secret_sources(texts[-1]):
        yield image_source(written) if has_scheme(written) else written, written


def _after_keywords(text: str) -> Iterator[str]:
    if KEYWORD[:-1].lower() not in text.lower():
        return
    places = [found.span() for found in KEYWORDS.finditer(text)]
    for (keyword, start), (stop, _) in pairwise([*places, (len(text), 0)]):
        rest = text[start : min(stop, start + 2 * MAX_LENGTH)].partition("\n")[0]
        if text[keyword - 1 : keyword] in ("_", "~"):
            rest = _EMPHASIS_END.sub("", rest)
        for found in core.scan(KEYWORD + _CLOSERS.sub("", rest.strip().lstrip("*_` "))):
            source = found.value or ""
            if found.kind is Kind.MEDIA and "://" in source and has_scheme(source):
                yield source.rstrip(".,;:!)]\"'*")
            elif found.kind is Kind.MEDIA and type_by_name(source)[0]:
                yield source


def _destinations(text: str) -> Iterator[str]:
    reached = 0
    for found in _DESTINATION.finditer(text):
        written, is_image = found[1] or found[2], text.find(IMAGE, reached, found.start()) >= 0
        is_file = len(written) <= MAX_LENGTH and (is_image or _NAMES_A_FILE.match(written))
        if is_file and not KEYWORDS.match(written) and not has_escapes(written):
            yield written
        reached = found.end()
