"""A stream together with its text, for a gateway that ends on the whole payload."""

from typing import Any

from richscan._messages.stream import Stream
from richscan._model.results import Retraction, Segment


class Answer:
    __slots__ = ("stream", "pieces")

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.pieces: list[str] = []

    def note(self, segments: list[Segment]) -> None:
        for segment in segments:
            if isinstance(segment, str):
                self.pieces.append(segment)
            elif isinstance(segment, Retraction):
                self.pieces.clear()

    def payload(self) -> dict[str, Any]:
        reply = self.stream.reply
        return reply.to_dict() | {
            "text": "".join(self.pieces),
            "rejected": [rejection.to_dict() for rejection in reply.rejected],
            "silent": reply.silent,
            "silenceToken": reply.silence_token,
            "tags": [list(tag) for tag in reply.tags],
            "cutOff": self.stream.cut_off,
        }
