"""Counts as one page that needs no other file, runs no script and loads nothing."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import IO, NamedTuple

from richscan._archive.output.writers import counted, printable

Labels = Sequence[str | None]

_OPENING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="generator" content="richscan result">
<style>
:root { color-scheme: light dark; --faint: #8883; --bar: #2b8cbe; --fault: #d95f0e; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1em; }
h1 { font-size: 1.6rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .3rem; }
p { margin: .3rem 0; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .25rem .7rem .25rem 0; text-align: left; border-bottom: 1px solid var(--faint); }
td { overflow-wrap: anywhere; unicode-bidi: isolate; }
th, .note { font-weight: normal; opacity: .7; }
.count { width: 1%; white-space: nowrap; text-align: right; font-variant-numeric: tabular-nums; }
.bars { width: 30%; }
.count + .count, .count + th { padding-left: .5rem; }
.bars { min-width: 1.2rem; }
.bar, .columns i { background: var(--bar); print-color-adjust: exact; }
.bar { height: .85rem; min-width: 2px; }
.warning { border-left: 4px solid var(--fault); padding: .3rem .7rem; background: #d95f0e22; }
.fields td:not(:last-child), .fields th, .series td:first-child { white-space: nowrap; }
.series td:first-child { width: 1%; }
.series .bars { width: 25%; }
figure { margin: .6rem 0 0; }
figcaption, .axis { font-size: .85rem; }
.columns { display: flex; height: 3.5rem; border-bottom: 1px solid #888; overflow: hidden; }
.columns span, .axis span { flex: 1; min-width: 0; display: flex; justify-content: center; }
.columns span:hover { background: var(--faint); }
.columns i { align-self: end; width: 80%; max-width: 3rem; min-height: 2px; }
.fault i { background: var(--fault); }
.axis { display: flex; white-space: nowrap; opacity: .7; }
.axis.long span:first-child { justify-content: start; }
.axis.long span:last-child { justify-content: end; }
@media (max-width: 36rem) {
  .bars, .series .bars { width: 12%; }
  th, td { padding-right: .4rem; }
  .fields tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid var(--faint); }
  .fields th, .fields td { border: 0; padding-right: .8rem; }
  .fields td:last-child { flex-basis: 100%; padding-top: 0; }
}
</style>
"""


class Bar(NamedTuple):
    """A figure, and how much of its room the bar beside it fills. With `None` it has no bar."""

    text: str
    share: float | None


class Section(NamedTuple):
    """A table. Its headings are those of each row's labels, and then those of its bars."""

    title: str
    headings: Sequence[str]
    rows: Sequence[tuple[Labels, Sequence[Bar]]]
    note: str = ""


class Series(NamedTuple):
    """One row of columns in a chart: a number for each of the chart's periods."""

    name: str
    numbers: Sequence[int]
    is_fault: bool = False


class Chart(NamedTuple):
    """Counts over time. `unit` is what one period is, such as "day"."""

    title: str
    unit: str
    periods: Sequence[str]
    series: Sequence[Series]
    note: str


def caveats(errors: int) -> list[str]:
    """A page's reader does not see the errors that its run printed."""
    return [f"What could not be read is not counted: {counted(errors, 'error')}."] * bool(errors)


def counts_section(
    title: str, headings: Sequence[str], counts: Sequence[tuple[Labels, int]], note: str = ""
) -> Section:
    most = max((count for _, count in counts), default=1)
    return Section(title, headings, [(row, [Bar(f"{n:,}", n / most)]) for row, n in counts], note)


def write_html(
    title: str,
    source: str,
    warnings: Iterable[str],
    sections: Iterable[Section | Chart],
    file: IO[bytes],
) -> None:
    lines = [_OPENING, f"<title>{_text(title)}</title>", f"<h1>{_text(title)}</h1>"]
    lines.append(f'<p class="note">{_text(source)}</p>')
    lines += (f'<p class="warning">{_text(warning)}</p>' for warning in warnings)
    for section in sections:
        lines.append(f"<h2>{_text(section.title)}</h2>")
        if section.note:
            lines.append(f'<p class="note">{_text(section.note)}</p>')
        lines += _chart(section) if isinstance(section, Chart) else _table(section)
    file.write("\n".join([*lines, "</html>\n"]).encode())


def _table(section: Section) -> Iterator[str]:
    if not section.rows:
        return
    labels, bars = section.rows[0]
    heads = [f"<th>{_text(heading)}</th>" for heading in section.headings[: len(labels)]]
    for heading, bar in zip(section.headings[len(labels) :], bars, strict=True):
        opening = '<th class="count">' if bar.share is None else '<th colspan="2">'
        heads.append(f"{opening}{_text(heading)}</th>")
    # A table of words alone, and one with several bars in a row, each have a layout of their own.
    has_several = sum(bar.share is not None for bar in bars) > 1
    layout = "series" if has_several else "counts" if bars else "fields"
    yield f'<table class="{layout}"><tr>{"".join(heads)}</tr>'
    for labels, bars in section.rows:
        cells = [f"<td>{_text(name or '-')}</td>" for name in labels]
        for text, share in bars:
            cells.append(f'<td class="count">{_text(text)}</td>')
            if share is not None:
                drawn = f'<div class="bar" style="width:{share:.1%}"></div>' if share else ""
                cells.append(f'<td class="bars">{drawn}</td>')
        yield f"<tr>{''.join(cells)}</tr>"
    yield "</table>"


def _chart(chart: Chart) -> Iterator[str]:
    periods = list(map(_text, chart.periods))
    for name, numbers, is_fault in chart.series:
        most = max(numbers)
        caption = _text(f"{name.capitalize()}: up to {most:,} a {chart.unit}")
        yield f"<figure><figcaption>{caption}</figcaption>"
        yield f'<div class="columns{" fault" * is_fault}" role="img" aria-label="{caption}">'
        for period, number in zip(periods, numbers, strict=True):
            column = f'<i style="height:{number / most:.1%}"></i>' if number else ""
            yield f'<span title="{period}: {number:,}">{column}</span>'
        yield "</div></figure>"
    # Three labels fit on a phone.
    labelled = {0, len(periods) // 2, len(periods) - 1}
    labels = (f"<span>{text * (at in labelled)}</span>" for at, text in enumerate(periods))
    yield f'<div class="axis{" long" * (len(periods) > 7)}">{"".join(labels)}</div>'


def _text(text: str) -> str:
    return escape(printable(text))
