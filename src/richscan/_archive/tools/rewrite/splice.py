"""A file's bytes, with the strings that hold a changed source edited."""

from collections import Counter
from collections.abc import Callable, Iterator

from richscan._archive.problems import BadInput
from richscan._archive.tools.rewrite.directives import Directives
from richscan._archive.tools.rewrite.escapes import Breaks, Edit, applied, readings
from richscan._archive.tools.rewrite.replace import Replacer
from richscan._archive.tools.rewrite.secrets import is_secret, masked, secret_urls
from richscan._archive.tools.rewrite.sources import Sources
from richscan._archive.tools.rewrite.strings import Strings
from richscan._archive.tools.rewrite.survey import FileSurvey, Survey
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason
from richscan._policy.policy import Policy


class Plan:
    """What all the files of a run are edited by."""

    def __init__(self, survey: Survey, policy: Policy) -> None:
        sources = Sources(survey.changes, survey.unchanged, survey.written)
        self.changes = survey.changes
        self.replacer = Replacer(sources, Directives(policy))
        self.sieve = core.Sieve(sources.words)
        self.may_be_at = sources.may_be_at
        self.secrets = set(filter(is_secret, survey.changes)) - set(survey.changes.values())


class Splicer:
    """For one file."""

    def __init__(self, plan: Plan, survey: FileSurvey) -> None:
        self._plan = plan
        self._unplaced = {place for place in survey.unplaced if place[1] in plan.changes}
        # For each changed source: the line of its first record, or else of its first place.
        self.lines = {old: line for old, line in survey.lines.items() if old in plan.changes}
        self.replaced: Counter[str] = Counter()
        # The sources that are also a part of something longer, or may no longer read somewhere.
        self.inside_others: set[str] = set()
        self.doubtful: set[str] = set()

    def copy(
        self, strings: Strings, write: Callable[[bytes | memoryview], object]
    ) -> Iterator[None]:
        """With a pause after each block."""
        replacer = self._plan.replacer
        edit = replacer.in_string if strings.is_json else replacer.in_text
        for data, end in strings.blocks():
            with memoryview(data) as view:
                copied = 0
                for place in strings.places(self._plan.sieve, end):
                    if not self._plan.may_be_at(data, place):
                        continue
                    start, stop = strings.take(place, 0, end)
                    written = str(view[start:stop], "utf-8", "surrogateescape")
                    if edits := edit(written):
                        written = applied(written, edits)
                        self._note(edits, strings.line_at(start))
                        write(view[copied:start])
                        write(written.encode(errors="surrogateescape"))
                        copied = stop
                    if self._plan.secrets:
                        self._require_no_secret(written, strings.line_at(start))
                write(view[copied:end])
            yield
        missed = [(line, old) for old, line in self.lines.items() if not self.replaced[old]]
        for line, source in sorted([*missed, *self._unplaced]):
            message = f"The source {masked(source)!r} is not written in one piece."
            raise BadInput(ProblemReason.NOT_REWRITTEN, message, line)

    def _require_no_secret(self, written: str, line: int) -> None:
        for url in self._plan.secrets.intersection(secret_urls(readings(written)[-1])):
            raise BadInput(
                ProblemReason.NOT_REWRITTEN, f"{masked(url)!r} could not be changed here.", line
            )

    def _note(self, edits: list[Edit], line: int) -> None:
        for _, _, text, source, breaks in edits:
            if text is None:
                self.inside_others.add(source)
                continue
            if breaks is Breaks.SURELY:
                message = (
                    f"No directive can have the source {masked(self._plan.changes[source])!r}."
                )
                raise BadInput(ProblemReason.NOT_REWRITTEN, message, line)
            if breaks is Breaks.PERHAPS:
                self.doubtful.add(source)
            self.lines.setdefault(source, line)
            self.replaced[source] += 1
            self._unplaced.discard((line, source))
