"""`richscan rewrite`."""

import sys
from argparse import Namespace
from contextlib import closing

from richscan._archive.engine.job import Job
from richscan._archive.output.writers import printable
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.rules import Rules
from richscan._archive.tools.rewrite.run import rewrite_files
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.process import drop
from richscan._cli.progress import Progress, counted
from richscan._cli.reading import inputs_from
from richscan._model.passwords import without_passwords


def run(arguments: Namespace) -> int:

    if not (arguments.map or arguments.strip_query or arguments.redact):
        raise UsageError("say what to change: --map, --strip-query or --redact")
    if arguments.redact and (arguments.map or arguments.strip_query):
        raise UsageError("--redact replaces the whole source; leave out --map and --strip-query")
    if not (arguments.output or arguments.dry_run):
        raise UsageError("add --output DIR for the copies, or --dry-run")
    rules = Rules(arguments.map or (), arguments.strip_query, arguments.redact, arguments.rejected)
    job = Job(
        policy_from(arguments),
        shapes=shapes_from(arguments),
        tool_calls=True,
        own_dialects=arguments.dialect in (None, "auto"),
    )
    inputs, folder = inputs_from(arguments, True), None if arguments.dry_run else arguments.output
    results = rewrite_files(inputs, folder, rules, job, arguments.jobs)
    listed, places = arguments.dry_run or not arguments.quiet, 0
    with closing(results), closing(Progress(inputs, arguments, sys.stdout.isatty())) as progress:
        for batch in progress.follow(results):
            places += sum(change.count for change in batch.rows)
            if listed:
                _list_changes(batch.rows, must_go_on=folder is not None)
        done = "would change" if arguments.dry_run else "changed"
        return progress.summarize(
            f"{counted(progress.rows, 'source')} {done}, at {counted(places, 'place')}"
        )


def _list_changes(changes: list[Change], must_go_on: bool) -> None:
    lines = (
        f"{c.file}:{c.line}: {without_passwords(c.old)} -> {without_passwords(c.new)} "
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
