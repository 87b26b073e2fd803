"""A stream together with its text, for a gateway that ends on the whole payload."""

from dataclasses import dataclass, field
from typing import Any

from richscan._messages.stream import Stream
from richscan._model.results import Retraction, Segment


@dataclass(slots=True)
class Answer:
    stream: Stream
    pieces: list[str] = field(default_factory=list, init=False)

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
