"""Records, replies, counts and findings for people to read.

Rows are laid out as they come, in fixed columns, so a table of any length starts at once.
Transcript text passes through `printable` and never through a markup parser.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import IO, TYPE_CHECKING, Any

from rich.cells import cell_len, chop_cells, set_cell_size

from richscan._archive.output.writers import Slice, printable
from richscan._model.reply_rows import REPLY_LISTS

if TYPE_CHECKING:  # It loads the parser of URLs.
    from richscan._archive.tools.count import Group, ReplyCounts

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _CYAN = "1", "2", "31", "32", "33", "36"
_STATUS_STYLES = {"accepted": _GREEN, "duplicate": _DIM, "unchecked": _YELLOW, "rejected": _RED}
_OUTCOME_STYLES = {"sent": _GREEN, "unknown": _YELLOW, "failed": _RED}
_LINE, _KIND, _STATUS, _TIME, _OUTCOME = 7, 16, 9, 19, 7
_VALUE_COLUMN = _LINE + _KIND + _STATUS + 6
_SHARES = ("reasoning", "markup", "no_answer", "leaked_call")
_NARROWEST = 60
_LONGEST_BAR = 50


class _Screen:
    """A file, with colours and a width if it is a terminal."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.is_terminal = file.isatty()
        self.encoding = sys.stdout.encoding if self.is_terminal else "utf-8"
        columns = os.get_terminal_size(file.fileno()).columns or 80 if self.is_terminal else 1 << 20
        self.width = max(columns, _NARROWEST)
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._colours = self.is_terminal and not plain

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colours and style and text else text

    def fold(self, indent: int, style: str, text: Any) -> list[str]:
        """The text as indented lines that fit the width. Empty text gives no lines."""
        pieces = chop_cells(printable(text), self.width - indent) if text else []
        return [" " * indent + self.paint(style, piece) for piece in pieces]

    def write(self, lines: list[str]) -> None:
        text = "".join(f"{line.rstrip(' ')}\n" for line in lines)
        self._file.write(text.encode(self.encoding, "backslashreplace"))
        self._file.flush()


def _write_rows(
    parts: Iterable[Slice],
    file: IO[bytes],
    header: str,
    fields: tuple[str, ...],
    lines_of: Callable[..., Iterable[str]],
) -> None:
    """Write rows under their file's name. `lines_of(screen, *fields)` gives one row's lines."""
    screen, current = _Screen(file), None
    for part in parts:
        lines = [screen.paint(_DIM, f"{'line':>{_LINE}}  {header}")] if current is None else []
        for name, line, *values in part.rows(("file", "line", *fields)):
            if name != current:
                lines += [""] * (current is not None) + [screen.paint(_BOLD, printable(name))]
                current = name
            first, *rest = lines_of(screen, *values)
            lines += (f"{line:>{_LINE}}  {first}", *rest)
        screen.write(lines)


def _write_records(parts: Iterable[Slice], file: IO[bytes]) -> None:
    header = f"{'kind':{_KIND}}  {'status':{_STATUS}}  value"
    fields = ("kind", "value", "status", "reason", "origin", "tool", "outcome")
    _write_rows(parts, file, header, fields, _record_lines)


def _record_lines(screen: _Screen, *values: Any) -> Iterator[str]:
    """A long value is folded, never cut."""
    kind, value, status, reason, origin, tool, outcome = values
    notes = [note for note in (reason, origin != "text" and origin, tool, outcome) if note]
    note = f"({printable(', '.join(notes))})" if notes else ""
    folded = chop_cells(printable(value or ""), screen.width - _VALUE_COLUMN) or [""]
    if note and _VALUE_COLUMN + cell_len(f"{folded[-1]} {note}") > screen.width:
        folded.append("")
    folded[-1] += (" " if folded[-1] else "") + screen.paint(_RED if reason else _DIM, note)
    shown = screen.paint(_STATUS_STYLES[status], f"{status:{_STATUS}}")
    yield f"{kind:{_KIND}}  {shown}  {folded[0]}"
    yield from (" " * _VALUE_COLUMN + rest for rest in folded[1:])


def _write_sends(parts: Iterable[Slice], file: IO[bytes]) -> None:
    header = f"{'time (UTC)':{_TIME}}  {'outcome':{_OUTCOME}}  source"
    fields = ("timestamp", "outcome", "value", "channel", "target", "model", "reason", "error")
    _write_rows(parts, file, header, fields, _send_lines)


def _send_lines(screen: _Screen, *values: Any) -> Iterator[str]:
    time, outcome, value, channel, target, model, reason, error = values
    indent = _LINE + _TIME + _OUTCOME + 6
    shown = screen.paint(_OUTCOME_STYLES.get(outcome, _DIM), f"{outcome or '-':{_OUTCOME}}")
    first, *rest = screen.fold(indent, "", value) or [""]
    yield f"{_when(time)}  {shown}  {first[indent:]}"
    whom = " ".join(filter(None, (channel, target)))
    route = ", ".join(filter(None, (whom and f"to {whom}", model and f"by {model}")))
    yield from rest + screen.fold(indent, _DIM, route)
    yield from screen.fold(indent, _RED, reason and f"refused: {reason}")
    yield from screen.fold(indent, _RED, error)


def _write_replies(parts: Iterable[Slice], file: IO[bytes]) -> None:
    fields = ("timestamp", "model", "text", "reasoning", "silent", "leaked", *REPLY_LISTS)
    _write_rows(parts, file, f"{'time (UTC)':{_TIME}}  model", fields, _reply_lines)


def _reply_lines(screen: _Screen, *values: Any) -> Iterator[str]:
    time, model, text, reasoning, silent, leaked, *lists = values
    yield f"{_when(time)}  {screen.paint(_CYAN, printable(model or '-'))}"
    for style, lines in ((_DIM, reasoning and f"reasoning: {reasoning}"), ("", text)):
        for line in lines.split("\n") if lines else ():
            yield from screen.fold(_LINE + 2, style, line) or [""]
    notes = [
        f"{name}: {', '.join(items)}"
        for name, items in zip(REPLY_LISTS, map(json.loads, lists), strict=True)
        if items
    ]
    notes += ["silent"] * (silent == "true") + ["hidden text leaked"] * (leaked == "true")
    yield from screen.fold(_LINE + 2, _YELLOW, notes and f"({'; '.join(notes)})")


def _when(time: str | None) -> str:
    return f"{time[:_TIME].replace('T', ' ') if time else '-':{_TIME}}"


TABLES = {"directive": _write_records, "attachment": _write_sends, "reply": _write_replies}


def write_reply_counts(
    keys: tuple[str, ...], items: list[tuple[Group, ReplyCounts]], file: IO[bytes]
) -> None:
    screen = _Screen(file)
    table: list[tuple[str, ...]] = [("replies", *_SHARES, "leaked")]
    for _, n in items:
        shares = [f"{x:,} ({x / n.replies:.1%})" for x in attrgetter(*_SHARES)(n)]
        leaked = f"{n.leaked:,} of {n.mirrored:,}" if n.mirrored else "-"
        table.append((f"{n.replies:,}", *shares, leaked))
    labels = _align([keys, *(group for group, _ in items)])
    width, widths = max(map(cell_len, labels)), [max(map(len, c)) for c in zip(*table, strict=True)]
    header, *lines = (
        "  ".join([set_cell_size(label, width), *map(str.rjust, row, widths)])
        for label, row in zip(labels, table, strict=True)
    )
    screen.write([screen.paint(_BOLD, header), *lines])


def write_counts(
    groupings: list[tuple[str, ...]], counts: list[list[tuple[Group, int]]], file: IO[bytes]
) -> None:
    screen = _Screen(file)
    sections = [
        (_align([keys, *(group for group, _ in items)]), [count for _, count in items])
        for keys, items in zip(groupings, counts, strict=True)
        if items
    ]
    digits = max([len("count"), *(len(f"{max(numbers):,}") for _, numbers in sections)])
    widest = max((cell_len(label) for labels, _ in sections for label in labels), default=0)
    # A label that is too wide for a bar to fit beside it is shown whole, on a line of its own.
    width = min(widest, screen.width - digits - 14)
    room = min(screen.width - width - digits - 4, _LONGEST_BAR) if screen.is_terminal else 0
    block = "█" if screen.encoding.lower().startswith("utf") else "#"
    lines: list[str] = []
    for (title, *labels), numbers in sections:
        title += " " * (width - len(title))
        lines += [""] * bool(lines) + [screen.paint(_BOLD, f"{title}  {'count':>{digits}}")]
        most = max(numbers)
        for label, number in zip(labels, numbers, strict=True):
            if cell_len(label) > width:
                lines.append(label)
                label = ""
            bar = screen.paint(_CYAN, block * -(-room * number // most))
            lines.append(f"{set_cell_size(label, width)}  {number:>{digits},}  {bar}")
    screen.write(lines)


def _align(groups: list[Group]) -> list[str]:
    cells = [[printable("-" if name is None else str(name)) for name in group] for group in groups]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]


def write_findings(batches: Iterable[list[Any]], file: IO[bytes]) -> None:
    """`file:line:column: reason message`; on a terminal also the message's line, with a caret."""
    screen = _Screen(file)
    for batch in batches:
        lines = []
        for item in batch:
            place = screen.paint(_BOLD, f"{printable(item.file)}:{item.line}:{item.column}:")
            lines.append(f"{place} {screen.paint(_RED, item.reason)} {printable(item.message)}")
            if screen.is_terminal:
                lines += _underline(screen, *map(printable, (item.before, item.found, item.after)))
        screen.write(lines)


def _underline(screen: _Screen, before: str, found: str, after: str) -> list[str]:
    room = screen.width - 4
    if cell_len(before + found) > room and cell_len(before) > room // 3:
        before = "..." + chop_cells(before[::-1], room // 3)[0][::-1]
    shown = before + found + after
    if cell_len(shown) > room:
        shown = set_cell_size(shown, room - 3) + "..."
    carets = "^" * max(min(cell_len(found), room - cell_len(before)), 1)
    return [f"    {shown}", f"    {' ' * cell_len(before)}{screen.paint(_RED, carets)}"]
