"""What the report's figures leave out. Its reader does not see the run's warnings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from richscan._archive.inputs.selection import LeftOut
from richscan._archive.output.writers import counted
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# A problem's own message may hold a file's name or a part of its content, so it is not shown.
_IN_WORDS = {
    ProblemReason.NOT_FOUND: "not found",
    ProblemReason.UNREADABLE: "could not be read",
    ProblemReason.LOCKED: "locked by another program",
    ProblemReason.OUT_OF_MEMORY: "too large for the memory",
    ProblemReason.INVALID_JSON: "lines that are not valid JSON",
    ProblemReason.INVALID_ROW: "broken rows",
    ProblemReason.TOO_DEEP: "entries that are nested too deeply",
    ProblemReason.TOO_LONG: "entries that are too long",
    ProblemReason.CUT_OFF: "cut off before the end",
    ProblemReason.CHANGED: "changed while the report was made",
    ProblemReason.NOT_UTF8: "not in UTF-8",
    ProblemReason.UNSUPPORTED: "in a format that richscan does not read",
    ProblemReason.UNKNOWN_SHAPE: "no known kind of transcript",
    ProblemReason.UNKNOWN_ENTRIES: "entries that were not understood",
    ProblemReason.UNFINISHED_LINE: "an unfinished last line",
    ProblemReason.NOT_READ: "parts that may hold messages and were not read",
    ProblemReason.LONE_CR: "lines that end in a lone carriage return",
    ProblemReason.NO_TRANSCRIPTS: "a folder with no transcripts",
}


def on_problems(problems: Iterable[Problem]) -> Iterator[str]:
    files: defaultdict[ProblemReason, set[str]] = defaultdict(set)
    for problem in problems:
        files[problem.reason].add(problem.file)
    for reason in ProblemReason:
        if reason in files and reason is not ProblemReason.UNDATED:
            words = _IN_WORDS.get(reason, reason.replace("_", " "))
            yield f"Not counted, in {counted(len(files[reason]), 'input')}: {words}."


def on_skipped(left_out: Iterable[LeftOut]) -> Iterator[str]:
    # An earlier copy of this page is no part of the archive.
    causes = Counter(file.why for file in left_out if file.why != "the output")
    if causes:
        listed = "; ".join(f"{why} ({number:,})" for why, number in causes.most_common())
        yield f"Files and folders of the archive that were skipped: {listed}."


def undated_among(problems: Iterable[Problem]) -> int:
    """How many rows a period left out for having no time. Only the warning tells the number."""
    messages = (item.message for item in problems if item.reason is ProblemReason.UNDATED)
    return sum(int(re.sub(r"\D", "", message)) for message in messages)


def on_undated(replies: int, files: int, has_period: bool) -> Iterator[str]:
    counts = [counted(n, noun) for n, noun in ((replies, "reply"), (files, "file")) if n]
    if counts:
        fate = "not counted in this period" if has_period else "counted, but not in the chart"
        yield f"Without a date, and so {fate}: {' and '.join(counts)}."
