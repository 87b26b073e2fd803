"""`richscan replies`."""

from argparse import Namespace
from dataclasses import asdict
from functools import partial

from richscan._archive.engine.run import run as read
from richscan._archive.output.arrow import write_parquet
from richscan._archive.output.writers import counted, slices, write_csv, write_json, write_jsonl
from richscan._archive.scan import job_for
from richscan._archive.tools.count import ReplyTally
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.reading import choice_from, reading
from richscan._cli.views import write_replies, write_reply_counts
from richscan._model.reply_rows import REPLY_FIELDS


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
        parts = slices(batches)
        with output.open(progress.gave_only_errors) as file:
            if keys:
                tally = ReplyTally(keys)
                for part in parts:
                    tally.add(part)
                if format == "table":
                    write_reply_counts(keys, tally.items(), file)
                else:
                    groups = [dict(zip(keys, g, strict=True)) | asdict(n) for g, n in tally.items()]
                    write_json({"total": progress.rows, ",".join(keys): groups}, file)
            elif format == "table":
                write_replies(parts, file)
            else:
                write = {"jsonl": write_jsonl, "csv": write_csv, "parquet": write_parquet}[format]
                write(parts, file, REPLY_FIELDS)
        return progress.summarize(counted(progress.rows, "reply"))
