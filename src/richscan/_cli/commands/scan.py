"""`richscan scan`."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import IO

from richscan._archive.output.arrow import write_parquet
from richscan._archive.output.writers import Slice, counted, write_csv, write_jsonl
from richscan._cli.destination import Destination
from richscan._cli.reading import records


def run(arguments: Namespace) -> int:
    sends = arguments.command == "attachments"
    output = Destination(arguments.output, arguments.force)
    format = output.rows_format(arguments.format)
    write: Callable[[Iterable[Slice], IO[bytes]], None]
    if format == "table":
        from richscan._cli import views  # It loads rich.

        write = views.write_sends if sends else views.write_table
    else:
        write = {"jsonl": write_jsonl, "csv": write_csv, "parquet": write_parquet}[format]
    with records(arguments, output) as (progress, parts):
        with output.open(progress.gave_only_errors) as file:
            write(parts, file)
        return progress.summarize(counted(progress.rows, "attachment" if sends else "directive"))
