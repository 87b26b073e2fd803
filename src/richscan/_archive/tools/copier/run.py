"""A whole run of the copier: unpack the stores, copy each transcript, and close the folder."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import ClassVar

from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.inputs.window import STEP
from richscan._archive.problems import BadInput
from richscan._archive.tools.copier.folder import CopyFolder
from richscan._archive.tools.copier.transcripts import Transcript, Unpacker, in_tasks
from richscan._archive.tools.copier.walk import (
    CopyWindow,
    TranscriptEdit,
    open_transcript,
    require_unchanged,
    walk,
)
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# A batch leaves after this much of one file, so that progress shows.
_BATCH_BYTES = 16 << 20
# Makes the edit for a file in some format. Each worker has its own.
NewEdit = Callable[[InputFile, str, CopyWindow], TranscriptEdit]


class CopyKind:
    """One kind of edit, for a whole run."""

    # Whether `survey` reads the transcripts. Remote files are then fetched once and kept on disk.
    reads_twice: ClassVar[bool] = False
    # Whether a text file becomes a transcript of one message.
    needs_messages: ClassVar[bool] = False

    def survey(self, files: list[InputFile], jobs: int) -> Results:
        """Look at all the transcripts before any is copied. The batches have only problems."""
        yield from ()

    def require_copyable(self, file: InputFile) -> None:
        """Raise `BadInput` if the survey has ruled the file out."""

    def for_worker(self) -> NewEdit:
        raise NotImplementedError


def copy_archive(inputs: Inputs, folder: CopyFolder, kind: CopyKind, jobs: int | None) -> Results:
    """Batches with the rows that the edits make."""
    jobs, has_errors = jobs or workers.default_jobs(), False
    yield Batch(problems=inputs.problems)
    with closing(folder), closing(_copy_all(inputs, folder, kind, jobs)) as batches:
        for batch in batches:
            has_errors |= any(not problem.warning for problem in batch.problems)
            inputs.left_out += batch.left_out
            yield batch
    if folder.refused and not (folder.has_copies or has_errors):
        message = "No transcript could be copied."
        yield Batch(problems=[Problem(folder.refused, None, ProblemReason.NOT_WRITTEN, message)])


def _copy_all(inputs: Inputs, folder: CopyFolder, kind: CopyKind, jobs: int) -> Results:
    with ExitStack() as stack:
        unpacker = Unpacker(inputs, stack, kind.reads_twice, kind.needs_messages)
        transcripts = yield from unpacker.unpack_all(folder.give_up_input, jobs)
        folder.expect(transcripts)
        by_name = {transcript.file.name: transcript for transcript in transcripts}
        files = [transcript.file for transcript in transcripts]
        yield from kind.survey(files, jobs)
        tasks = [[by_name[file.name] for file in task] for task in in_tasks(files)]
        yield from workers.run_locally(lambda: _Copier(folder, kind).copy_task, tasks, jobs)
        yield Batch(problems=list(folder.finish_stores()))


class _Copier:
    """One worker."""

    def __init__(self, folder: CopyFolder, kind: CopyKind) -> None:
        self._folder, self._kind, self._new_edit = folder, kind, kind.for_worker()
        self._window, self._batch = CopyWindow(), Batch()

    def copy_task(self, transcripts: list[Transcript]) -> Iterator[Batch]:
        for transcript in transcripts:
            # The size of what was unpacked has been reported already.
            size = transcript.file.size if transcript.file is transcript.origin else 0
            reported = 0
            try:
                for consumed in self._copy(transcript):
                    if min(consumed, size) - reported >= _BATCH_BYTES or self._batch.problems:
                        self._batch.size += min(consumed, size) - reported
                        reported = min(consumed, size)
                        yield self._take_batch()
            except (BadInput, MemoryError, UnicodeError, OSError) as error:
                self._batch.problems.append(self._folder.give_up(transcript, error))
            self._batch.size += size - reported
        yield self._take_batch()

    def _take_batch(self) -> Batch:
        batch, self._batch = self._batch, Batch()
        return batch

    def _copy(self, transcript: Transcript) -> Iterator[int]:
        """With pauses that say how far the file has been read."""
        file, copy = transcript.file, self._folder.target_of(transcript)
        self._kind.require_copyable(file)
        with open_transcript(file) as content:
            if content.compression and file.identity and self._stays_as_it_is(transcript):
                return
            edit = self._new_edit(file, content.format, self._window)
            compression = content.compression or transcript.compression
            with self._folder.open(transcript, compression) as output:
                for _ in walk(content, edit, output.write):
                    self._take_problems(edit)
                    yield content.consumed
                rows = edit.finish(copy)
        self._take_problems(edit)
        self._batch.rows += rows

    def _stays_as_it_is(self, transcript: Transcript) -> bool:
        """Try the edit on a compressed file. If nothing changes, copy the file's own bytes."""
        file = transcript.file
        with open_transcript(file) as content:
            edit = self._new_edit(file, content.format, self._window)
            if any(edit.has_changed for _ in walk(content, edit, None)) or edit.has_changed:
                return False
        rows = edit.finish(self._folder.target_of(transcript))
        with open(file.location, "rb") as source, self._folder.open(transcript, None) as output:
            while data := source.read(min(file.size - source.tell(), STEP)):
                output.write(data)
            require_unchanged(file, True)
        self._take_problems(edit)
        self._batch.rows += rows
        return True

    def _take_problems(self, edit: TranscriptEdit) -> None:
        self._batch.problems += edit.problems
        edit.problems.clear()
