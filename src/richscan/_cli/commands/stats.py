"""`richscan stats`."""

from argparse import Namespace

from richscan._archive.output.html import caveats, counts_section, write_html
from richscan._archive.output.writers import counted, write_json
from richscan._archive.tools.count import count_slices
from richscan._cli.arguments import STATS_FORMATS
from richscan._cli.destination import Destination
from richscan._cli.reading import records
from richscan._cli.views import write_counts

_DEFAULT_GROUPINGS: list[tuple[str, ...]] = [("kind",), ("reason",), ("host",), ("day",)]


def run(arguments: Namespace) -> int:
    groupings: list[tuple[str, ...]] = arguments.by or _DEFAULT_GROUPINGS
    output = Destination(arguments.output, arguments.force)
    with records(arguments, output) as (progress, parts):
        format = output.format(arguments.format, STATS_FORMATS, "table")
        with output.open(progress.gave_only_errors) as file:
            total, counts = count_slices(parts, groupings)
            if not arguments.by:
                counts = [[item for item in items if item[0] != (None,)] for items in counts]
            if format == "json":
                groups = {
                    ",".join(keys): [dict(zip(keys, g, strict=True), count=n) for g, n in items]
                    for keys, items in zip(groupings, counts, strict=True)
                }
                write_json({"total": total, **groups}, file)
            elif format == "html":
                title = counted(total, "directive")
                sections = [
                    counts_section(f"By {' and '.join(keys)}", (*keys, "count"), items)
                    for keys, items in zip(groupings, counts, strict=True)
                    if items
                ]
                write_html(
                    title, f"In {progress.files()}", caveats(progress.errors), sections, file
                )
            else:
                write_counts(groupings, counts, file)
        return progress.summarize(counted(total, "directive"))
