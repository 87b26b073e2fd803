"""What `scan_archive` gives: records, and problems with the input."""

from collections.abc import Iterable
from typing import Any

from richscan._canvas import copy_block
from richscan._passwords import Masked
from richscan._program import MAX_ENTRY
from richscan._results import Kind, Reason

_WARNINGS = (
    "unfinished_line", "unknown_entries", "lone_cr", "no_transcripts", "not_copied", "not_read",
    "left_in",
)  # fmt: skip
# For each of the extractor's notices, the problem's reason and message.
NOTICES = {
    "invalid_json": ("invalid_json", ""),
    "cr_lines": ("invalid_json", "Lines end in a lone CR. Save with LF or CRLF."),
    "unfinished_line": ("unfinished_line", "The last line is cut off."),
    "too_deep": ("too_deep", "The JSON is nested too deeply."),
    "too_long": ("too_long", f"The line is over the limit of {MAX_ENTRY >> 20} MiB."),
    "out_of_memory": ("out_of_memory", "There was not enough memory to read this."),
    "unknown_shape": (
        "unknown_shape",
        "This is in no known transcript shape: no message with a role and content.",
    ),
}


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
    status: str
    reason: Reason | None
    origin: str
    session: str | None
    message_id: str | None
    timestamp: str | None
    role: str | None
    tool: str | None
    canvas: dict[str, Any] | None
    model: str | None
    channel: str | None
    target: str | None
    outcome: str | None
    error: str | None

    def __init__(
        self,
        file: str,
        line: int,
        byte_start: int | None,
        byte_end: int | None,
        kind: Kind,
        value: str | None,
        status: str,
        reason: Reason | None,
        origin: str,
        session: str | None,
        message_id: str | None,
        timestamp: str | None,
        role: str | None,
        tool: str | None,
        canvas: dict[str, Any] | None,
        model: str | None = None,
        channel: str | None = None,
        target: str | None = None,
        outcome: str | None = None,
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


def problem_from(error: Exception, file: str) -> Problem:
    if isinstance(error, BadInput):
        return Problem(file, error.line, error.reason, error.message)
    if isinstance(error, FileNotFoundError):
        return Problem(file, None, "not_found", "No such file or folder.")
    if isinstance(error, MemoryError):
        return Problem(file, None, *NOTICES["out_of_memory"])
    if isinstance(error, EOFError):
        return Problem(file, None, "cut_off", "The compressed data stops before its end.")
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return Problem(file, None, "unreadable", f"{cause.rstrip('.')}.")


def notice_problem(
    kind: str, file: str, line: int | None, cause: str | None, character: int | None
) -> Problem:
    reason, message = NOTICES[kind]
    where = f" at character {character}" if character else ""
    return Problem(file, line, reason, message or f"{cause}{where}.")


def missing_extra(what: str, extra: str) -> str:
    return f"{what} needs an extra. In richscan's source folder, run: pip install '.[{extra}]'"
