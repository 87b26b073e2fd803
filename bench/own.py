"""Workloads from the user's own transcripts. The pure-Python backend says what is right."""

import json
import re
import tempfile
from pathlib import Path

import richscan
from bench.traffic import TAG, Message
from richscan._core import twin as _twin

# Between messages that are scanned as one text: it ends every list and quote.
SEPARATOR = "\n\n.\n\n"
# Before them all, so that the lone closer of one does not take back the others.
OPENING = "<think></think>"

_NO_PLAIN_TRANSCRIPT = re.compile(r"\.(trajectory|checkpoint)\.|\.(lock|gz|zst)$")


def messages(folder: Path, count: int) -> list[Message]:
    """Up to `count` assistant messages, taken evenly from the whole folder."""
    from richscan._archive.tools.texts import assistant_texts

    texts = [text for text in assistant_texts([str(folder)]) if text.strip()]
    step = max(len(texts) / count, 1)
    found = []
    for index in range(min(count, len(texts))):
        text = texts[int(index * step)]
        directives = len(_twin.scan(text))
        # An unclosed fence would hide whatever a workload puts after it.
        if len(_twin.scan(OPENING + SEPARATOR + text + SEPARATOR + TAG)) == directives + 1:
            reply = _twin.parse(text)
            sources = tuple(item.source for item in reply.media)
            found.append(Message(text, reply.text, directives, reply.reply_to_current, sources))
    return found


def sessions(folder: Path, size: int) -> tuple[list[bytes], int]:
    """Plain JSON Lines files, up to about `size` bytes, and the number of records in them."""
    files = []
    for path in sorted(folder.rglob("*.jsonl*")):
        if size > 0 and path.is_file() and not _NO_PLAIN_TRANSCRIPT.search(path.name):
            lines = path.read_bytes().split(b"\n")
            files.append(b"".join(line + b"\n" for line in lines if _is_json(line)))
            size -= len(files[-1])
    with tempfile.TemporaryDirectory() as scratch:
        joined = Path(scratch, "all.jsonl")
        joined.write_bytes(b"".join(files))
        return files, sum(1 for _ in richscan.scan_archive([joined], strict=True))


def _is_json(line: bytes) -> bool:
    """A line that was cut off would be an error in the middle of a joined file."""
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
