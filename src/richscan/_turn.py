"""Delivery once per turn, across blocks, streams, tool results and the final reply."""

from __future__ import annotations

from richscan._backend import core
from richscan._canvas import Canvas
from richscan._policy.judge import Judge, Ledger, Marks, ledger_keys
from richscan._policy.options import DEFAULT_POLICY, Policy, require_policy, strings
from richscan._policy.rejections import reject
from richscan._results import Attachment, Reason, Reply
from richscan._stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Buffer


class Turn:
    """Hands out each attachment and canvas once. Use a new one for each turn, from one thread."""

    __module__ = "richscan"
    __slots__ = ("_policy", "_ledger", "_marks", "_blocks")

    def __init__(self, policy: Policy = DEFAULT_POLICY) -> None:
        self._policy = require_policy(policy)
        self._ledger: Ledger = {}
        self._marks = Marks()
        self._blocks = core.Reader(policy)

    def block(self, text: str | Buffer) -> Reply:
        """Read the next block of the message. A block ends a line; an open fence stays open."""
        judge = self._judge(self._marks)
        return judge.finish(self._blocks._read_block(judge, text))

    def final(self, text: str | Buffer) -> Reply:
        """Read the whole reply afresh, leaving out what was already handed out."""
        judge = self._judge(self._marks)
        return judge.finish(core.Reader(self._policy)._read_block(judge, text))

    def stream(self) -> Stream:
        """A stream that shares this turn's ledger, voice flag and reply target."""
        stream = Stream(self._policy)
        stream._judge = self._judge(self._marks)
        return stream

    def tool_result(
        self,
        text: str | Buffer,
        *,
        tool: str,
        media: Iterable[str] = (),
        audio_as_voice: bool = False,
    ) -> Reply:
        """Read a tool's result: its `media`, then its text. An untrusted tool attaches nothing."""
        if not isinstance(tool, str):
            raise TypeError(f"tool must be a str, not {type(tool).__name__}")
        sources = strings("media", media)
        if not isinstance(text, str):
            core.scan(text)  # A wrong type must raise before the ledger changes.
        marks = self._marks
        judge = self._judge(Marks(marks.voice, marks.current, marks.reply_to_id))
        if tool not in self._policy.trusted_tools:
            judge.rejected += [reject(Reason.UNTRUSTED_TOOL, source) for source in sources]
            inert = text if isinstance(text, str) else str(text, "utf-8", "replace")
            return judge.reply([inert] if inert else [])
        judge.note_tags(audio_as_voice, False, None)
        attached = judge.media_line([(source, 0, 0) for source in sources]) or []
        return judge.finish(attached + core.Reader()._read_block(judge, text, tool=True))

    def failed(self, item: Attachment | Canvas) -> None:
        """Take an item that could not be sent off the ledger, so that a repeat is delivered."""
        if not isinstance(item, Attachment | Canvas):
            raise TypeError(f"expected an Attachment or a Canvas, not {type(item).__name__}")
        for key in ledger_keys(item):
            for entry in self._ledger.get(key, ()):
                del self._ledger[entry]

    def _judge(self, marks: Marks) -> Judge:
        return Judge(self._policy, self._ledger, marks, delivers=True)
