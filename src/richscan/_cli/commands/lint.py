"""`richscan lint`."""

import sys
from argparse import Namespace

from richscan._archive.engine.job import Job
from richscan._archive.engine.run import Choice
from richscan._archive.tools.lint import Linter
from richscan._cli.arguments import policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.progress import counted
from richscan._cli.reading import reading
from richscan._cli.views import write_findings


def run(arguments: Namespace) -> int:
    job = Job(policy_from(arguments), shapes=shapes_from(arguments), texts=True)
    with reading(arguments, job, Choice(), Destination(None), Linter) as (progress, batches):
        write_findings(batches, sys.stdout.buffer)
        return progress.summarize(counted(progress.rows, "finding")) or int(progress.rows > 0)
