"""`FilePolicy`: which local files may leave the host."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, ClassVar

from richscan._extensions import KNOWN, media_type_of
from richscan._frozen import Frozen
from richscan._policy.content import PLAIN_TEXT, confirm_type, guess_type, mimes
from richscan._policy.opening import NotAFileError, identify, open_regular
from richscan._policy.options import DEFAULT_POLICY, strings
from richscan._policy.rejections import reject
from richscan._policy.sensitive import is_sensitive
from richscan._policy.sources import attach, is_url, type_by_name
from richscan._results import Attachment, Reason, Rejection

_Folder = str | os.PathLike[str]

_MIB = 1024 * 1024
_DOCUMENTS = mimes("pdf doc xls ppt docx xlsx pptx odt ods odp rtf")
_UNKNOWN_TYPE = "application/octet-stream"
_MIMES = {mime for _, mime in KNOWN.values()} | {"audio/webm", _UNKNOWN_TYPE}
_TYPE_PATTERNS = _MIMES | {f"{mime.partition('/')[0]}/*" for mime in _MIMES}
# These run scripts when they are shown, so `image/*` and `text/*` leave them out.
_BY_FULL_NAME_ONLY = mimes("svg html")
# Any other unknown extension may mean something to the computer that receives the file.
_SAYS_NO_TYPE = re.compile(r"|\.(?:bin|dat|tmp|[0-9].*)", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_MISSING = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


class FilePolicy(Frozen):
    """Admits files under the workspace or another root, by name, size and content.

    Relative paths resolve against `workspace` and `~/` against `home`, which is not a root.
    `allowed_types` holds MIME types and families such as `image/*`. Safe to share between threads.
    """

    DEFAULT_TYPES: ClassVar[frozenset[str]] = frozenset(
        ("image/*", "audio/*", "video/*", *_DOCUMENTS, *PLAIN_TEXT)
    )

    __slots__ = (
        "workspace", "roots", "home", "max_image_bytes", "max_audio_bytes", "max_video_bytes",
        "max_document_bytes", "allowed_types",
    )  # fmt: skip
    workspace: Path
    roots: tuple[Path, ...]
    home: Path
    max_image_bytes: int
    max_audio_bytes: int
    max_video_bytes: int
    max_document_bytes: int
    allowed_types: frozenset[str]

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
    ) -> None:
        if isinstance(roots, str | bytes) or not isinstance(roots, Iterable):
            raise TypeError(f"roots must be a list of folders, not {roots!r}")
        # A service account's home need not exist.
        home = _absolute("home", "~" if home is None else home, Path(os.path.expanduser("~")))
        self._fill(
            _existing_folder("workspace", workspace, home),
            tuple(_existing_folder("root", root, home) for root in roots),
            home,
            _cap("max_image_bytes", max_image_bytes),
            _cap("max_audio_bytes", max_audio_bytes),
            _cap("max_video_bytes", max_video_bytes),
            _cap("max_document_bytes", max_document_bytes),
            _type_patterns(allowed_types),
        )

    def check(self, attachment: Attachment) -> Attachment | Rejection:
        """The checked attachment, or why it is refused. A URL passes through. Reads the disk."""
        if not isinstance(attachment, Attachment):
            raise TypeError(f"expected an Attachment, not {type(attachment).__name__}")
        source = attachment.source
        if is_url(source):
            return attachment if attachment.remote else reject(Reason.UNSUPPORTED_PATH, source)
        # Anyone can build an attachment, so all is worked out again from its source.
        verdict = attach(source, DEFAULT_POLICY)
        if isinstance(verdict, Attachment):
            verdict = self._check_path(verdict.source, attachment.voice)
        return reject(verdict, source) if isinstance(verdict, Reason) else verdict

    def _check_path(self, source: str, voice: bool) -> Attachment | Reason:
        if _DRIVE.match(source) and not os.path.isabs(source):
            return Reason.OUTSIDE_ROOTS
        try:
            path = Path(os.path.realpath(self.workspace / _expand_home(source, self.home)))
        except UnicodeEncodeError:
            return Reason.UNSUPPORTED_PATH
        except (OSError, RecursionError):  # Links that change or never end lead to no root.
            return Reason.OUTSIDE_ROOTS
        roots = [root for root in (self.workspace, *self.roots) if path.is_relative_to(root)]
        if not roots:
            return Reason.OUTSIDE_ROOTS
        try:
            with open_regular(path) as file:
                # The nearest root counts: naming a dot-folder as a root opens it.
                if is_sensitive(path.parts[max(len(root.parts) for root in roots) :]):
                    return Reason.SENSITIVE_FILE
                return self._check_file(file, path, source, voice)
        except NotAFileError:
            return Reason.NOT_A_FILE
        except OSError as error:
            return Reason.NOT_FOUND if error.errno in _MISSING else Reason.UNREADABLE

    def _check_file(
        self, file: BufferedReader, path: Path, source: str, voice: bool
    ) -> Attachment | Reason:
        size = os.fstat(file.fileno()).st_size
        named = type_by_name(path.name)[1]
        if named is None and _SAYS_NO_TYPE.fullmatch(path.suffix):
            named = type_by_name(source)[1] or guess_type(file)
        named = named or _UNKNOWN_TYPE
        media_type = media_type_of(named)
        if size > getattr(self, f"max_{media_type}_bytes"):
            return Reason.TOO_LARGE
        if not self._allows(named):
            return Reason.TYPE_NOT_ALLOWED
        # Taken before the type check, so that `open` notices a write that comes after it.
        identity = identify(file)
        mime = named if named == _UNKNOWN_TYPE else confirm_type(file, named)
        if mime is None:
            return Reason.TYPE_MISMATCH
        if not self._allows(mime):
            return Reason.TYPE_NOT_ALLOWED
        if os.fstat(file.fileno()).st_size != size:
            return Reason.UNREADABLE  # It is still being written.
        voice = bool(voice) and media_type == "audio"
        return Attachment(source, False, media_type, mime, voice, True, path, size, identity)

    def _allows(self, mime: str) -> bool:
        family = f"{mime.partition('/')[0]}/*"
        return mime in self.allowed_types or (
            family in self.allowed_types and mime not in _BY_FULL_NAME_ONLY
        )


def open_checked(attachment: Attachment) -> BinaryIO:
    if attachment.remote:
        raise ValueError("a remote attachment has no file to open; richscan fetches nothing")
    if not attachment.checked or attachment.path is None or attachment._identity is None:
        raise ValueError("the attachment cannot be opened before a FilePolicy has checked it")
    file = open_regular(attachment.path)
    try:
        same_size = os.fstat(file.fileno()).st_size == attachment.size
        if not same_size or identify(file) != attachment._identity:
            raise OSError(f"{attachment.path} was changed or replaced after it was checked")
    except BaseException:
        file.close()
        raise
    return file


def _expand_home(path: str, home: Path) -> str:
    return f"{home}{path[1:]}" if path == "~" or path.startswith(("~/", f"~{os.sep}")) else path


def _absolute(name: str, folder: _Folder, home: Path) -> Path:
    written = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
    if not isinstance(written, str):
        raise TypeError(f"{name} must be a str or a Path, not {type(folder).__name__}")
    if not written:
        # An unset variable must not open the current directory.
        raise ValueError(f"{name} must not be empty")
    return Path(os.path.realpath(_expand_home(written, home)))


def _existing_folder(name: str, folder: _Folder, home: Path) -> Path:
    path = _absolute(name, folder, home)
    if not path.exists():
        raise FileNotFoundError(f"{name} {os.fspath(folder)!r} does not exist")
    if not path.is_dir():
        raise NotADirectoryError(f"{name} {os.fspath(folder)!r} is not a folder")
    return path


def _cap(name: str, size: int) -> int:
    if type(size) is not int:
        raise TypeError(f"{name} must be an int, not {size!r}")
    if size < 0:
        raise ValueError(f"{name} must not be negative, not {size}")
    return size


def _type_patterns(entries: Iterable[str]) -> frozenset[str]:
    patterns = frozenset(entry.lower() for entry in strings("allowed_types", entries))
    for pattern in sorted(patterns - _TYPE_PATTERNS):
        meant = KNOWN.get(pattern.lstrip("."))
        hint = f"write {meant[1]!r}" if meant else f"unknown files are {_UNKNOWN_TYPE!r}"
        raise ValueError(f"allowed_types: {pattern!r} is no MIME type that richscan knows; {hint}")
    return patterns
