"""The usual changes, as a function from a record to its new source."""

import re
from collections.abc import Mapping

from richscan._archive.tools.rewrite.secrets import is_remnant, is_secret, without_secrets
from richscan._archive.tools.rewrite.sources import as_destination
from richscan._model.arguments import switch
from richscan._model.records import Record
from richscan._model.results import Kind
from richscan._model.statuses import Origin
from richscan._policy.paths import has_scheme, local_path

_EXTENSION = re.compile(r"(?<=[^/\\])\.[0-9A-Za-z]{1,10}\Z")
_URL_PATH = re.compile(r"(?:[^:]*:[/\\]*+[^/\\?#]*+)?([^?#]*)")


class RewriteRules:
    """A `new_source` for `rewrite_archive` that does what the options of `richscan rewrite` do.

    Give `map`, `strip_query` or both, or else `redact`.

    Args:
        map: A new start for each old start of a source, such as `{"/home/ann/": "/srv/"}`. It
            also applies to the path of a `file:` URL. The longest old start that fits is used.
        strip_query: Remove a URL's query, its user name and password, a token in its path, and a
            fragment that holds a token. This is done after `map`.
        redact: Replace each source with a numbered placeholder that keeps its extension, such as
            `/redacted/1.png` or `https://redacted.invalid/2.pdf`.
        rejected: Change only the sources that the policy refuses.
    """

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
        # A number keeps sources apart and, unlike a hash, tells nothing about them.
        self._numbers: dict[str, int] = {}

    def __call__(self, record: Record) -> str | None:
        source = record.value or ""
        if self._only_rejected and record.status != "rejected":
            return None
        may_be_code = record.origin is Origin.MENTION
        if is_remnant(source) and may_be_code:
            return without_secrets(source, True) if self._strip_query or self._redact else None
        if self._redact:
            return self._placeholder(source, _is_url(source, record))
        source = self._mapped(source)
        if self._strip_query and _is_url(source, record):
            return without_secrets(source, may_be_code)
        return source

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
    return record.kind is Kind.EMBED or has_scheme(source) is not None or is_secret(source)
