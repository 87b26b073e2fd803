"""The check of one local file: where it lies, what it is called, and what it holds."""

import errno
import os
import re
import time
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import NamedTuple, get_args

from richscan._model.extensions import UNKNOWN_TYPE, MediaType, media_type_of, mimes, type_by_name
from richscan._model.opening import NotAFileError, identify, open_regular
from richscan._model.results import Attachment, Reason
from richscan._policy.content import FileContent, read_content
from richscan._policy.file_options import Checked, FileOptions, expand_home, sent_as, size_limit
from richscan._policy.sensitive import is_sensitive

# These types run scripts when they are shown, so `image/*` and `text/*` leave them out.
_BY_FULL_NAME_ONLY = mimes("svg html")
# With such an extension the content decides the type. Any other unknown extension, such as
# `.bat`, may mean something to the computer that receives the file.
_SAYS_NO_TYPE = re.compile(r"|\.(?:bin|dat|tmp|[0-9].*)", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_MISSING = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)
# The clock that stamps files moves in steps of up to 16 ms.
_TICK_SECONDS = 0.02


class _Reading(NamedTuple):
    identity: tuple[int, ...]
    content: FileContent


def check_path(files: FileOptions, source: str, checked: Checked) -> Attachment | Reason:
    """`checked` holds what has been read for this reply, by each file's inode and time stamps."""
    if _DRIVE.match(source) and not os.path.isabs(source):
        return Reason.OUTSIDE_ROOTS
    try:
        path = Path(os.path.realpath(_on_this_host(files, source)))
    except UnicodeEncodeError:
        return Reason.UNSUPPORTED_PATH
    except (OSError, RecursionError):  # Links that change or never end lead to no root.
        return Reason.OUTSIDE_ROOTS
    folders = (files.workspace, *files.roots, *(folder for _, folder in files.mounts))
    roots = [root for root in folders if path.is_relative_to(root)]
    if not roots:
        return Reason.OUTSIDE_ROOTS
    try:
        with open_regular(path) as file:
            # Only the names below the nearest root count, so a root may be a dot-folder.
            if is_sensitive(path.parts[max(len(root.parts) for root in roots) :]):
                return Reason.SENSITIVE_FILE
            return _check_file(files, file, path, source, checked)
    except NotAFileError:
        return Reason.NOT_A_FILE
    except OSError as error:
        return Reason.NOT_FOUND if error.errno in _MISSING else Reason.UNREADABLE


def _on_this_host(files: FileOptions, source: str) -> Path:
    written = expand_home(source, str(files.home))
    for mount_point, folder in files.mounts:
        if (inside := PurePosixPath(written)).is_relative_to(mount_point):
            return folder / inside.relative_to(mount_point)
    return files.workspace / written


def _check_file(
    files: FileOptions, file: BufferedReader, path: Path, source: str, checked: Checked
) -> Attachment | Reason:
    status = os.fstat(file.fileno())
    size = status.st_size
    named = type_by_name(path.name)[1]
    if named is None:
        says_no_type = _SAYS_NO_TYPE.fullmatch(path.suffix)
        named = type_by_name(source)[1] if says_no_type else UNKNOWN_TYPE
    if reason := _refuse_unread(files, named, path, size):
        return reason
    reading = _read_once(files, file, status, checked)
    if isinstance(reading, Reason):
        return reading
    identity, content = reading
    if content.has_private_key:
        return Reason.SENSITIVE_FILE
    named = named or content.likeliest_type()
    if reason := _refuse_unread(files, named, path, size):
        return reason
    mime = named if named == UNKNOWN_TYPE else content.true_type(named)
    if mime is None:
        return Reason.TOO_LARGE if content.has_too_many_parts else Reason.TYPE_MISMATCH
    if not _allows(files, mime, path):
        return Reason.TYPE_NOT_ALLOWED
    media_type = sent_as(files, media_type_of(named), size)
    return Attachment(source, False, media_type, mime, False, True, path, size, identity)


def _refuse_unread(files: FileOptions, mime: str | None, path: Path, size: int) -> Reason | None:
    """The checks that need no content. `mime` is `None` while the type is not known."""
    kinds = get_args(MediaType) if mime is None else (media_type_of(mime),)
    if all(size > size_limit(files, kind) for kind in kinds):
        return Reason.TOO_LARGE
    return None if mime is None or _allows(files, mime, path) else Reason.TYPE_NOT_ALLOWED


def _read_once(
    files: FileOptions, file: BufferedReader, status: os.stat_result, checked: Checked
) -> _Reading | Reason:
    stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if stamp not in checked:
        if len(checked) >= files.max_files:
            return Reason.TOO_MANY_FILES
        # Wait for the clock's next step, so that any later write changes the file's time stamp.
        if 0 <= (age := time.time() - status.st_ctime) < _TICK_SECONDS:
            time.sleep(_TICK_SECONDS - age)
        # Take the digest before the content, so that `Attachment.open` notices any later write.
        reading = _Reading(identify(file), read_content(file))
        still_written = os.fstat(file.fileno()).st_size != status.st_size
        checked[stamp] = Reason.UNREADABLE if still_written else reading
    known: _Reading | Reason = checked[stamp]
    return known


def _allows(files: FileOptions, mime: str, path: Path) -> bool:
    if path.suffix.lower() in files.allowed_types:
        return True
    family = f"{mime.partition('/')[0]}/*"
    return mime in files.allowed_types or (
        family in files.allowed_types and mime not in _BY_FULL_NAME_ONLY
    )
