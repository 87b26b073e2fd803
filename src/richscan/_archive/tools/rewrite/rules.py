"""The usual changes, as a function from a record to its new source."""

import re
from collections.abc import Mapping

from richscan._archive.tools.rewrite.secrets import is_secret, without_secrets
from richscan._archive.tools.rewrite.sources import as_destination
from richscan._model.arguments import switch
from richscan._model.records import Record
from richscan._model.results import Kind
from richscan._policy.paths import has_scheme, local_path

_EXTENSION = re.compile(r"(?<=[^/\\])\.[0-9A-Za-z]{1,10}\Z")
_URL_PATH = re.compile(r"(?:[^:]*:[/\\]*+[^/\\?#]*+)?([^?#]*)")


class RewriteRules:
    """A `new_source` for `rewrite_archive` that does what the options of `richscan rewrite` do."""

    def __init__(
        self,
        *,
        map: Mapping[str, str] | None = None,
        strip_query: bool = False,
        redact: bool = False,
        rejected: bool = False,
    ) -> None:
        self._prefixes = sorted(dict(map or {}).items(), key=lambda pair: -len(pair[0]))
        self._strip_query = switch("strip_query", strip_query)
        self._redact = switch("redact", redact)
        self._only_rejected = switch("rejected", rejected)
        if not (map or strip_query or redact):
            raise ValueError("say what to change: map, strip_query or redact")
        if redact and (map or strip_query):
            raise ValueError("redact replaces the whole source; leave out map and strip_query")
        # A number tells nothing of a source, as a hash would, and keeps sources apart.
        self._numbers: dict[str, int] = {}

    def __call__(self, record: Record) -> str | None:
        source = record.value or ""
        if self._only_rejected and record.status != "rejected":
            return None
        if self._redact:
            return self._placeholder(source, _is_url(source, record))
        source = self._mapped(source)
        return without_secrets(source) if self._strip_query and _is_url(source, record) else source

    def _mapped(self, source: str) -> str:
        path = local_path(source)[0]
        for old, new in self._prefixes:
            if source.startswith(old):
                return new + source.removeprefix(old)
            if path.startswith(old):
                moved = new + path.removeprefix(old)
                return f"file://{as_destination(moved)}" if moved.startswith("/") else moved
        return source

    def _placeholder(self, source: str, is_url: bool) -> str:
        name = source if is_url else local_path(source)[0]
        number = self._numbers.setdefault(name, len(self._numbers) + 1)
        if is_url and (parts := _URL_PATH.match(without_secrets(source))):
            name = "" if source[:5].lower() == "data:" else parts[1]
        extension = found[0] if (found := _EXTENSION.search(name)) else ""
        # No host ever has this top-level domain.
        return f"{'https://redacted.invalid' if is_url else '/redacted'}/{number}{extension}"


def _is_url(source: str, record: Record) -> bool:
    is_relative = "://" not in source and is_secret(source)
    return record.kind is Kind.EMBED or has_scheme(source) is not None or is_relative
