"""Copies of JSON Lines transcripts in which only the assistant's messages have changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch, Event, Job
from richscan._archive.engine.plan import plan_for
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.inputs.jsonl import Block, blocks
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.window import Window, too_long
from richscan._archive.output.files import copy_of
from richscan._archive.problems import NOTICES, BadInput, notice_problem, problem_from
from richscan._archive.tools.numbers import Numbers
from richscan._archive.tools.targets import not_written, targets_in
from richscan._core.backend import core
from richscan._messages.normalize import normalize_message
from richscan._model.records import Problem
from richscan._policy.policy import Policy

Write = Callable[[bytes | bytearray], object]

_BLOCKS_A_BATCH = 32


class Copy(NamedTuple):
    file: InputFile
    target: str


class Copied(NamedTuple):
    file: str
    target: str
    changed_messages: int


def normalize_files(
    inputs: Inputs, folder: str, policy: Policy, keep_media: bool, jobs: int | None
) -> Results:
    copies, opening = list(map(Copy, inputs.files, targets_in(folder, inputs))), Batch()
    opening.problems = inputs.problems
    yield opening
    start = partial(_start_worker, policy, keep_media)
    with closing(workers.run_locally(start, copies, jobs or workers.default_jobs())) as done:
        yield from done


def _start_worker(policy: Policy, keep_media: bool) -> Callable[[Copy], Iterator[Batch]]:
    return _Normalizer(policy, keep_media).copy


class _Normalizer:
    def __init__(self, policy: Policy, keep_media: bool) -> None:
        self._normalize = partial(normalize_message, policy=policy, keep_media=keep_media)
        self._extractor = core.Extractor(plan_for(Job(policy, texts=True)))
        self._window = Window()
        self._batch = Batch()
        self._name = ""
        self._changed = self._reported = 0
        self._nested = False

    def copy(self, copy: Copy) -> Iterator[Batch]:
        file, target = copy
        self._name, self._changed, self._reported, self._nested = file.name, 0, 0, False
        try:
            yield from self._copy_file(file, target)
            self._batch.rows.append(Copied(file.name, target, self._changed))
        except (BadInput, MemoryError) as error:
            self._note(error)
        except OSError as error:
            self._batch.problems.append(not_written(error, file, target))
        yield self._flush(file.size)

    def _flush(self, consumed: int) -> Batch:
        batch, self._batch = self._batch, Batch()
        batch.size, self._reported = max(consumed - self._reported, 0), consumed
        return batch

    def _copy_file(self, file: InputFile, target: str) -> Iterator[Batch]:
        with closing(contents(file)) as opened:
            content = next(opened, None)
            if isinstance(content, Problem) and not content.warning:
                raise BadInput(content.reason, content.message)
            if not isinstance(content, Content) or content.packed or content.format != "lines":
                reason = "not_copied" if file.root else "unsupported"
                raise BadInput(reason, "Only JSON Lines transcripts are normalized.")
            self._window.open(content.readinto)
            with copy_of(file, target, content.compression) as output:
                for _ in self._copy_lines(output.write):
                    yield self._flush(content.consumed)
                if self._window.failure is not None:
                    cause = problem_from(self._window.failure, file.name)
                    raise BadInput(cause.reason, f"{cause.message} No copy was made.")
                if content.consumed < file.size:
                    message = "The file shrank while it was read. No copy was made."
                    raise BadInput("changed", message)

    def _copy_lines(self, write: Write) -> Iterator[None]:
        """Write the copy, with a pause now and then. What cannot be read is copied as it is."""
        extractor = self._extractor
        extractor.start_file(self._name, False)
        for count, block in enumerate(blocks(self._window, spill=write), 1):
            if block is None:
                extractor.pass_line()
                self._note(too_long("The line", extractor.line_feeds))
            else:
                self._copy_block(block, write)
            if count % _BLOCKS_A_BATCH == 0:
                yield
        extractor.end_file()
        self._take_messages()
        if self._nested:
            self._note(BadInput("not_copied", "A cold archive's entries are left as they are."))

    def _copy_block(self, block: Block, write: Write) -> None:
        data, position, copied = self._window.data, block.start, block.start
        while position < block.end:
            position = self._extractor.lines(data, position, block.end, 0, False, block.is_last)
            for message in sorted(self._take_messages(), key=lambda event: event.byte_start):
                written = data[message.byte_start : message.byte_end]
                if message.byte_start >= copied and (
                    new := self._normalized(written, message.line)
                ):
                    write(data[copied : message.byte_start])
                    write(new)
                    copied = message.byte_end
        write(data[copied : block.end])

    def _take_messages(self) -> list[Event]:
        events, messages = self._extractor.take_events(), []
        for event in map(Event, events.rows(Event.__slots__, 0, len(events))):
            if event.kind in NOTICES:
                self._batch.problems.append(
                    notice_problem(event.kind, event.file, event.line, event.value, event.number)
                )
            elif event.kind == "message" and event.byte_start is not None:
                messages.append(event)
            elif event.kind == "message" or event.kind.startswith("packed "):
                self._nested = True
        return messages

    def _normalized(self, written: bytearray, line: int) -> bytes | None:
        numbers = Numbers()
        try:
            before = numbers.loads(written.decode(errors="surrogateescape"))
            if (after := self._normalize(before)) == before:
                return None
            new = numbers.dumps(after)
        except RecursionError:
            self._note(BadInput("too_deep", NOTICES["too_deep"][1], line))
            return None
        except ValueError as error:
            self._note(BadInput("unknown_shape", f"Left as it is: {error}.", line))
            return None
        self._changed += 1
        # This spells a lone surrogate as JSON does.
        return new.encode(errors="backslashreplace")

    def _note(self, error: Exception) -> None:
        self._batch.problems.append(problem_from(error, self._name))
