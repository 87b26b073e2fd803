"""`richscan report`."""

from argparse import Namespace
from collections import deque

from richscan._archive.tools.report import Report
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.reading import reading


def run(arguments: Namespace) -> int:
    output = Destination(arguments.output, arguments.force)
    if output.is_terminal:
        raise UsageError("a page is not for a terminal; add --output report.html")
    output.format(None, ("html",), "html")
    policy, shapes = policy_from(arguments), shapes_from(arguments)
    try:
        report = Report(policy, shapes, arguments.since, arguments.until)
    except ValueError as error:
        raise UsageError(f"--{error}") from None
    with reading(arguments, output, report.read, copies=True) as (progress, batches):
        with output.open(lambda: report.gave_only_errors) as file:
            deque(batches, maxlen=0)
            report.write(file)
        return progress.summarize(report.title)
