"""A reply that arrives in pieces."""

from __future__ import annotations

from richscan._backend import core
from richscan._results import Reply


class Stream(core.Reader):
    """`Stream(policy=Policy())` reads a reply chunk by chunk, with the result of `parse`.

    `feed(chunk)` and `close()` each return the segments that are now certain. Chunks are all
    `str` or all bytes, cut anywhere. One thread at a time.
    """

    __module__ = "richscan"
    __slots__ = ()

    @property
    def reply(self) -> Reply:
        """The reply so far, without its text and segments."""
        return self._judge.reply([])
