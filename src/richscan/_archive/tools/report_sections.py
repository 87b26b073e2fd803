"""The report's counts, as the sections of its page."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from richscan._archive.output.html import Bar, Chart, Section, Series, counts_section
from richscan._archive.output.writers import counted
from richscan._archive.tools.report_causes import LONGEST_CAUSE
from richscan._archive.tools.report_counts import REFUSED, ReportCounts
from richscan._model.statuses import Outcome


class ModelFault(NamedTuple):
    """A table by model: the `ReplyCounts` field that it shows, and the field that is its total."""

    title: str
    field: str
    among: str = "replies"


_FAULTS = (
    ModelFault("Replies whose hidden text reached the user", "leaked", among="mirrored"),
    ModelFault("Replies with no answer, only reasoning or a tool call", "no_answer"),
    ModelFault("Replies with a tool call written as text, which did not run", "leaked_call"),
    ModelFault("Replies that held reasoning", "reasoning"),
    ModelFault("Replies that held markup: reasoning, tool calls or special tokens", "markup"),
)
_OUTCOMES: dict[str | None, str] = {
    Outcome.SENT: "Sent",
    Outcome.FAILED: "Failed",
    Outcome.SKIPPED: "Skipped: the program chose not to send it",
    Outcome.UNKNOWN: "Not known: the result is missing or unclear",
    REFUSED: "Refused by the policy",
    None: "Not known: named in a reply, and the archive does not say if it arrived",
}
_FAILED = "failed or refused"
_MOST_MODELS = 12
_MOST_CAUSES = 20
# The most columns for which the chart goes by day, and by month. Beyond them it goes by year.
_MOST_DAYS, _MOST_MONTHS = 100, 72
# How many characters of a date such as `2026-03-01` name each unit.
_UNIT_LENGTHS = {"day": 10, "month": 7, "year": 4}

ByDay = Counter[str | None]


def replies_by_day(counts: ReportCounts) -> ByDay:
    return Counter({day: tally.replies for (day,), tally in counts.replies_by_day.items()})


def days_of(counts: ReportCounts) -> list[str]:
    """In order, the days on which anything was counted."""
    return sorted(filter(None, replies_by_day(counts) + counts.files_by_day))


def sections_for(counts: ReportCounts) -> Iterator[Section | Chart]:
    series = {
        "replies": replies_by_day(counts),
        "files": counts.files_by_day,
        f"files {_FAILED}": counts.failures_by_day,
    }
    # A single day has no course to show.
    if len(days := days_of(counts)) > 1:
        unit, periods = _periods(days[0], days[-1])
        totals = {name: _by_unit(by_day, unit) for name, by_day in series.items() if by_day}
        yield _chart(unit, periods, totals, _notable_days(*series.values()))
    yield from _on_files(counts)
    if counts.replies_by_model.total:
        yield from (_by_model(counts, fault) for fault in _FAULTS)
    if len(days) > 1:
        yield _time_table(unit, totals)


def _periods(first_day: str, last_day: str) -> tuple[str, list[str]]:
    """The unit, and every such period from the first day to the last, so that gaps show."""
    first, last = date.fromisoformat(first_day), date.fromisoformat(last_day)
    days = range(first.toordinal(), last.toordinal() + 1)
    if len(days) <= _MOST_DAYS:
        return "day", [date.fromordinal(day).isoformat() for day in days]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    if len(months) <= _MOST_MONTHS:
        return "month", [f"{month // 12:04}-{month % 12 + 1:02}" for month in months]
    return "year", [f"{year:04}" for year in range(first.year, last.year + 1)]


def _by_unit(by_day: ByDay, unit: str) -> ByDay:
    totals = ByDay()
    for day, number in by_day.items():
        totals[day and day[: _UNIT_LENGTHS[unit]]] += number
    return totals


def _notable_days(replies: ByDay, files: ByDay, failures: ByDay) -> str:
    both = replies + files
    day = max(sorted(filter(None, both)), key=both.__getitem__)
    note = (
        f"The busiest day was {day}, with {counted(replies[day], 'reply')}"
        f" and {counted(files[day], 'file')}."
    )
    if worst := max(sorted(filter(None, failures)), key=failures.__getitem__, default=None):
        note += (
            f" The day with the most files that failed or were refused was {worst}:"
            f" {failures[worst]:,} of all {failures.total():,}."
        )
    return note


def _chart(unit: str, periods: list[str], totals: dict[str, ByDay], note: str) -> Chart:
    series = [
        Series(name, [numbers[period] for period in periods], is_fault=_FAILED in name)
        for name, numbers in totals.items()
        if any(numbers)
    ]
    return Chart("Over time", unit, periods, series, note)


def _time_table(unit: str, totals: dict[str, ByDay]) -> Section:
    columns = [(numbers, max(numbers.values())) for numbers in totals.values()]
    rows = [
        (
            (period or "undated",),
            [Bar(f"{of[period]:,}" if of[period] else "", of[period] / top) for of, top in columns],
        )
        for period in sorted(set().union(*totals.values()), key=lambda period: period or "~")
    ]
    note = f"A {unit} with no reply and no file has no row."
    return Section(f"By {unit}", (f"{unit} (UTC)", *totals), rows, note)


def _on_files(counts: ReportCounts) -> Iterator[Section]:
    scope = "Only files are counted. A text message that failed is not on this page."
    if not counts.outcomes:
        yield Section("Files", (), (), f"No file was attached. {scope}")
        return
    outcomes = [
        ((_OUTCOMES[outcome],), number) for outcome, number in counts.outcomes.most_common()
    ]
    yield counts_section("Files by outcome", ("outcome", "files"), outcomes, scope)

    causes = [((cause,), number) for cause, number in counts.causes.most_common()]
    if len(rest := causes[_MOST_CAUSES:]) > 1:
        causes[_MOST_CAUSES:] = [((counted(len(rest), "other cause"),), sum(n for _, n in rest))]
    note = "No file is known to have failed."
    if causes:
        note = (
            f"A cause is cut at {LONGEST_CAUSE} characters. Paths, URLs, names, addresses, long"
            " numbers, tokens and quoted text are masked, as in [path]."
        )
    if not_known := counts.outcomes[None] + counts.outcomes[Outcome.UNKNOWN]:
        note += (
            f" The outcome of {counted(not_known, 'file')} is not known, so more may have failed."
        )
    yield counts_section("Why files failed or were refused", ("cause", "files"), causes, note)

    if latest := counts.latest_failures:
        rows = [
            ((time[:16].replace("T", " ") or "undated", channel, kind, cause), ())
            for time, channel, kind, cause in latest
        ]
        headings = ("time (UTC)", "channel", "kind of file", "cause")
        total = counts.causes.total()
        note = f"The latest {len(rows)} of {total:,}." if total > len(rows) else ""
        yield Section("The latest files that failed or were refused", headings, rows, note)


class ModelShare(NamedTuple):
    """How many of a model's replies had a fault."""

    model: str
    faulty: int
    total: int

    @property
    def rate(self) -> float:
        return self.faulty / self.total

    def row(self) -> tuple[tuple[str], list[Bar]]:
        percent = f"{self.rate:.1%}"
        # Rounding must not turn a few into none, or nearly all into all.
        if self.faulty < self.total:
            percent = {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(percent, percent)
        of_total = f"{self.faulty:,} of {self.total:,}"
        return (self.model,), [Bar(of_total, None), Bar(percent, self.rate)]


def _by_model(counts: ReportCounts, fault: ModelFault) -> Section:
    shares = [
        ModelShare(model or "unknown", getattr(tally, fault.field), total)
        for (model,), tally in counts.replies_by_model.items()
        if (total := getattr(tally, fault.among))
    ]
    if not shares:
        note = "This is not known: the archive has no record of what was delivered."
        return Section(fault.title, (), (), note)
    faulty = sorted((s for s in shares if s.faulty), key=lambda s: (-s.rate, -s.faulty))
    # Neither a model that always fails nor a model that fails most often may be folded away.
    named = {*faulty[:_MOST_MODELS], *sorted(faulty, key=lambda s: -s.faulty)[:_MOST_MODELS]}
    if len(rest := [share for share in faulty if share not in named]) > 1:
        sums = sum(share.faulty for share in rest), sum(share.total for share in rest)
        faulty = [share for share in faulty if share in named]
        faulty.append(ModelShare(counted(len(rest), "other model"), *sums))
    notes = []
    if fault.among == "mirrored":
        notes.append("Of the replies for which the archive records what was delivered.")
    if clean := [share.total for share in shares if not share.faulty]:
        models = counted(len(clean), "other model" if faulty else "model")
        notes.append(f"{models} had none, in {counted(sum(clean), 'reply')}.")
    rows = [share.row() for share in faulty]
    return Section(fault.title, ("model", "replies", "share"), rows, " ".join(notes))
