"""The checks of a local path that go by its spelling and need no disk."""

import re
from urllib.parse import unquote

from richscan._model.results import Reason

MAX_LENGTH = 4096

# Models that have worked in a code sandbox write `sandbox:/a.png` for `file:/a.png`.
_LOCAL_SCHEME = "(?:file|sandbox):"
# One letter before the colon is a Windows drive, not a scheme.
_SCHEME = re.compile(rf"(?!{_LOCAL_SCHEME})[a-z][a-z0-9+.-]+:", re.IGNORECASE | re.ASCII)
_FILE_URL = re.compile(rf"(?ias){_LOCAL_SCHEME}(?://([^/\\]*))?(.*)")
_DRIVE_AFTER_SLASH = r"/[A-Za-z]:[/\\]"
_ENCODED_SLASH = r"(?i)%2f|%5c"
_TRAVERSAL = r"(?:^|[/\\])\.\.(?:[/\\]|\Z)"
_UNSUPPORTED = re.compile(r"~[^/\\]+[/\\]|[/\\]{2}|\Z|[^\x00-\x1f\x7f-\x9f]*+.", re.DOTALL)

# Whether a source is a URL, but for one that names a local file; and whether it is such a URL.
has_scheme = _SCHEME.match
is_file_url = _FILE_URL.match


def local_path(source: str) -> tuple[str, Reason | None]:
    """The path that `source` names, and the reason to refuse it, if there is one."""
    path, supported = source, True
    if ":" in source and (file_url := is_file_url(source)):
        host, encoded = file_url.groups("")
        path = unquote(encoded)
        if re.match(_DRIVE_AFTER_SLASH, path):
            path = path[1:]
        supported = host.lower() in ("", "localhost") and not re.search(_ENCODED_SLASH, encoded)
    if ".." in path and re.search(_TRAVERSAL, path):
        return path, Reason.TRAVERSAL
    if not supported or _UNSUPPORTED.match(path):
        return path, Reason.UNSUPPORTED_PATH
    return path, Reason.TOO_LONG if len(path) > MAX_LENGTH else None
