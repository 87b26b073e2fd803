"""`richscan scan`."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import IO

from richscan._archive.output.arrow import write_parquet
from richscan._archive.output.writers import Slice, counted, write_csv, write_jsonl
from richscan._cli.destination import Destination
from richscan._cli.reading import records
from richscan._cli.views import write_sends, write_table


def run(arguments: Namespace) -> int:
    sends = arguments.command == "attachments"
    output = Destination(arguments.output, arguments.force)
    format = output.rows_format(arguments.format)
    write: Callable[[Iterable[Slice], IO[bytes]], None] = {
        "table": write_sends if sends else write_table,
        "jsonl": write_jsonl,
        "csv": write_csv,
        "parquet": write_parquet,
    }[format]
    with records(arguments, output) as (progress, parts):
        with output.open(progress.gave_only_errors) as file:
            write(parts, file)
        return progress.summarize(counted(progress.rows, "attachment" if sends else "directive"))
