"""The fields of a `FilePolicy`, which is all that the check of a file may know of it."""

import os
from pathlib import Path
from typing import Any

from richscan._model.frozen import frozen

# More than a chat can take in one reply, and few enough to bound the time that a reply costs.
MAX_FILES = 100
# One message's note of the files that it has had checked.
Checked = dict[object, Any]


@frozen
class FileOptions:
    workspace: Path
    roots: tuple[Path, ...]
    home: Path
    max_image_bytes: int
    max_audio_bytes: int
    max_video_bytes: int
    max_document_bytes: int
    allowed_types: frozenset[str]
    # The deepest mount point comes first.
    mounts: tuple[tuple[str, Path], ...] = ()
    max_files: int = MAX_FILES


def expand_home(path: str, home: str) -> str:
    return f"{home}{path[1:]}" if path == "~" or path.startswith(("~/", f"~{os.sep}")) else path
