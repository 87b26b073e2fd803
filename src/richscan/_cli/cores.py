"""How a command puts the other cores to work."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack

from richscan._archive import workers
from richscan._archive.discover import Inputs
from richscan._archive.selection import Selection


def starter(may_fork: bool = True) -> workers.Start:
    """A fork is safe on Linux, until a library such as fsspec or pyarrow starts threads."""
    alone = sys.platform == "linux" and sys.modules.keys().isdisjoint(("fsspec", "pyarrow"))
    return workers.start_process if may_fork and alone else workers.start_thread


def start_walk(arguments: Namespace, stack: ExitStack) -> Callable[[], Inputs]:
    """Another core walks the folders while this one loads the readers, which takes as long."""
    paths, jobs, selection = arguments.paths, arguments.jobs, Selection(arguments.exclude or ())
    spare_core = (jobs or workers.default_jobs()) > 1 and starter() is workers.start_process
    if spare_core and all(map(os.path.isdir, paths)):
        return workers.start_process(map(Inputs, [paths], [selection]), stack)
    return lambda: Inputs(paths, selection)
