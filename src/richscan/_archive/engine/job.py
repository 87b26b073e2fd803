"""What a run is asked for, and how its work and its results are divided.

A `Job` holds the options. The input is cut into `Task`s, each of whole files or of one `Piece` of a
large file. A worker reads a task and hands back `Batch`es of results.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.selection import LeftOut, Selection
from richscan._archive.shapes.custom import Shape
from richscan._archive.shapes.words import HERMES, OPENCLAW
from richscan._core.backend import core
from richscan._core.program import COLUMNS
from richscan._grammar.dialect import AUTO, Dialect
from richscan._model.records import Problem
from richscan._policy.policy import Policy, for_listing


@dataclass(slots=True)
class Job:
    """The same for every task of a run."""

    policy: Policy
    strict: bool = False
    shapes: tuple[Shape, ...] = ()
    tool_calls: bool = False
    # Tools that are not trusted, and whose results are read all the same, so as to be counted.
    counted_tools: frozenset[str] = frozenset()
    # Read OpenClaw's and Hermes's stores each in its own dialect, even if the policy names one.
    own_dialects: bool = False
    # In place of records, the events `message` and `part` give each reply's text. With `words`,
    # only if it holds one of them, in either case, or anything that `parse` takes out.
    texts: bool = False
    words: tuple[str, ...] = ()
    # If a text opens with this, only the rest of the text is searched for `words`.
    harmless: str = ""
    # In place of records, a row for each reply.
    replies: bool = False
    reasoning: bool = False
    selection: Selection = field(default_factory=Selection)
    # How many threads one input may keep busy.
    threads: int = 1
    # The names of the input files that a database may hold a copy of.
    archive_names: frozenset[str] = frozenset()
    # For the stores that are not read by `policy`.
    policies: dict[str, Policy] = field(init=False)

    def __post_init__(self) -> None:
        self.policy = policy = for_listing(self.policy)
        stores = (OPENCLAW, HERMES) if self.own_dialects or policy.dialect.auto else ()
        self.policies = {
            store: replace(policy, dialect=_dialect_of(store, policy.dialect)) for store in stores
        }

    def policy_for(self, store: str | None) -> Policy:
        return self.policies.get(store or "", self.policy)

    @property
    def wants_records(self) -> bool:
        return not (self.texts or self.replies)

    @property
    def filtered(self) -> bool:
        """Whether a line without a needle is passed over."""
        return self.wants_records and not self.strict


def _dialect_of(store: str, given: Dialect) -> Dialect:
    """The store's dialect plus the caller's own tags. The default is OpenClaw's already."""
    if given.auto and store == OPENCLAW:
        return given
    extra = set(given.tags) - set(AUTO.tags if given.auto else ())
    tags = {tag.lower(): tag for tag in (*extra, *Dialect.named(store).tags)}
    return Dialect.named(store, tags=tags.values())


class Executor(Protocol):
    """What is used of a `concurrent.futures.Executor`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


class Piece(NamedTuple):
    """The lines of a file that start from `start` up to `stop`. The last piece has no `stop`."""

    file: InputFile
    start: int = 0
    stop: int | None = None

    @property
    def is_whole(self) -> bool:
        return not self.start and self.stop is None


# Whole files, or one piece of a file.
Task = list[Piece]


class Event(NamedTuple):
    """What the extractor tells beside its records. The twin's `Extractor` lists the notices.

    Which of the fields are null depends on the kind. So does the meaning of `value_start` and
    `value_end`, which are best read through the properties below.
    """

    kind: str
    value: Any
    line: Any
    byte_start: Any
    byte_end: Any
    value_start: Any
    value_end: Any
    file: str
    session: Any
    tool: Any
    call: Any
    channel: Any
    target: Any
    outcome: Any
    error: Any
    store: Any

    @property
    def records(self) -> range:
        """For a message's event: the indices of its records."""
        return range(self.value_start, self.value_end)

    @property
    def first_record(self) -> Any:
        """For the event `message`: the index of the first record that the message gives."""
        return self.value_start

    @property
    def start_in_text(self) -> Any:
        """For the event `part`: the byte at which it starts in the message's text."""
        return self.value_start

    @property
    def number(self) -> Any:
        """For a notice: how many entries are meant, or the character at which JSON breaks."""
        return self.value_start


class UnknownEntries(NamedTuple):
    """Entries of a file that were not understood: the line of the first, and how many.

    `kind` is `strays` or `empties`, as the twin's `Extractor` defines them.
    """

    kind: str
    file: str
    line: int
    entries: int


class Version(NamedTuple):
    """What a file was like when a piece of it was read."""

    size: int
    modified: int
    # Bytes that appending cannot change.
    sample: bytes

    def follows(self, earlier: "Version") -> bool:
        """Whether the file is as it was `earlier`, or has only grown since."""
        untouched = (self.size, self.modified) == (earlier.size, earlier.modified)
        return self.sample == earlier.sample and (untouched or self.size > earlier.size)


@dataclass(eq=False)
class Batch:
    """Results in input order. Those of a piece count their lines from its start, until joined."""

    records: core.Columns = field(default_factory=core.Columns)
    # What a tool makes in place of records, such as findings or changes.
    rows: list[Any] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    unknown: list[UnknownEntries] = field(default_factory=list)
    # The messages that their store may write again under the same ID.
    rewritable: list[Event] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    # The roles that were met in a caller's shapes, each with a file.
    speakers: dict[str, str] = field(default_factory=dict)
    # How many attachments each of the job's `counted_tools` gave.
    counted: Counter[str] = field(default_factory=Counter)
    # How many bytes of input were read for it.
    size: int = 0
    # The file that is not finished yet, so that a later batch has more of it.
    open_file: str | None = None
    # For a piece of a file: the file's name and version. The piece's last batch also has the
    # extractor's state, which the following pieces need.
    split_file: str | None = None
    version: Version | None = None
    line_feeds: int = 0
    remembered: dict[str, str] = field(default_factory=dict)
    understood: bool = False

    def weight(self) -> int:
        """About the bytes that it holds, by which workers know how far they may run ahead."""
        items = (
            self.rows,
            self.problems,
            self.events,
            self.unknown,
            self.rewritable,
            self.left_out,
        )
        texts = sum(len(event.value or "") for event in self.events)
        return self.records.size() + texts + 1024 * sum(map(len, items))

    def __getstate__(self) -> dict[str, Any]:
        """Plain rows, since the two ends of a cluster may have different backends."""
        return vars(self) | {"records": self.records.rows(COLUMNS, 0, len(self.records))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, records=core.Columns())
        self.records.extend(state["records"])


def rows_of(records: core.Columns, fields: tuple[str, ...], first: int, stop: int) -> Iterator[Any]:
    """In runs, so that a message with very many directives is never all in Python at once."""
    for start in range(first, stop, 1024):
        yield from records.rows(fields, start, min(start + 1024, stop))
