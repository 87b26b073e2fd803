"""A message's parts, less what its directives took."""

from typing import Any

from richscan._messages.stream import Stream
from richscan._model.canvas import Canvas
from richscan._model.results import Reason, Rejection, Retraction, Segment
from richscan._model.stored import TEXT_PARTS
from richscan._model.verdicts import Refusal, Verdicts
from richscan._policy.policy import Policy
from richscan._policy.urls import has_credentials


def text_of(part: Any) -> str | None:
    if isinstance(part, dict) and part.get("type") in TEXT_PARTS:
        part = part.get("text")
    return part if isinstance(part, str) else None


def read_parts(
    parts: list[Any], policy: Policy, closes_alone: bool, keep_media: bool, thought: set[int]
) -> list[Any]:
    """A stream reads the parts as one message, and still tells which text came from which.

    `thought` has the places of the directives in reasoning, which no gateway is to find again.
    """
    # A canvas would wait for a lone closer that is known not to come, and so lose its place.
    if policy.dialect.lone_closers and not closes_alone:
        policy = policy._replace(dialect=policy.dialect._replace(lone_closers=False))
    stream = Stream(_KeepingMedia.like(policy, thought) if keep_media else policy)
    remaining = sum(text_of(part) is not None for part in parts)
    content = _Content(parts)
    for part in parts:
        if (text := text_of(part)) is None:
            content.add_other(part)
            continue
        remaining -= 1
        segments = stream.feed(text + "\n") if remaining else stream.feed(text) + stream.close()
        content.add(part, text, segments)
    return content.blocks()


class _KeepingMedia(Policy):
    """It refuses every source in such a way that the line stays, unless that shows a password."""

    __slots__ = ("_thought",)
    _thought: set[int]

    @classmethod
    def like(cls, policy: Policy, thought: set[int]) -> Policy:
        keeping = object.__new__(cls)
        keeping.__setstate__(policy.__getstate__() | {"_thought": thought})
        return keeping

    def _verdicts(self) -> Verdicts:
        def refuse(*_: object) -> Reason:
            return Reason.UNSUPPORTED_PATH

        def keep(reason: Reason, source: str, policy: Policy, start: int, end: int) -> Refusal:
            stays = not (has_credentials(source) or start in self._thought)
            return Rejection(reason, source, "", start, end), stays

        usual = super()._verdicts()
        return Verdicts(refuse, refuse, usual.embed, keep, keep, usual.refuse_embed)


class _Text:
    """A text block in the making. A later part may still add whitespace to it."""

    def __init__(self, part: dict[str, Any] | str, *pieces: str) -> None:
        self.part = part
        self.pieces = list(pieces)

    def blocks(self) -> list[Any]:
        text = "".join(self.pieces)
        if isinstance(self.part, str):
            return [text] if text else []
        # An empty part may have more to keep, such as a signature.
        return [self.part | {"text": text}] if text or self.part.keys() - {"type", "text"} else []


class _Content:
    """The new blocks. Their texts, joined by line breaks, are the message's visible text."""

    def __init__(self, parts: list[Any]) -> None:
        self._blocks: list[Any] = []
        self._stored = {_canvas(part) for part in parts if _has_preview(part)}
        self._shown: list[_Text] = []
        self._follows_canvas = False
        # How many line breaks the part before ended in. A stream gives them out late.
        self._late_breaks = 0

    def blocks(self) -> list[Any]:
        return [
            block
            for item in self._blocks
            for block in (item.blocks() if isinstance(item, _Text) else [item])
        ]

    def add_other(self, part: Any) -> None:
        self._blocks.append(part)
        self._follows_canvas = _has_preview(part) and _canvas(part) is not None

    def add(self, part: dict[str, Any] | str, written: str, segments: list[Segment]) -> None:
        unused: dict[str, Any] | str | None = part
        for run in _runs(self._after_retractions(segments), self._stored):
            if isinstance(run, Canvas):
                self.add_other(run.to_dict())
                self._late_breaks = 0
            elif text := self._give_back_joint(run):
                further = part if isinstance(part, str) else {"type": part["type"]}
                self._shown.append(_Text(further if unused is None else unused, text))
                self.add_other(self._shown[-1])
                unused = None
        if unused is not None and _Text(unused).blocks():
            self.add_other(_Text(unused))
        self._late_breaks = written[len(written.rstrip()) :].count("\n")

    def _after_retractions(self, segments: list[Segment]) -> list[Segment]:
        ends = [index + 1 for index, item in enumerate(segments) if isinstance(item, Retraction)]
        while ends and self._shown:
            self._shown.pop().pieces.clear()
        return segments[max(ends, default=0) :]

    def _give_back_joint(self, text: str) -> str:
        """Drop the line break between two blocks; what precedes it is the earlier block's."""
        breaks = text[: len(text) - len(text.lstrip())].count("\n")
        if not self._shown or (self._follows_canvas and not breaks):
            return text
        *earlier, own = text.split("\n", max(min(self._late_breaks + 1, breaks), 1))
        if not earlier or not own.strip():
            self._shown[-1].pieces.append(text)
            return ""
        self._shown[-1].pieces.append("\n".join(earlier))
        return own


def _runs(segments: list[Segment], stored: set[Canvas | None]) -> list[str | Canvas]:
    """The canvases that are not stored yet, and the whole texts between them."""
    runs: list[str | Canvas] = []
    pieces: list[str] = []
    for segment in segments:
        if isinstance(segment, str):
            pieces.append(segment)
        elif isinstance(segment, Canvas) and segment not in stored:
            runs += ("".join(pieces), segment)
            pieces.clear()
    return [run for run in (*runs, "".join(pieces)) if run]


def _has_preview(part: Any) -> bool:
    return isinstance(part, dict) and "preview" in part


def _canvas(block: Any) -> Canvas | None:
    try:
        return Canvas.from_dict(block)
    except (TypeError, ValueError):
        return None
