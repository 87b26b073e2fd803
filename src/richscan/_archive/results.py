"""What `scan_archive` gives: records, and problems with the input."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from richscan._frozen import Frozen
from richscan._results import Kind, Reason

# A record's fields as a tuple: quick to build, and to send between processes.
Row = tuple[Any, ...]

_WARNINGS = ("unfinished_line", "lone_cr", "no_transcripts", "not_copied", "not_read")


class Record(Frozen):
    """One directive in an archive: where it stands, and what the policy makes of it."""

    __slots__ = (
        "file", "line", "byte_start", "byte_end", "kind", "value", "status", "reason", "origin",
        "session", "message_id", "timestamp", "role", "tool", "canvas",
    )  # fmt: skip
    file: str
    line: int
    byte_start: int | None
    byte_end: int | None
    kind: Kind
    value: str | None
    status: str
    reason: Reason | None
    origin: str
    session: str | None
    message_id: str | None
    timestamp: str | None
    role: str | None
    tool: str | None
    canvas: dict[str, Any] | None

    def __init__(self, *fields: object) -> None:
        self._fill(*fields)

    def __hash__(self) -> int:
        return hash((self.file, self.line, self.byte_start, self.kind, self.value))

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as a line of `richscan scan` has them."""
        return self.__getstate__()


FIELDS = Record.__slots__
KIND, VALUE, REASON, SESSION, TIMESTAMP, TOOL, CANVAS = map(
    FIELDS.index, ("kind", "value", "reason", "session", "timestamp", "tool", "canvas")
)


class Problem(Frozen):
    """Input that could not be read. `line` is `None` if the whole file is meant."""

    __slots__ = ("file", "line", "reason", "message")
    file: str
    line: int | None
    reason: str
    message: str

    def __init__(self, file: str, line: int | None, reason: str, message: str) -> None:
        self._fill(file, line, reason, message)

    @property
    def warning(self) -> bool:
        """Whether the scan is whole all the same, as when a live writer is in mid-line."""
        return self.reason in _WARNINGS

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


class BadInput(Exception):
    """A problem that does not know its file yet."""

    def __init__(self, reason: str, message: str, line: int | None = None) -> None:
        self.reason = reason
        self.message = message
        self.line = line


def problem_from(error: Exception, file: str, line: int | None = None) -> Problem:
    if isinstance(error, BadInput):
        return Problem(file, error.line or line, error.reason, error.message)
    if isinstance(error, FileNotFoundError):
        return Problem(file, line, "not_found", "No such file or folder.")
    if isinstance(error, EOFError):
        return Problem(file, line, "cut_off", "The compressed data stops before its end.")
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return Problem(file, line, "unreadable", f"{cause.rstrip('.')}.")


def missing_extra(what: str, extra: str) -> str:
    return f"{what} needs an extra. In richscan's source folder, run: pip install '.[{extra}]'"
