"""The language in which the archive engine is told where JSON keeps its messages.

A program is a set of named groups of rules. The engine gives a JSON object to a group, and the
first rule whose tests hold and whose steps fit takes it. Both backends run the same `Program`, and
neither knows any field's name. The extension takes every number below from here, by name.

An entry is one line of JSON Lines, one object of a document or one row of a database. A part is one
of the strings that make up a message's text. A text is plain if `parse` would leave it as it is.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple

MISSING, NULL, FALSE, TRUE, NUMBER, STRING, LIST, OBJECT = (1 << n for n in range(8))

# The longest line, JSON value or database row. It bounds the memory that one input can claim.
MAX_ENTRY = 256 << 20
# A file in which so many first entries all fit no rule is taken for no transcript.
PROBES = 100
# How deep rules may go, and how many times over JSON may be quoted in a string.
MAX_RULE_DEPTH = 64
MAX_QUOTING = 3
# Each try for a whole entry on a damaged line may read all of the line.
MAX_SALVAGE_TRIES = 64
# The engine returns once it holds this many rows, or this much text.
FULL_ROWS, FULL_BYTES = 4096, 1 << 20
# The longest key or word, the most keys in a path, and the most in a program.
MAX_WORD, MAX_PATH, MAX_KEYS = 128, 8, 1000

# The fields of `Columns`. `value_start` and `value_end` are the place of the value alone. The rows
# of one message have the same number in `message`, and share their MESSAGE_FIELDS.
PLACES = ("line", "byte_start", "byte_end", "value_start", "value_end")
NUMBER_FIELDS = (*PLACES, "message", "dropped")
_JSON_IN_ROWS = ("canvas", "silent", "media", "rejected", "markup", "leaked")
JSON_FIELDS = (*_JSON_IN_ROWS, "tool_calls")
# `note` is a tool's own: lint keeps there which findings belong to the row. A line may give a
# million rows, so what a message has only once belongs in MESSAGE_FIELDS.
ROW_FIELDS = (
    "kind", "value", "status", "reason", "origin", "text", "reasoning", "note", *_JSON_IN_ROWS,
)  # fmt: skip
# `store` names the program that wrote the message, and picks its grammar. `follows` is what stands
# before it, where a store gives it neither an ID nor a time.
MESSAGE_FIELDS = (
    "file", "session", "message_id", "timestamp", "role", "tool", "model", "channel", "target",
    "outcome", "error", "call", "store", "follows", "tool_calls",
)  # fmt: skip
COLUMNS = NUMBER_FIELDS + ROW_FIELDS + MESSAGE_FIELDS


class Verb(IntEnum):
    """The first four only note a field."""

    SET = auto()  # `field` is the string or whole number at `path`, from here on down.
    DEFAULT = auto()  # The same, unless an object around this one has said.
    LABEL = auto()  # `field` is `label`.
    REMEMBER = auto()  # For the rest of the file, `field` is `label` or the value at `path`.
    ENTER = auto()  # Give the object at `path`, or each in a list, to `group`.
    DECODE = auto()  # The same for the JSON in the string at `path`.
    OPEN = auto()  # Start a message with the fields so far. Its rows have the origin `label`.
    TEXT = auto()  # Each string at `path` is a part of the message. Each object goes to `group`.
    GLUE = auto()  # Nothing stands between this message's parts.
    BREAK = auto()  # The next part starts a line, even if it is JOINED.
    SCAN = auto()  # Make a row for each directive in the parts.
    # Make a row of the kind `label` with the text, and with a status if the text is plain. With a
    # `group`, a message without text is given to that group, and counts as empty unless excused.
    KEEP = auto()
    EXCUSE = auto()  # The message is rightly without text.
    SHOW = auto()  # An event with the whole text, and one for each part.
    SOURCE = auto()  # Each string at `path` is a source. Each object goes to `group`.
    FACT = auto()  # A row of the kind `label` holds the JSON at `path`, or each item of a list.
    EVENT = auto()  # Tell the caller of the message and its rows so far, with the string at `path`.


# Flags of a step, each with the verbs that heed it. A part keeps the first three, in its low bits.
# TEXT. JOINED: no line break stands between two such parts. MUTED: the part's tags do not count.
# LEFTOVER: its directives have been taken out already, so its rows get the origin `leftover`.
JOINED, MUTED, LEFTOVER = 1, 2, 4
# A rule fits if it has no REQUIRED step, or one of them fits. A GUARD that does not fit ends it.
REQUIRED, GUARD = 8, 16
# A value that fits no rule here, and holds a marker, is reported as a stray.
EXPECTED = 32
# DECODE. VALID: broken JSON is a problem. TRACED: rows keep their place in the file.
VALID, TRACED = 64, 128
# OPEN: read the message by the narrower grammar of a tool's result.
TOOL = 256
# EVENT. WITH_ROWS: only if the message has rows. PAUSE: the engine returns after this line.
WITH_ROWS, PAUSE = 512, 1024
# ENTER: an object stands for the list of its values.
VALUES = 2048
# TEXT: only if the message has no part yet.
FALLBACK = 4096
# KEEP, SHOW: pass over a text that is plain and holds no needle. If it opens with the program's
# `harmless`, only the rest is looked at.
PICKY = 8192
# EXCUSE: the message holds something else that is known, so the file's shape is understood.
UNDERSTOOD = 16384
# FACT: not if the last row has the same kind.
ONCE = 32768

Path = tuple[bytes, ...]


class Test(NamedTuple):
    """The value at `path` has one of `types`, and is one of `words` if there are any.

    With `any_case` the words are in lower case. A `prefix` need only start the value.
    """

    path: Path
    types: int
    words: tuple[bytes, ...] = ()
    any_case: bool = False
    prefix: bool = False


class ShapeStep(NamedTuple):
    verb: Verb
    path: Path = ()
    field: str = "file"
    label: str = ""
    group: str = ""
    flags: int = 0


class ShapeRule:
    def __init__(self, *parts: Test | ShapeStep) -> None:
        self.tests = [part for part in parts if isinstance(part, Test)]
        self.steps = [part for part in parts if isinstance(part, ShapeStep)]


Groups = dict[str, list[ShapeRule]]


class Needle(NamedTuple):
    """Raw bytes that make a line worth walking: `word`, which is in lower case, in either.

    After any spaces one of `then` must follow, and `key` must be the key before it, where these
    are given. The search goes by the four bytes from `anchor` on. A marker belongs to the text.
    With `capital`, the second of the four is in upper case.
    """

    word: bytes
    then: bytes = b""
    key: bytes = b""
    anchor: int = 0
    is_marker: bool = False
    capital: bool = False

    @property
    def window(self) -> bytes:
        return self.word[self.anchor : self.anchor + 4]


# A database's row: its entry of JSON, or a function that fetches a long one; its position in its
# table, which records give as their line; and the values of some MESSAGE_FIELDS, which count where
# the entry has none.
StoredRow = tuple[bytes | Callable[[], bytes | bytearray], int, tuple[str | None, ...]]


class Program:
    """Rules, checked and numbered. The first group takes the entries.

    `grammars` has that of a reply and that of a tool's result for each store, and first for all
    else. If `filtered`, only lines with a needle are read.
    """

    def __init__(
        self,
        groups: Groups,
        needles: list[Needle],
        grammars: dict[str, tuple[Any, Any]],
        filtered: bool,
        harmless: bytes,
    ) -> None:
        self.groups = groups
        self.needles = needles
        self.grammars = grammars
        self.filtered = filtered
        self.harmless = harmless
        self.group_numbers = {"": -1} | {name: number for number, name in enumerate(groups)}
        keys = dict.fromkeys(key for path in self._paths() for key in path)
        if len(keys) > MAX_KEYS:
            raise ValueError("the shapes have too many keys")
        # An object's keys are summed up in one word, which rules out most rules at a glance.
        self.key_bits = {key: 1 << number % 64 for number, key in enumerate(keys)}
        self.buckets = _buckets(needles)

    def _paths(self) -> Iterator[Path]:
        for rules in self.groups.values():
            for rule in rules:
                yield from (test.path for test in rule.tests)
                yield from (step.path for step in rule.steps)

    def needed_bits(self, rule: ShapeRule) -> int:
        """Of the keys without which the rule's tests cannot hold."""
        return sum({self.key_bits[t.path[0]] for t in rule.tests if not t.types & MISSING})


def _buckets(needles: list[Needle]) -> list[int]:
    """Each needle's bucket of the filter's eight. A bucket passes any mix of its needles' bytes.

    Needles with a rare byte in the same place mix with little harm. The others get a bucket each,
    as far as that goes.
    """
    kinds = [_kind_of(needle) for needle in needles]
    loners = list(dict.fromkeys(kind for kind in kinds if isinstance(kind, bytes)))
    mixers = list(dict.fromkeys(kind for kind in kinds if isinstance(kind, str)))
    own = min(len(loners), 5)
    buckets: dict[str | bytes, int] = {kind: n % own for n, kind in enumerate(loners)}
    buckets |= {kind: 7 - n % (8 - own) for n, kind in enumerate(mixers)}
    return [buckets[kind] for kind in kinds]


def _kind_of(needle: Needle) -> str | bytes:
    first, second, third = map(chr, needle.window.ljust(3)[:3])
    if needle.capital:
        return "camel case"
    if second in "_[":
        return second
    if first in "\\[" and third != " ":
        return "escape or bracket"
    if first == '"':
        return "quote and e" if third == "e" else "quote"
    return needle.window
