"""Writes the copies of files that have been surveyed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import IO, NamedTuple

from richscan._archive.engine.job import Batch
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.window import Window
from richscan._archive.output.files import copy_of
from richscan._archive.problems import BadInput, problem_from
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.directives import Directives
from richscan._archive.tools.rewrite.splice import Splicer
from richscan._archive.tools.rewrite.survey import Survey
from richscan._archive.tools.targets import not_written
from richscan._model.passwords import without_passwords
from richscan._model.records import Problem
from richscan._policy.policy import Policy

_STEP, _PROGRESS_BYTES = 1 << 20, 16 << 20
_CHANGED = "The file was written to while it was read. Try again."


class SurveyedCopy(NamedTuple):
    given: InputFile
    # The same bytes on a local disk.
    local: InputFile
    # In a dry run, there is none.
    target: str | None
    survey: Survey


class Copier:
    """One worker."""

    def __init__(self, policy: Policy) -> None:
        self._directives = Directives(policy)
        self._window = Window()

    def copy_all(self, copies: list[SurveyedCopy]) -> Iterator[Batch]:
        batch = Batch()
        for copy in copies:
            name, reported = copy.given.name, 0
            try:
                for consumed in self._copy(copy, batch):
                    if consumed - reported >= _PROGRESS_BYTES:
                        progress = Batch()
                        progress.size, reported = consumed - reported, consumed
                        yield progress
            except (BadInput, MemoryError, UnicodeError) as error:
                cause = problem_from(error, name)
                batch.problems.append(cause._replace(message=f"{cause.message} No copy was made."))
            except OSError as error:
                batch.problems.append(not_written(error, copy.local, copy.target))
            batch.size += max(copy.local.size - reported, 0)
        yield batch

    def _copy(self, copy: SurveyedCopy, batch: Batch) -> Iterator[int]:
        """With pauses that say how far it has read."""
        if not copy.survey.can_be_copied:
            raise BadInput("not_copied", "Some source could stay unchanged.")
        if copy.survey.changes:
            yield from self._edit(copy, batch)
        elif copy.target is not None:
            # Compressed data stays as it is too.
            with (
                open(copy.local.location, "rb", buffering=0) as source,
                copy_of(copy.given, copy.target, None) as output,
            ):
                yield from _send(source, output, copy.local.size)
                _require_unchanged(copy.local)

    def _edit(self, copy: SurveyedCopy, batch: Batch) -> Iterator[int]:
        given, local, target, survey = copy
        with ExitStack() as stack:
            content = next(stack.enter_context(closing(contents(local))), None)
            if isinstance(content, Problem):
                raise BadInput(content.reason, content.message)
            if not isinstance(content, Content):
                raise BadInput("changed", _CHANGED)
            output = target and stack.enter_context(copy_of(given, target, content.compression))
            splicer = Splicer(survey, self._directives, content.format != "text")

            def read(buffer: memoryview) -> int:
                room = None if content.compression else local.size - window.offset - window.filled
                return content.readinto(buffer[:room]) if room != 0 else 0

            window = self._window
            window.open(read)
            for _ in splicer.copy(window, output.write if output else len):
                yield content.consumed
            if window.failure is not None:
                cause = problem_from(window.failure, given.name)
                raise BadInput(cause.reason, cause.message)
            _require_unchanged(local, bool(content.compression))
            splicer.check()
        for old, new in survey.changes.items():
            line, count = survey.lines[old], splicer.replaced[old]
            batch.rows.append(Change(given.name, line, old, new, count, target))
            batch.problems += (Problem(given.name, line, *w) for w in _warnings(splicer, old, new))


def _warnings(splicer: Splicer, old: str, new: str) -> Iterator[tuple[str, str]]:
    may_be_secret = "://" in old and ("?" in old or "@" in old)
    if may_be_secret and old in splicer.inside_others:
        yield "left_in", f"{without_passwords(old)!r} is also part of a longer text, which stays."
    if old in splicer.doubtful:
        yield "not_read", f"A MEDIA: in mid-line no longer reads, with {without_passwords(new)!r}."


def _send(source: IO[bytes], output: IO[bytes], size: int) -> Iterator[int]:
    """Linux copies by itself, which saves a pass through memory."""
    sent, count = 0, 1
    while sent < size and count:
        if sys.platform == "linux":
            count = os.sendfile(output.fileno(), source.fileno(), sent, min(size - sent, _STEP))
        else:
            count = output.write(source.read(min(size - sent, _STEP)))
        sent += count
        yield sent


def _require_unchanged(file: InputFile, compressed: bool = False) -> None:
    """Lines that a live writer has added since the file was listed are not copied."""
    status = os.stat(file.location)
    if (status.st_dev, status.st_ino) != file.identity or status.st_size < file.size:
        raise BadInput("changed", _CHANGED)
    if status.st_size > file.size > 0:
        with open(file.location, "rb") as grown:
            grown.seek(file.size - 1)
            if compressed or grown.read(1) != b"\n":
                raise BadInput("changed", _CHANGED)
