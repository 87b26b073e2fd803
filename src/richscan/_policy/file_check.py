"""The check of one local file: where it lies, what it is called, and what it holds."""

import errno
import os
import re
from io import BufferedReader
from pathlib import Path

from richscan._extensions import UNKNOWN_TYPE, media_type_of, mimes, type_by_name
from richscan._opening import NotAFileError, identify, open_regular
from richscan._policy.content import confirm_type, guess_type
from richscan._policy.file_options import FileOptions, expand_home
from richscan._policy.sensitive import is_sensitive
from richscan._results import Attachment, Reason
from richscan._verdicts import Checked

# These run scripts when they are shown, so `image/*` and `text/*` leave them out.
_BY_FULL_NAME_ONLY = mimes("svg html")
# Any other unknown extension may mean something to the computer that receives the file.
_SAYS_NO_TYPE = re.compile(r"|\.(?:bin|dat|tmp|[0-9].*)", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_MISSING = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)


def check_path(files: FileOptions, source: str, checked: Checked) -> Attachment | Reason:
    if _DRIVE.match(source) and not os.path.isabs(source):
        return Reason.OUTSIDE_ROOTS
    try:
        path = Path(os.path.realpath(files.workspace / expand_home(source, str(files.home))))
    except UnicodeEncodeError:
        return Reason.UNSUPPORTED_PATH
    except (OSError, RecursionError):  # Links that change or never end lead to no root.
        return Reason.OUTSIDE_ROOTS
    roots = [root for root in (files.workspace, *files.roots) if path.is_relative_to(root)]
    if not roots:
        return Reason.OUTSIDE_ROOTS
    try:
        with open_regular(path) as file:
            # The nearest root counts: naming a dot-folder as a root opens it.
            if is_sensitive(path.parts[max(len(root.parts) for root in roots) :]):
                return Reason.SENSITIVE_FILE
            return _check_file(files, file, path, source)
    except NotAFileError:
        return Reason.NOT_A_FILE
    except OSError as error:
        return Reason.NOT_FOUND if error.errno in _MISSING else Reason.UNREADABLE


def _check_file(
    files: FileOptions, file: BufferedReader, path: Path, source: str
) -> Attachment | Reason:
    size = os.fstat(file.fileno()).st_size
    named = type_by_name(path.name)[1]
    if named is None and _SAYS_NO_TYPE.fullmatch(path.suffix):
        named = type_by_name(source)[1] or guess_type(file)
    named = named or UNKNOWN_TYPE
    media_type = media_type_of(named)
    if size > getattr(files, f"max_{media_type}_bytes"):
        return Reason.TOO_LARGE
    if not _allows(files, named):
        return Reason.TYPE_NOT_ALLOWED
    # Taken before the type check, so that `open` notices a write that comes after it.
    identity = identify(file)
    mime = named if named == UNKNOWN_TYPE else confirm_type(file, named)
    if mime is None:
        return Reason.TYPE_MISMATCH
    if not _allows(files, mime):
        return Reason.TYPE_NOT_ALLOWED
    if os.fstat(file.fileno()).st_size != size:
        return Reason.UNREADABLE  # It is still being written.
    return Attachment(source, False, media_type, mime, False, True, path, size, identity)


def _allows(files: FileOptions, mime: str) -> bool:
    family = f"{mime.partition('/')[0]}/*"
    return mime in files.allowed_types or (
        family in files.allowed_types and mime not in _BY_FULL_NAME_ONLY
    )
