"""`FilePolicy`: which local files may leave the host."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from richscan._model.arguments import count, strings
from richscan._model.extensions import KNOWN, PLAIN_TEXT, UNKNOWN_TYPE, mimes
from richscan._model.results import Attachment, Reason, Rejection
from richscan._policy.file_options import MAX_FILES, Checked, FileOptions, expand_home
from richscan._policy.paths import has_scheme, local_path
from richscan._policy.rejections import reject

_Folder = str | os.PathLike[str]

_MIB = 1024 * 1024
_DOCUMENTS = mimes("pdf doc xls ppt docx xlsx pptx odt ods odp rtf")
_MIMES = {mime for _, mime in KNOWN.values()} | {"audio/webm", UNKNOWN_TYPE}
_TYPE_PATTERNS = _MIMES | {f"{mime.partition('/')[0]}/*" for mime in _MIMES}


class FilePolicy(FileOptions):
    """Admits files under the workspace or another root, by name, size and content.

    Relative paths resolve against `workspace` and `~/` against `home`, which is not a root.
    `allowed_types` holds MIME types and families such as `image/*`. `mounts` leads from a
    container's folders to this host's, which are roots. One reply has at most `max_files` read.
    Safe to share between threads.
    """

    DEFAULT_TYPES: ClassVar[frozenset[str]] = frozenset(
        ("image/*", "audio/*", "video/*", *_DOCUMENTS, *PLAIN_TEXT)
    )

    __module__ = "richscan"
    __slots__ = ()

    def __init__(
        self,
        workspace: _Folder,
        *,
        roots: Iterable[_Folder] = (),
        home: _Folder | None = None,
        max_image_bytes: int = 6 * _MIB,
        max_audio_bytes: int = 16 * _MIB,
        max_video_bytes: int = 16 * _MIB,
        max_document_bytes: int = 100 * _MIB,
        allowed_types: Iterable[str] = DEFAULT_TYPES,
        mounts: Mapping[str, _Folder] | None = None,
        max_files: int = MAX_FILES,
    ) -> None:
        if isinstance(roots, str | bytes) or not isinstance(roots, Iterable):
            raise TypeError(f"roots must be a list of folders, not {roots!r}")
        # A service account's home need not exist.
        home = _absolute("home", "~" if home is None else home, os.path.expanduser("~"))
        super().__init__(
            _existing_folder("workspace", workspace, str(home)),
            tuple(_existing_folder("root", root, str(home)) for root in roots),
            home,
            count("max_image_bytes", max_image_bytes),
            count("max_audio_bytes", max_audio_bytes),
            count("max_video_bytes", max_video_bytes),
            count("max_document_bytes", max_document_bytes),
            _type_patterns(allowed_types),
            () if mounts is None else _mounts(mounts, str(home)),
            count("max_files", max_files),
        )

    def check(self, attachment: Attachment) -> Attachment | Rejection:
        """The checked attachment, or why it is refused. A URL passes through. Reads the disk."""
        if not isinstance(attachment, Attachment):
            raise TypeError(f"expected an Attachment, not {type(attachment).__name__}")
        source = attachment.source
        if has_scheme(source):
            return attachment if attachment.remote else reject(Reason.UNSUPPORTED_PATH, source)
        # Anyone can build an attachment, so all is worked out again from its source.
        path, reason = local_path(source)
        verdict = reason or self._judge(path, {})
        if isinstance(verdict, Reason):
            return reject(verdict, source)
        voice = bool(attachment.voice) and verdict.media_type == "audio"
        return replace(verdict, voice=voice, caption=attachment.caption)

    def _judge(self, path: str, checked: Checked) -> Attachment | Reason:
        """The check loads on first use, since puremagic is heavy."""
        from richscan._policy.file_check import check_path

        return check_path(self, path, checked)


def _absolute(name: str, folder: _Folder, home: str) -> Path:
    written = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
    if not isinstance(written, str):
        raise TypeError(f"{name} must be a str or a Path, not {type(folder).__name__}")
    if not written:
        # An unset variable must not open the current directory.
        raise ValueError(f"{name} must not be empty")
    return Path(os.path.realpath(expand_home(written, home)))


def _existing_folder(name: str, folder: _Folder, home: str) -> Path:
    path = _absolute(name, folder, home)
    if not path.exists():
        raise FileNotFoundError(f"{name} {os.fspath(folder)!r} does not exist")
    if not path.is_dir():
        raise NotADirectoryError(f"{name} {os.fspath(folder)!r} is not a folder")
    return path


def _mounts(mounts: Mapping[str, _Folder], home: str) -> tuple[tuple[str, Path], ...]:
    # `dataclasses.replace` hands the field back, which holds pairs.
    mounts = dict(mounts) if isinstance(mounts, tuple) else mounts
    if not isinstance(mounts, Mapping):
        raise TypeError(f"mounts must map a container's folders to this host's, not {mounts!r}")
    folders = {}
    for written, folder in mounts.items():
        if not isinstance(written, str):
            raise TypeError(f"mounts: a container's folder must be a str, not {written!r}")
        names = [name for name in written.split("/") if name not in ("", ".")]
        if not written.startswith("/") or ".." in names:
            raise ValueError(f"mounts: {written!r} must start with '/' and hold no '..'")
        if (mount_point := "/" + "/".join(names)) in folders:
            raise ValueError(f"mounts: {mount_point!r} is given twice")
        folders[mount_point] = _existing_folder("mounted folder", folder, home)
    return tuple(sorted(folders.items(), reverse=True))


def _type_patterns(entries: Iterable[str]) -> frozenset[str]:
    patterns = frozenset(entry.lower() for entry in strings("allowed_types", entries))
    for pattern in sorted(patterns - _TYPE_PATTERNS):
        meant = KNOWN.get(pattern.lstrip("."))
        hint = f"write {meant[1]!r}" if meant else f"unknown files are {UNKNOWN_TYPE!r}"
        raise ValueError(f"allowed_types: {pattern!r} is no MIME type that richscan knows; {hint}")
    return patterns
