"""Splits a message's visible text back into its parts, with canvas blocks between them."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from richscan._messages.normalize.parts import Joints
from richscan._messages.normalize.places import Places
from richscan._model.canvas import Canvas

_BARE = {"type", "text"}


@dataclass(slots=True)
class _Text:
    """A text block in the making. A later part may still add to it."""

    part: Any
    pieces: list[str]
    # Where the part starts in the original text, and where the block starts in the visible text.
    old_start: int
    new_start: int

    def blocks(self, places: Places) -> list[Any]:
        text = "".join(self.pieces)
        if isinstance(self.part, str):
            return [text] if text else []
        block = self.part | {"text": text}
        if isinstance(notes := block.get("annotations"), list):
            where = self.old_start, self.new_start, len(text)
            block["annotations"] = [places.moved(note, *where) for note in notes]
        return [block] if text or self.is_kept_empty() else []

    def is_kept_empty(self) -> bool:
        """Whether the part has more than its text to keep, such as a signature."""
        return isinstance(self.part, dict) and not self.part.keys() <= _BARE


class NewContent:
    """The new blocks. Their texts, joined as the parts were, are the message's visible text."""

    def __init__(self, visible: str, places: Places, joints: Joints) -> None:
        self._visible, self._places, self._joints = visible, places, joints
        self._items: list[Any] = []
        self._shown: _Text | None = None
        self._follows_canvas = False

    def blocks(
        self, parts: list[Any], starts: dict[int, int], canvases: list[tuple[int, int, Canvas]]
    ) -> list[Any]:
        """`starts` has each text part's index in the original text, by the part's own index.

        Each canvas comes with its index in the original text and in the visible text.
        """
        stored = set(map(_canvas, parts))
        waiting = deque(item for item in canvases if item[2] not in stored)
        ends = dict(zip(starts, [*starts.values(), 1 << 62][1:], strict=False))
        for index, part in enumerate(parts):
            if index not in starts:
                self._add_other(part)
                continue
            start, end = self._places(starts[index]), self._places(ends[index])
            blank = part if isinstance(part, str) else {k: part[k] for k in part if k in _BARE}
            while waiting and waiting[0][0] < ends[index]:
                _, place, canvas = waiting.popleft()
                if start < place and self._add_text(part, starts[index], start, min(place, end)):
                    part = blank
                start = min(max(start, place), end)
                self._add_other(canvas.to_dict())
            if not self._add_text(part, starts[index], start, end):
                emptied = _Text(part, [], starts[index], end)
                if emptied.is_kept_empty():
                    self._items.append(emptied)
        return [
            block
            for item in self._items
            for block in (item.blocks(self._places) if isinstance(item, _Text) else [item])
        ]

    def _add_other(self, part: Any) -> None:
        self._items.append(part)
        self._follows_canvas = _canvas(part) is not None

    def _add_text(self, part: Any, old_start: int, start: int, end: int) -> bool:
        """Add the visible text from `start` to `end`, and say whether it became a block of its own.

        A reader puts a line break between two blocks, so one line break is left out between them.
        Text that has none to spare is added to the block before.
        """
        text, shown = self._visible[start:end], self._shown
        if not text:
            return False
        last = self._items[-1] if shown else None
        if shown and self._joints.between(last.part if isinstance(last, _Text) else last, part):
            would_vanish = shown.pieces == ["\n"] and not shown.is_kept_empty()
            if shown.pieces[-1].endswith("\n") and not would_vanish and text.strip():
                shown.pieces[-1] = shown.pieces[-1][:-1]
            elif text.strip() and (blanks := text[: len(text) - len(text.lstrip())]).count("\n"):
                shown.pieces.append(blanks.partition("\n")[0])
                start += blanks.index("\n") + 1
            elif not (self._follows_canvas and text.strip()):
                shown.pieces.append(text)
                return False
        self._shown = _Text(part, [self._visible[start:end]], old_start, start)
        self._add_other(self._shown)
        return True


def _canvas(block: Any) -> Canvas | None:
    try:
        return Canvas.from_dict(block) if isinstance(block, dict) and "preview" in block else None
    except (TypeError, ValueError):
        return None
