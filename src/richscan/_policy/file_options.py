"""The fields of a `FilePolicy`, which is all that the check of a file may know of it."""

import os
from pathlib import Path

from richscan._model.frozen import Frozen

# More than a chat can take in one reply, and few enough to bound the time that a reply costs.
MAX_FILES = 100


class FileOptions(Frozen):
    __slots__ = (
        "workspace", "roots", "home", "max_image_bytes", "max_audio_bytes", "max_video_bytes",
        "max_document_bytes", "allowed_types", "mounts", "max_files",
    )  # fmt: skip
    _DEFAULTS = {"mounts": (), "max_files": MAX_FILES}  # noqa: RUF012
    workspace: Path
    roots: tuple[Path, ...]
    home: Path
    max_image_bytes: int
    max_audio_bytes: int
    max_video_bytes: int
    max_document_bytes: int
    allowed_types: frozenset[str]
    # The deepest mount point comes first.
    mounts: tuple[tuple[str, Path], ...]
    max_files: int


def expand_home(path: str, home: str) -> str:
    return f"{home}{path[1:]}" if path == "~" or path.startswith(("~/", f"~{os.sep}")) else path
