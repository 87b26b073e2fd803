"""What a file is, by its content.

A signature is the bytes with which files of one type start. puremagic lists every signature that
fits, however short and wherever it stands, which is too lax for a security check. So here text is
ruled out first, only a signature at its proper place counts, and zip and Office files are opened.
"""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import puremagic

from richscan._model.extensions import PLAIN_TEXT, UNKNOWN_TYPE, media_type_of, mimes
from richscan._policy.private_keys import KEY_MARK_LENGTH, holds_private_key, opens_as_private_key

_HEAD_SIZE = 4096
_CHUNK_SIZE = 1 << 20
_HTML, _SVG, _PDF, _RTF, _DOC, _ZIP = mimes("html svg pdf rtf doc zip")
_TEXT_APPLICATIONS = frozenset(mimes("srt json jsonl xml yaml toml sql"))
_MP4 = mimes("mp4 mov 3gp m4a")
_WEBM = (*mimes("webm mkv"), "audio/webm")

# For each extension that puremagic reports, the types that have its signature, likeliest first.
_SIGNED = {
    ".png": mimes("png apng"),
    ".ogg": mimes("ogg ogv"),
    ".webm": _WEBM,
    ".wmv": mimes("wmv wma"),
    ".mpga": mimes("mp3"),
    ".sqlite": mimes("sqlite"),
} | {
    f".{extension}": mimes(extension)
    for extension in (
        "jpg", "gif", "webp", "bmp", "tiff", "ico", "mp3", "wav", "flac", "aac", "amr", "aiff",
        "caf", "avi", "mpg", "flv", "gz", "bz2", "xz", "zst", "7z", "rar", "tar", "db",
    )
}  # fmt: skip
# The offsets of signatures that are not at the start: RIFF and IFF name their format at byte 8.
_LATE_SIGNATURES = {".webp": 8, ".wav": 8, ".avi": 8, ".aiff": 8, ".tar": 257}
_TOO_COMMON = (b"RIFF", b"FORM", b"CI", b"IC", b"I I")
_BITMAP = re.compile(rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0", re.DOTALL)
# Openings that puremagic knows in some of their forms only, or that its versions disagree on.
_UNLISTED = (
    (re.compile(rb"....ftyp(?:avi[fs]|mif1.{4,20}avif)", re.DOTALL), mimes("avif")),
    (re.compile(rb"....ftyp(?:he[iv].|m[is]f1)", re.DOTALL), mimes("heic heif")),
    (re.compile(rb"....ftypM4[AB] ", re.DOTALL), mimes("m4a mp4")),
    (re.compile(rb"\0...(?:ftyp|moov|mdat|wide)", re.DOTALL), _MP4),
    (re.compile(rb"ID3[\x02-\x04]\0"), mimes("mp3 aac flac")),
    (re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"), mimes("mp3")),
    (re.compile(rb"\xff[\xf0\xf1\xf8\xf9]"), mimes("aac")),
    (re.compile(rb"RF64....WAVE", re.DOTALL), mimes("wav")),
    (re.compile(rb"FORM....AIFC", re.DOTALL), mimes("aiff")),
    (re.compile(rb"PAR1"), mimes("parquet")),
)

# Text may hold bells, backspaces, escapes, separators and DOS's end mark, but none of these.
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_PROLOGUE = r"\s*+(?:(?:<\?xml[^>]*+>|<!--(?>.*?-->)|<!doctype svg[^>]*+>)\s*+)*+"
_MARKED_TEXT = (
    (re.compile(r"\s*%PDF-\d"), _PDF),
    (re.compile(r"\{\\rtf\d"), _RTF),
    (re.compile(_PROLOGUE + r"<(?:!doctype html|html[\s>])", re.IGNORECASE | re.DOTALL), _HTML),
    (re.compile(_PROLOGUE + r"<svg[\s>]", re.IGNORECASE | re.DOTALL), _SVG),
)

_ZIP_OPENINGS = (b"PK\x03\x04", b"PK\x05\x06")
# The size of a zip's list of members: room for some 12,000. Listing a million takes ten seconds.
_MAX_ZIP_DIRECTORY = 1 << 20
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_OFFICE_FOLDERS = dict(zip(("word", "xl", "ppt"), mimes("docx xlsx pptx"), strict=True))
_SELF_NAMED = mimes("odt ods odp epub")
# Installers share the old Office container; the name of the main stream tells them apart.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OFFICE_STREAMS = {
    "WordDocument": mimes("doc"),
    "Workbook": mimes("xls"),
    "Book": mimes("xls"),
    "PowerPoint Document": mimes("ppt"),
    "EncryptedPackage": mimes("docx xlsx pptx"),
}


class FileContent(NamedTuple):
    """What the check needs to know of a file's bytes. None of it depends on the file's name."""

    types: tuple[str, ...]
    is_text: bool
    has_private_key: bool
    has_too_many_parts: bool

    def likeliest_type(self) -> str:
        """For a file whose name says nothing. Plain text could be anything, so it is unknown."""
        return self.types[0] if self.types else UNKNOWN_TYPE

    def true_type(self, named: str) -> str | None:
        """The file's MIME type, or `None` if the content does not fit the `named` type."""
        types = self.types
        if named in types:
            return named
        if named.startswith("text/") or named in _TEXT_APPLICATIONS:
            # Source code and XML may be markup; a web page must not pass as a note or a table.
            fits = not types or (named not in PLAIN_TEXT and types[0] in (_HTML, _SVG))
            return named if fits and self.is_text else None
        if named == _DOC and _RTF in types:
            return _RTF
        # Programs often save a JPEG as `.png`, or Opus as `.mp3`.
        kind = media_type_of(named)
        if kind == "document" or _SVG in (named, *types):
            return None
        return next((mime for mime in types if media_type_of(mime) == kind), None)


class _TooManyPartsError(Exception):
    pass


class _ShortReads:
    """A file that refuses a large read: `zipfile` reads a zip's whole list of members at once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1, /) -> bytes:
        if size > _MAX_ZIP_DIRECTORY:
            raise _TooManyPartsError
        return self._file.read(size)


def read_content(file: BinaryIO) -> FileContent:
    file.seek(0)
    head = file.read(_HEAD_SIZE)
    encoding = _encoding(head)
    opening = head.decode(encoding, "replace").removeprefix("ï»¿")
    try:
        types = _possible_types(file, head, opening)
    except _TooManyPartsError:
        return FileContent((_ZIP,), is_text=False, has_private_key=False, has_too_many_parts=True)
    is_text, has_key, tail = True, opens_as_private_key(opening), ""
    for piece in codecs.iterdecode(_chunks(file), encoding, "replace"):
        if _BINARY.search(piece):
            is_text = False
            break
        has_key = has_key or holds_private_key(tail + piece)
        tail = piece[-KEY_MARK_LENGTH:]
    return FileContent(types, is_text, has_key, has_too_many_parts=False)


def _possible_types(file: BinaryIO, head: bytes, text: str) -> tuple[str, ...]:
    for mark, mime in _MARKED_TEXT:
        if mark.match(text):
            return (mime,)
    if not _BINARY.search(text):
        return ()
    if head.startswith(_ZIP_OPENINGS):
        return _zip_types(file)
    if head.startswith(_COMPOUND_FILE):
        return _compound_types(file)
    for opening, types in _UNLISTED:
        if opening.match(head):
            return types
    return _signed_types(head)


def _signed_types(head: bytes) -> tuple[str, ...]:
    try:
        # With no file name puremagic neither guesses from one nor opens anything.
        matches = puremagic.magic_string(head)
    except puremagic.PureError:  # puremagic 1 raises where puremagic 2 finds nothing.
        return ()
    for match in matches:
        if (
            match.extension in _SIGNED
            and match.offset == _LATE_SIGNATURES.get(match.extension, 0)
            and (match.offset != 8 or head.startswith((b"RIFF", b"FORM")))
            and match.byte_match not in _TOO_COMMON
            and (match.extension != ".bmp" or _BITMAP.match(head))
        ):
            return _SIGNED[match.extension]
    return ()


def _zip_types(file: BinaryIO) -> tuple[str, ...]:
    try:
        with zipfile.ZipFile(_ShortReads(file)) as archive:
            names = archive.namelist()
            declared = ""
            # With other compression methods, even a short read may unpack any amount.
            if "mimetype" in names and archive.getinfo("mimetype").compress_type in _ZIP_METHODS:
                with archive.open("mimetype") as member:
                    declared = member.read(100).decode("latin-1")
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        return ()
    if declared in _SELF_NAMED:
        return (declared, _ZIP)
    if "[Content_Types].xml" in names:
        folders = {name.partition("/")[0] for name in names}
        return (*(mime for folder, mime in _OFFICE_FOLDERS.items() if folder in folders), _ZIP)
    return mimes("apk zip" if "AndroidManifest.xml" in names else "zip")


def _compound_types(file: BinaryIO) -> tuple[str, ...]:
    found: dict[str, None] = {}
    # Directory entries are aligned, so no name is cut between two chunks.
    for chunk in _chunks(file):
        for stream, types in _OFFICE_STREAMS.items():
            if f"{stream}\0".encode("utf-16-le") in chunk:
                found |= dict.fromkeys(types)
    return tuple(found)


def _encoding(head: bytes) -> str:
    """Only control characters matter, and every other common encoding has them as Latin-1 does."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "latin-1"


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    while chunk := file.read(_CHUNK_SIZE):
        yield chunk
