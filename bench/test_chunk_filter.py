"""`ChunkFilter`: what a chunk costs a proxy, beside the `json.loads` that it needs anyway."""

import json
import re

import richscan

# About a token: a word with the space before it, or a few other characters.
TOKEN = re.compile(r" ?\w{1,8}|\s+|\W{1,2}")
PEER = "json.loads"


def line_of(delta, finish_reason=None):
    """A chunk as OpenAI's API writes it."""
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
    envelope = {"id": "chatcmpl-" + "x" * 29, "object": "chat.completion.chunk"}
    envelope |= {
        "created": 1760000000,
        "model": "gpt-4o-mini",
        "system_fingerprint": "fp_0123456789",
    }
    return json.dumps(envelope | {"choices": [choice]}, separators=(",", ":"))


def lines_of(text):
    deltas = [{"role": "assistant", "content": ""}, *({"content": t} for t in TOKEN.findall(text))]
    return [*map(line_of, deltas), line_of({}, "stop")]


def filtered(chunks):
    cleaner = richscan.ChunkFilter()
    return [clean for chunk in chunks for clean in cleaner.feed(chunk)] + cleaner.close()


def test_chunk_filter(backend, native, workload, meter, monkeypatch):
    if backend.name != richscan.BACKEND:
        monkeypatch.setattr("richscan._messages.gateway.chunks.core", backend.core)
        monkeypatch.setattr("richscan._messages.gateway.chunks.Stream", backend.core.Reader)
    messages = workload("real")[: 1000 if backend is native else 200]
    replies = [lines_of(message.text) for message in messages]
    decoded = [list(map(json.loads, lines)) for lines in replies]
    for message, chunks in zip(messages, decoded, strict=True):
        reply, result = richscan.parse(message.text), filtered(chunks)
        content = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in result)
        assert content.endswith(reply.text)
        assert content == reply.text or reply.reasoning
        assert result[-1]["richscan"].items() >= reply.to_dict().items()

    def run():
        for chunks in decoded:
            cleaner = richscan.ChunkFilter()
            for chunk in chunks:
                cleaner.feed(chunk)
            cleaner.close()

    def decode():
        for lines in replies:
            for line in lines:
                json.loads(line)

    seconds = meter.race(backend.name, run, {PEER: meter.clock(decode)})
    each = {who: time / sum(map(len, replies)) * 1e9 for who, time in seconds.items()}
    meter.show(
        "ChunkFilter, ns per chunk", backend.name, {"feed": each[backend.name], PEER: each[PEER]}
    )
    if backend is native:
        meter.at_most("ChunkFilter, a chunk", PEER, seconds["native"] / seconds[PEER], must=2)
