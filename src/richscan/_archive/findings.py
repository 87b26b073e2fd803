"""`lint` for a message in an archive: each finding with its place in the file."""

from __future__ import annotations

import richscan
from richscan._archive.messages import Message, as_str
from richscan._archive.results import Row
from richscan._options import Policy

# How much of the message's line is kept on each side of a finding.
_CONTEXT = 200


class Linter:
    """Rows of (file, line, column, reason, message, the text before, at and after the finding)."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def __call__(self, file: str, message: Message) -> list[Row]:
        if message.role != "assistant":
            return []
        text, entry, rows = message.text(), message.entry, []
        findings = sorted(richscan.lint(text, self._policy), key=lambda finding: finding.start)
        places = message.locate([(finding.start, finding.start) for finding in findings])
        for finding, place in zip(findings, places, strict=True):
            line, column = entry.line, 1
            if place is not None:
                line, column = entry.line_at(place[0]), entry.column_at(place[0])
            start, end = finding.start, min(finding.end, finding.start + _CONTEXT)
            before = as_str(text[max(start - _CONTEXT, 0) : start]).rpartition("\n")[2]
            found, cut, _ = as_str(text[start:end]).partition("\n")
            after = "" if cut else as_str(text[end : end + _CONTEXT]).partition("\n")[0]
            excerpt = (before.lstrip("\ufeff"), found.rstrip("\r"), after.rstrip("\r"))
            rows.append((file, line, column, str(finding.reason), finding.message, *excerpt))
        return rows
