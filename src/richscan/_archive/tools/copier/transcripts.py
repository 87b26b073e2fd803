"""From the input files to the transcripts that are copied.

Most inputs are transcripts already. The others are written to a private temporary folder first:
the members of a tar or zip file, a database's conversations, and what cannot be read twice.
"""

import errno
import json
import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count
from tempfile import gettempdir
from threading import Lock
from typing import NamedTuple

from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch
from richscan._archive.engine.tasks import plan_tasks
from richscan._archive.inputs.archived import Archived, archive_names
from richscan._archive.inputs.backup_rows import Chunks, is_backup_table, plain_rows
from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.selection import LeftOut, names_lines
from richscan._archive.inputs.spool import private_folder
from richscan._archive.inputs.window import STEP, too_long
from richscan._archive.problems import BadInput, explained, problem_from
from richscan._archive.tools.copier.walk import COPIED_FORMATS
from richscan._core import program
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# The temporary folder is full, which is no fault of the member that is being unpacked.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Transcript(NamedTuple):
    file: InputFile
    # The input that `file` is, or was unpacked from. It decides the copy's place and permissions.
    origin: InputFile
    # If the origin is a store, the copy's path in the store's folder.
    member: str = ""
    # How the copy is compressed, if `file` was decompressed while it was unpacked.
    compression: str | None = None


def in_tasks(files: list[InputFile]) -> list[list[InputFile]]:
    """The tasks of a scan. A copy is written in order, so one worker takes a whole file."""
    tasks = plan_tasks(files, for_other_processes=False)
    return [[piece.file for piece in task] for task in tasks if not task[0].start]


class Unpacker:
    """Workers may share it. The temporary files last until `stack` is left."""

    def __init__(
        self, inputs: Inputs, stack: ExitStack, reads_twice: bool, needs_messages: bool
    ) -> None:
        self._inputs, self._stack = inputs, stack
        self._reads_twice, self._needs_messages = reads_twice, needs_messages
        self._archive_names = archive_names(inputs.files)
        self._folder: str | None = None
        self._lock, self._numbers = Lock(), count()

    def unpack_all(
        self, give_up: Callable[[InputFile, Exception], Problem], jobs: int
    ) -> Generator[Batch, None, list[Transcript]]:
        """Yields the problems, and returns the transcripts in the order of the inputs."""
        files = self._inputs.files
        found = {file.name: [Transcript(file, file)] for file in files if self._is_ready(file)}

        def unpack_task(task: list[InputFile]) -> Iterator[Batch]:
            batch = Batch()
            for file in task:
                try:
                    found[file.name] = self._unpack(file, batch)
                except Exception as error:  # Each decompressor and file system has its own.
                    if isinstance(error, OSError) and error.errno in _NO_ROOM:
                        message = f"{gettempdir()} has no room to unpack it. Set TMPDIR."
                        error = BadInput(ProblemReason.NOT_WRITTEN, message)
                    batch.problems.append(give_up(file, error))
                if [transcript.file for transcript in found.get(file.name, ())] != [file]:
                    batch.size += file.size
            yield batch

        tasks = in_tasks([file for file in files if file.name not in found])
        yield from workers.run_locally(lambda: unpack_task, tasks, jobs)
        return [transcript for file in files for transcript in found.get(file.name, ())]

    def _is_ready(self, file: InputFile) -> bool:
        """Nearly all of a large archive is decided here, without opening a file."""
        in_sessions = os.path.dirname(file.name).endswith("sessions")
        is_lines = in_sessions and names_lines(file.name) and not file.is_database
        return is_lines and self._can_be_opened_again(file)

    def _can_be_opened_again(self, file: InputFile) -> bool:
        """A pipe cannot be read again, and a remote file might differ between two readings."""
        return file.identity is not None or (file.size > 0 and not self._reads_twice)

    def _unpack(self, file: InputFile, batch: Batch) -> list[Transcript]:
        """Raises if the input cannot be read to its end, since a part of a store is no copy."""
        found: list[Transcript] = []
        archived, taken = Archived(self._archive_names), set[str]()
        for content in contents(file, self._inputs.selection):
            if isinstance(content, LeftOut):
                batch.left_out.append(content)
            elif isinstance(content, Problem):
                if content.file == file.name and not content.warning:
                    raise BadInput(content.reason, content.message)
                batch.problems.append(content)
            elif content.packed and not archived.wants_member(content.name):
                batch.left_out.append(
                    LeftOut(content.name, "a database in the same file holds it too")
                )
            else:
                try:
                    found += self._transcripts_in(file, content, archived, taken, batch)
                except Exception as error:  # Each decompressor and file system has its own.
                    if not content.packed or getattr(error, "errno", None) in _NO_ROOM:
                        raise
                    cause = explained(error)
                    message = f"{cause.message} No copy was made."
                    batch.problems.append(Problem(content.name, cause.line, cause.reason, message))
        batch.problems += archived.missing()
        return found

    def _transcripts_in(
        self, origin: InputFile, content: Content, archived: Archived, taken: set[str], batch: Batch
    ) -> list[Transcript]:
        spool = partial(self._spool, origin, content, taken, batch)
        if content.format not in (*COPIED_FORMATS, "database"):
            reason = ProblemReason.UNSUPPORTED if content.named else ProblemReason.NOT_COPIED
            raise BadInput(reason, "This is a table. Save it as JSON Lines first.")
        if content.format == "database":
            from richscan._archive.inputs.conversations import conversations  # It is heavy.

            with conversations(content, archived) as found:
                transcripts = [spool(below, chunks) for below, chunks in found]
            if not transcripts:
                message = "The database holds no conversation of its own."
                batch.problems.append(
                    Problem(content.name, None, ProblemReason.NO_TRANSCRIPTS, message)
                )
            return transcripts
        if content.format == "text" and self._needs_messages:
            return [spool("message.jsonl", _as_message(content))]
        if is_backup_table(content):
            return [spool("", plain_rows(content))]
        if content.packed or not self._can_be_opened_again(origin):
            return [spool("", iter(partial(content.stream.read, STEP), b""))]
        return [Transcript(origin, origin)]

    def _spool(
        self,
        origin: InputFile,
        content: Content,
        taken: set[str],
        batch: Batch,
        below: str,
        chunks: Chunks,
    ) -> Transcript:
        """Write one transcript to a temporary file. `below` is its path below the content's."""
        inside = content.name.removeprefix(origin.name)
        member = _unused(_safe_path(f"{inside}/{below}"), taken)
        name = f"{origin.name}/{member}" if member else origin.name
        with open(path := self._new_path(), "xb", buffering=STEP) as spool:
            for chunk in chunks:
                if isinstance(chunk, BadInput):
                    batch.problems.append(problem_from(chunk, content.name))
                else:
                    spool.write(chunk)
        status = os.stat(path)
        identity = status.st_dev, status.st_ino
        file = InputFile(name, status.st_size, origin.root, identity, location=path)
        return Transcript(file, origin, member, None if below else content.compression)

    def _new_path(self) -> str:
        with self._lock:
            self._folder = self._folder or self._stack.enter_context(private_folder())
            return os.path.join(self._folder, str(next(self._numbers)))


def _as_message(content: Content) -> Iterator[bytes]:
    text = bytearray()
    while chunk := content.stream.read(STEP):
        text += chunk
        if len(text) > program.MAX_ENTRY:
            raise too_long("The message")
    message = {"role": "assistant", "content": text.decode("utf-8-sig", "replace")}
    yield json.dumps(message, ensure_ascii=False).encode() + b"\n"


def _safe_path(path: str) -> str:
    """A member's name is the store's own word, and must not lead out of the store's folder."""
    names = (name for name in re.split(r"[/\\]", path) if name not in ("", "."))
    unsafe = r"\A\.\.\Z|\0" + "|:" * (os.name == "nt")
    return "/".join(re.sub(unsafe, "_", name) for name in names)


def _unused(path: str, taken: set[str]) -> str:
    """Two members may have one name, or names that a file system does not tell apart."""
    folder, slash, name = path.rpartition("/")
    stem, dot, ending = name.partition(".")
    number = 1
    while path.lower() in taken:
        number += 1
        path = f"{folder}{slash}{stem}-{number}{dot}{ending}"
    taken.add(path.lower())
    return path
