"""Delivery once per turn, across blocks, streams, tool results and the final reply."""

from collections.abc import Iterable
from threading import RLock

from richscan._core.backend import core
from richscan._core.ledger import Ledger
from richscan._messages.stream import Stream
from richscan._model.arguments import strings
from richscan._model.buffer import Buffer
from richscan._model.canvas import Canvas
from richscan._model.results import Attachment, Hidden, Reason, Reply, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy


class Turn:
    """Reads all that an assistant says in answer to one message, and returns each file once.

    Blocks, streams, tool results and the final reply often repeat each other's attachments and
    canvases. A repeat is listed in `Reply.duplicates`. Use a new `Turn` for each user's message.

    Args:
        policy: What to read and what to accept, in all that the turn is given.
        tools: The request's tools, with which leaked calls are read as in `parse`.
    """

    __module__ = "richscan"
    __slots__ = ("_policy", "_tools", "_ledger", "_marks", "_block_draft", "_blocks", "_in_blocks")

    def __init__(
        self, policy: Policy = DEFAULT_POLICY, *, tools: Iterable[object] | None = None
    ) -> None:
        self._policy = require_policy(policy)
        self._tools = None
        if tools is not None:
            from richscan._core.calls.tools import offered_tools

            self._tools = offered_tools(tools)
        self._ledger = Ledger()
        self._marks = core.Marks()
        self._block_draft = self._draft()
        self._blocks = core.BlockReader(self._block_draft)
        # A draft is for one thread at a time, and only that of the blocks outlives a call.
        self._in_blocks = RLock()

    def block(self, text: str | Buffer, *, media: Iterable[str] = ()) -> Reply:
        """Read a block: a part of the message that is sent before the rest is written.

        A block ends a line. A code fence or an element that is open stays open for the next block.

        Args:
            text: The block's raw text.
            media: URLs and paths that came with it in a field, such as OpenClaw's `mediaUrls`.
        """
        sources, draft = strings("media", media), self._block_draft
        with self._in_blocks:
            return draft.finish(self._blocks.read(text, False) + draft.attach(sources))

    def final(self, text: str | Buffer, *, media: Iterable[str] = ()) -> Reply:
        """Read the whole reply from its start, without what this turn has already returned.

        Args:
            text: The reply's raw text. Pass `""` if the model was cut off.
            media: URLs and paths that came with it in a field.
        """
        sources, draft = strings("media", media), self._draft()
        reader = core.BlockReader(draft)
        segments = reader.read(text, True) + draft.attach(sources)
        hidden = "\n".join(item.text for item in segments if isinstance(item, Hidden))
        with self._in_blocks:
            segments += reader.adopt(self._blocks, hidden)
        return draft.finish(segments)

    def stream(self, *, hold: int = 0) -> Stream:
        """A `Stream` that shares this turn's voice flag, reply target and record of returned files.

        Args:
            hold: How many characters of text may wait while they could still prove to be reasoning.
        """
        stream = Stream(self._policy, hold=hold)
        core.draft_into(stream, self._draft())
        stream._ledger = self._ledger
        return stream

    def tool_result(
        self,
        text: str | Buffer,
        *,
        tool: str,
        media: Iterable[str] = (),
        audio_as_voice: bool = False,
    ) -> Reply:
        """Read a tool's result. A tool that the policy does not trust attaches nothing.

        Args:
            text: The result's text. Its directives count only for the policy's `trusted_tools`.
            tool: The tool's exact name.
            media: URLs and paths in the result's fields. They also count for `trusted_tool_fields`.
            audio_as_voice: Mark this result's audio as a voice message.
        """
        if not isinstance(tool, str):
            raise TypeError(f"tool must be a str, not {type(tool).__name__}")
        sources = strings("media", media)
        if not isinstance(text, str):
            core.scan(text)  # A wrong type must raise before the ledger changes.
        trusts_text = tool in self._policy.trusted_tools
        trusts_fields = trusts_text or tool in self._policy.trusted_tool_fields
        marks = core.Marks()
        marks.take_over(self._marks)
        marks.voice |= trusts_fields and bool(audio_as_voice)
        draft = core.new_draft(self._policy, self._ledger, marks, tool=True)
        segments = draft.attach(sources, None if trusts_fields else Reason.UNTRUSTED_TOOL)
        read = core.BlockReader(draft).read(text, True) if trusts_text else _inert(text)
        return draft.finish(segments + read)

    def failed(self, item: Attachment | Canvas) -> None:
        """Forget an item, so that it is returned again if the model names it again.

        Args:
            item: An attachment or a canvas that you could not send.
        """
        if not isinstance(item, Attachment | Canvas):
            raise TypeError(f"expected an Attachment or a Canvas, not {type(item).__name__}")
        self._ledger.remove(item)

    def _draft(self) -> "core.Draft":
        draft = core.new_draft(self._policy, self._ledger, self._marks)
        if self._tools is not None:
            draft.offer(self._tools)
        return draft


def _inert(text: str | Buffer) -> list[Segment]:
    string = text if isinstance(text, str) else str(text, "utf-8", "replace")
    return [string] if string else []
