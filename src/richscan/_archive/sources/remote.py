"""Files behind fsspec URLs: list them, and open them."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from richscan._archive.results import BadInput, missing_extra

_BLOCK = 4 << 20


class Found(NamedTuple):
    url: str
    path: str
    size: int
    is_folder: bool


class Remote:
    """A URL with its file system, which must outlive every file opened through it."""

    def __init__(self, url: str) -> None:
        try:
            from fsspec.core import url_to_fs
        except ImportError:
            raise BadInput("unsupported", missing_extra("A URL", "cluster")) from None
        self._url = url
        self.system, self.path = url_to_fs(url)
        # In a chain such as `zip://a.jsonl::file://all.zip`, the rest says what holds the file.
        self._chain = "".join(url.partition("::")[1:])
        wildcard = re.search(r"[*[]" if url.startswith("http") else r"[*?[]", self.path)
        # How much of a glob comes before its first wildcard's folder. `None` for a plain URL.
        self.fixed = self.path.rfind("/", 0, wildcard.start()) + 1 if wildcard else None

    def matches(self) -> list[Found]:
        if self.fixed is None:
            return [self._found(self.path, self.system.info(self.path))._replace(url=self._url)]
        matches = self.system.glob(self.path, detail=True)
        return [self._found(path, matches[path]) for path in sorted(matches)]

    def files_below(self, folder: Found) -> dict[str, Found]:
        """By their paths from the folder."""
        base = len(folder.path.rstrip("/"))
        files = self.system.find(folder.path, detail=True)
        return {path[base:].strip("/"): self._found(path, files[path]) for path in files}

    def local_path(self, path: str) -> str | None:
        """A `file://` URL is read as the local file that it is, with a database's side files."""
        return path if "file" in self.system.protocol and not self._chain else None

    def open(self, suffix: str = "") -> Any:
        return self.system.open(self.path + suffix, "rb", block_size=_BLOCK)

    def _found(self, path: str, details: dict[str, Any]) -> Found:
        url = self.system.unstrip_protocol(path) + self._chain
        return Found(url, path, details.get("size") or 0, details["type"] == "directory")
