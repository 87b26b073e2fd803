"""Records, counts and findings for people to read.

Rows are laid out as they come, in fixed columns, so a table of any length starts at once.
Transcript text passes through `printable` and never through a markup parser.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import IO

from rich.cells import cell_len, chop_cells, set_cell_size

from richscan._archive.engine.job import Batch
from richscan._archive.output.stats import Group
from richscan._archive.output.writers import Slice, printable

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _CYAN = "1", "2", "31", "32", "33", "36"
_STATUS_STYLES = {"accepted": _GREEN, "duplicate": _DIM, "unchecked": _YELLOW, "rejected": _RED}
_OUTCOME_STYLES = {"sent": _GREEN, "unknown": _YELLOW, "failed": _RED}
_LINE, _KIND, _STATUS, _TIME, _OUTCOME = 7, 16, 9, 19, 7
_VALUE_COLUMN = _LINE + _KIND + _STATUS + 6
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
        return f"\x1b[{style}m{text}\x1b[0m" if self._colours and text else text

    def write(self, lines: list[str]) -> None:
        text = "".join(f"{line.rstrip(' ')}\n" for line in lines)
        self._file.write(text.encode(self.encoding, "backslashreplace"))
        self._file.flush()


def write_table(parts: Iterable[Slice], file: IO[bytes]) -> None:
    """Each file's name, then its records. A long value is folded, never cut."""
    screen, current = _Screen(file), None
    header = f"{'line':>{_LINE}}  {'kind':{_KIND}}  {'status':{_STATUS}}  value"
    indent = " " * _VALUE_COLUMN
    fields = ("file", "line", "kind", "value", "status", "reason", "origin", "tool", "outcome")
    for part in parts:
        lines = [screen.paint(_DIM, header)] if current is None else []
        for name, line, kind, value, status, reason, origin, tool, outcome in part.rows(fields):
            if name != current:
                lines += [""] * (current is not None) + [screen.paint(_BOLD, printable(name))]
                current = name
            notes = [note for note in (reason, origin != "text" and origin, tool, outcome) if note]
            note = f"({printable(', '.join(notes))})" if notes else ""
            folded = chop_cells(printable(value or ""), screen.width - _VALUE_COLUMN) or [""]
            if note and _VALUE_COLUMN + cell_len(f"{folded[-1]} {note}") > screen.width:
                folded.append("")
            folded[-1] += (" " if folded[-1] else "") + screen.paint(_RED if reason else _DIM, note)
            shown = screen.paint(_STATUS_STYLES[status], f"{status:{_STATUS}}")
            lines.append(f"{line:>{_LINE}}  {kind:{_KIND}}  {shown}  {folded[0]}")
            lines += [indent + rest for rest in folded[1:]]
        screen.write(lines)


def write_sends(parts: Iterable[Slice], file: IO[bytes]) -> None:
    """Each file's name, then for each send its time, outcome and source, and the rest below."""
    screen, current = _Screen(file), None
    header = f"{'line':>{_LINE}}  {'time (UTC)':{_TIME}}  {'outcome':{_OUTCOME}}  source"
    indent = " " * (_LINE + _TIME + _OUTCOME + 6)
    room = screen.width - len(indent)
    fields = (
        "file", "line", "timestamp", "outcome", "value", "channel", "target", "model", "reason",
        "error",
    )  # fmt: skip
    for part in parts:
        lines = [screen.paint(_DIM, header)] if current is None else []
        for name, line, time, outcome, value, *about in part.rows(fields):
            channel, target, model, reason, error = about
            if name != current:
                lines += [""] * (current is not None) + [screen.paint(_BOLD, printable(name))]
                current = name
            when = time[:_TIME].replace("T", " ") if time else "-"
            shown = screen.paint(_OUTCOME_STYLES.get(outcome, _DIM), f"{outcome or '-':{_OUTCOME}}")
            first, *rest = chop_cells(printable(value or ""), room) or [""]
            lines.append(f"{line:>{_LINE}}  {when:{_TIME}}  {shown}  {first}")
            lines += [indent + piece for piece in rest]
            whom = " ".join(filter(None, (channel, target)))
            route = ", ".join(filter(None, (whom and f"to {whom}", model and f"by {model}")))
            for style, note in (
                (_DIM, route),
                (_RED, reason and f"refused: {reason}"),
                (_RED, error),
            ):
                pieces = chop_cells(printable(note), room) if note else []
                lines += [indent + screen.paint(style, piece) for piece in pieces]
        screen.write(lines)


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
    cells = [[printable(name or "-") for name in group] for group in groups]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]


def write_findings(batches: Iterable[Batch], file: IO[bytes]) -> None:
    """`file:line:column: reason message`; on a terminal also the message's line, with a caret."""
    screen = _Screen(file)
    for batch in batches:
        lines = []
        for name, line, column, reason, message, *excerpt in batch.rows:
            place = screen.paint(_BOLD, f"{printable(name)}:{line}:{column}:")
            lines.append(f"{place} {screen.paint(_RED, reason)} {printable(message)}")
            if screen.is_terminal:
                lines += _underline(screen, *map(printable, excerpt))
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
