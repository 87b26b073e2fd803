"""Finds the sources of all the files, and what the caller makes of each."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch, Job, rows_of
from richscan._archive.engine.run import Results, run
from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.output.writers import slices
from richscan._archive.scan import records_of
from richscan._archive.tools.copier.transcripts import in_tasks
from richscan._archive.tools.rewrite.mentions import Mention, MentionReader
from richscan._archive.tools.rewrite.rules import RewriteRules
from richscan._archive.tools.rewrite.secrets import is_remnant, masked
from richscan._archive.tools.rewrite.sources import is_distinctive
from richscan._model.records import Problem, Record
from richscan._model.results import Kind, Reason
from richscan._model.statuses import Origin, ProblemReason, Status
from richscan._policy.embeds import attributes_of
from richscan._policy.verdicts import judge_source

NewSource = Callable[[Record], str | None]

# This is made of an embed's `ref`, and names no file or site.
_MADE_URL = re.compile(r"/__openclaw__/canvas/documents/[^/?#]+/index\.html")
_ATTRIBUTES = re.compile(r"""\s*(?:\[embed\s+)?[\w:.-]+=["']""", re.IGNORECASE)
# Past such a line, the rest of the file is still understood.
_DAMAGE = (ProblemReason.INVALID_JSON, ProblemReason.TOO_DEEP)


@dataclass
class FileSurvey:
    # The line of each source's first record. Each must be found again.
    lines: dict[str, int] = field(default_factory=dict)
    # The line and the source of each directive that the engine could not place in the file.
    unplaced: set[tuple[int, str]] = field(default_factory=set)
    can_be_copied: bool = True


class Survey:
    def __init__(self, job: Job, new_source: NewSource) -> None:
        self.files: dict[str, FileSurvey] = {}
        self.changes: dict[str, str] = {}
        self.unchanged: set[str] = set()
        # The source for each Markdown destination or HTML attribute that is written otherwise.
        self.written: dict[str, str] = {}
        self._job, self._new_source = job, new_source
        # A caller's own function may go by any field, but the built-in rules go by these alone.
        self._asked: set[tuple[str, str, str]] | None = (
            set() if type(new_source) is RewriteRules else None
        )

    def make(self, files: list[InputFile], jobs: int) -> Results:
        """Its batches have only problems."""
        self.files = {file.name: FileSurvey() for file in files}
        inputs = Inputs(())
        inputs.files = files
        with closing(run(inputs, self._job, jobs=jobs)) as batches:
            for batch in batches:
                self._note_records(batch)
                records = records_of(partial(slices, [batch])) if len(batch.records) else ()
                yield self._told(batch, list(map(self._take_record, records)))
        tasks = in_tasks([file for file in files if self.files[file.name].can_be_copied])
        with closing(
            workers.run_locally(lambda: MentionReader().read_task, tasks, jobs)
        ) as batches:
            for batch in batches:
                yield self._told(batch, list(map(self._take_mention, batch.rows)))

    def _told(self, batch: Batch, more: list[Problem | None]) -> Batch:
        told = Batch(problems=[*batch.problems, *filter(None, more)])
        for problem in told.problems:
            if not (problem.warning or (problem.line and problem.reason in _DAMAGE)):
                self.files[problem.file].can_be_copied = False
        return told

    def _note_records(self, batch: Batch) -> None:
        """Note where each source stands, and drop the records that nobody need be asked about."""
        records, asked = batch.records, self._asked
        fields = ("file", "line", "byte_start", "kind", "value", "status", "origin")
        for index, row in enumerate(rows_of(records, fields, 0, len(records))):
            name, line, byte_start, kind, value, status, origin = row
            if source := _source_of(kind, value, origin):
                self.files[name].lines.setdefault(source, line)
                if byte_start is None and origin != Origin.STORED:
                    self.files[name].unplaced.add((line, source))
            if not source or (asked is not None and (kind, source, status) in asked):
                records.drop(index, index + 1)
            elif asked is not None:
                asked.add((kind, source, status))
        records.compact()

    def _take_record(self, record: Record) -> Problem | None:
        source = _source_of(record.kind, record.value, record.origin)
        return self._ask(record if source == record.value else replace(record, value=source))

    def _take_mention(self, mention: Mention) -> Problem | None:
        file, line, source, written = mention
        if self._knows(written) or not is_distinctive(source):
            return None
        if written != source:
            self.written[written] = source
        if self._knows(source):
            return None
        verdict = judge_source(source, self._job.policy)
        if isinstance(verdict, Reason):
            status, reason = Status.REJECTED, verdict
        else:
            status, reason = Status.ACCEPTED if verdict.checked else Status.UNCHECKED, None
        about = (None,) * 6
        return self._ask(
            Record(
                file, line, None, None, Kind.MEDIA, source, status, reason, Origin.MENTION, *about
            )
        )

    def _knows(self, source: str) -> bool:
        return source in self.changes or source in self.unchanged

    def _ask(self, record: Record) -> Problem | None:
        source, new = record.value or "", self._new_source(record)
        if new is not None and not isinstance(new, str):
            raise TypeError(f"a new source is a str or None, not {type(new).__name__}")
        if new == "" and not (record.origin is Origin.MENTION and is_remnant(source)):
            message = f"The new source for {masked(source)!r} is empty."
            return Problem(record.file, record.line, ProblemReason.NOT_REWRITTEN, message)
        if new is None or new == source:
            self.unchanged.add(source)
        elif is_distinctive(source):
            self.changes.setdefault(source, new)
        else:
            message = f"The source {source!r} cannot be told from other text, and stays."
            return Problem(record.file, record.line, ProblemReason.LEFT_IN, message)
        return None


def _source_of(kind: str, source: str | None, origin: str) -> str | None:
    """An embed's source is its URL."""
    if kind != Kind.EMBED or not source:
        return source if kind == Kind.MEDIA else None
    if origin != Origin.STORED or _ATTRIBUTES.match(source):
        source = attributes_of(source).get("url")
    return None if source is None or _MADE_URL.fullmatch(source) else source
