"""The policy's side of a parse.

A backend shows the judge each `MEDIA:` line, embed and image. The answer is `None` to keep it in
the text, or the segments that take its place. The judge remembers what it decided, for the reply.
"""

from __future__ import annotations

from richscan._backend import core
from richscan._canvas import Canvas
from richscan._policy.embeds import make_canvas
from richscan._policy.options import Policy
from richscan._policy.rejections import reject
from richscan._policy.sources import attach, image_source, is_url
from richscan._policy.urls import has_credentials
from richscan._results import Attachment, Reason, Rejection, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeGuard

Segment = str | Attachment | Canvas
# Each key of a delivered item leads to all of its keys.
Ledger = dict[object, tuple[object, ...]]

_new_reply = core.maker(Reply)


class Marks:
    """What the tags have said so far."""

    __slots__ = ("voice", "current", "reply_to_id")

    def __init__(
        self, voice: bool = False, current: bool = False, reply_to_id: str | None = None
    ) -> None:
        self.voice = voice
        self.current = current
        self.reply_to_id = reply_to_id


class Judge:
    """Decides on one message. A turn passes in its own ledger and marks, and `delivers`."""

    __slots__ = (
        "policy", "ledger", "marks", "delivers", "media", "canvases", "rejected", "duplicates",
        "waiting",
    )  # fmt: skip

    def __init__(
        self,
        policy: Policy,
        ledger: Ledger | None = None,
        marks: Marks | None = None,
        delivers: bool = False,
    ) -> None:
        self.policy = policy
        self.ledger = {} if ledger is None else ledger
        self.marks = marks or Marks()
        self.delivers = delivers
        self.media: list[Attachment] = []
        self.canvases: list[Canvas] = []
        self.rejected: list[Rejection] = []
        self.duplicates: list[Attachment | Canvas] = []
        # By key, what has not left a stream because a voice tag may yet follow. It is off the
        # ledger meanwhile, so that a stream that is never closed takes nothing with it.
        self.waiting: dict[object, Attachment] = {}

    def note_tags(self, voice: bool, current: bool, reply_to_id: str | None) -> None:
        marks = self.marks
        marks.voice |= bool(voice)
        marks.current |= current
        marks.reply_to_id = reply_to_id or marks.reply_to_id

    def media_line(self, sources: list[tuple[str, int, int]]) -> list[Segment] | None:
        placed: list[Segment] = []
        stays = True
        for source, start, end in sources:
            verdict = self.check_source(source)
            if isinstance(verdict, Reason):
                self.rejected.append(reject(verdict, source, start, end))
                stays = stays and is_url(source) is not None and not has_credentials(source)
            else:
                stays = False
                if self.admit(verdict):
                    self.media.append(verdict)
                    placed.append(verdict)
        return None if stays else placed

    def image(self, destination: str, start: int, end: int) -> list[Segment] | None:
        placed = self.media_line([(image_source(destination), start, end)])
        refused = self.rejected and self.rejected[-1].start == start
        return None if refused else placed

    def embed(self, attribute_text: str, start: int, end: int) -> list[Segment] | None:
        verdict = make_canvas(attribute_text, self.policy)
        if isinstance(verdict, Reason):
            self.rejected.append(reject(verdict, attribute_text, start, end))
            return [] if verdict is Reason.EMBED_SURFACE else None
        if not self.admit(verdict):
            return []
        self.canvases.append(verdict)
        return [verdict]

    def check_source(self, source: str) -> Attachment | Reason:
        verdict = attach(source, self.policy)
        if isinstance(verdict, Reason) or verdict.remote:
            return verdict
        if self.policy.files is None:
            return Reason.NO_FILE_POLICY if self.delivers else verdict
        checked = self.policy.files.check(verdict)
        return checked.reason if isinstance(checked, Rejection) else checked

    def admit(self, item: Attachment | Canvas) -> bool:
        """Put a new item on the ledger, or list a repeated one as a duplicate."""
        keys, ledger = ledger_keys(item), self.ledger
        for key in keys:
            if key in ledger or key in self.waiting:
                self.duplicates.append(item)
                return False
        for key in keys:
            ledger[key] = keys
        return True

    def release(self, segments: list[Segment], final: bool) -> list[Segment]:
        """The segments that may leave a stream now. What a voice tag could change waits."""
        may_wait = not (final or self.marks.voice)
        held: list[Attachment] = []
        while may_wait and segments and _may_be_voice(last := segments[-1]):
            held.append(last)
            segments.pop()
        if self.waiting and (segments or not may_wait):
            fresh = len(held) + sum(isinstance(segment, Attachment) for segment in segments)
            segments[:0] = self._end_wait(len(self.media) - fresh)
        for item in reversed(held):
            for key in ledger_keys(item):
                del self.ledger[key]
                self.waiting[key] = item
        if self.marks.voice:
            self._mark_voice(segments)
        return segments

    def finish(self, segments: list[Segment]) -> Reply:
        """The reply for a whole message."""
        if self.marks.voice:
            self._mark_voice(segments)
        return self.reply(segments)

    def reply(self, segments: list[Segment]) -> Reply:
        marks = self.marks
        return _new_reply(
            "".join([segment for segment in segments if isinstance(segment, str)]),
            tuple(segments),
            tuple(self.media),
            tuple(self.canvases),
            marks.voice,
            marks.current,
            marks.reply_to_id,
            tuple(self.rejected),
            tuple(self.duplicates),
        )

    def _end_wait(self, stop: int) -> list[Attachment]:
        """What waited, which ends at `stop` in `media`, less what the turn has since handed out."""
        waited, self.waiting = dict.fromkeys(self.waiting.values()), {}
        leaving = self.media[stop - len(waited) : stop] = list(filter(self.admit, waited))
        return leaving

    def _mark_voice(self, segments: list[Segment]) -> None:
        """The attachments among `segments` are the last of `media`: mark them in both."""
        slot = len(self.media)
        for index in reversed(range(len(segments))):
            segment = segments[index]
            if isinstance(segment, Attachment):
                slot -= 1
                if _may_be_voice(segment):
                    segments[index] = self.media[slot] = segment._replace(voice=True)


def ledger_keys(item: Attachment | Canvas) -> tuple[object, ...]:
    """Two items are the same if they share a key. A file has two, for the sake of hard links."""
    if isinstance(item, Canvas):
        return (("canvas", item.url),)
    return (item.source,) if item.path is None else (item.path, item._identity)


def _may_be_voice(segment: Segment) -> TypeGuard[Attachment]:
    return isinstance(segment, Attachment) and segment.media_type in ("audio", None)
