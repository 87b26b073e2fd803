"""`richscan replies`."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import IO

from richscan._archive.arguments import job_for
from richscan._archive.engine.run import run as read
from richscan._archive.output.writers import (
    Slice,
    counted,
    slices,
    write_json,
)
from richscan._archive.tools.count import ReplyTally
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.destination import Destination, write_rows
from richscan._cli.reading import choice_from, reading


def run(arguments: Namespace) -> int:
    output, keys = Destination(arguments.output, arguments.force), arguments.by
    if keys and arguments.format not in (None, "table", "json"):
        raise UsageError("--by writes a table or json")
    if not keys and arguments.format == "json":
        raise UsageError("json is for --by; replies are written as jsonl")
    if keys:
        format = output.format(arguments.format, ("table", "json"), "table")
    else:
        format = output.rows_format(arguments.format)
    reasoning = arguments.reasoning or bool(keys)
    job = job_for(
        policy_from(arguments), None, shapes_from(arguments), replies=True, reasoning=reasoning
    )
    work = partial(read, job=job, choice=choice_from(arguments))
    with reading(arguments, output, work, arguments.unique) as (progress, batches):
        with output.open(progress.gave_only_errors) as file:
            if keys:
                _write_counts(keys, format, slices(batches), file)
            else:
                write_rows("reply", format, slices(batches), file)
        return progress.summarize(counted(progress.rows, "reply"))


def _write_counts(
    keys: tuple[str, ...], format: str, parts: Iterable[Slice], file: IO[bytes]
) -> None:
    tally = ReplyTally(keys)
    for part in parts:
        tally.add(part)
    if format == "table":
        from richscan._cli.views import write_reply_counts  # It loads rich.

        write_reply_counts(keys, tally.items(), file)
    else:
        named = ((dict(zip(keys, group, strict=True)), counts) for group, counts in tally.items())
        # The names come first, and the name of a group by `markup` wins over that count.
        groups = [names | asdict(counts) | names for names, counts in named]
        write_json({"total": tally.total, ",".join(keys): groups}, file)
