"""The edit that puts the new sources into one transcript."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from richscan._archive.inputs.discover import InputFile
from richscan._archive.problems import BadInput
from richscan._archive.tools.copier.walk import CopyWindow, Replacement, TranscriptEdit
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.directives import Directives
from richscan._archive.tools.rewrite.escapes import Breaks, TextEdit, applied, readings
from richscan._archive.tools.rewrite.replace import Replacer
from richscan._archive.tools.rewrite.search import sieve_for
from richscan._archive.tools.rewrite.secrets import is_secret, masked, secret_sources
from richscan._archive.tools.rewrite.sources import Sources
from richscan._archive.tools.rewrite.strings import string_end, string_start
from richscan._archive.tools.rewrite.survey import Survey
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason
from richscan._policy.policy import Policy

if TYPE_CHECKING:
    from richscan._core.twin.archive.sieve import Swaps


class Splicing:
    """What all the transcripts of a run are edited by."""

    def __init__(self, survey: Survey, policy: Policy) -> None:
        sources = Sources(survey.changes, survey.unchanged, survey.written)
        self.files, self.changes, self.spellings = survey.files, sources.changes, sources.spellings
        self.replacer = Replacer(sources, directives := Directives(policy))
        self.sieve, self.olds = sieve_for(self.spellings, directives), list(self.spellings)
        self.secrets = set(filter(is_secret, self.changes)) - set(self.changes.values())


class Splicer(TranscriptEdit):
    def __init__(self, run: Splicing, file: InputFile, format: str, window: CopyWindow) -> None:
        super().__init__(file, format, window)
        self._run, self._is_json, survey = run, format != "text", run.files[file.name]
        # The records whose source has yet to be found: anywhere, or on its own line.
        self._awaited = {old: line for old, line in survey.lines.items() if old in run.changes}
        self._unplaced = {place for place in survey.unplaced if place[1] in run.changes}
        # For each changed source: the line of its first record, or else of its first place.
        self._lines = dict(self._awaited)
        self._counts: Counter[str] = Counter()
        # The sources that are also a part of something longer, or may no longer read somewhere.
        self._inside_others: set[str] = set()
        self._doubtful: set[str] = set()

    def replacements(self, end: int) -> Iterator[Replacement]:
        """The strings that the sieve is unsure of are decoded. Between them, it makes the swaps."""
        data, is_json, reached = self.window.data, self._is_json, 0
        unsure, swaps = self._run.sieve.find(data, end, is_json)
        for place in unsure:
            if place >= reached:
                start = string_start(data, reached, place, is_json)
                yield from self._swapped(swaps, reached, start)
                reached = string_end(data, start, place, end, is_json)
                yield from self._decoded(start, reached)
        yield from self._swapped(swaps, reached, end)

    def _swapped(self, swaps: "Swaps | None", start: int, stop: int) -> Iterator[Replacement]:
        new, tallies = swaps.apply(self.window.data, start, stop) if swaps else (b"", {})
        for index, (first, count) in tallies.items():
            self._count(self._run.olds[index], self.window.line_at(first), count)
        if tallies:
            yield start, stop, new

    def _decoded(self, start: int, stop: int) -> Iterator[Replacement]:
        written = self.window.data[start:stop].decode(errors="surrogateescape")
        line, replacer = self.window.line_at(start), self._run.replacer
        edits = replacer.in_string(written) if self._is_json else replacer.in_text(written)
        self._note(edits, line)
        if any(edit.text is not None for edit in edits):
            written = applied(written, edits)
            yield start, stop, written.encode(errors="surrogateescape")
        if self._run.secrets:
            self._require_no_secret(written, line)

    def finish(self, copy: str | None) -> list[Change]:
        name, changes = self.file.name, self._run.changes
        missed = [*((line, old) for old, line in self._awaited.items()), *self._unplaced]
        if missed:
            message = f"The source {masked(min(missed)[1])!r} is not written in one piece."
            raise BadInput(ProblemReason.NOT_REWRITTEN, message, min(missed)[0])
        for old in sorted(self._doubtful):
            message = f"A directive in mid-line no longer reads, with {masked(changes[old])!r}."
            self.problems.append(Problem(name, self._lines[old], ProblemReason.NOT_READ, message))
        for old in sorted(self._inside_others):
            if masked(old) != old:
                message = f"{masked(old)!r} is also part of a longer text, which stays."
                line = self._lines.get(old)
                self.problems.append(Problem(name, line, ProblemReason.LEFT_IN, message))
        return [
            Change(name, line, old, changes[old], self._counts[old], copy)
            for old, line in self._lines.items()
        ]

    def _require_no_secret(self, written: str, line: int) -> None:
        for url in self._run.secrets.intersection(secret_sources(readings(written)[-1])):
            raise BadInput(
                ProblemReason.NOT_REWRITTEN, f"{masked(url)!r} could not be changed here.", line
            )

    def _note(self, edits: list[TextEdit], line: int) -> None:
        for _, _, text, old, breaks in edits:
            source = self._run.spellings[old].source
            if text is None:
                self._inside_others.add(source)
                continue
            if breaks is Breaks.SURELY:
                message = f"No directive can have the source {masked(self._run.changes[source])!r}."
                raise BadInput(ProblemReason.NOT_REWRITTEN, message, line)
            if breaks is Breaks.PERHAPS:
                self._doubtful.add(source)
            self._count(old, line)

    def _count(self, old: str, line: int, count: int = 1) -> None:
        spelling = self._run.spellings[old]
        self._lines.setdefault(spelling.source, line)
        self._counts[spelling.source] += count
        if not spelling.is_value:
            self._awaited.pop(spelling.source, None)
            self._unplaced.discard((line, spelling.source))
