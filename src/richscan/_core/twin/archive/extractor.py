"""From bytes to rows: the filter, one entry, what a damaged one still holds, and plain text."""

import re
from bisect import bisect_left
from json import JSONDecodeError
from typing import Any

import richscan._core.program as program
from richscan._core.primitives.text import Text, count_characters
from richscan._core.twin.archive.columns import Columns, Fields
from richscan._core.twin.archive.message import directives_in, hit_places, hit_row
from richscan._core.twin.archive.nodes import Node, Raw, skip_space, value_end
from richscan._core.twin.archive.plan import Plan
from richscan._core.twin.archive.rules import EVENT_PLACES, RECORD_PLACES, Interpreter
from richscan._core.twin.archive.strings import arrow_strings

_BOM = "\xef\xbb\xbf"
_NOT_SPACE = re.compile(rb"[^ \t\r\n]")
_OBJECT_START = re.compile(r'\{[ \t\r\n]*+"')
_LONGEST_TOKEN = len("-Infinity")


class Extractor:
    """Reads one file after another, and gathers `records` and events until they are taken.

    An event is what a rule tells, or a notice about the input: `invalid_json` (with the cause as
    its value and the character in `value_start`), `cr_lines`, `unfinished_line`, `too_deep`,
    `too_long`, `out_of_memory`, `unknown_shape`, `strays` or `empties`. The last two have their
    number in `value_start`. Strays are entries that hold a marker and fit no shape. Empties are the
    assistant's messages of a file in which none gave text, reasoning or a call.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._rules = Interpreter(plan)
        self.start_file("", False)

    @property
    def records(self) -> Columns:
        return self._rules.records

    @property
    def full(self) -> bool:
        """Whether `lines` will not go on before the records and the events are taken."""
        records, events = self._rules.records, self._rules.events
        rows = len(records) + len(events)
        text = records.size() + events.size() - 120 * rows
        return self._rules.paused or rows >= program.FULL_ROWS or text >= program.FULL_BYTES

    @property
    def understood(self) -> bool:
        """Whether one of the assistant's messages in this file gave text, reasoning or a call."""
        return self._rules.understood

    @property
    def has_events(self) -> bool:
        return len(self._rules.events) > 0

    def take_records(self) -> Columns:
        taken, self._rules.records = self._rules.records, Columns()
        return taken

    def take_events(self) -> Columns:
        taken, self._rules.events = self._rules.events, Columns()
        self._rules.paused = False
        return taken

    def start_file(self, name: str, resumed: bool) -> None:
        """A `resumed` file is read from its middle, so its first entries prove nothing."""
        self.line_feeds = 0
        self._probes = 0 if resumed else program.PROBES
        self._known = self._strange = False
        self._strays = self._first_stray = self._first_empty = 0
        self._rules.understood, self._rules.empties = False, 0
        self._rules.remembered = {"file": name}

    def end_file(self) -> None:
        if self._strange and not self._known:
            self._notice("unknown_shape", None)
        elif self._strays:
            self._notice("strays", self._first_stray, value_start=self._strays)
        if self._rules.empties and not self.understood:
            self._notice("empties", self._first_empty, value_start=self._rules.empties)

    def pass_line(self) -> None:
        self.line_feeds += 1

    def remember(self, field: str, value: str | None) -> None:
        """What holds for the rest of the file, where its entries do not say."""
        self._rules.remembered.pop(field, None)
        if value:
            self._rules.remembered[field] = value

    def remembered(self) -> dict[str, str]:
        return dict(self._rules.remembered)

    def lines(
        self,
        data: Raw,
        start: int,
        end: int,
        offset: int,
        check_last: bool,
        final: bool,
        row: int = 0,
    ) -> int:
        """Read whole lines until they end or the tables are full, and say how far that was.

        `offset` is the place of `data[0]` in the file. With `check_last`, the last line is read
        whatever it holds. The file ends with `final` lines. The lines in a database's `row` all
        have that number, and no places.
        """
        block, position, self._rules.paused = bytes(data[start:end]), 0, False
        picked = sorted(self._plan.needles_in(block)) if self._plan.filtered else []
        if check_last:
            picked.insert(len(picked), max(len(block.rstrip(b" \t\r\n")) - 1, 0))
        while position < len(block) and not self.full:
            if self._plan.filtered and not self._probes:
                index = bisect_left(picked, position)
                wanted = picked[index] if index < len(picked) else len(block)
            else:
                token = _NOT_SPACE.search(block, position)
                wanted = token.start() if token else len(block)
            self.line_feeds += 0 if row else block.count(b"\n", position, wanted)
            if wanted == len(block):
                return end
            first = block.rfind(b"\n", 0, wanted) + 1
            position = block.find(b"\n", wanted) + 1 or len(block)
            line, ended = block[first:position].removesuffix(b"\n"), block[position - 1] == 10
            place = None if row else offset + start + first
            self._read_entry(line, row or self.line_feeds + 1, place, final and not ended)
            self.line_feeds += ended and not row
        return start + position

    def files(self, pieces: list[Any]) -> int:
        """Read pieces of plain JSON Lines on disk straight through, and say how many that was.

        This only saves the native engine's threads from waiting for the GIL, so here it is none.
        """
        return 0

    def value(self, data: Raw, start: int, end: int, line: int, offset: int | None) -> None:
        """Read a database row, which the filter may pass over, or a value of a document."""
        raw, plan, self._rules.paused = bytes(data[start:end]), self._plan, False
        surely = not plan.filtered or b"\n" in raw or offset is not None or self._probes
        if surely or plan.holds_needle(raw):
            self._read_entry(raw, line, None if offset is None else offset + start, False)

    def stored_rows(self, rows: list[program.StoredRow], fields: tuple[str, ...]) -> int:
        """Read until the tables are full or a row has yet to be fetched, and say how many rows."""
        for index, (entry, position, values) in enumerate(rows):
            if not isinstance(entry, bytes):
                return index
            for field, value in zip(fields, values, strict=True):
                self.remember(field, value)
            self.value(entry, 0, len(entry), position, None)
            if self.full:
                return index + 1
        return len(rows)

    def text(self, data: Raw, line: int, offset: int) -> None:
        """Read plain text as one message of the assistant's."""
        raw, records = bytes(data), self._rules.records
        first, grammar = len(records), self._plan.grammars[""][0]
        records.add_message(self._rules.about({"role": "assistant"}))
        for hit in directives_in(raw, grammar):
            records.add(hit_row(hit, raw, grammar) | hit_places(hit) | {"origin": "text"})
        _place_rows(records.table[first:], RECORD_PLACES, raw, line, offset)

    def strings(self, buffers: list[Any], width: int, first: int, stop: int, shift: int) -> int:
        """Read an Arrow array's rows as `text` until the tables are full, and say how far that was.

        `width` is the size of an offset or a view. A record's line is its row's index plus `shift`.
        """
        records = self._rules.records
        for index, text in arrow_strings(buffers, width, first, stop):
            before = len(records)
            self.text(text, 0, 0)
            for row in records.table[before:]:
                row["line"] = index + shift
            if self.full:
                return index + 1
        return stop

    def _notice(self, kind: str, line: int | None, **fields: object) -> None:
        self._rules.events.add_message(self._rules.about({}))
        self._rules.events.add({"kind": kind, "line": line, **fields})

    def _read_entry(self, raw: bytes, line: int, offset: int | None, open_ended: bool) -> None:
        text, rules = raw.decode("latin-1"), self._rules
        start = skip_space(text, len(_BOM) * text.startswith(_BOM))
        if start == len(text):
            return
        if len(raw) > program.MAX_ENTRY:
            self._notice("too_long", line)
            return
        probing, rules.stray = self._probes > 0, False
        self._probes -= probing
        first_record, first_event = len(rules.records), len(rules.events)
        self._first_empty = self._first_empty if rules.empties else line
        try:
            whole = _whole_value(text, start)
            if isinstance(whole, Node):
                self._take_entry(whole, probing)
            elif open_ended and _is_unfinished(raw, start, whole):
                self._notice("unfinished_line", line)
                return
            else:
                self._salvage(text, start)
        except (JSONDecodeError, RecursionError) as error:
            del rules.records.table[first_record:], rules.events.table[first_event:]
            if isinstance(error, RecursionError):
                self._notice("too_deep", line)
            else:
                self._notice("invalid_json", line, value=error.msg.removesuffix(" at"))
            return
        _place_rows(rules.records.table[first_record:], RECORD_PLACES, raw, line, offset)
        _place_rows(rules.events.table[first_event:], EVENT_PLACES, raw, line, offset)
        if not isinstance(whole, Node):
            self._report_damage(raw, line, whole)
        elif rules.stray:
            self._first_stray = self._first_stray or line
            self._strays += 1

    def _take_entry(self, node: Node, probing: bool) -> None:
        if self._rules.take_entry(node):
            self._known, self._probes = True, 0
        elif probing:
            self._strange = True

    def _salvage(self, text: str, start: int) -> None:
        """Take each whole entry. An object inside a fragment has a comma or a bracket after it."""
        expected, tries = start, program.MAX_SALVAGE_TRIES
        while tries and (found := _OBJECT_START.search(text, start)):
            try:
                node = Node(text, found.start())
            except (JSONDecodeError, RecursionError):
                start, tries = found.start() + 1, tries - 1
                continue
            after = skip_space(text, node.end)
            if node.start == expected or not text.startswith((",", "]", "}"), after):
                self._take_entry(node, False)
                expected = skip_space(text, after + text.startswith(",", after))
            start = node.end

    def _report_damage(self, raw: bytes, line: int, error: JSONDecodeError) -> None:
        if error.msg == "Extra data" and raw[error.pos - 1] == ord("\r") and b"\n" not in raw:
            self._notice("cr_lines", line)
        else:
            cause = error.msg.removesuffix(" at")
            character = count_characters(Text(raw, len(raw), True), 0, error.pos) + 1
            self._notice("invalid_json", line, value=cause, value_start=character)


def _whole_value(text: str, start: int) -> Node | JSONDecodeError:
    try:
        node = Node(text, start)
    except JSONDecodeError as error:
        return error
    end = skip_space(text, node.end)
    return node if end == len(text) else JSONDecodeError("Extra data", text, end)


def _is_unfinished(raw: bytes, start: int, error: JSONDecodeError) -> bool:
    """An object that is still open where the file ends may yet be finished by its writer.

    Unless it broke off long before, when a later writer has gone on behind it.
    """
    at = error.pos - error.msg.startswith("Invalid \\u")
    at_end = error.msg.startswith("Unterminated") or len(raw) - at <= _LONGEST_TOKEN
    return at_end and raw[start] == ord("{") and value_end(raw, start, len(raw)) < 0


def _place_rows(
    rows: list[Fields], places: tuple[str, ...], raw: bytes, line: int, offset: int | None
) -> None:
    counted = 0
    for row in rows:
        if offset is not None:
            line += raw.count(b"\n", counted, row["line"]) - raw.count(b"\n", row["line"], counted)
            counted = row["line"]
        row["line"] = line
        for name in places:
            if row.get(name) is not None:
                row[name] = None if offset is None else offset + row[name]
