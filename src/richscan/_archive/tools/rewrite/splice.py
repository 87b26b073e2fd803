"""The edit that puts the new sources into one transcript."""

import re
from collections import Counter
from collections.abc import Iterator

from richscan._archive.inputs.discover import InputFile
from richscan._archive.problems import BadInput
from richscan._archive.tools.copier.walk import CopyWindow, Replacement, TranscriptEdit
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.directives import Directives
from richscan._archive.tools.rewrite.escapes import Breaks, TextEdit, applied, readings
from richscan._archive.tools.rewrite.replace import Replacer
from richscan._archive.tools.rewrite.search import SourceSearch, Verbatim
from richscan._archive.tools.rewrite.secrets import is_secret, masked, secret_sources
from richscan._archive.tools.rewrite.sources import Sources
from richscan._archive.tools.rewrite.strings import string_end, string_start
from richscan._archive.tools.rewrite.survey import Survey
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason
from richscan._policy.policy import Policy

# Raw bytes that surely start and end a source. Anything else is left to the `Replacer`.
_SURE_START = re.compile(rb"""(?<=[" (`'<\[=\n])|(?<=\\n)|(?<!\\)[?&]""")
_SURE_END = re.compile(rb"""\.?(?:["\s)\]`<>,]|\\+[nr"])""")
# What may make a source a part of a directive, which must still read with the new source.
_MAY_OPEN_DIRECTIVE = re.compile(rb"(?i)media[*_`]*+[:\xef]|!\[|url=|\\u(?:00|ff1a)")


class Splicing:
    """What all the transcripts of a run are edited by."""

    def __init__(self, survey: Survey, policy: Policy) -> None:
        sources = Sources(survey.changes, survey.unchanged, survey.written)
        self.files, self.changes, self.spellings = survey.files, sources.changes, sources.spellings
        self.replacer = Replacer(sources, Directives(policy))
        self.search = SourceSearch(sources.spellings)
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
        data = self.window.data
        for start, stop, verbatim in self._spans(end):
            line = self.window.line_at(start)
            if verbatim is not None:
                self._count(verbatim.old, line)
                yield start, stop, verbatim.new
                continue
            written = data[start:stop].decode(errors="surrogateescape")
            replacer = self._run.replacer
            if edits := replacer.in_string(written) if self._is_json else replacer.in_text(written):
                self._note(edits, line)
                written = applied(written, edits)
                if any(edit.text is not None for edit in edits):
                    yield start, stop, written.encode(errors="surrogateescape")
            if self._run.secrets:
                self._require_no_secret(written, line)

    def _spans(self, end: int) -> list[tuple[int, int, Verbatim | None]]:
        """The spellings that can be swapped as they are, and the strings that must be decoded."""
        data, is_json = self.window.data, self._is_json
        places = list(self.window.places(self._run.search.places, end))
        places.sort(key=lambda found: (found[0], -found[1].size if found[1] else -end))
        spans: list[tuple[int, int, Verbatim | None]] = []
        # The end of the last span, and of the last string to decode.
        reached = decoded = 0
        for place, verbatim in places:
            stop = place + verbatim.size if verbatim else end + 1
            if place < decoded or stop <= reached:
                continue
            if (
                verbatim
                and place >= reached
                and stop <= end
                and self._is_sure(reached, place, stop)
            ):
                spans.append((place, reached := stop, verbatim))
                continue
            start = string_start(data, decoded, place, is_json)
            reached = decoded = string_end(data, start, place, end, is_json)
            while spans and spans[-1][1] > start:
                spans.pop()
            spans.append((start, decoded, None))
        return spans

    def _is_sure(self, reached: int, start: int, stop: int) -> bool:
        """Whether the source stands alone here, and in no directive."""
        data = self.window.data
        if not (_SURE_START.match(data, start) and _SURE_END.match(data, stop)):
            return False
        first = string_start(data, reached, start, self._is_json)
        return _MAY_OPEN_DIRECTIVE.search(data, first, start) is None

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

    def _count(self, old: str, line: int) -> None:
        spelling = self._run.spellings[old]
        self._lines.setdefault(spelling.source, line)
        self._counts[spelling.source] += 1
        if not spelling.is_value:
            self._awaited.pop(spelling.source, None)
            self._unplaced.discard((line, spelling.source))
