"""What an API's event costs a gateway, beside the `json.loads` of that event.

Each reply gets a new filter or stream, and its first and last events count too.
"""

import importlib
import json
import sys

import pytest

import richscan
from bench import api_traffic
from bench.api_traffic import as_json, as_sse, from_sse, text_of

PEER = "json.loads"
# The most time that each may take, and the goal.
BOUNDS = {"feed_sse": (0.4, 0.15), "feed": (0.5, 0.2), "event": (0.4, 0.15)}
NAMES = {"feed_sse": "ChunkFilter.feed_sse", "feed": "ChunkFilter.feed", "event": "Stream.event"}


@pytest.fixture
def package(backend, monkeypatch):
    """`richscan` on this backend. It picks its backend once, so this may be a second copy."""
    if backend.name == richscan.BACKEND:
        yield richscan
        return
    loaded = {name: sys.modules.pop(name) for name in list(sys.modules) if "richscan" in name}
    monkeypatch.setenv("RICHSCAN_BACKEND", backend.name)
    yield importlib.import_module("richscan")
    for name in [name for name in sys.modules if "richscan" in name]:
        del sys.modules[name]
    sys.modules.update(loaded)


def check(package, method, text, events):
    reply = package.parse(text)
    if method == "event":
        stream = package.Stream()
        segments = [segment for event in events for segment in stream.event(event)]
        shown = "".join(segment for segment in segments if isinstance(segment, str))
        payload = stream.reply.to_dict() | {"text": reply.text}
    else:
        cleaner = package.ChunkFilter()
        if method == "feed":
            cleaned = [clean for event in events for clean in cleaner.feed(event)]
        else:
            cleaned = from_sse(b"".join(map(cleaner.feed_sse, events)))
        shown = "".join(map(text_of, cleaned))
        (payload,) = (event["richscan"] for event in cleaned if "richscan" in event)
    assert shown == reply.text or (reply.reasoning and shown.endswith(reply.text))
    assert payload.items() >= reply.to_dict().items()


@pytest.mark.parametrize("api", ["chat", "padded_chat", "anthropic", "responses"])
@pytest.mark.parametrize("method", BOUNDS)
def test_an_event(backend, native, package, workload, meter, method, api):
    if backend is not native and native is not None and api != "chat":
        pytest.skip("one API shows what the fallback costs")
    texts = [message.text for message in workload("real")[: 1000 if backend is native else 200]]
    replies = list(map(getattr(api_traffic, api), texts))
    lines = [as_json(event) for events in replies for event in events]
    # As a gateway has them: fresh from the socket, or from the decoder.
    prepared = as_sse if method == "feed_sse" else lambda event: json.loads(as_json(event))
    replies = [list(map(prepared, events)) for events in replies]
    for text, events in zip(texts, replies, strict=True):
        check(package, method, text, events)
    reader = package.Stream if method == "event" else package.ChunkFilter

    def run():
        for events in replies:
            read = getattr(reader(), method)
            for event in events:
                read(event)

    def decode():
        for line in lines:
            json.loads(line)

    seconds = meter.race(backend.name, run, {PEER: meter.clock(decode)})
    each = {who: time / len(lines) * 1e9 for who, time in seconds.items()}
    if backend is not native:
        del each[PEER]
    meter.show("Events, ns each", f"{NAMES[method]}, {api.replace('_', ' ')}", each)
    if backend is native and api == "chat":
        must, goal = BOUNDS[method]
        ratio = seconds["native"] / seconds[PEER]
        meter.at_most(f"{NAMES[method]}, an event", PEER, ratio, must, goal=goal)
