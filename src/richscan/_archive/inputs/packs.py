"""The members of tar and zip files that the folder rules take, read where they are.

A member's name is only ever shown. Nothing is written to the path that it names.
"""

import io
import posixpath
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from richscan._archive.inputs.compression import compression_of
from richscan._archive.inputs.selection import NOT_A_FILE, LeftOut, Listing, Selection
from richscan._archive.inputs.spool import seekable
from richscan._archive.inputs.streams import MIB, ByteStream, Expansion, ReadInto, reader_of
from richscan._archive.problems import BadInput, problem_from
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_DATABASE_ENDINGS = (".sqlite", ".db")
_LOG = "-wal"
# `tarfile` reads a long name or an extended header in one piece, whatever size it claims.
_LONGEST_READ = 16 * MIB
# bzip2, zstd and xz. They are handed on as they are, since `zipfile` would unpack the first with
# no bound on memory and may not know the others.
_WHOLE_STREAMS = (12, 93, 95)
# With LZMA, `zipfile` unpacks all that it has read at once.
_LZMA_READ = 4096


class Member(NamedTuple):
    name: str
    stream: ByteStream
    # Opens a database's write-ahead log.
    open_log: Callable[[], Any] | None = None


Items = Iterator[Member | LeftOut | Problem]


@dataclass
class Pack:
    """A tar or zip file. A member can be read until the next is asked for."""

    name: str
    stream: ByteStream
    selection: Selection
    expansion: Expansion
    named: bool
    _found: bool = False

    def of_zip(self) -> Items:
        with seekable(self.stream) as file, _open_zip(file) as pack:
            members = [(_below(i.filename), i) for i in pack.infolist() if not i.is_dir()]
            by_name = dict(members)
            listing = Listing(self.selection, self.name, by_name.__contains__)
            for below, info in sorted(members, key=lambda member: member[0].split("/")):
                name = f"{self.name}/{below}"
                why = listing.why_not_read(below)
                if below.endswith(_LOG) and self._is_database(below.removesuffix(_LOG), listing):
                    continue
                if why or stat.S_ISLNK(info.external_attr >> 16):
                    yield LeftOut(name, why or NOT_A_FILE)
                    continue
                self._found = True
                log = by_name.get(below + _LOG)
                try:
                    member = _open_member(pack, info)
                except Exception as error:  # Each method of compression has errors of its own.
                    yield problem_from(error, name)
                    continue
                if self.stream.file is not None:
                    # The count is for progress and for the limit, so it never passes the end.
                    end = min(info.header_offset + info.compress_size, pack.start_dir)
                    self.stream.count = max(self.stream.count, end)
                with member:
                    open_log = partial(self._zipped_log, pack, log) if log else None
                    yield Member(name, self._zip_stream(member, info), open_log)
        yield from self._nothing_found()

    def _zip_stream(self, member: Any, info: zipfile.ZipInfo) -> ByteStream:
        most = _LZMA_READ if info.compress_type == zipfile.ZIP_LZMA else MIB
        return self.expansion.counting(lambda buffer: member.readinto1(memoryview(buffer)[:most]))

    def _zipped_log(self, pack: zipfile.ZipFile, info: zipfile.ZipInfo) -> ByteStream:
        stream = self._zip_stream(_open_member(pack, info), info)
        if compression := compression_of(stream.head()):
            return self.expansion.decompressing(stream, compression)
        return stream

    def of_tar(self, path: str | None) -> Items:
        """In the order in which they lie, but databases last: their logs may lie anywhere.

        The rules may ask whether some file is there. With a `path`, a second reading answers.
        """
        seen: set[str] = set()
        all_names = cache(lambda: _tar_names(path) if path else seen)
        listing = Listing(self.selection, self.name, lambda n: n in seen or n in all_names())
        held: dict[str, IO[bytes]] = {}
        failure = None
        with ExitStack() as stack:
            try:
                for below, member in _tar_members(self.stream):
                    seen.add(below)
                    name = f"{self.name}/{below}"
                    if member and self._is_database(below.removesuffix(_LOG), listing):
                        held[below] = spool = stack.enter_context(TemporaryFile())
                        self.expansion.counting(member).copy_to(spool.write)
                        spool.seek(0)
                    elif (why := listing.why_not_read(below)) or not member:
                        yield LeftOut(name, why or NOT_A_FILE)
                    else:
                        self._found = True
                        yield Member(name, self.expansion.counting(member))
            except Exception as error:  # Each decompressor has errors of its own.
                failure = problem_from(error, self.name)
            for below in held:
                if not below.endswith(_LOG):
                    self._found = True
                    database: Any = held[below]
                    open_log = partial(held.get, below + _LOG)
                    yield Member(f"{self.name}/{below}", ByteStream(database.readinto), open_log)
        yield from [failure] if failure else self._nothing_found()

    @staticmethod
    def _is_database(below: str, listing: Listing) -> bool:
        return below.endswith(_DATABASE_ENDINGS) and not listing.why_not_read(below)

    def _nothing_found(self) -> Items:
        if self.named and not self._found:
            message = "Nothing in it is named like a transcript. Unpack it, and name the files."
            yield Problem(self.name, None, ProblemReason.NO_TRANSCRIPTS, message)


def _below(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/")


def _open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        raise BadInput(
            ProblemReason.CUT_OFF, "The zip file's directory is missing or damaged."
        ) from None


def _open_member(pack: zipfile.ZipFile, info: zipfile.ZipInfo) -> Any:
    if info.flag_bits & 1:
        raise BadInput(ProblemReason.UNSUPPORTED, "It is encrypted. Unpack it first.")
    if info.compress_type in _WHOLE_STREAMS:
        info = copy(info)
        info.compress_type, info.file_size = zipfile.ZIP_STORED, info.compress_size
        del info.CRC
    try:
        return pack.open(info)
    except NotImplementedError:
        raise BadInput(
            ProblemReason.UNSUPPORTED, "Its compression is unknown. Unpack it first."
        ) from None


def _tar_members(stream: ByteStream) -> Iterator[tuple[str, ReadInto | None]]:
    """Each name but a folder's, with its bytes if it is a regular file."""
    file: Any = _Forward(stream)
    try:
        with tarfile.TarFile(fileobj=file, encoding="utf-8") as pack:
            while info := pack.next():
                pack.members.clear()  # type: ignore[attr-defined]
                if info.issparse():
                    yield _below(info.name), reader_of(pack.extractfile(info))
                elif info.isreg():
                    yield _below(info.name), partial(file.read_up_to, info.offset_data + info.size)
                elif not info.isdir():
                    yield _below(info.name), None
    except tarfile.TarError as error:
        raise BadInput(ProblemReason.UNREADABLE, f"The tar file is damaged: {error}.") from None
    # `tarfile` takes a damaged header for the end. Reading on also checks the compression's sum.
    while file.last:
        if file.last.strip(b"\0"):
            raise BadInput(
                ProblemReason.UNREADABLE, "The tar file is damaged, or more follows its end."
            )
        file.last = stream.read(MIB)


def _tar_names(path: str) -> set[str]:
    names: set[str] = set()
    # Whatever stops this reading stops the other too, which reports it.
    with suppress(Exception), io.FileIO(path) as raw:
        stream = ByteStream(raw.readinto, raw)
        if compression := compression_of(stream.head()):
            stream = Expansion(stream).decompressing(stream, compression)
        for name, _ in _tar_members(stream):
            names.add(name)
    return names


class _Forward:
    """As much of a file as `tarfile` needs to go through one from start to end."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._position = 0
        self.last = b""

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise BadInput(
                ProblemReason.UNREADABLE, "The tar file is damaged: a member has no valid size."
            )
        if self._stream.file is not None and position > self._position + MIB:
            self._stream.move_to(position)
            self._position = position
        while self._position < position:
            self.read(min(position - self._position, MIB))

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_READ:
            raise BadInput(
                ProblemReason.TOO_LONG, "A header in the tar file is over the limit of 16 MiB."
            )
        view, end = memoryview(bytearray(size)), self._position + size
        while self._position < end:
            self.read_up_to(end, view[self._position - end :])
        self.last = bytes(view)
        return self.last

    def read_up_to(self, end: int, buffer: Any) -> int:
        """Straight into the reader's buffer, where `tarfile` would copy a member three times."""
        if self._position >= end:
            return 0
        if not (count := self._stream.readinto(memoryview(buffer)[: end - self._position])):
            raise BadInput(ProblemReason.CUT_OFF, "The tar file stops before its end.")
        self._position += count
        return count
