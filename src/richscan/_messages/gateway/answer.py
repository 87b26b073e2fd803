"""A stream together with its text, for a gateway that ends on the whole payload."""

from dataclasses import dataclass, field
from typing import Any

from richscan._messages.stream import Stream
from richscan._model.results import Reply, Retraction, Segment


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
        return payload_of(reply, "".join(self.pieces), self.stream.cut_off) | {
            "rejected": [rejection.to_dict() for rejection in reply.rejected],
            "toolCalls": [call.to_dict() for call in reply.tool_calls],
            "markup": list(reply.markup),
        }


def payload_of(reply: Reply, text: str, cut_off: bool) -> dict[str, Any]:
    """The keys that are the same for the gateway's own program and for a proxy's client."""
    payload = reply.to_dict()
    payload["text"], payload["cutOff"] = text, cut_off
    payload["silent"], payload["silenceToken"] = reply.silent, reply.silence_token
    payload["tags"] = list(map(list, reply.tags))
    return payload
