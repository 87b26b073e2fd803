"""What `scan_archive` gives: records, and problems with the input."""

from collections.abc import Iterable
from typing import Any

from richscan._model.canvas import copy_block
from richscan._model.passwords import Masked
from richscan._model.results import Kind, Reason
from richscan._model.statuses import Origin, Outcome, ProblemReason, Status


class Record(Masked):
    """One directive in an archive: where it stands, and what the policy makes of it."""

    __slots__ = (
        "file", "line", "byte_start", "byte_end", "kind", "value", "status", "reason", "origin",
        "session", "message_id", "timestamp", "role", "tool", "canvas", "model", "channel",
        "target", "outcome", "error",
    )  # fmt: skip
    _DEFAULTS = dict.fromkeys(("model", "channel", "target", "outcome", "error"))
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
    model: str | None
    channel: str | None
    target: str | None
    outcome: Outcome | None
    error: str | None

    def __init__(
        self,
        file: str,
        line: int,
        byte_start: int | None,
        byte_end: int | None,
        kind: Kind,
        value: str | None,
        status: Status,
        reason: Reason | None,
        origin: Origin,
        session: str | None,
        message_id: str | None,
        timestamp: str | None,
        role: str | None,
        tool: str | None,
        canvas: dict[str, Any] | None,
        model: str | None = None,
        channel: str | None = None,
        target: str | None = None,
        outcome: Outcome | None = None,
        error: str | None = None,
    ) -> None:
        self._fill(
            file, line, byte_start, byte_end, kind, value, status, reason, origin, session,
            message_id, timestamp, role, tool, _own(canvas), model, channel, target, outcome, error,
        )  # fmt: skip

    def __hash__(self) -> int:
        return hash((self.file, self.line, self.byte_start, self.kind, self.value))

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as a line of `richscan scan` has them."""
        return self.__getstate__() | {"canvas": _own(self.canvas)}


def _own(canvas: dict[str, Any] | None) -> dict[str, Any] | None:
    return None if canvas is None else copy_block(canvas)


FIELDS = Record.__slots__


class Problem(Masked):
    """Input that could not be read. `line` is `None` if the whole file is meant."""

    __slots__ = ("file", "line", "reason", "message")
    file: str
    line: int | None
    reason: ProblemReason
    message: str

    def __init__(self, file: str, line: int | None, reason: str, message: str) -> None:
        self._fill(file, line, ProblemReason(reason), message)

    @property
    def warning(self) -> bool:
        """Whether the scan is whole all the same, as when a live writer is in mid-line."""
        return ProblemReason(self.reason).is_warning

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
