"""From whatever went wrong with an input to its `Problem`."""

from importlib import import_module
from typing import Any

from richscan._core.program import MAX_ENTRY
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

DESCRIBE = "Describe it with --shape, or a Shape."
# For each of the extractor's notices, the problem's reason and message.
NOTICES = {
    "invalid_json": (ProblemReason.INVALID_JSON, ""),
    "cr_lines": (ProblemReason.INVALID_JSON, "Lines end in a lone CR. Save with LF or CRLF."),
    "unfinished_line": (ProblemReason.UNFINISHED_LINE, "The last line is cut off."),
    "too_deep": (ProblemReason.TOO_DEEP, "The JSON is nested too deeply."),
    "too_long": (ProblemReason.TOO_LONG, f"The line is over the limit of {MAX_ENTRY >> 20} MiB."),
    "out_of_memory": (ProblemReason.OUT_OF_MEMORY, "There was not enough memory to read this."),
    "unknown_shape": (
        ProblemReason.UNKNOWN_SHAPE,
        f"This is in no known transcript shape: no message with a role and content. {DESCRIBE}",
    ),
    "body_elsewhere": (
        ProblemReason.NOT_READ,
        "The model's answer is not in the log, but in the object at its outputBodyS3Path.",
    ),
}


class BadInput(Exception):
    """A problem that does not know its file yet."""

    def __init__(self, reason: str, message: str, line: int | None = None) -> None:
        self.reason = ProblemReason(reason)
        self.message = message
        self.line = line


def explained(error: Exception) -> BadInput:
    if isinstance(error, BadInput):
        return error
    if isinstance(error, FileNotFoundError):
        return BadInput(ProblemReason.NOT_FOUND, "No such file or folder.")
    if isinstance(error, MemoryError):
        return BadInput(*NOTICES["out_of_memory"])
    if isinstance(error, EOFError):
        return BadInput(ProblemReason.CUT_OFF, "The compressed data stops before its end.")
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return BadInput(ProblemReason.UNREADABLE, f"{cause.rstrip('.')}.")


def problem_from(error: Exception, file: str) -> Problem:
    cause = explained(error)
    return Problem(file, cause.line, cause.reason, cause.message)


def notice_problem(
    kind: str, file: str, line: int | None, cause: str | None, character: int | None
) -> Problem:
    reason, message = NOTICES[kind]
    where = f" at character {character}" if character else ""
    return Problem(file, line, reason, message or f"{cause}{where}.")


def from_extra(module: str, purpose: str) -> Any:
    """A module of an optional package. Without it, the error says what to install."""
    try:
        return import_module(module)
    except ImportError:
        extra = "parquet" if module.startswith("pyarrow") else "cluster"
        advice = f"In richscan's source folder, run: pip install '.[{extra}]'"
        raise ImportError(f"{purpose} needs an extra. {advice}") from None
