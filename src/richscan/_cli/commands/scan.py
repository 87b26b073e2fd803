"""`richscan scan`, and `richscan attachments`: a scan for each send, once."""

from argparse import Namespace

from richscan._archive.output.writers import counted
from richscan._cli.destination import Destination, write_rows
from richscan._cli.reading import records


def run(arguments: Namespace) -> int:
    noun = "directive"
    if arguments.command == "attachments":
        noun, arguments.kinds = "attachment", arguments.kinds or ["media"]
    output = Destination(arguments.output, arguments.force)
    format = output.rows_format(arguments.format)
    with records(arguments, output) as (progress, parts):
        with output.open(progress.gave_only_errors) as file:
            write_rows(noun, format, parts, file)
        return progress.summarize(counted(progress.rows, noun))
