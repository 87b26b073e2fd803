"""`richscan attachments`: a scan for each send, once."""

from argparse import Namespace

from richscan._cli.commands import scan


def run(arguments: Namespace) -> int:
    arguments.kind = arguments.kind or ["media"]
    arguments.dialect = arguments.dialect or "auto"
    arguments.tool_calls = arguments.unique = True
    return scan.run(arguments)
