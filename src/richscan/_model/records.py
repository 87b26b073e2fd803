"""What `scan_archive` gives: records, and problems with the input."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from richscan._model.frozen import assign, frozen, values_of
from richscan._model.payload import Result
from richscan._model.results import Kind, Reason
from richscan._model.statuses import Origin, Outcome, ProblemReason, Status


@frozen
class Record(Result):
    """One directive in an archive: where it stands, and what the policy makes of it."""

    file: str
    line: int
    byte_start: int | None
    byte_end: int | None
    kind: Kind
    value: str | None
    status: Status
    reason: Reason | None
    origin: Origin
    session: str | None
    message_id: str | None
    timestamp: str | None
    role: str | None
    tool: str | None
    canvas: dict[str, Any] | None
    model: str | None = None
    channel: str | None = None
    target: str | None = None
    outcome: Outcome | None = None
    error: str | None = None

    def __post_init__(self) -> None:
        if self.canvas is not None:
            assign(self, canvas=deepcopy(self.canvas))

    def __hash__(self) -> int:
        return hash((self.file, self.line, self.byte_start, self.kind, self.value))

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as a line of `richscan scan` has them."""
        return values_of(self) | {"canvas": deepcopy(self.canvas)}


FIELDS = Record.__slots__


@frozen
class Problem(Result):
    """Input that could not be read. `line` is `None` if the whole file is meant."""

    file: str
    line: int | None
    reason: ProblemReason
    message: str

    def __post_init__(self) -> None:
        assign(self, reason=ProblemReason(self.reason))

    @property
    def warning(self) -> bool:
        """Whether the scan is whole all the same, as when a live writer is in mid-line."""
        return self.reason.is_warning

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.reason} {self.message}"


class ArchiveError(Exception):
    """Raised after the last record if some input could not be read."""

    __module__ = "richscan"

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = ["some input could not be read:", *map(str, self.problems[:10])]
        if len(self.problems) > 10:
            lines.append(f"and {len(self.problems) - 10} more, in `problems`")
        return "\n  ".join(lines)
