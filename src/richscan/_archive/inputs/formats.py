"""What a content is, by its first bytes and then by its name. Nothing else decides that."""

import re

from richscan._archive.inputs.header import HEADER_BYTES, opens_table
from richscan._archive.inputs.selection import COMPRESSED, JSON_DOCUMENT, names_lines
from richscan._archive.inputs.streams import ByteStream
from richscan._archive.problems import BadInput
from richscan._grammar.keywords import UTF8_BOM
from richscan._model.statuses import ProblemReason

DATABASE_MAGIC = b"SQLite format 3\0"
TABLES = ("csv", "parquet", "arrow")
PACKS = ("tar", "zip")

_BY_MAGIC = (
    ("database", DATABASE_MAGIC),
    ("zip", rb"PK(?:\x03\x04|\x05\x06)"),
    ("tar", rb"(?s).{257}ustar(?:\0|  \0)"),
    ("parquet", rb"PAR1\x15"),
    ("arrow", rb"(?s)ARROW1\0\0|\xff\xff\xff\xff..\0\0"),
)
_WIDE_TEXT = rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}|[^\0]\0\0\0[^\0]\0"
_OTHER_PACKING = rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18"
_CONTROLS = bytes(set(range(32)) - set(b"\a\b\t\n\v\f\r\x1b"))
_LIST = rb"\s*\[\s*(?:\{|\]\s*\Z)"
_INDENTED = rb"\s*\{[ \t\r]*\n"
_OBJECT = rb'\s*\{\s*"'
_OBJECT_A_LINE = _OBJECT + rb"(?:[^\n]*\Z|[^\n]*\}[ \t\r]*\n)"
_MESSAGE_KEY = rb'"(?:role|messages|message|conversations|choices)"\s*:'
# As `tail -c` leaves a transcript: the end of one line, and then nothing but entries.
_AFTER_A_CUT = rb'(?s)[^\n]*\}\r?\n(?=.*?%b)(?:\{"[^\n]*+\n?)++\{?\s*\Z' % _MESSAGE_KEY


def format_of(stream: ByteStream, name: str, packed: bool = False) -> str:
    """`lines`, `document`, `text`, `database`, or one of `TABLES` or `PACKS`."""
    head = stream.head()
    if name.startswith(("http://", "https://")) and not packed:
        name = name.partition("?")[0]
    if head.startswith(b'{"') and names_lines(name):
        return "lines"
    for format, magic in _BY_MAGIC:
        if re.match(magic, head):
            return format
    if re.match(_WIDE_TEXT, head):
        raise BadInput(ProblemReason.NOT_UTF8, "The file is UTF-16 or UTF-32. Save it as UTF-8.")
    if re.match(_OTHER_PACKING, head):
        raise BadInput(ProblemReason.UNSUPPORTED, "This is a 7z, RAR or LZ4 file. Unpack it first.")
    if head and re.search(rf"(?i)\.(?:sqlite3?|db){COMPRESSED}", name):
        raise BadInput(
            ProblemReason.UNSUPPORTED, "This is no SQLite database, or an encrypted one."
        )
    format = _text_format(stream, name)
    if format in ("text", "csv") and _is_binary(head):
        raise BadInput(ProblemReason.UNSUPPORTED, "This is a binary file of no known format.")
    return format


def _text_format(stream: ByteStream, name: str) -> str:
    head = stream.first.removeprefix(UTF8_BOM)
    is_document = re.match(_LIST, head) or re.match(_INDENTED, head)
    # A reply may well open with some JSON, so here it takes more to be a transcript.
    is_named_text = re.search(rf"(?i)\.(?:txt|md|markdown){COMPRESSED}", name)
    if is_named_text:
        if is_document and re.search(_MESSAGE_KEY, head):
            return "document"
    elif is_document or re.search(JSON_DOCUMENT, name):
        return "document"
    elif names_lines(name) or re.match(_OBJECT_A_LINE, head):
        return "lines"
    if not re.match(_OBJECT, head) and opens_table(stream.head(HEADER_BYTES)):
        return "csv"
    if _is_mostly_objects(head) or (not is_named_text and re.match(_AFTER_A_CUT, stream.first)):
        return "lines"
    if re.match(_OBJECT, head) and not is_named_text:
        return "document"
    return "csv" if re.search(rf"(?i)\.[ct]sv{COMPRESSED}", name) else "text"


def _is_mostly_objects(head: bytes) -> bool:
    lines = [line for line in head.replace(b"\0", b"").split(b"\n") if line.strip()]
    return 2 * sum(re.match(rb'\s{0,1}\{\s*"', line) is not None for line in lines) > len(lines)


def _is_binary(head: bytes) -> bool:
    """Text may have a stray NUL. Of random bytes, a tenth are such controls."""
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return b"\0\0\0" in head or head.startswith(b"%PDF-") or controls > 2 + len(head) // 32
