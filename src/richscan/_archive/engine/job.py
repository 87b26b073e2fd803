"""What a run is asked for, and the parcels in which its work and its results travel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.selection import LeftOut, Selection
from richscan._core.backend import core
from richscan._core.program import COLUMNS
from richscan._model.records import Problem
from richscan._policy.policy import Policy

if TYPE_CHECKING:
    from richscan._archive.shapes.custom import Shape


class Job:
    """The same for every task of a run."""

    def __init__(
        self,
        policy: Policy,
        *,
        strict: bool = False,
        shapes: tuple[Shape, ...] = (),
        tool_calls: bool = False,
        own_dialects: bool = False,
        texts: bool = False,
    ) -> None:
        self.policy = policy
        self.strict = strict
        self.shapes = shapes
        self.tool_calls = tool_calls
        self.own_dialects = own_dialects
        # In place of records, the events `message` and `part` give each reply's text.
        self.texts = texts
        self.selection = Selection()
        # How many threads one input may keep busy.
        self.threads = 1
        # The names of the input files that a database may hold a copy of.
        self.archive_names: frozenset[str] = frozenset()


class Piece:
    """The lines of a file that start from `start` up to `stop`. The last piece has no `stop`."""

    __slots__ = ("file", "start", "stop")

    def __init__(self, file: InputFile, start: int = 0, stop: int | None = None) -> None:
        self.file = file
        self.start = start
        self.stop = stop

    @property
    def is_whole(self) -> bool:
        return not self.start and self.stop is None


# Whole files, or one piece of a file.
Task = list[Piece]


class Event:
    """What the extractor tells beside its records. The twin's `Extractor` lists the notices."""

    __slots__ = (
        "kind", "value", "line", "byte_start", "byte_end", "value_start", "value_end", "file",
        "session", "tool", "call", "channel", "target", "outcome", "error",
    )  # fmt: skip

    def __init__(self, row: tuple[Any, ...]) -> None:
        (
            self.kind, self.value, self.line, self.byte_start, self.byte_end, self.value_start,
            self.value_end, self.file, self.session, self.tool, self.call, self.channel,
            self.target, self.outcome, self.error,
        ) = row  # fmt: skip

    @property
    def records(self) -> range:
        """For a message's event: the indices of its records."""
        return range(self.value_start, self.value_end)

    @property
    def number(self) -> Any:
        """For a notice: how many strays there are, or the character at which JSON breaks."""
        return self.value_start


class Strays:
    """Entries that hold a marker and fit no shape: the line of the first, and how many."""

    __slots__ = ("file", "line", "count")

    def __init__(self, file: str, line: int, count: int) -> None:
        self.file = file
        self.line = line
        self.count = count


class Version:
    """What a file was like when a piece of it was read."""

    __slots__ = ("size", "modified", "sample")

    def __init__(self, size: int, modified: int, sample: bytes) -> None:
        self.size = size
        self.modified = modified
        # Bytes that appending cannot change.
        self.sample = sample

    def follows(self, earlier: Version) -> bool:
        """Whether this is the same content, or that with more lines."""
        untouched = (self.size, self.modified) == (earlier.size, earlier.modified)
        return self.sample == earlier.sample and (untouched or self.size > earlier.size)


class Batch:
    """Results in input order. Those of a piece count their lines from its start, until joined."""

    def __init__(self, records: core.Columns | None = None) -> None:
        self.records = core.Columns() if records is None else records
        # What a tool makes in place of records, such as findings or changes.
        self.rows: list[Any] = []
        self.problems: list[Problem] = []
        self.events: list[Event] = []
        self.strays: list[Strays] = []
        self.left_out: list[LeftOut] = []
        # How many bytes of input were read for it.
        self.size = 0
        # The file that a later batch goes on with.
        self.open_file: str | None = None
        # For a piece: its file, and how that was. Its last batch also has what the next must know.
        self.split_file: str | None = None
        self.version: Version | None = None
        self.line_feeds = 0
        self.remembered: dict[str, str] = {}

    def weight(self) -> int:
        """About the bytes that it holds, by which workers know how far they may run ahead."""
        items = (self.rows, self.problems, self.events, self.strays, self.left_out)
        texts = sum(len(event.value or "") for event in self.events)
        return self.records.size() + texts + 1024 * sum(map(len, items))

    def __getstate__(self) -> dict[str, Any]:
        """Plain rows, since the two ends of a cluster may have different backends."""
        return vars(self) | {"records": self.records.rows(COLUMNS, 0, len(self.records))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, records=core.Columns())
        self.records.extend(state["records"])
