"""`richscan scan`."""

from argparse import Namespace

from richscan._archive.output.arrow import write_parquet
from richscan._archive.output.writers import write_csv, write_jsonl
from richscan._cli.arguments import FORMATS, UsageError
from richscan._cli.destination import Destination
from richscan._cli.progress import counted
from richscan._cli.reading import records
from richscan._cli.views import write_sends, write_table


def run(arguments: Namespace) -> int:
    sends = arguments.command == "attachments"
    output = Destination(arguments.output, arguments.force)
    format = output.format(arguments.format, FORMATS, "table" if output.is_terminal else "jsonl")
    if format == "parquet" and output.is_terminal:
        raise UsageError("Parquet is not for a terminal; add --output FILE")
    write = {
        "table": write_sends if sends else write_table,
        "jsonl": write_jsonl,
        "csv": write_csv,
        "parquet": write_parquet,
    }[format]
    with records(arguments, output) as (progress, parts):
        with output.open(progress.gave_only_errors) as file:
            write(parts, file)
        return progress.summarize(counted(progress.rows, "attachment" if sends else "directive"))
