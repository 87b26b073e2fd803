"""`normalize`: the copier's edit that moves directives out of the assistant's text, into fields."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from richscan._archive.arguments import inputs_for, raising_problems, require_workers
from richscan._archive.engine.job import Event, Job
from richscan._archive.engine.plan import plan_for
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import InputFile, Inputs, Paths
from richscan._archive.problems import NOTICES, BadInput, notice_problem, problem_from
from richscan._archive.shapes.words import OPENCLAW
from richscan._archive.tools.copier.folder import CopyFolder
from richscan._archive.tools.copier.run import CopyKind, NewEdit, copy_archive
from richscan._archive.tools.copier.walk import CopyWindow, Replacement, TranscriptEdit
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


@frozen
class Copy(Result):
    """One transcript that `normalize_archive` copied.

    Attributes:
        file: The transcript. For one that came out of a database or a backup, this is the store's
            path, followed by the transcript's path in the store's copy.
        copy: The path or URL of its normalized copy.
        changed: How many messages differ between the two.
    """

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
    """Copy transcripts into a folder, with directives and markup moved out of the text.

    Each of the assistant's messages goes through `normalize_message`. A database or a backup
    becomes a folder of JSON Lines transcripts. The originals are never changed.

    Args:
        paths: Files, folders, globs, fsspec URLs or open files, as for `scan_archive`.
        output: The folder or fsspec URL for the copies.
        policy: Decides what counts as a directive, and which attachments are refused.
        keep_media: Whether `MEDIA:` lines also stay in the text. By default they stay only in
            OpenClaw's transcripts, since its chat view shows no stored attachments.
        force: Also replace files in `output` that richscan did not write, or that were edited.
        jobs: How many threads to use. By default, one for each core.
        on_problem: Called with each `Problem`. Without it, warnings go to the `warnings` module,
            and an `ArchiveError` with the errors is raised once the other files are copied.
        exclude: Globs of files and folders to leave out.

    Returns:
        A `Copy` for each transcript that was copied.

    Raises:
        FileExistsError: A copy would replace an input, or, without `force`, someone's file.
            Nothing has been written then.
    """
    if not output:
        raise ValueError("output must name a folder")
    require_policy(policy)
    require_workers(jobs, on_problem)
    if keep_media is not None:
        switch("keep_media", keep_media)
    inputs = inputs_for(paths, exclude, copies=True)
    folder = CopyFolder(os.fsdecode(output), inputs, switch("force", force))
    results = normalize_files(inputs, folder, policy, keep_media, jobs)
    with closing(raising_problems(results, on_problem)) as batches:
        return [copy for batch in batches for copy in batch.rows]


def normalize_files(
    inputs: Inputs, folder: CopyFolder, policy: Policy, keep_media: bool | None, jobs: int | None
) -> Results:
    """Batches with a `Copy` for each file."""
    return copy_archive(inputs, folder, _Normalizer(policy, keep_media), jobs)


class _Normalizer(CopyKind):
    needs_messages = True

    def __init__(self, policy: Policy, keep_media: bool | None) -> None:
        job = Job(policy)
        policies = (job.policy, *job.policies.values())
        self.job = only_marked(job, *{word for each in policies for word in each.dialect.silent})
        self.keep_media, self._plan = keep_media, plan_for(self.job)

    def for_worker(self) -> NewEdit:
        return partial(_MessageEdit, self, core.Extractor(self._plan))


class _MessageEdit(TranscriptEdit):
    """The extractor says where each of the assistant's messages stands, and those are replaced."""

    stops_at_listed_size = False
    extractor: core.Extractor

    def __init__(
        self,
        run: _Normalizer,
        extractor: core.Extractor,
        file: InputFile,
        format: str,
        window: CopyWindow,
    ) -> None:
        super().__init__(file, format, window)
        self._run, self.extractor = run, extractor
        extractor.take_events()  # An earlier file may have been given up halfway.
        extractor.start_file(file.name, False)
        # The new messages, by their offsets in the file, until they leave the window.
        self._waiting: list[Replacement] = []
        self._changed = self._reached = 0
        # The lines of the messages that hold something and cannot be changed.
        self._left: list[int] = []

    def after_step(self, damage: BadInput | None) -> None:
        if damage is not None:
            if self.format == "document" and damage.reason != ProblemReason.INVALID_JSON:
                raise damage
            self._note(damage)
        if not self.extractor.has_events:
            return
        offset = self.window.offset
        for start, end, message in sorted(self._spans(), key=lambda span: span[0]):
            if offset + start >= self._reached and (new := self._edited(start, end, message)):
                self._reached = offset + end
                self._waiting.append((offset + start, self._reached, new))

    def _spans(self) -> Iterator[tuple[int, int, Event]]:
        """Where each message stands in the window. One inside a string stands for its line."""
        offset = self.window.offset
        for message in self._take_messages():
            if message.byte_start is not None:
                yield message.byte_start - offset, message.byte_end - offset, message
            elif self.format == "lines":
                yield *self.window.span_of(message.line), message
            else:
                self._left.append(message.line)

    def replacements(self, end: int) -> list[Replacement]:
        offset, waiting, self._waiting = self.window.offset, self._waiting, []
        return [(start - offset, stop - offset, new) for start, stop, new in waiting]

    def finish(self, copy: str | None) -> list[Copy]:
        self.extractor.end_file()
        self.after_step(None)
        if self._left:
            message = f"Messages in this shape stay as they are: {len(self._left):,} from here on."
            self._note(BadInput(ProblemReason.LEFT_IN, message, min(self._left)))
        return [Copy(self.file.name, copy, self._changed)]

    def _take_messages(self) -> Iterator[Event]:
        """Those that have something to move out of their text."""
        events = self.extractor.take_events()
        for event in map(Event._make, events.rows(Event._fields, 0, len(events))):
            if event.kind == "unknown_shape":
                raise BadInput(*NOTICES[event.kind])  # It may be anything, so it gets no copy.
            if event.kind in NOTICES:
                self.problems.append(
                    notice_problem(event.kind, event.file, event.line, event.value, event.number)
                )
            elif event.kind.startswith("packed "):
                self._left.append(event.line)
            elif event.kind == "message" and event.value:
                reply = core.parse(event.value, self._run.job.policy_for(event.store))
                if reply.text != event.value or reply.rejected:
                    yield event

    def _edited(self, start: int, end: int, event: Event) -> bytes | None:
        """The new bytes for the JSON in this span of the window, if it changes."""
        normalize = self._in_row if event.byte_start is None else self._normalized
        numbers, written = Numbers(), self.window.data[start:end].decode(errors="surrogateescape")
        try:
            after = normalize(numbers.loads(written.removeprefix("\ufeff")), event)
            # This spells a lone surrogate as JSON does.
            return after and numbers.dumps(after).encode(errors="backslashreplace")
        except RecursionError:
            self._note(BadInput(ProblemReason.TOO_DEEP, NOTICES["too_deep"][1], event.line))
        except ValueError as error:
            self._note(
                BadInput(ProblemReason.UNKNOWN_SHAPE, f"Left as it is: {error}.", event.line)
            )
        return None

    def _normalized(self, before: Any, event: Event) -> Any:
        if before.get(MARK) is not None:
            return None
        keep_media = (
            event.store == OPENCLAW if self._run.keep_media is None else self._run.keep_media
        )
        after = normalize_message(
            before, self._run.job.policy_for(event.store), keep_media=keep_media
        )
        if after | {MARK: None} == before | {MARK: None}:
            self._left.append(event.line)
            return None
        self._changed += 1
        return after

    def _in_row(self, line: Any, event: Event) -> Any:
        """A cold archive and a git backup have each entry as JSON inside a string."""
        numbers, row = Numbers(), line.get("row", line) if isinstance(line, dict) else None
        written = row.get("event_json") if isinstance(row, dict) else None
        entry = numbers.loads(written) if isinstance(written, str) else None
        if not (row and isinstance(entry, dict) and isinstance(entry.get("message"), dict)):
            self._left.append(event.line)
            return None
        if (after := self._normalized(entry["message"], event)) is None:
            return None
        row["event_json"] = numbers.dumps(entry | {"message": after})
        return line

    def _note(self, error: Exception) -> None:
        self.problems.append(problem_from(error, self.file.name))
