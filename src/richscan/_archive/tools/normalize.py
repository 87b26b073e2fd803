"""Copies of JSON Lines transcripts in which only the assistant's messages have changed."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from richscan._archive.arguments import inputs_for, raising_problems, require_workers
from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch, Event, Job
from richscan._archive.engine.plan import plan_for
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import InputFile, Inputs, Paths
from richscan._archive.inputs.jsonl import Block, blocks
from richscan._archive.inputs.window import too_long
from richscan._archive.problems import NOTICES, BadInput, notice_problem, problem_from
from richscan._archive.shapes.words import OPENCLAW
from richscan._archive.tools.copyable import Copier, in_tasks, open_copyable
from richscan._archive.tools.folder import CopyFolder
from richscan._archive.tools.numbers import Numbers
from richscan._archive.tools.words import only_marked
from richscan._core.backend import core
from richscan._messages.normalize import normalize_message
from richscan._model.arguments import switch
from richscan._model.frozen import frozen
from richscan._model.payload import Result
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason
from richscan._model.stored import MARK
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy

Write = Callable[[bytes | bytearray | memoryview], object]


@frozen
class Copy(Result):
    """A transcript, its normalized copy, and how many messages differ between them."""

    file: str
    copy: str | None
    changed: int


def normalize_archive(
    paths: Paths,
    output: str | os.PathLike[str],
    *,
    policy: Policy = DEFAULT_POLICY,
    keep_media: bool | None = None,
    force: bool = False,
    jobs: int | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
) -> list[Copy]:
    """Copy JSON Lines transcripts into the folder `output`, with directives moved out of the text.

    Unless `keep_media` says, OpenClaw's transcripts keep their attachments' lines, since its chat
    view shows no stored ones. Problems are handled as by `scan_archive`.
    """
    if not output:
        raise ValueError("output must name a folder")
    require_policy(policy)
    require_workers(jobs, on_problem)
    if keep_media is not None:
        switch("keep_media", keep_media)
    inputs = inputs_for(paths, exclude)
    folder = CopyFolder(os.fsdecode(output), inputs, switch("force", force))
    results = normalize_files(inputs, folder, policy, keep_media, jobs)
    with closing(raising_problems(results, on_problem)) as batches:
        return [copy for batch in batches for copy in batch.rows]


def normalize_files(
    inputs: Inputs, folder: CopyFolder, policy: Policy, keep_media: bool | None, jobs: int | None
) -> Results:
    """Batches with a `Copy` for each file."""
    job = Job(policy)
    job = only_marked(
        job, *{w for p in (job.policy, *job.policies.values()) for w in p.dialect.silent}
    )
    yield Batch(problems=inputs.problems)
    with closing(folder):
        yield from workers.run_locally(
            lambda: _Normalizer(job, keep_media, folder).copy_all,
            in_tasks(inputs.files),
            jobs or workers.default_jobs(),
        )


class _Normalizer(Copier):
    def __init__(self, job: Job, keep_media: bool | None, folder: CopyFolder) -> None:
        super().__init__(folder)
        self._job, self._keep_media = job, keep_media
        self._extractor = core.Extractor(plan_for(job))

    def copy(self, file: InputFile) -> Iterator[int]:
        self._name, self._changed = file.name, 0
        # The lines of the file's messages that hold something and cannot be changed.
        self._left: list[int] = []
        with (
            open_copyable(file, ("lines",)) as content,
            self.folder.open(file, content.compression) as output,
        ):
            self.window.open(content.readinto)
            for _ in self._copy_lines(output.write):
                yield content.consumed
            if self.window.failure is not None:
                raise self.window.failure
            if content.consumed < file.size:
                raise BadInput(ProblemReason.CHANGED, "The file shrank while it was read.")
        self.batch.rows.append(Copy(file.name, self.folder.target_of(file), self._changed))

    def _copy_lines(self, write: Write) -> Iterator[None]:
        """Write the copy, with a pause after each block. What cannot be read is copied as it is."""
        extractor = self._extractor
        extractor.start_file(self._name, False)
        for block in blocks(self.window, spill=write):
            if block is None:
                extractor.pass_line()
                self._note(too_long("The line", extractor.line_feeds))
            else:
                self._copy_block(block, write)
            yield
        extractor.end_file()
        list(self._take_messages())
        if self._left:
            message = f"Messages in this shape stay as they are: {len(self._left):,} from here on."
            self._note(BadInput(ProblemReason.LEFT_IN, message, self._left[0]))

    def _copy_block(self, block: Block, write: Write) -> None:
        data, position, copied = self.window.data, block.start, block.start
        with memoryview(data) as view:
            while position < block.end:
                position = self._extractor.lines(data, position, block.end, 0, False, block.is_last)
                for message in sorted(self._take_messages(), key=lambda event: event.byte_start):
                    if message.byte_start >= copied and (new := self._normalized(message)):
                        write(view[copied : message.byte_start])
                        write(new)
                        copied = message.byte_end
            write(view[copied : block.end])

    def _take_messages(self) -> Iterator[Event]:
        """Those that have something to move out of their text."""
        events = self._extractor.take_events()
        for event in map(Event._make, events.rows(Event._fields, 0, len(events))):
            if event.kind in NOTICES:
                self.batch.problems.append(
                    notice_problem(event.kind, event.file, event.line, event.value, event.number)
                )
            elif event.kind.startswith("packed "):
                self._left.append(event.line)
            elif event.kind == "message" and event.value:
                reply = core.parse(event.value, self._job.policy_for(event.store))
                if reply.text == event.value and not reply.rejected:
                    continue
                if event.byte_start is None:
                    self._left.append(event.line)
                else:
                    yield event

    def _normalized(self, message: Event) -> bytes | None:
        numbers, line = Numbers(), message.line
        written = self.window.data[message.byte_start : message.byte_end]
        policy = self._job.policy_for(message.store)
        keep_media = message.store == OPENCLAW if self._keep_media is None else self._keep_media
        try:
            before = numbers.loads(written.decode(errors="surrogateescape"))
            if before.get(MARK) is not None:
                return None
            after = normalize_message(before, policy, keep_media=keep_media)
            if after | {MARK: None} == before | {MARK: None}:
                self._left.append(line)
                return None
            new = numbers.dumps(after)
        except RecursionError:
            self._note(BadInput(ProblemReason.TOO_DEEP, NOTICES["too_deep"][1], line))
            return None
        except ValueError as error:
            self._note(BadInput(ProblemReason.UNKNOWN_SHAPE, f"Left as it is: {error}.", line))
            return None
        self._changed += 1
        # This spells a lone surrogate as JSON does.
        return new.encode(errors="backslashreplace")

    def _note(self, error: Exception) -> None:
        self.batch.problems.append(problem_from(error, self._name))
