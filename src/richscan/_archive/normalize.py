"""Copies of JSON Lines transcripts in which only the assistant's messages have changed."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import richscan
from richscan._archive import workers
from richscan._archive.discover import STDIN, InputFile, Inputs
from richscan._archive.entries import Entry, Raw, too_deep
from richscan._archive.lines import blocks, decoding_problem, entry_at, unknown_shape
from richscan._archive.output.files import copy_of, refuse_inputs
from richscan._archive.results import BadInput, Problem, problem_from
from richscan._archive.scan import Results
from richscan._archive.shapes import Transcript
from richscan._archive.sources.open import Content, contents
from richscan._archive.window import Window, too_long
from richscan._backend import core
from richscan._options import Policy

# The input, and its copy's path.
Copy = tuple[InputFile, str]

_BLOCKS_A_BATCH = 32


def normalize_files(
    inputs: Inputs, folder: str, policy: Policy, jobs: int | None, start: workers.Start
) -> Results:
    """Each row is (the input, its copy, how many messages changed)."""
    copies = _plan(inputs, folder)
    yield [], inputs.problems, 0
    work = partial(_normalize_file, policy)
    with closing(workers.run_locally(work, copies, jobs or workers.default_jobs(), start)) as done:
        yield from done


def _plan(inputs: Inputs, folder: str) -> list[Copy]:
    copies: dict[str, Copy] = {}
    for file in inputs.files:
        name, root = file.name, file.root
        below = os.path.relpath(name, root) if root else os.path.basename(name)
        target = os.path.join(folder, "stdin.jsonl" if name == STDIN else below)
        if target in copies:
            raise FileExistsError(
                f"{copies[target][0].name} and {name} would both be copied to {target}; "
                "name a folder that holds both"
            )
        copies[target] = (file, target)
    refuse_inputs(copies, inputs)
    return list(copies.values())


def _normalize_file(policy: Policy, copy: Copy) -> Results:
    file, target = copy
    name, size = file.name, file.size
    window, rewriter = Window(), _Rewriter(policy, name)
    rows, reported = [], 0
    try:
        with closing(contents(file)) as opened:
            content = next(opened, None)
            if isinstance(content, Problem) and not content.warning:
                raise BadInput(content.reason, content.message)
            if not isinstance(content, Content) or content.packed or content.format != "lines":
                reason = "not_copied" if file.root else "unsupported"
                raise BadInput(reason, "Only JSON Lines transcripts are normalized.")
            window.open(content)
            with copy_of(file, target, content.compression) as output:
                for _ in rewriter.copy(window, output.write):
                    yield [], rewriter.take_problems(), window.consumed - reported
                    reported = window.consumed
                if window.failure is not None:
                    cause = problem_from(window.failure, name)
                    raise BadInput(cause.reason, f"{cause.message} No copy was made.")
                if window.consumed < size:
                    raise BadInput(
                        "changed", "The file shrank while it was read. No copy was made."
                    )
        rows.append((name, target, rewriter.changed))
    except BadInput as error:
        rewriter.problems.append(problem_from(error, name))
    except OSError as error:
        problem = problem_from(error, name)
        if error.filename != name:
            problem = Problem(name, None, "not_written", f"{target}: {problem.message}")
        rewriter.problems.append(problem)
    yield rows, rewriter.take_problems(), max(size - reported, 0)


class _Rewriter:
    def __init__(self, policy: Policy, name: str) -> None:
        self._policy = policy
        self._name = name
        self._transcript = Transcript(frozenset())
        self._decoded = self._nested = False
        self.problems: list[Problem] = []
        self.changed = 0

    def take_problems(self) -> list[Problem]:
        problems, self.problems = self.problems, []
        return problems

    def copy(self, window: Window, write: Callable[[Raw], object]) -> Iterator[None]:
        """Write the copy, with a pause now and then. What cannot be read is copied as it is."""
        line = 0
        for count, block in enumerate(blocks(window, 0, None, write), 1):
            if block is None:
                line += 1
                self._note(too_long("The line", line))
                continue
            data, start, end, _, _ = block
            pieces: list[Raw] = []
            copied = start
            while start < end:
                line += 1
                stop = data.find(b"\n", start, end) + 1 or end
                if entry := entry_at(data, start, stop, line, 0):
                    for first, last, replacement in self._edits(entry):
                        pieces += (data[copied:first], replacement)
                        copied = last
                start = stop
            for piece in (*pieces, data[copied:end]):
                write(piece)
            if count % _BLOCKS_A_BATCH == 0:
                yield
        if self._decoded and not self._transcript.known:
            self._note(unknown_shape())
        if self._nested:
            self._note(BadInput("not_copied", "A cold archive's entries are left as they are."))

    def _edits(self, entry: Entry) -> Iterator[tuple[int, int, Raw]]:
        try:
            messages = self._transcript.read(entry)
        except BadInput as error:
            self._note(decoding_problem(error, entry, not entry.raw.endswith(b"\n")))
            return
        self._decoded = True
        for message in messages:
            if message.entry is not entry:
                self._nested = True
                continue
            try:
                body = richscan.normalize_message(message.body, self._policy)
                if body == message.body:
                    continue
                written = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
            except RecursionError:
                self._note(too_deep(entry.line))
                continue
            except ValueError as error:
                self._note(BadInput("unknown_shape", f"Left as it is: {error}.", entry.line))
                continue
            self.changed += 1
            start, base = entry.position(message.path), entry.offset or 0
            end = core.value_end(entry.raw, start, len(entry.raw))
            # This spells a lone surrogate as JSON does.
            yield base + start, base + end, written.encode(errors="backslashreplace")

    def _note(self, error: BadInput) -> None:
        self.problems.append(problem_from(error, self._name))
