"""From an input file to its contents: itself, decompressed, or each transcript packed in it.

Files are read, never mapped: a mapped file that shrinks kills the process.
"""

import io
import os
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from richscan._archive.inputs.compression import compression_of
from richscan._archive.inputs.connection import has_table
from richscan._archive.inputs.discover import STDIN, InputFile, is_fsspec_url
from richscan._archive.inputs.formats import DATABASE_MAGIC, PACKS, format_of
from richscan._archive.inputs.remote import Remote, version_in
from richscan._archive.inputs.selection import LeftOut, Selection
from richscan._archive.inputs.spool import spooled_database
from richscan._archive.inputs.streams import MAX_LAYERS, ByteStream, Expansion, ReadInto, reader_of
from richscan._archive.problems import BadInput, problem_from
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_WORTH_A_THREAD = 4 << 20


@dataclass(slots=True)
class Content:
    """Bytes in one format. It can be read until the next is asked for."""

    name: str
    format: str
    stream: ByteStream
    # The input file's own bytes, before any unpacking.
    outer: ByteStream
    compression: str | None
    # Whether the caller asked for this very file, and whether it is in a tar or zip file.
    named: bool
    packed: bool
    # Whether another file has taken the place of the one that was listed.
    replaced: bool
    # A database's local file, with its log beside it.
    path: str = ""

    @property
    def readinto(self) -> ReadInto:
        """Gives 0 only at the end. It may raise anything, which `problem_from` puts into words."""
        return self.stream.readinto

    @property
    def splittable(self) -> bool:
        """Whether it is plain JSON Lines in which `seek` works."""
        return self.format == "lines" and self.stream is self.outer and self.outer.file is not None

    @property
    def consumed(self) -> int:
        """How far the input file itself has been read."""
        return self.outer.count

    def seek(self, offset: int) -> None:
        self.stream.move_to(offset)


Contents = Generator[Content | Problem | LeftOut, None, None]


def contents(
    file: InputFile,
    selection: Selection | None = None,
    later_piece: bool = False,
    threaded: bool = False,
) -> Contents:
    """What cannot be opened is a `Problem`. For a `later_piece`, only what can be split comes.

    If `threaded`, a large file is decompressed beside its reader.
    """
    with ExitStack() as stack:
        try:
            opened = _Opened(file, selection or Selection(), stack, threaded)
        except Exception as error:  # Each file system has errors of its own.
            yield problem_from(error, file.name)
        else:
            yield from opened.later_piece() if later_piece else opened.whole()


class _Opened:
    def __init__(
        self, file: InputFile, selection: Selection, stack: ExitStack, threaded: bool
    ) -> None:
        self._file = file
        self._selection = selection
        self._threaded = threaded and file.size > _WORTH_A_THREAD
        self._replaced = False
        remote = None
        self._open_log: Callable[[], Any] | None = None
        if file.stream is not None or file.location == STDIN:
            if (given := sys.stdin if file.stream is None else file.stream) is None:
                raise BadInput(ProblemReason.UNREADABLE, "Standard input is closed.")
            self._outer = ByteStream(reader_of(given))
        elif file.is_database:
            # Only SQLite may open it.
            self._outer = ByteStream(io.BytesIO(DATABASE_MAGIC if file.size else b"").readinto)
        elif (
            file.identity is None
            and is_fsspec_url(file.location)
            and not os.path.lexists(file.location)
        ):
            remote = Remote(file.location)
            raw, can_seek = remote.open(file.size)
            self._outer = ByteStream(reader_of(stack.enter_context(raw)), raw if can_seek else None)
            self._open_log = remote.open_log
            version = file.version and version_in(getattr(raw, "details", {}))
            self._replaced = bool(version) and version != file.version
        else:
            raw = stack.enter_context(io.FileIO(file.location))
            self._outer = ByteStream(raw.readinto, raw if file.identity else None)
            if file.identity:
                status = os.fstat(raw.fileno())
                # Another machine has its own numbers for the devices that it mounts.
                self._replaced = status.st_ino != file.identity[1]
        self._expansion = Expansion(self._outer)
        self._head = self._outer.head()
        if remote is not None:
            remote.refuse_web_page(self._head)

    def later_piece(self) -> Contents:
        try:
            format = compression_of(self._head) or format_of(self._outer, self._file.name)
        except BadInput:
            format = None  # The first piece says so.
        content = self._content(self._file.name, format or "", self._outer, None, False)
        if content.splittable:
            yield content
        elif self._replaced:
            yield Problem(
                content.name,
                None,
                ProblemReason.CHANGED,
                "The file was replaced while it was read.",
            )

    def whole(self) -> Contents:
        return self._unpack(self._file.name, self._outer, self._open_log, 0)

    def _unpack(
        self, name: str, stream: ByteStream, open_log: Callable[[], Any] | None, layers: int
    ) -> Contents:
        packed, compression = layers > 0, None
        with ExitStack() as stack:
            try:
                while found := compression_of(stream.head()):
                    threaded = stack if self._threaded and not layers else None
                    layers, compression = _one_deeper(layers), compression or found
                    stream = self._expansion.decompressing(stream, found, threaded)
                format = format_of(stream, name, packed)
                content = self._content(name, format, stream, compression, packed)
                if content.format in PACKS:
                    yield from self._members(content, _one_deeper(layers))
                    return
                if format == "database" and stream is self._outer and self._file.identity:
                    content.path = self._file.location
                elif format == "database":
                    content.path = stack.enter_context(spooled_database(stream, open_log))
                is_other = not content.named and _is_other_snapshot(content)
            except Exception as error:  # Each decompressor and file system has errors of its own.
                yield problem_from(error, name)
            else:
                yield LeftOut(name, "a snapshot without transcripts") if is_other else content

    def _members(self, pack: Content, layers: int) -> Contents:
        from richscan._archive.inputs.packs import Member, Pack

        # Only a file on disk is worth reading twice.
        again = self._file.location if self._file.identity and not pack.packed else None
        members = Pack(pack.name, pack.stream, self._selection, self._expansion, pack.named)
        for item in members.of_zip() if pack.format == "zip" else members.of_tar(again):
            if isinstance(item, Member):
                yield from self._unpack(item.name, item.stream, item.open_log, layers)
            else:
                yield item
            if self._expansion.exceeded:
                return
        if not pack.packed:
            self._outer.count = max(self._outer.count, self._file.size)

    def _content(
        self, name: str, format: str, stream: ByteStream, compression: str | None, packed: bool
    ) -> Content:
        named = self._file.root is None and not packed
        return Content(
            name, format, stream, self._outer, compression, named, packed, self._replaced
        )


def _is_other_snapshot(content: Content) -> bool:
    """OpenClaw gives the snapshots of all its databases one name."""
    if content.format != "database" or not content.name.endswith("database.sqlite"):
        return False
    return not has_table(content.path, "transcript_events")


def _one_deeper(layers: int) -> int:
    if layers == MAX_LAYERS:
        raise BadInput(
            ProblemReason.TOO_DEEP, f"It is packed or compressed more than {MAX_LAYERS} times over."
        )
    return layers + 1
