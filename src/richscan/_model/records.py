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
    """One directive in an archive: where it stands, and what the policy makes of it.

    A field is `None` where the store does not say.

    Attributes:
        file: The transcript's path, as it was given.
        line: The line in that file, from 1. In a database, the row's position.
        byte_start: Where the directive starts in the file, once that is decompressed. `None` if
            it has no such place, as in a database.
        byte_end: Where it ends.
        kind: What kind of directive it is.
        value: Its source, reply target or embed attributes. A tag may have none.
        status: The policy's verdict on it.
        reason: Why it is rejected, if it is.
        origin: Whether it stood in the text, in a tool call, or in a field beside the text.
        session: The conversation's ID.
        message_id: The message's ID.
        timestamp: The message's time in UTC, as `2026-03-01T10:00:05.000Z`.
        role: Who spoke: the assistant, or a trusted tool.
        tool: The tool that was called, or whose result this is.
        canvas: For an accepted embed, the block that a gateway stores.
        model: The model that wrote the message.
        channel: The chat service that it went to, such as `telegram`.
        target: The chat within that service.
        outcome: For a send by tool call, what became of it.
        error: Why that send failed.
    """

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
    """Input that could not be read, or a warning about it.

    Attributes:
        file: The input's path, as it was given.
        line: The line or the database row, from 1. `None` if the whole file is meant.
        reason: The kind of problem.
        message: A sentence that names the cause.
    """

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
    """Raised after the last record if some input could not be read.

    Attributes:
        problems: Each `Problem` that was an error, in input order.
    """

    __module__ = "richscan"

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = ["some input could not be read:", *map(str, self.problems[:10])]
        if len(self.problems) > 10:
            lines.append(f"and {len(self.problems) - 10} more, in `problems`")
        return "\n  ".join(lines)
