"""Files behind fsspec URLs: list them, open them, and put one there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from richscan._archive.problems import BadInput, from_extra
from richscan._model.statuses import ProblemReason

_BLOCK = 4 << 20
# A download may take any time, as long as it moves.
_STALL_SECONDS = 300


class RemoteFile(NamedTuple):
    url: str
    path: str
    size: int
    is_folder: bool
    # What an object store gives each content that a name has had.
    version: str | None


class Remote:
    """A URL with its file system, which must outlive every file opened through it."""

    def __init__(self, url: str) -> None:
        try:
            url_to_fs = from_extra("fsspec.core", "A URL").url_to_fs
        except ImportError as error:
            raise BadInput(ProblemReason.UNSUPPORTED, str(error)) from None
        self._url = url
        self.system, self.path = url_to_fs(url)
        self.is_web = url.startswith(("http://", "https://"))
        # In a chain such as `zip://a.jsonl::file://all.zip`, the rest says what holds the file.
        self._chain = "".join(url.partition("::")[1:])
        # In a web address, a question mark starts the query, in which nothing is a wildcard.
        wildcard = re.search(r"[*?[]", self.path.partition("?")[0] if self.is_web else self.path)
        # How much of a glob comes before its first wildcard's folder. `None` for a plain URL.
        self.fixed = self.path.rfind("/", 0, wildcard.start()) + 1 if wildcard else None

    def matches(self) -> list[RemoteFile]:
        self.system.invalidate_cache()  # fsspec keeps its listings for the life of the process.
        with _explained():
            if self.fixed is not None and (found := self.system.glob(self.path, detail=True)):
                return [self._file(path, found[path]) for path in sorted(found)]
            # A name may also have brackets of its own.
            if self.fixed is not None and not self.system.exists(self.path):
                return []
            return [self._file(self.path, self.system.info(self.path))._replace(url=self._url)]

    def files_below(self, folder: RemoteFile) -> dict[str, RemoteFile]:
        """By their paths from the folder."""
        base = len(folder.path.rstrip("/"))
        files = self.system.find(folder.path, detail=True)
        # An object store may keep an empty object in a folder's place.
        paths = [path for path in files if path[base:] and not path.endswith("/")]
        return {path[base:].strip("/"): self._file(path, files[path]) for path in paths}

    def local_path(self, path: str) -> str | None:
        """A `file://` URL stands for a local file, which has its own side files and permissions."""
        protocols = self.system.protocol
        is_local = "file" in ((protocols,) if isinstance(protocols, str) else protocols)
        return path if is_local and not self._chain else None

    def open(self, size: int) -> tuple[Any, bool]:
        """The file, and whether it can seek."""
        with _explained():
            if self.is_web and not (size > _BLOCK and self._serves_ranges(size)):
                return self._download(self.path), False
            file = self.system.open(self.path, "rb", block_size=_BLOCK)
            return file, file.seekable()

    def open_log(self) -> Any:
        """The write-ahead log beside a database, if there is one."""
        if self.is_web and "?" in self.path:
            return None  # A signed address is good for one file.
        try:
            with _explained():
                path = f"{self.path}-wal"
                return self._download(path) if self.is_web else self.system.open(path, "rb")
        except (FileNotFoundError, PermissionError):  # Some stores will not say which it is.
            return None

    def refuse_web_page(self, head: bytes) -> None:
        is_page = re.match(rb"(?is)\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html)\b", head)
        is_listing = self.path.endswith("/") and not head.lstrip().startswith((b"{", b"["))
        if self.is_web and (is_page or is_listing):
            message = "This is a web page or a folder. Name the files, or give a glob."
            raise BadInput(ProblemReason.UNSUPPORTED, message)

    def put(self, local: str) -> None:
        # The object stores need no folders, and would make a bucket of a typing mistake.
        if not self.system.async_impl:
            self.system.makedirs(self.path.rpartition("/")[0], exist_ok=True)
        self.system.put_file(local, self.path)

    def _serves_ranges(self, size: int) -> bool:
        try:
            with self.system.open(self.path, "rb", size=size, cache_type="none") as file:
                file.seek(1)
                return len(file.read(1)) == 1
        except ValueError:
            return False

    def _download(self, path: str) -> Any:
        from aiohttp import ClientTimeout

        has_timeout = "timeout" in self.system.kwargs or "timeout" in self.system.client_kwargs
        patient = ClientTimeout(sock_connect=_STALL_SECONDS, sock_read=_STALL_SECONDS)
        options = {} if has_timeout else {"timeout": patient}
        # Any size saves a request for it, and a stream does not go by it.
        return self.system.open(path, "rb", block_size=0, size=1, **options)

    def _file(self, path: str, details: dict[str, Any]) -> RemoteFile:
        url = self.system.unstrip_protocol(path) + self._chain
        is_folder = details["type"] == "directory"
        return RemoteFile(url, path, details.get("size") or 0, is_folder, version_in(details))


def version_in(details: dict[str, Any]) -> str | None:
    tag = details.get("ETag") or details.get("etag")
    return str(tag).strip('"') if tag else None


@contextmanager
def _explained() -> Iterator[None]:
    """fsspec calls every failure over HTTP a missing file, and keeps the truth as its cause."""
    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error, FileNotFoundError) else error
        if cause is None or not type(cause).__module__.startswith(("aiohttp", "asyncio")):
            raise
        if (status := getattr(cause, "status", None)) in (404, 410):
            raise FileNotFoundError from None
        answer = f"The server answers {status} {getattr(cause, 'message', '')}".rstrip()
        kind = PermissionError if status in (401, 403) else OSError
        raise kind(answer if status else str(cause) or "The server does not answer") from None
