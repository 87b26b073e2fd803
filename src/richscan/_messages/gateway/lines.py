"""Streams for any language: one JSON request a line, and one JSON answer to each."""

import json
from typing import IO, Any

from richscan._messages.apis import ERROR, EventStep, steps_of
from richscan._messages.gateway.answer import Answer
from richscan._messages.stream import Stream
from richscan._model.results import Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

# An event may carry a generated image.
LONGEST_LINE = 16 << 20
MOST_STREAMS = 10_000
_LONGEST_ID = 256
_REQUESTS = ("text", "event", "end")
_ENDS = {"stop": Stream.close, "cut": Stream.abort}


def serve_streams(
    requests: IO[bytes], answers: IO[bytes], policy: Policy = DEFAULT_POLICY, *, hold: int = 0
) -> int:
    """Serve many streams over two binary files, as `richscan stream` does, until `requests` ends.

    Args:
        requests: Has one JSON request a line: an `id`, and one of `text`, `event` and `end`.
        answers: Gets one line of JSON for each request, flushed at once.
        policy: What to read and what to accept, for every stream.
        hold: Every stream's `hold`: how many characters may wait while they could be reasoning.

    Returns:
        How many streams were still open when `requests` ended.
    """
    server = _Server(policy, hold)
    while line := requests.readline(LONGEST_LINE + 1):
        if len(line) <= LONGEST_LINE or line.endswith(b"\n"):
            answer = server.answer(line)
        else:
            while line and not line.endswith(b"\n"):
                line = requests.readline(LONGEST_LINE)
            answer = {"error": f"the line is longer than {LONGEST_LINE >> 20} MiB"}
        # ASCII alone, since some languages' line readers also split at U+2028.
        answers.write(json.dumps(answer, separators=(",", ":")).encode() + b"\n")
        answers.flush()
    return len(server.open)


class _Server:
    def __init__(self, policy: Policy, hold: int) -> None:
        Stream(policy, hold=hold)  # A wrong argument must not pass for a bad line.
        self._policy, self._hold = policy, hold
        self.open: dict[str | int, Answer] = {}
        # The streams that an event has ended. Their usage, and an `end`, may still come.
        self._ended: dict[str | int, None] = {}

    def answer(self, line: bytes) -> dict[str, Any]:
        try:
            request = json.loads(line)
        except (ValueError, RecursionError) as error:
            return {"error": f"the line is not JSON: {error}"}
        name = request.get("id") if isinstance(request, dict) else None
        if type(name) not in (str, int) or len(str(name)) > _LONGEST_ID:
            return {"error": f'"id" must be a string or integer of up to {_LONGEST_ID} characters'}
        try:
            return {"id": name} | self._serve(request["id"], request)
        except (TypeError, ValueError) as error:
            return {"id": name, "error": str(error)}

    def _serve(self, name: str | int, request: dict[str, Any]) -> dict[str, Any]:
        asked = [key for key in _REQUESTS if request.get(key) is not None]
        if len(asked) != 1:
            raise ValueError('a request has exactly one of "text", "event" and "end"')
        if name in self._ended and _trails(asked[0], request[asked[0]]):
            if asked == ["end"]:
                del self._ended[name]
            return {"segments": []}
        answer = self.open.get(name) or Answer(Stream(self._policy, hold=self._hold))
        if name not in self.open and len(self.open) >= MOST_STREAMS:
            raise ValueError(f"{MOST_STREAMS:,} streams are open; end one first")
        segments = _read(answer.stream, asked[0], request[asked[0]])
        self._ended.pop(name, None)
        answer.note(segments)
        result: dict[str, Any] = {"segments": [_as_dict(segment) for segment in segments]}
        if answer.stream.finish_reason is None and asked != ["end"]:
            self.open[name] = answer
            return result
        self.open.pop(name, None)
        if answer.stream.finish_reason is not None:
            self._ended[name] = None
            if len(self._ended) > MOST_STREAMS:
                del self._ended[next(iter(self._ended))]
        return result | {"reply": answer.payload()}


def _read(stream: Stream, kind: str, value: object) -> list[Segment]:
    if kind == "event" and isinstance(value, dict):
        return stream.event(value)
    if kind == "text" and isinstance(value, str):
        return stream.feed(value)
    if kind == "end" and isinstance(value, str) and value in _ENDS:
        return _ENDS[value](stream)
    raise ValueError('"text" must be a string, "event" an object, and "end" "stop" or "cut"')


def _trails(kind: str, value: object) -> bool:
    """Whether a request adds nothing to a stream that has ended. Any other starts a new one."""
    if kind != "event":
        return kind == "end"
    steps = steps_of(value, is_first=False)
    harmless = (EventStep.CHOICE, EventStep.FINISH)
    return all(step in harmless and said != ERROR for step, said in steps)


def _as_dict(segment: Segment) -> dict[str, Any]:
    return {"type": "text", "text": segment} if isinstance(segment, str) else segment.to_dict()
