"""`FilePolicy`: which local files may leave the host."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from richscan._model.arguments import count, strings
from richscan._model.extensions import KNOWN, PLAIN_TEXT, UNKNOWN_TYPE, mimes
from richscan._model.results import Attachment, Reason, Rejection
from richscan._policy.file_options import MAX_FILES, MIB, Checked, FileOptions, expand_home
from richscan._policy.paths import has_scheme, local_path
from richscan._policy.rejections import reject

_Folder = str | os.PathLike[str]

_DOCUMENTS = mimes("pdf doc xls ppt docx xlsx pptx odt ods odp rtf epub")
_MIMES = {mime for _, mime in KNOWN.values()} | {"audio/webm", UNKNOWN_TYPE}
_TYPE_PATTERNS = _MIMES | {f"{mime.partition('/')[0]}/*" for mime in _MIMES}
# Each covers unrelated files, so an extension in `allowed_types` must not stand for the whole type.
_CATCH_ALL_TYPES = (UNKNOWN_TYPE, *mimes("c"))
_EXTENSION = r"(?:\.tar)?\.([a-z0-9][a-z0-9_+-]*)"


class FilePolicy(FileOptions):
    """Which local files a reply may attach, by folder, name, size and content.

    Pass it to a policy as `Policy(files=FilePolicy("workspace"))`. Safe to share between threads.

    Args:
        workspace: The folder at which relative paths start. Files under it may be attached.
        roots: Further folders whose files may be attached.
        home: The folder that `~/` stands for; by default the user's. Naming it allows no file.
        max_image_bytes: Refuse a larger image. With `None`, an image over 6 MiB is sent as a
            document, within `max_document_bytes`.
        max_audio_bytes: The same for audio, which becomes a document over 16 MiB.
        max_video_bytes: The same for video, which becomes a document over 16 MiB.
        max_document_bytes: Refuse any other file that is larger.
        allowed_types: MIME types (`"application/zip"`), families of them (`"image/*"`) and
            extensions (`".zip"`). To add one, pass `FilePolicy.DEFAULT_TYPES | {".zip"}`.
        mounts: For a model that works in a container: each folder as the model writes it, and the
            folder on this host that it stands for. Files under those may be attached.
        max_files: The most files that are read for one reply.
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
        max_image_bytes: int | None = None,
        max_audio_bytes: int | None = None,
        max_video_bytes: int | None = None,
        max_document_bytes: int = 100 * MIB,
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
            _optional_count("max_image_bytes", max_image_bytes),
            _optional_count("max_audio_bytes", max_audio_bytes),
            _optional_count("max_video_bytes", max_video_bytes),
            count("max_document_bytes", max_document_bytes),
            frozenset(map(_type_pattern, strings("allowed_types", allowed_types))),
            () if mounts is None else _mounts(mounts, str(home)),
            count("max_files", max_files),
        )

    def __repr__(self) -> str:
        """The workspace, and the options that differ from their defaults."""
        defaults = FilePolicy.__init__.__kwdefaults__ or {}
        defaults = defaults | {
            "home": Path(os.path.realpath(os.path.expanduser("~"))),
            "mounts": (),
        }
        changed = [
            f", {name}={value!r}"
            for name, default in defaults.items()
            if (value := getattr(self, name)) != default
        ]
        return f"FilePolicy({str(self.workspace)!r}{''.join(changed)})"

    def check(self, attachment: Attachment) -> Attachment | Rejection:
        """Read the file that an attachment names, and return it checked, or why it is refused.

        Args:
            attachment: From a policy with `unchecked_files`. A URL is returned as it is.
        """
        if not isinstance(attachment, Attachment):
            raise TypeError(f"expected an Attachment, not {type(attachment).__name__}")
        source = attachment.source
        if has_scheme(source):
            return attachment if attachment.remote else reject(Reason.UNSUPPORTED_PATH, source)
        # Anyone can build an attachment, so trust none of its fields but the source.
        path, reason = local_path(source)
        verdict = reason or self._judge(path, {})
        if isinstance(verdict, Reason):
            return reject(verdict, source)
        voice = bool(attachment.voice) and verdict.media_type == "audio"
        return replace(verdict, voice=voice, caption=attachment.caption)

    def _judge(self, path: str, checked: Checked) -> Attachment | Reason:
        from richscan._policy.file_check import check_path  # Late, as puremagic is slow to load.

        return check_path(self, path, checked)


def _optional_count(name: str, value: int | None) -> int | None:
    return None if value is None else count(name, value)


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


def _type_pattern(entry: str) -> str:
    """An entry of `allowed_types`. An extension becomes its MIME type, if it has its own."""
    pattern = entry.lower()
    if pattern in _TYPE_PATTERNS:
        return pattern
    if extension := re.fullmatch(_EXTENSION, pattern):
        mime = KNOWN[extension[1]][1] if extension[1] in KNOWN else UNKNOWN_TYPE
        return f".{extension[1]}" if mime in _CATCH_ALL_TYPES else mime
    example = f".{bare}" if (bare := pattern.lstrip("*.")).isalnum() else ".zip"
    raise ValueError(
        f"allowed_types: {entry!r} is neither a MIME type that richscan knows"
        f" nor an extension such as {example!r}"
    )
