"""The fixed words of records and problems."""

from enum import StrEnum, auto


class Status(StrEnum):
    """What the policy makes of a directive in an archive.

    Attributes:
        ACCEPTED: The policy lets it through.
        DUPLICATE: Its message has named the same before.
        UNCHECKED: It is a local path, and the policy has no `FilePolicy` to check it with.
        REJECTED: The policy refuses it, and the record has the `reason`.
    """

    ACCEPTED = auto()
    DUPLICATE = auto()
    UNCHECKED = auto()
    REJECTED = auto()


class Origin(StrEnum):
    """Where in its message a directive stands.

    Attributes:
        TEXT: In the message's text.
        TOOL_CALL: In the arguments of a tool that sends files.
        STORED: In a field, where a gateway or `normalize` has moved it.
        MENTION: Only for `rewrite_archive`: a source that stands where it is no directive.
    """

    TEXT = auto()
    TOOL_CALL = auto()
    STORED = auto()
    MENTION = auto()


class Outcome(StrEnum):
    """What became of a send by tool call.

    Attributes:
        SENT: The tool's result shows that it succeeded.
        FAILED: The result shows that it failed.
        SKIPPED: The program chose not to send it.
        UNKNOWN: The result is missing or unclear.
    """

    SENT = auto()
    FAILED = auto()
    SKIPPED = auto()
    UNKNOWN = auto()


class ProblemReason(StrEnum):
    """What is wrong with an input, or with its copy."""

    NOT_FOUND = auto()
    UNREADABLE = auto()
    LOCKED = auto()
    OUT_OF_MEMORY = auto()
    INVALID_JSON = auto()
    INVALID_ROW = auto()
    TOO_DEEP = auto()
    TOO_LONG = auto()
    CUT_OFF = auto()
    CHANGED = auto()
    NOT_UTF8 = auto()
    UNSUPPORTED = auto()
    UNKNOWN_SHAPE = auto()
    NOT_WRITTEN = auto()
    NOT_REWRITTEN = auto()
    # From here on, warnings.
    UNKNOWN_ENTRIES = auto()
    UNFINISHED_LINE = auto()
    NOT_READ = auto()
    LONE_CR = auto()
    NO_TRANSCRIPTS = auto()
    NOT_COPIED = auto()
    LEFT_IN = auto()
    UNDATED = auto()
    NO_OUTCOME = auto()

    @property
    def is_warning(self) -> bool:
        """A warning does not make the run fail, as an error does."""
        members = list(ProblemReason)
        return members.index(self) >= members.index(ProblemReason.UNKNOWN_ENTRIES)
