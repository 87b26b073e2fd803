"""The first reading: each file's records, and what the caller makes of their sources."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple

from richscan._archive.engine.job import Batch, Job, Task
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.run import Choice, Results, run
from richscan._archive.engine.verdicts import Judge
from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.output.writers import slices
from richscan._archive.scan import Records
from richscan._archive.tools.rewrite.sources import is_distinctive
from richscan._core.backend import core
from richscan._model.passwords import without_passwords
from richscan._model.records import Problem, Record
from richscan._model.results import Kind
from richscan._policy.embeds import attributes_of
from richscan._policy.policy import Policy
from richscan._policy.verdicts import image_source

NewSource = Callable[[Record], str | None]

# This is made of an embed's `ref`, and names no file or site.
_MADE_URL = re.compile(r"/__openclaw__/canvas/documents/[^/?#]+/index\.html")
_ATTRIBUTES = re.compile(r"""\s*(?:\[embed\s+)?[\w:.-]+=["']""", re.IGNORECASE)
# Past such a line, the rest of the file is still understood.
_DAMAGE = ("invalid_json", "too_deep")
_IMAGE_FIELDS = ("kind", "file", "line", "value")


class Survey:
    """What one file holds."""

    def __init__(self) -> None:
        self.changes: dict[str, str] = {}
        # The line of the first record that changed each source.
        self.lines: dict[str, int] = {}
        self.unchanged: set[str] = set()
        self.images: dict[str, str] = {}
        # The line and the source of each directive that the engine could not place in the file.
        self.unplaced: set[tuple[int, str]] = set()
        self.can_be_copied = True

    def take(self, record: Record, source: str, new: str | None) -> Problem | None:
        if new is not None and not isinstance(new, str):
            raise TypeError(f"a new source is a str or None, not {type(new).__name__}")
        if new == "":
            self.can_be_copied = False
            message = f"The new source for {without_passwords(source)!r} is empty."
            return Problem(record.file, record.line, "not_rewritten", message)
        if source not in self.changes:
            if new is None or new == source:
                self.unchanged.add(source)
            elif is_distinctive(source):
                self.changes[source], self.lines[source] = new, record.line
            else:
                message = f"The source {source!r} cannot be told from other text, and stays."
                return Problem(record.file, record.line, "left_in", message)
        if record.byte_start is None and record.origin != "stored":
            self.unplaced.add((record.line, source))
        return None


def survey(
    files: list[InputFile],
    inputs: Inputs,
    job: Job,
    jobs: int | None,
    new_source: NewSource,
    surveys: dict[str, Survey],
) -> Results:
    """Fill in the survey of each of these files, and pass on the problems."""
    some = copy(inputs)
    some.files, some.problems = files, []
    choice = Choice(kinds=(Kind.MEDIA, Kind.EMBED))
    reader = _ImageReader if job.policy.markdown_images or job.policy.local_images else TaskReader
    for batch in run(some, job, choice, jobs, None, reader):
        told = Batch()
        told.problems = batch.problems
        for image in batch.rows:
            surveys[image.file].images[image.written] = image_source(image.written)
        for problem in batch.problems:
            if not (problem.warning or (problem.line and problem.reason in _DAMAGE)):
                surveys[problem.file].can_be_copied = False
        for record in Records(slices([batch])):
            if source := _source_of(record):
                asked = record if source == record.value else record._replace(value=source)
                if left := surveys[record.file].take(record, source, new_source(asked)):
                    told.problems.append(left)
        yield told


def _source_of(record: Record) -> str | None:
    source = record.value
    if record.kind is Kind.MEDIA or not source:
        return source
    if record.origin != "stored" or _ATTRIBUTES.match(source):
        source = attributes_of(source).get("url")
    return None if source is None or _MADE_URL.fullmatch(source) else source


class _Image(NamedTuple):
    file: str
    line: int
    written: str


class _ImageReader(TaskReader):
    """Also tells how a Markdown image spells its source, which a record does not."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.judge = self._noting = _NotingJudge(job.policy)

    def read(self, task: Task) -> Iterator[Batch]:
        for batch in super().read(task):
            batch.rows, self._noting.images = self._noting.images, []
            yield batch


class _NotingJudge(Judge):
    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.images: list[_Image] = []

    def settle(self, records: core.Columns) -> None:
        self._note_images(records)
        super().settle(records)

    def settle_section(self, records: core.Columns, continues: bool) -> None:
        self._note_images(records)
        super().settle_section(records, continues)

    def _note_images(self, records: core.Columns) -> None:
        for first, stop in records.unsettled():
            for kind, file, line, value in records.rows(_IMAGE_FIELDS, first, stop):
                if kind == "image" and image_source(value) != value:
                    self.images.append(_Image(file, line, value))
