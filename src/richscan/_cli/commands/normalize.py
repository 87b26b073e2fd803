"""`richscan normalize`."""

from argparse import Namespace
from contextlib import closing

from richscan._archive.arguments import inputs_for
from richscan._archive.output.writers import counted
from richscan._archive.tools.copier.folder import CopyFolder
from richscan._archive.tools.normalize import normalize_files
from richscan._cli.arguments import policy_from
from richscan._cli.progress import Progress
from richscan._cli.repeats import summing_up_warnings


def run(arguments: Namespace) -> int:
    policy = policy_from(arguments)
    inputs = inputs_for(arguments.paths, arguments.exclude, copies=True)
    folder = CopyFolder(arguments.output, inputs, arguments.force)
    results = normalize_files(inputs, folder, policy, arguments.keep_media, arguments.jobs)
    results = results if arguments.verbose else summing_up_warnings(results)
    with closing(results), closing(Progress(inputs, arguments, False)) as progress:
        changed = sum(row.changed for batch in progress.follow(results) for row in batch.rows)
        return progress.summarize(f"{counted(changed, 'message')} rewritten")
