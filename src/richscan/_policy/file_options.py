"""The fields of a `FilePolicy`, apart from the class so that `file_check` can import them."""

import os
from pathlib import Path
from typing import Any

from richscan._model.extensions import MediaType
from richscan._model.frozen import frozen

# More than a chat can take in one reply, and few enough to bound the time that a reply costs.
MAX_FILES = 100
MIB = 1 << 20
# The most that common chats play or preview. A larger file is sent as a document.
PREVIEW_BYTES = {"image": 6 * MIB, "audio": 16 * MIB, "video": 16 * MIB}
# The files that have been read for one reply, so that no file is read twice.
Checked = dict[object, Any]


@frozen
class FileOptions:
    workspace: Path
    roots: tuple[Path, ...]
    home: Path
    max_image_bytes: int | None
    max_audio_bytes: int | None
    max_video_bytes: int | None
    max_document_bytes: int
    allowed_types: frozenset[str]
    # The deepest mount point comes first.
    mounts: tuple[tuple[str, Path], ...] = ()
    max_files: int = MAX_FILES


def size_limit(files: FileOptions, kind: MediaType) -> int:
    """The size in bytes over which a file of this kind is refused."""
    limit: int | None = getattr(files, f"max_{kind}_bytes")
    return max(PREVIEW_BYTES[kind], files.max_document_bytes) if limit is None else limit


def sent_as(files: FileOptions, kind: MediaType, size: int) -> MediaType:
    """The `media_type` of a file that is within its limit."""
    has_own_limit = getattr(files, f"max_{kind}_bytes") is not None
    return kind if has_own_limit or size <= PREVIEW_BYTES[kind] else "document"


def expand_home(path: str, home: str) -> str:
    return f"{home}{path[1:]}" if path == "~" or path.startswith(("~/", f"~{os.sep}")) else path
