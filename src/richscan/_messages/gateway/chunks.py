"""`ChunkFilter`: an upstream's response in, the same response with clean text out.

    bytes -> `sse.py` -> events -> the API's cleaner -> a `CleanReply` -> a `Stream`

A plain delta skips all between its two ends: see `deltas.py`, which also has `feed` and `feed_sse`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from richscan._core.calls.tools import offered_tools
from richscan._messages.apis import Api, api_of, is_textless
from richscan._messages.compiled import deltas
from richscan._messages.gateway import sse
from richscan._messages.gateway.anthropic import AnthropicCleaner
from richscan._messages.gateway.chat import ChatCleaner
from richscan._messages.gateway.cleaned import CleanReply, Event, FilterOptions
from richscan._messages.gateway.cleaner import ApiCleaner
from richscan._messages.gateway.request import NO_REQUEST, ClientRequest
from richscan._messages.gateway.responses import ResponsesCleaner
from richscan._model.arguments import count, switch
from richscan._model.buffer import Buffer
from richscan._model.results import Reply, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy

_CLEANERS: dict[Api | None, type[ApiCleaner]] = {
    Api.CHAT: ChatCleaner,
    Api.RESPONSES: ResponsesCleaner,
    Api.ANTHROPIC: AnthropicCleaner,
}
# The key that has the answer in a response that was not streamed.
_WHOLE_RESPONSES = {"choices": Api.CHAT, "output": Api.RESPONSES, "content": Api.ANTHROPIC}
_APIS = "Chat Completions, Responses or Anthropic Messages"


class ChunkFilter(deltas.DeltaFilter):
    """Cleans one response of Chat Completions, Responses or Anthropic Messages, for a proxy.

    Give a streamed response to `feed_sse` as bytes and end with `close_sse`, or to `feed` as
    events and end with `close`. Give a response that was not streamed to `whole`. What comes back
    is valid for the same API, with reasoning, leaked tool calls and directives out of the text.
    What was taken out, such as attachments, is in the *payload*: a dict under the key `richscan`
    near the response's end. Use a new filter for each response, from one thread at a time.

    Args:
        policy: What to read and what to accept.
        request: The client's request, as the dict of its JSON. It tells the filter of structured
            output, of thinking that is turned on or off, and of the tools.
        recover_calls: Hand a tool call that leaked into the text to the client as a real call,
            if it is whole and the request offers and allows its tool. It needs `request`.
        hold: How many characters may wait while they could still prove to be reasoning whose
            opening tag is missing. With `None`, the model's name and the request decide.
        reasoning_content: In Chat Completions, move reasoning to the field of this name, instead
            of dropping it.

    Attributes:
        replies: The `Reply` of each choice so far, in the choices' order, with its visible text.
    """

    __module__ = "richscan"
    __slots__ = (
        "_options", "_cleaner", "_replies", "_is_closed", "_has_failed", "_unread", "_unsent",
        "_has_read_bytes", "_names_events",
    )  # fmt: skip

    def __init__(
        self,
        policy: Policy = DEFAULT_POLICY,
        *,
        request: Mapping[str, Any] | None = None,
        recover_calls: bool = False,
        hold: int | None = None,
        reasoning_content: bool = False,
    ) -> None:
        super().__init__()
        if switch("recover_calls", recover_calls) and request is None:
            raise ValueError("recover_calls needs request, which says what tools may be called")
        asked = NO_REQUEST if request is None else ClientRequest(request)
        self._options = FilterOptions(
            require_policy(policy),
            None if hold is None else count("hold", hold),
            switch("reasoning_content", reasoning_content),
            asked,
            recover_calls,
            # With tools, JSON at the start of the text might be taken for a call.
            offered_tools(asked.tools) if asked.tools and not asked.wants_json else None,
        )
        self._cleaner: ApiCleaner | None = None
        self._replies: dict[int, CleanReply] = {}
        self._is_closed = self._has_failed = self._has_read_bytes = self._names_events = False
        # The start of an event whose end has not come, and clean bytes that an error kept back.
        self._unread, self._unsent = bytearray(), b""

    @property
    def replies(self) -> tuple[Reply, ...]:
        """The `Reply` of each choice so far, in the choices' order, with its visible text."""
        return tuple(self._replies[index].reply() for index in sorted(self._replies))

    def close(self) -> list[dict[str, Any]]:
        """End a response given to `feed`, and return the last events to send.

        There are none if the upstream finished. Otherwise the reply was cut off, and these events
        have the text that was still held, and the payload.
        """
        self._is_closed = True
        self._lanes.clear()
        self._sampled_lane = None
        return self._cleaner.close() if self._cleaner else []

    def close_sse(self) -> bytes:
        """End a response given to `feed_sse`, and return the last bytes to send, as `close` does.

        An event that lacks its end is dropped. A body that was something other than events, such
        as a whole response or an error page, is a `ValueError`.
        """
        output, unread, self._unread = [self._unsent], bytes(self._unread), bytearray()
        if unread and not self._has_failed:
            try:
                rest = self._read_bytes(unread, output, is_last=True)
                if self._cleaner is None and not sse.may_start_an_event(rest):
                    raise ValueError("the body is not server-sent events; was it streamed?")
            except Exception:
                self._fail(output)
                raise
        self._unsent = b""
        return b"".join(output) + self._written(self.close())

    def whole(self, completion: Any) -> dict[str, Any]:
        """Clean a response that was not streamed.

        Args:
            completion: The upstream's response, as a dict or an SDK's object. It is not changed.

        Returns:
            The response to send. The payload is under `richscan`: in each choice for Chat
            Completions, and else in the response itself.
        """
        response = self._as_dict(completion)
        api = next((api for key, api in _WHOLE_RESPONSES.items() if key in response), None)
        if api is None:
            raise ValueError(f"not a whole response of {_APIS}: its keys are {list(response)}")
        cleaner = _CLEANERS[api](self._options, {})
        self._replies = cleaner.replies
        return cleaner.whole(response)

    def _as_dict(self, chunk: Any) -> Event:
        if hasattr(chunk, "model_dump"):
            chunk = chunk.model_dump(mode="json", exclude_unset=True, warnings=False)
        if not isinstance(chunk, Mapping):
            hint = "; bytes go to feed_sse" * isinstance(chunk, bytes)
            raise TypeError(
                f"expected a dict or the SDK's object, not {type(chunk).__name__}{hint}"
            )
        return dict(chunk)

    def _feed_any(self, event: Event) -> list[Event]:
        self._require_open()
        try:
            api = api_of(event)
            if self._cleaner is None and api is None and is_textless(event):
                return [event]
            if self._cleaner is None and api in _CLEANERS:
                self._cleaner = _CLEANERS[api](self._options, self._lanes)
                self._api, self._replies = api, self._cleaner.replies
            if self._cleaner is None:
                raise ValueError(f"not an event of {_APIS}: its keys are {list(event)}")
            if api is not None and api is not self._api:
                raise ValueError(f"an event of {api} came in a response of {self._api}")
            if (
                api is None
                and not event.get("type")
                and event.keys() & {"delta", "content", "text"}
            ):
                raise ValueError(f"an event has text in no known place: its keys are {list(event)}")
            return self._cleaner.feed(event)
        except Exception:
            self._fail()
            raise

    def _feed_segments(self, event: Event, segments: list[Segment]) -> list[Event]:
        assert self._cleaner is not None
        return self._cleaner.show_delta(event, segments)

    def _feed_segments_of_bytes(self, written: bytes, segments: list[Segment]) -> bytes:
        parts = sse.read_event(written)
        event = sse.decoded(parts.data) or {}
        return parts.other_lines + self._written(self._feed_segments(event, segments))

    def _feed_any_bytes(self, data: Buffer, output: list[bytes] | None = None) -> bytes:
        if isinstance(data, str) or not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"expected bytes, not {type(data).__name__}")
        if self._has_failed:
            self._require_open()
        output, unread = output or [], self._unread
        try:
            if unread:
                searched = len(unread)
                unread += data
                if sse.end_of_unit(unread, 0, searched, False) is None:
                    return b""
                data = unread
            self._unread = bytearray(self._read_bytes(bytes(data), output, is_last=False))
        except Exception:
            self._fail(output)
            raise
        self._is_between_events = not self._unread
        return b"".join(output)

    def _read_bytes(self, data: bytes, output: list[bytes], is_last: bool) -> bytes:
        """Clean each whole event into `output`, and return the rest."""
        start = 0
        while (start := self._pass_all_plain(data, start, output)) < len(data):
            if (end := sse.end_of_unit(data, start, start, is_last)) is None:
                break
            written, start = data[start:end], end
            if not self._has_read_bytes and written.startswith(sse.BOM):
                output.append(sse.BOM)
                written = written.removeprefix(sse.BOM)
            self._has_read_bytes = True
            output.append(self._clean_bytes(written))
        return data[start:]

    def _clean_bytes(self, written: bytes) -> bytes:
        parts = sse.read_event(written)
        if parts.data.strip() == b"[DONE]":
            return self._written(self.close()) + written
        if (event := sse.decoded(parts.data)) is None:
            return written
        self._names_events |= parts.has_name and "choices" not in event
        received = sse.Received(event)
        received.written = written
        cleaned = self._feed_any(received)
        self._take_sample(event, written, parts.data_start)
        cleaned = [received if each == event else each for each in cleaned]
        is_rewritten = cleaned and not any(each is received for each in cleaned)
        return parts.other_lines * bool(is_rewritten) + self._written(cleaned)

    def _written(self, events: list[Event]) -> bytes:
        return b"".join(
            each.written
            if type(each) is sse.Received
            else sse.written_form(each, self._names_events)
            for each in events
        )

    def _require_open(self) -> None:
        if self._has_failed:
            raise ValueError("the filter has met an event that it could not read; close it")
        if self._is_closed:
            raise ValueError("the filter is closed")

    def _fail(self, unsent: Iterable[bytes] = ()) -> None:
        self._unsent = b"".join(unsent)
        self._has_failed, self._is_between_events, self._sampled_lane = True, False, None
        if self._cleaner is not None:
            self._cleaner.drop_held_text()
