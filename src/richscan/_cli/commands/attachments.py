"""`richscan attachments`: a scan for each send, once."""

from argparse import Namespace

from richscan._cli.commands import scan


def run(arguments: Namespace) -> int:
    arguments.kinds = arguments.kinds or ["media"]
    arguments.tool_calls = True
    return scan.run(arguments)
