"""A reply that arrives in pieces."""

from __future__ import annotations

from richscan._backend import core
from richscan._policy.judge import Judge
from richscan._policy.options import DEFAULT_POLICY, Policy, require_policy
from richscan._results import Reply


class Stream(core.Reader):
    """Reads a reply chunk by chunk, with the result that `parse` gives for the whole.

    `feed(chunk)` and `close()` each return the segments that are now certain. Chunks are all
    `str` or all bytes, cut anywhere. One thread at a time.
    """

    __module__ = "richscan"
    __slots__ = ("_verdicts",)

    def __init__(self, policy: Policy = DEFAULT_POLICY) -> None:
        self._start(Judge(require_policy(policy)))

    def _start(self, judge: Judge) -> None:
        super().__init__(judge, judge.policy.markdown_images, False)
        self._verdicts = judge

    @property
    def reply(self) -> Reply:
        """The reply so far, without its text and segments."""
        return self._verdicts.reply([])
