"""`richscan rewrite`."""

import re
import sys
from argparse import Namespace
from contextlib import closing

from richscan._archive.arguments import inputs_for, job_for
from richscan._archive.output.writers import counted, printable
from richscan._archive.tools.copier.folder import CopyFolder
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.rules import RewriteRules
from richscan._archive.tools.rewrite.run import rewrite_files
from richscan._archive.tools.rewrite.secrets import masked
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.process import drop
from richscan._cli.progress import Progress
from richscan._cli.repeats import summing_up_warnings


def run(arguments: Namespace) -> int:
    try:
        rules = RewriteRules(
            map=dict(arguments.map or ()),
            strip_query=arguments.strip_query,
            redact=arguments.redact,
            rejected=arguments.rejected,
        )
    except ValueError as error:
        raise UsageError(
            re.sub(r"\b(?=map|strip_|redact)", "--", str(error)).replace("_", "-")
        ) from None
    if not (arguments.output or arguments.dry_run):
        raise UsageError("add --output DIR for the copies, or --dry-run")
    job = job_for(policy_from(arguments), None, shapes_from(arguments), tool_calls=True)
    inputs = inputs_for(arguments.paths, arguments.exclude, copies=True)
    folder = CopyFolder(None if arguments.dry_run else arguments.output, inputs, arguments.force)
    results = rewrite_files(inputs, folder, rules, job, arguments.jobs)
    results = results if arguments.verbose else summing_up_warnings(results)
    listed, places = arguments.dry_run or not arguments.quiet, 0
    with closing(results), closing(Progress(inputs, arguments, sys.stdout.isatty())) as progress:
        for batch in progress.follow(results):
            places += sum(change.count for change in batch.rows)
            if listed:
                _list_changes(batch.rows, must_go_on=not arguments.dry_run)
        done = "would change" if arguments.dry_run else "changed"
        return progress.summarize(
            f"{counted(progress.rows, 'source')} {done}, at {counted(places, 'place')}"
        )


def _list_changes(changes: list[Change], must_go_on: bool) -> None:
    lines = (
        f"{c.file}:{c.line}: {masked(c.old)} -> {masked(c.new) or 'nothing'} "
        f"({counted(c.count, 'place')})"
        for c in changes
    )
    try:
        sys.stdout.buffer.write("".join(f"{printable(line)}\n" for line in lines).encode())
        sys.stdout.flush()
    except BrokenPipeError:
        if not must_go_on:
            raise
        drop(sys.stdout)  # `| head` has had enough of the list, but not of the copies.
