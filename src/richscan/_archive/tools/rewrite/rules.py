"""The changes that the command offers, as a function from a record to its new source."""

from __future__ import annotations

import re
from collections.abc import Iterable

from richscan._archive.tools.rewrite.sources import as_destination
from richscan._model.passwords import without_passwords
from richscan._model.records import Record
from richscan._model.results import Kind
from richscan._policy.paths import has_scheme, local_path

_MASKED_USER = re.compile(r"(?<=[:/\\])\*\*\*@")
_USER = re.compile(r"\A([^:/?#]+:[/\\]*+)[^/\\?#]*@")
_EXTENSION = re.compile(r"(?<=[^/\\])\.[0-9A-Za-z]{1,10}\Z")
_URL_PATH = re.compile(r"(?:[^:]*:[/\\]*+[^/\\?#]*+)?([^?#]*)")


class Rules:
    def __init__(
        self,
        prefixes: Iterable[tuple[str, str]],
        strip_query: bool,
        redact: bool,
        only_rejected: bool,
    ) -> None:
        self._prefixes = sorted(prefixes, key=lambda pair: -len(pair[0]))
        self._strip_query = strip_query
        self._redact = redact
        self._only_rejected = only_rejected
        # A number tells nothing of a source, as a hash would, and keeps a file's sources apart.
        self._file = ""
        self._numbers: dict[str, int] = {}

    def __call__(self, record: Record) -> str | None:
        source = record.value or ""
        if self._only_rejected and record.status != "rejected":
            return None
        if self._redact:
            return self._placeholder(record.file, source, _is_url(source, record))
        source = self._mapped(source)
        return _without_secrets(source) if self._strip_query and _is_url(source, record) else source

    def _mapped(self, source: str) -> str:
        path = local_path(source)[0]
        for old, new in self._prefixes:
            if source.startswith(old):
                return new + source.removeprefix(old)
            if path.startswith(old):
                moved = new + path.removeprefix(old)
                return f"file://{as_destination(moved)}" if moved.startswith("/") else moved
        return source

    def _placeholder(self, file: str, source: str, is_url: bool) -> str:
        if file != self._file:
            self._file, self._numbers = file, {}
        name = source if is_url else local_path(source)[0]
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        if is_url and (parts := _URL_PATH.match(_without_secrets(source))):
            name = "" if source[:5].lower() == "data:" else parts[1]
        extension = found[0] if (found := _EXTENSION.search(name)) else ""
        # No host ever has this top-level domain.
        return f"{'https://redacted.invalid' if is_url else '/redacted'}/{number}{extension}"


def _is_url(source: str, record: Record) -> bool:
    return record.kind is Kind.EMBED or has_scheme(source) is not None


def _without_secrets(url: str) -> str:
    url = _USER.sub(r"\1", url)
    if (masked := without_passwords(url)).startswith(url[: url.find("//") + 2] + "***@"):
        url = _MASKED_USER.sub("", masked, count=1)
    address, mark, fragment = url.partition("#")
    return address.partition("?")[0] + mark + fragment
