"""The language in which the archive engine is told where JSON keeps its messages.

A program is a set of named groups of rules. The engine gives a JSON object to a group, and the
first rule whose tests hold and whose steps fit takes it. Both backends run the same program, and
neither knows any field's name. `ext/archive/plan.pxi` and `table.pxi` number the verbs, the flags
and the columns as they stand here.
"""

from __future__ import annotations

TYPES = ("missing", "null", "false", "true", "number", "string", "list", "object")
MISSING, NULL, FALSE, TRUE, NUMBER, STRING, LIST, OBJECT = (1 << n for n in range(len(TYPES)))

# The longest line, JSON value or database row. It bounds the memory that one input can claim.
MAX_ENTRY = 256 << 20
# A file whose first entries are all strange is taken for no transcript.
PROBES = 100
# How deep rules may go, and how many times over JSON may be quoted in a string.
MAX_RULE_DEPTH = 64
MAX_QUOTING = 3
# Each try for a whole entry on a damaged line may read all of the line.
MAX_SALVAGE_TRIES = 64
# The engine returns once it holds this many rows, or this much text.
FULL_ROWS, FULL_BYTES = 4096, 1 << 20
# The longest key or word, and the most keys in a path.
MAX_WORD, MAX_PATH = 128, 8

# The fields of `Columns`. `value_start` and `value_end` are the place of the value alone. The rows
# of one message have the same number in `message`, and share their MESSAGE_FIELDS.
NUMBER_FIELDS = ("line", "byte_start", "byte_end", "value_start", "value_end", "message", "dropped")
ROW_FIELDS = ("kind", "value", "status", "reason", "origin", "canvas")
MESSAGE_FIELDS = (
    "file", "session", "message_id", "timestamp", "role", "tool", "model", "channel", "target",
    "outcome", "error", "call",
)  # fmt: skip
COLUMNS = NUMBER_FIELDS + ROW_FIELDS + MESSAGE_FIELDS

VERBS = (
    "set",  # `field` is the string or whole number at `path`, from here on down.
    "default",  # The same, unless an object around this one has said.
    "label",  # `field` is `label`.
    "remember",  # `field` is the value at `path` for the rest of the file, where nothing else says.
    "grammar",  # From here on down, text is read in the dialect `label`.
    "enter",  # Give the object at `path`, or each in a list, to `group`.
    "decode",  # The same for the JSON in the string at `path`.
    "open",  # Start a message with the fields so far. Its rows have the origin `label`.
    "text",  # Each string at `path` is a part of the message. Each object goes to `group`.
    "glue",  # Nothing stands between this message's parts.
    "scan",  # Make a row for each directive in the parts.
    "show",  # In place of `scan`: an event for each part, and one with the whole text.
    "source",  # Each string at `path` is a source. Each object goes to `group`.
    "fact",  # A row of the kind `label` holds the JSON at `path`, or each item of a list.
    "event",  # Tell the caller of the message and its rows so far, with the string at `path`.
)

# A rule fits if it has no REQUIRED step, or one of them fits. A GUARD that does not fit ends it.
REQUIRED, GUARD = 1, 2
# What does not fit here, and holds a marker, is reported.
EXPECTED = 4
# `decode`: broken JSON is a problem. Rows keep their place in the file.
VALID, TRACED = 8, 16
# `open`: by the narrower grammar of a tool's result.
TOOL = 32
# `event`: only if the message has rows. The engine returns after this line.
WITH_ROWS, PAUSE = 64, 128
# `text`: no line break between two such parts. Its tags do not count. Its directives have been
# taken out already, so its rows get the origin `leftover`.
JOINED, MUTED, LEFTOVER = 256, 512, 1024


class Test:
    """The value at `path` has one of `types`, and is one of `words` if there are any."""

    __slots__ = ("path", "types", "words", "any_case")

    def __init__(
        self, path: str, types: int, words: tuple[str, ...] = (), any_case: bool = False
    ) -> None:
        self.path = path.split(".")
        self.types = types
        self.words = words
        self.any_case = any_case


class Step:
    __slots__ = ("verb", "path", "field", "label", "group", "flags")

    def __init__(
        self,
        verb: str,
        path: str = "",
        *,
        field: str = "file",
        label: str = "",
        group: str = "",
        flags: int = 0,
    ) -> None:
        self.verb = verb
        self.path = path.split(".") if path else []
        self.field = field
        self.label = label
        self.group = group
        self.flags = flags


class Rule:
    __slots__ = ("tests", "steps")

    def __init__(self, *parts: Test | Step) -> None:
        self.tests = [part for part in parts if isinstance(part, Test)]
        self.steps = [part for part in parts if isinstance(part, Step)]


class Needle:
    """Raw bytes that make a line worth walking: `word`, in either case.

    After any spaces one of `then` must follow, and `key` must be the key before it, where these
    are given. The search goes by the four bytes from `anchor` on. A marker is the grammar's.
    """

    __slots__ = ("word", "then", "key", "anchor", "is_marker")

    def __init__(
        self,
        word: bytes,
        then: bytes = b"",
        key: bytes = b"",
        anchor: int = 0,
        is_marker: bool = False,
    ) -> None:
        self.word = word.lower()
        self.then = then.lower()
        self.key = key.lower()
        self.anchor = anchor
        self.is_marker = is_marker
