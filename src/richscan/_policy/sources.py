"""From a source as written to an attachment, by the checks that need no disk."""

from __future__ import annotations

import re
from urllib.parse import unquote

from richscan._backend import core
from richscan._extensions import KNOWN
from richscan._policy.options import Policy
from richscan._policy.urls import MAX_LENGTH, refuse_host, refuse_url
from richscan._results import Attachment, Reason

_new_attachment = core.maker(Attachment)
_UNKNOWN = (None, None)

# One letter before the colon is a drive.
_SCHEME = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE | re.ASCII)
# Almost every URL: printable ASCII with no backslash. The groups are its authority and its path.
_PLAIN_URL = re.compile(r'https://([!"$-.0->@-\[\]-~]++)([!"$->@-\[\]-~]*+)[!-\[\]-~]*+')
_FILE_URL = re.compile(r"file:(?://([^/\\]*))?(.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
_DRIVE_AFTER_SLASH = re.compile(r"/[A-Za-z]:[/\\]")
_ENCODED_SLASH = re.compile(r"%2f|%5c", re.IGNORECASE)
_TRAVERSAL = re.compile(r"(?:^|[/\\])\.\.(?:[/\\]|\Z)")
_UNSUPPORTED = re.compile(r"^~[^/\\]+[/\\]|^[/\\]{2}|^\Z|[\x00-\x1f\x7f-\x9f]")
_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?[A-Za-z0-9]{1,32};")

is_url = _SCHEME.match


def attach(source: str, policy: Policy) -> Attachment | Reason:
    """The attachment for `source`, unchecked if it is local, or the reason to refuse it."""
    if (plain := _PLAIN_URL.fullmatch(source)) or is_url(source):
        if plain:
            reason, path = refuse_host(plain[1], policy, len(source) > MAX_LENGTH), plain[2]
        else:
            reason = refuse_url(source, policy)
            path = source.partition("#")[0].partition("?")[0][len("https://") :].partition("/")[2]
        if reason:
            return reason
        media_type, mime = type_by_name(path)
        return _new_attachment(source, True, media_type, mime, False, True, None, None, None)
    path, supported = _local_path(source)
    if reason := refuse_path(path, supported):
        return reason
    media_type, mime = type_by_name(path)
    return _new_attachment(path, False, media_type, mime, False, False, None, None, None)


def refuse_path(path: str, supported: bool = True) -> Reason | None:
    if _TRAVERSAL.search(path):
        return Reason.TRAVERSAL
    if not supported or _UNSUPPORTED.search(path):
        return Reason.UNSUPPORTED_PATH
    return Reason.TOO_LONG if len(path) > MAX_LENGTH else None


def type_by_name(path: str) -> tuple[str | None, str | None]:
    """The media type and the MIME type that the extension suggests."""
    _, dot, extension = path.rpartition(".")
    return KNOWN.get(extension.lower(), _UNKNOWN) if dot else _UNKNOWN


def image_source(destination: str) -> str:
    """The URL that a Markdown image's destination stands for."""
    return _MARKDOWN_ESCAPE.sub(_unescape, destination)


def _unescape(escape: re.Match[str]) -> str:
    from html import unescape
    from html.entities import html5

    # `unescape` alone would also read the start of `&copyright;`, as browsers do.
    return escape[1] or (
        unescape(escape[0]) if escape[0][1] == "#" else html5.get(escape[0][1:], escape[0])
    )


def _local_path(source: str) -> tuple[str, bool]:
    """The path, and whether it was written in a supported way."""
    file_url = _FILE_URL.match(source)
    if file_url is None:
        return source, True
    host, encoded = file_url.groups("")
    path = unquote(encoded)
    if _DRIVE_AFTER_SLASH.match(path):
        path = path[1:]
    return path, host.lower() in ("", "localhost") and not _ENCODED_SLASH.search(encoded)
