"""What the report counts while an archive is read."""

from collections import Counter
from heapq import nlargest
from typing import NamedTuple

from richscan._archive.output.writers import Slice
from richscan._archive.tools.count import ReplyTally
from richscan._archive.tools.report_causes import cause_of
from richscan._model.extensions import type_by_name
from richscan._model.results import Attachment, Reason
from richscan._model.statuses import Outcome
from richscan._policy.rejections import reject

LATEST_FAILURES = 20
# The outcome of a file in a reply's text that the policy refuses. No store records one.
REFUSED = "refused"
_FIELDS = ("timestamp", "reason", "outcome", "error", "value", "channel", "target")


class FailedFile(NamedTuple):
    """A file that failed or was refused. A field that is not known is empty."""

    time: str
    channel: str
    kind: str
    cause: str


class ReportCounts:
    """A day is written as `2026-03-01`, and is `None` for what has no time."""

    def __init__(self) -> None:
        self.replies_by_day, self.replies_by_model = ReplyTally(("day",)), ReplyTally(("model",))
        self.files_by_day, self.failures_by_day = Counter[str | None](), Counter[str | None]()
        self.outcomes, self.causes = Counter[str | None](), Counter[str]()
        self.latest_failures: list[FailedFile] = []

    def add_replies(self, part: Slice) -> None:
        self.replies_by_day.add(part)
        self.replies_by_model.add(part)

    def add_files(self, part: Slice) -> None:
        failures = []
        for time, reason, outcome, error, source, channel, target in part.rows(_FIELDS):
            day = time and time[:10]
            self.files_by_day[day] += 1
            self.outcomes[outcome or (REFUSED if reason else None)] += 1
            if outcome == Outcome.FAILED:
                cause = cause_of(error or "", source, target)
            elif reason and not outcome:
                cause = _refusal(Reason(reason))
            else:
                continue
            self.causes[cause] += 1
            self.failures_by_day[day] += 1
            failures.append(FailedFile(time or "", channel or "", _kind(source or ""), cause))
        self.latest_failures = nlargest(LATEST_FAILURES, self.latest_failures + failures)


def _refusal(reason: Reason) -> str:
    return f"Refused by the policy: {reject(reason, '').message.rpartition(' because ')[2]}"


def _kind(source: str) -> str:
    """The extension, if it is a known one. Any other ending may be a part of a private name."""
    name = Attachment(source).filename or ""
    return name.rpartition(".")[2].upper() if type_by_name(name)[1] else ""
