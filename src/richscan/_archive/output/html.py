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
:root { color-scheme: light dark; --faint: #8883; --bar: #2b8cbe; }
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
@media (max-width: 30rem) { .bars { width: 15%; } }
.bar { height: .85rem; min-width: 2px; background: var(--bar); print-color-adjust: exact; }
.warning { border-left: 4px solid #d95f0e; padding: .3rem .7rem; background: #d95f0e22; }
</style>
"""


class Bar(NamedTuple):
    """A figure, and how much of its room the bar beside it fills."""

    text: str
    share: float


class Section(NamedTuple):
    """A table. Its headings are those of each row's labels, and then those of its bars."""

    title: str
    headings: Sequence[str]
    rows: Sequence[tuple[Labels, Sequence[Bar]]]
    note: str = ""


def caveats(errors: int) -> list[str]:
    """A page is read apart from what its run said."""
    return [f"What could not be read is not counted: {counted(errors, 'error')}."] * bool(errors)


def counts_section(
    title: str, headings: Sequence[str], counts: Sequence[tuple[Labels, int]], note: str = ""
) -> Section:
    most = max((count for _, count in counts), default=1)
    return Section(title, headings, [(row, [Bar(f"{n:,}", n / most)]) for row, n in counts], note)


def write_html(
    title: str, source: str, warnings: Iterable[str], sections: Iterable[Section], file: IO[bytes]
) -> None:
    lines = [_OPENING, f"<title>{_text(title)}</title>", f"<h1>{_text(title)}</h1>"]
    lines.append(f'<p class="note">{_text(source)}</p>')
    lines += (f'<p class="warning">{_text(warning)}</p>' for warning in warnings)
    for section in sections:
        lines.append(f"<h2>{_text(section.title)}</h2>")
        if note := section.note or "None." * (not section.rows):
            lines.append(f'<p class="note">{_text(note)}</p>')
        lines += _table(section) if section.rows else ()
    file.write("\n".join([*lines, "</html>\n"]).encode())


def _table(section: Section) -> Iterator[str]:
    labels = len(section.rows[0][0])
    heads = [f"<th>{_text(heading)}</th>" for heading in section.headings[:labels]]
    heads += (f'<th class="count">{_text(h)}</th><th></th>' for h in section.headings[labels:])
    yield f"<table><tr>{''.join(heads)}</tr>"
    for group, bars in section.rows:
        cells = [f"<td>{_text(name or '-')}</td>" for name in group]
        for text, share in bars:
            bar = f'<div class="bar" style="width:{share:.1%}"></div>' if share else ""
            cells.append(f'<td class="count">{_text(text)}</td><td class="bars">{bar}</td>')
        yield f"<tr>{''.join(cells)}</tr>"
    yield "</table>"


def _text(text: str) -> str:
    return escape(printable(text))
