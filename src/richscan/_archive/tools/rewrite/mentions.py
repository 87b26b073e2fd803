"""Sources that have no record, since nothing would deliver them from where they stand.

In any string of a file, whoever wrote it: what follows the keyword, an image, a link to a media
file or a document, a tool's media field, and a URL with a secret.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from richscan._archive.engine.job import Batch
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.window import STEP, Window
from richscan._archive.problems import BadInput, problem_from
from richscan._archive.tools.copyable import open_copyable
from richscan._archive.tools.rewrite.directives import KEYWORDS
from richscan._archive.tools.rewrite.escapes import has_escapes, readings, unescape
from richscan._archive.tools.rewrite.secrets import secret_urls
from richscan._archive.tools.rewrite.strings import EDITABLE, Strings
from richscan._core.backend import core
from richscan._grammar.keywords import IMAGE, KEYWORD
from richscan._model.extensions import KNOWN, type_by_name
from richscan._model.results import Kind
from richscan._model.statuses import ProblemReason
from richscan._policy.paths import MAX_LENGTH, has_scheme
from richscan._policy.verdicts import image_source

# A link to a page or to a text file is a reference, and no attachment.
_FILES = "|".join(name for name, (_, mime) in KNOWN.items() if not re.search("text/|json", mime))
_NAMES_A_FILE = re.compile(rf"(?i)[^?#]*\.(?:{_FILES})(?:[?#]|\Z)")
_DESTINATION = re.compile(r"\]\(\s*+(?:<([^<>\n]++)>|((?:[^\s()\\]++|\\.|\([^\s()]*+\))++))")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:\\[^\\]+)+\Z")
_CLOSERS = re.compile(r"(?<=\S)(?:\*\*|\*\B|[`<|]).*")
_EMPHASIS_END = re.compile(r"(?<=[^\s_~])[_~]++(?![\w/]|\.\w).*")
# Where a tool's result has the files that a gateway sends, perhaps in JSON inside a string.
_MEDIA_FIELD = re.compile(
    rb'mediaUrls?\\*+"\s*+:\s*+(\[[^\]]{0,65536}+|\\*+"[^"]{1,%d}+")' % (2 * MAX_LENGTH)
)
_VALUE = re.compile(r'"([^"]+)"')

# Room for a URL's scheme or a keyword, and what stands before it.
_BEFORE = 256
# A git backup of OpenClaw's has compressed rows under these keys.
_PACKED_KEYS = (b'event_zstd"', b'archive_blob"')
_PACKED_ROW = re.compile(rb'(?:%b)\s*:\s*\{\s*"\$hex"' % b"|".join(_PACKED_KEYS))
_WORDS = [
    *(b"://", b":\\/", b":\\\\/", b":\\\\\\", b"](", IMAGE.encode(), *_PACKED_KEYS),
    *(spell(KEYWORD[:-1].encode()) for spell in (bytes, bytes.lower, bytes.title)),
]
# Most URLs, links and words are plain ones, and their strings need no decoding.
_WORTH = re.compile(
    rb'(?i):\\*+/(?:[^\s"?#@]{0,4096}+[^\s"]|[^\s"]*?\\u00)|:\\+u|!\[|\\u00'
    rb'|\]\([^)"]{0,4096}?(?:\.(?:%b)\b|\\u00)|%b[*_`]*+(?::|\xef|\\+u)|%b'
    % (_FILES.encode(), KEYWORD[:-1].encode(), _PACKED_ROW.pattern)
)


class Mention(NamedTuple):
    file: str
    line: int
    source: str
    written: str


def read_mentions(files: list[InputFile]) -> Iterator[Batch]:
    """Batches whose rows are the first `Mention` of each source in a file."""
    batch, sieve, window = Batch(), core.Sieve(_WORDS), Window()
    for file in files:
        try:
            with open_copyable(file, EDITABLE) as content:
                batch.rows += _in_file(file.name, Strings(file, content, window), sieve)
        except (BadInput, MemoryError, OSError) as error:
            batch.problems.append(problem_from(error, file.name))
    yield batch


def _in_file(name: str, strings: Strings, sieve: core.Sieve) -> list[Mention]:
    found: dict[tuple[str, str], int] = {}
    for data, end in strings.blocks():
        for place in strings.places(sieve, end):
            if field := _MEDIA_FIELD.match(data, place, end):
                line = strings.line_at(place)
                for value in _values(field[1].decode(errors="surrogateescape")):
                    found.setdefault((value, value), line)
            if not _WORTH.match(data, place):
                continue
            if strings.is_json and _PACKED_ROW.match(data, place):
                message = "Its compressed rows may hold a source, and cannot be edited."
                raise BadInput(ProblemReason.NOT_REWRITTEN, message)
            # A page that a tool fetched may be one long line, and a URL ends at a space.
            space = (
                data.find(b" ", place, min(place + STEP, end))
                if data.startswith(b":", place)
                else -1
            )
            first = max(place - _BEFORE, 0)
            while first and data[first - 1] == ord("\\"):
                first -= 1
            start, stop = strings.take(place, first, end if space < 0 else space)
            written = data[start:stop].decode(errors="surrogateescape")
            for spelled in _in_texts(readings(written)[strings.is_json :] or [written]):
                found.setdefault(spelled, strings.line_at(place))
    return [Mention(name, line, *spelled) for spelled, line in found.items()]


def _values(written: str) -> Iterator[str]:
    """The strings of a JSON value, in the first reading that has their quotes bare."""
    text = next((each for each in readings(written) if '\\"' not in each), "")
    return map(unescape, _VALUE.findall(text))


def _in_texts(texts: list[str]) -> Iterator[tuple[str, str]]:
    """Each source, and how it is written. Only the last of a string's readings has no escapes."""
    for text in texts:
        for source in _after_keywords(text):
            if text is texts[-1] or _WINDOWS_PATH.match(source):
                yield source, source
    for written in (*_destinations(texts[-1]), *secret_urls(texts[-1])):
        yield image_source(written), written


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
