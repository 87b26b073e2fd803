"""Writes the copies of files that have been surveyed."""

from collections.abc import Iterator

from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.window import STEP
from richscan._archive.problems import BadInput
from richscan._archive.tools.copyable import Copier, open_copyable
from richscan._archive.tools.folder import CopyFolder
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.secrets import masked
from richscan._archive.tools.rewrite.splice import Plan, Splicer
from richscan._archive.tools.rewrite.strings import EDITABLE, Strings, require_unchanged
from richscan._archive.tools.rewrite.survey import Survey
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason


class Rewriter(Copier):
    """Without a plan, nothing changes."""

    def __init__(self, survey: Survey, plan: Plan | None, folder: CopyFolder) -> None:
        super().__init__(folder)
        self.survey, self.plan = survey, plan

    def copy(self, file: InputFile) -> Iterator[int]:
        if not self.survey.files[file.name].can_be_copied:
            raise BadInput(ProblemReason.NOT_COPIED, "Some source could stay unchanged.")
        if self.plan is not None and self._may_change(file, self.plan):
            splicer = Splicer(self.plan, self.survey.files[file.name])
            with (
                open_copyable(file, EDITABLE) as content,
                self.folder.open(file, content.compression) as output,
            ):
                for _ in splicer.copy(Strings(file, content, self.window), output.write):
                    yield content.consumed
            self._list(file, self.plan, splicer)
            return
        with open(file.location, "rb") as source, self.folder.open(file, None) as output:
            while data := source.read(min(file.size - source.tell(), STEP)):
                output.write(data)
                yield source.tell()
            require_unchanged(file, False)

    def _may_change(self, file: InputFile, plan: Plan) -> bool:
        """Compressed data is tried first, so that it stays as it is if nothing in it changes."""
        with open_copyable(file, EDITABLE) as content:
            trial = Splicer(plan, self.survey.files[file.name])
            blocks = trial.copy(Strings(file, content, self.window), len)
            return not content.compression or any(trial.replaced for _ in blocks)

    def _list(self, file: InputFile, plan: Plan, splicer: Splicer) -> None:
        batch, target = self.batch, self.folder.target_of(file)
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
