"""A local source as written, by the checks that need no disk."""

import re
from urllib.parse import unquote

from richscan._model.results import Reason

MAX_LENGTH = 4096

# One letter before the colon is a drive.
_SCHEME = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE | re.ASCII)
_FILE_URL = re.compile(r"file:(?://([^/\\]*))?(.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
_DRIVE_AFTER_SLASH = re.compile(r"/[A-Za-z]:[/\\]")
_ENCODED_SLASH = re.compile(r"%2f|%5c", re.IGNORECASE)
_TRAVERSAL = re.compile(r"(?:^|[/\\])\.\.(?:[/\\]|\Z)")
_UNSUPPORTED = re.compile(r"~[^/\\]+[/\\]|[/\\]{2}|\Z|[^\x00-\x1f\x7f-\x9f]*+.", re.DOTALL)

has_scheme = _SCHEME.match


def local_path(source: str) -> tuple[str, Reason | None]:
    """The path that `source` names, and the reason to refuse it, if there is one."""
    path, supported = source, True
    if file_url := _FILE_URL.match(source):
        host, encoded = file_url.groups("")
        path = unquote(encoded)
        if _DRIVE_AFTER_SLASH.match(path):
            path = path[1:]
        supported = host.lower() in ("", "localhost") and not _ENCODED_SLASH.search(encoded)
    if ".." in path and _TRAVERSAL.search(path):
        return path, Reason.TRAVERSAL
    if not supported or _UNSUPPORTED.match(path):
        return path, Reason.UNSUPPORTED_PATH
    return path, Reason.TOO_LONG if len(path) > MAX_LENGTH else None
