"""What the cleaners in `chat.py`, `anthropic.py` and `responses.py` have in common."""

import json
import secrets
from abc import ABC, abstractmethod

from richscan._messages.compiled import deltas
from richscan._messages.gateway.cleaned import CleanReply, Event, FilterOptions
from richscan._model.results import Segment, ToolCall


class ApiCleaner(ABC):
    """An event that is handed in is never changed. Where it needs no change, it may be returned."""

    __slots__ = ("_options", "_lanes", "replies")

    def __init__(self, options: FilterOptions, lanes: dict[int, deltas.TextLane]) -> None:
        self._options = options
        # By the number of a choice or block: the reply that its plain deltas may go straight to.
        self._lanes = lanes
        # By the number of the choice.
        self.replies: dict[int, CleanReply] = {}

    @abstractmethod
    def feed(self, event: Event) -> list[Event]:
        """The events to send for this one."""

    @abstractmethod
    def show_delta(self, event: Event, segments: list[Segment]) -> list[Event]:
        """The events to send for a plain delta, whose text has been read as `segments`."""

    @abstractmethod
    def close(self) -> list[Event]:
        """The last events of a response that the upstream left unfinished."""

    @abstractmethod
    def whole(self, response: Event) -> Event:
        """A response that was not streamed."""

    def drop_held_text(self) -> None:
        self._lanes.clear()
        for reply in self.replies.values():
            if not reply.is_over:
                reply.drop_held_text()


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def arguments_of(call: ToolCall) -> str:
    return json.dumps(call.arguments, ensure_ascii=False)
