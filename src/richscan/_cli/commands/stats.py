"""`richscan stats`."""

import json
from argparse import Namespace

from richscan._archive.output.html import write_html
from richscan._archive.output.stats import count
from richscan._cli.arguments import STATS_FORMATS
from richscan._cli.destination import Destination
from richscan._cli.progress import counted
from richscan._cli.reading import records
from richscan._cli.views import write_counts

_DEFAULT_GROUPINGS: list[tuple[str, ...]] = [("kind",), ("reason",), ("host",), ("day",)]


def run(arguments: Namespace) -> int:
    groupings: list[tuple[str, ...]] = arguments.by or _DEFAULT_GROUPINGS
    output = Destination(arguments.output, arguments.force)
    with records(arguments, output) as (progress, parts):
        format = output.format(arguments.format, STATS_FORMATS, "table")
        with output.open(progress.gave_only_errors) as file:
            total, counts = count(parts, groupings)
            if not arguments.by:
                counts = [[item for item in items if item[0] != (None,)] for items in counts]
            if format == "json":
                groups = {
                    ",".join(keys): [dict(zip(keys, g, strict=True), count=n) for g, n in items]
                    for keys, items in zip(groupings, counts, strict=True)
                }
                file.write(json.dumps({"total": total, **groups}, indent=2).encode() + b"\n")
            elif format == "html":
                title = counted(total, "directive")
                sections = list(zip(groupings, counts, strict=True))
                write_html(title, f"In {progress.files()}", progress.caveat(), sections, file)
            else:
                write_counts(groupings, counts, file)
        return progress.summarize(counted(total, "directive"))
