"""`richscan lint`."""

import sys
from argparse import Namespace
from functools import partial

from richscan._archive.arguments import job_for
from richscan._archive.output.writers import counted
from richscan._archive.tools.lint import lint_files
from richscan._cli.arguments import policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.reading import choice_from, reading
from richscan._cli.views import write_findings


def run(arguments: Namespace) -> int:
    job = job_for(policy_from(arguments), None, shapes_from(arguments))
    work = partial(lint_files, job=job, choice=choice_from(arguments))
    with reading(arguments, Destination(None), work, arguments.unique) as (progress, batches):
        write_findings((batch.rows for batch in batches), sys.stdout.buffer)
        return progress.summarize(counted(progress.rows, "finding")) or int(progress.rows > 0)
