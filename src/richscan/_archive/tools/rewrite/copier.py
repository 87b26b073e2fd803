"""Writes the copies of files that have been surveyed."""

from collections.abc import Iterator
from typing import NamedTuple

from richscan._archive.engine.job import Batch
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.window import STEP, Window
from richscan._archive.problems import BadInput
from richscan._archive.tools.copyable import open_copyable
from richscan._archive.tools.folder import CopyFolder
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.secrets import masked
from richscan._archive.tools.rewrite.splice import Plan, Splicer
from richscan._archive.tools.rewrite.strings import EDITABLE, Strings, require_unchanged
from richscan._archive.tools.rewrite.survey import Survey
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_PROGRESS_BYTES = 16 << 20


class Copier(NamedTuple):
    """Workers share it. Without a plan, nothing changes."""

    survey: Survey
    plan: Plan | None
    folder: CopyFolder

    def copy_all(self, files: list[InputFile]) -> Iterator[Batch]:
        batch, window = Batch(), Window()
        for file in files:
            reported = 0
            try:
                for consumed in self._copy(file, window, batch):
                    if consumed - reported >= _PROGRESS_BYTES:
                        yield Batch(size=consumed - reported)
                        reported = consumed
            except (BadInput, MemoryError, UnicodeError, OSError) as error:
                batch.problems.append(self.folder.give_up(file, error))
            batch.size += max(file.size - reported, 0)
        yield batch

    def _copy(self, file: InputFile, window: Window, batch: Batch) -> Iterator[int]:
        """With pauses that say how far it has read."""
        if not self.survey.files[file.name].can_be_copied:
            raise BadInput(ProblemReason.NOT_COPIED, "Some source could stay unchanged.")
        if self.plan is not None and self._may_change(file, self.plan, window):
            splicer = Splicer(self.plan, self.survey.files[file.name])
            with (
                open_copyable(file, EDITABLE) as content,
                self.folder.open(file, content.compression) as output,
            ):
                for _ in splicer.copy(Strings(file, content, window), output.write):
                    yield content.consumed
            self._list(file, self.plan, splicer, batch)
            return
        with open(file.location, "rb") as source, self.folder.open(file, None) as output:
            while data := source.read(min(file.size - source.tell(), STEP)):
                output.write(data)
                yield source.tell()
            require_unchanged(file, False)

    def _may_change(self, file: InputFile, plan: Plan, window: Window) -> bool:
        """Compressed data is tried first, so that it stays as it is if nothing in it changes."""
        with open_copyable(file, EDITABLE) as content:
            trial = Splicer(plan, self.survey.files[file.name])
            blocks = trial.copy(Strings(file, content, window), len)
            return not content.compression or any(trial.replaced for _ in blocks)

    def _list(self, file: InputFile, plan: Plan, splicer: Splicer, batch: Batch) -> None:
        target = self.folder.target_of(file)
        for old, line in splicer.lines.items():
            new = plan.changes[old]
            batch.rows.append(Change(file.name, line, old, new, splicer.replaced[old], target))
            if old in splicer.doubtful:
                message = f"A directive in mid-line no longer reads, with {masked(new)!r}."
                batch.problems.append(Problem(file.name, line, ProblemReason.NOT_READ, message))
        for old in sorted(splicer.inside_others):
            if masked(old) != old:
                message = f"{masked(old)!r} is also part of a longer text, which stays."
                batch.problems.append(
                    Problem(file.name, splicer.lines.get(old), ProblemReason.LEFT_IN, message)
                )
