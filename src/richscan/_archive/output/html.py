"""Counts as one page that needs no other file, runs no script and loads nothing."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import IO

from richscan._archive.output.writers import printable

Counts = Sequence[tuple[Sequence[str | None], int]]

_OPENING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="generator" content="richscan result">
<title>richscan stats</title>
<style>
:root { color-scheme: light dark; --faint: #8883; --bar: #2b8cbe; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1em; }
h1 { font-size: 1.6rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .3rem; }
p { margin: .3rem 0; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: .25rem .7rem .25rem 0; text-align: left; border-bottom: 1px solid var(--faint); }
td { overflow-wrap: anywhere; unicode-bidi: isolate; }
th, .note { font-weight: normal; opacity: .7; }
.count { width: 4.5rem; text-align: right; font-variant-numeric: tabular-nums; }
.bars { width: 35%; }
.bar { height: .85rem; min-width: 2px; background: var(--bar); print-color-adjust: exact; }
.warning { border-left: 4px solid #d95f0e; padding: .3rem .7rem; background: #d95f0e22; }
</style>
"""


def write_html(
    title: str,
    source: str,
    warning: str | None,
    sections: Sequence[tuple[Sequence[str], Counts]],
    file: IO[bytes],
) -> None:
    """A section is the keys that were counted together, and each group with its count."""
    lines = [_OPENING, f"<h1>{_text(title)}</h1>", f'<p class="note">{_text(source)}</p>']
    if warning:
        lines.append(f'<p class="warning">{_text(warning)}</p>')
    for keys, counts in sections:
        if counts:
            lines += _table(keys, counts)
    file.write("\n".join([*lines, "</html>\n"]).encode())


def _table(keys: Sequence[str], counts: Counts) -> list[str]:
    most = max(count for _, count in counts)
    headings = "".join(f"<th>{_text(key)}</th>" for key in keys)
    lines = [
        f"<h2>By {_text(' and '.join(keys))}</h2>",
        f'<table><tr>{headings}<th class="count">count</th><th class="bars"></th></tr>',
    ]
    for group, count in counts:
        cells = "".join(f"<td>{_text(name or '-')}</td>" for name in group)
        bar = f'<div class="bar" style="width:{count / most:.1%}"></div>'
        lines.append(f'<tr>{cells}<td class="count">{count:,}</td><td>{bar}</td></tr>')
    return [*lines, "</table>"]


def _text(text: str) -> str:
    return escape(printable(text))
