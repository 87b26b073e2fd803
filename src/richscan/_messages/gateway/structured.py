"""Structured output: reasoning before the JSON goes, and the JSON stays as it is.

A string in the JSON may hold `<think>` or `MEDIA:`, so the scanner must not see it.
"""

import re
from dataclasses import replace
from functools import lru_cache

from richscan._core.backend import core
from richscan._grammar.limits import LOOK_AHEAD
from richscan._messages.stream import Stream
from richscan._model.results import Retraction, Segment
from richscan._policy.policy import Policy

_BLANKS = " \t\r\n"
# No markup starts like this. `[THINK]` shows that the first character is not enough.
_SURELY_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[\]{"\d\-tfn])')
_UNDECIDED = re.compile(r"\s*[{\[]?\s*")


@lru_cache(maxsize=32)
def without_silence(policy: Policy) -> Policy:
    """A token such as `NO_REPLY` is a value like any other here."""
    return replace(policy, dialect=replace(policy.dialect, silent=frozenset()))


class JsonText:
    """Feeds `stream` until the visible text turns out to be JSON, and passes on all from there."""

    __slots__ = ("_stream", "_start", "_recent", "_has_prose", "has_begun")

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        # The reply's first characters, until they show whether the JSON starts at once.
        self._start: str | None = ""
        # The end of what the stream has been fed, which has whatever the stream still holds.
        self._recent = ""
        self._has_prose = self.has_begun = False

    def feed(self, text: str) -> list[Segment]:
        if self.has_begun:
            return [text] if text else []
        if self._start is not None:
            self._start = text = self._start + text
            if _SURELY_JSON.match(text):
                return self._begin(text)
            if _UNDECIDED.fullmatch(text) and len(text) < LOOK_AHEAD:
                return []
        return self._search(text)

    def flush(self) -> list[Segment]:
        """No more text comes for now, so the first characters need wait no longer."""
        return self._search(self._start) if self._start else []

    def _search(self, text: str) -> list[Segment]:
        """One character at a time, so that the stream shows the JSON's start before its strings."""
        segments: list[Segment] = []
        self._start, self._recent = None, self._recent[-LOOK_AHEAD:]
        for position, character in enumerate(text):
            self._recent += character
            for segment in self._stream.feed(character):
                if (json := self._json_from(segment)) is not None:
                    return segments + self._begin(json + text[position + 1 :])
                segments.append(segment)
        return segments

    def _json_from(self, segment: Segment) -> str | None:
        """If the visible text starts here, and as JSON: all that was written from here on."""
        if isinstance(segment, Retraction):
            self._has_prose = False
        if self._has_prose or not isinstance(segment, str) or not (shown := segment.lstrip()):
            return None
        start = self._recent.rfind(shown)
        if shown[0] not in '{["' or start < 0:
            self._has_prose = True
            return None
        # In a run of brackets, that was the last one.
        return self._recent[len(self._recent[:start].rstrip("[" + _BLANKS)) :].lstrip(_BLANKS)

    def _begin(self, json: str) -> list[Segment]:
        core.abandon(self._stream)
        self._start, self.has_begun = None, True
        return [json]
