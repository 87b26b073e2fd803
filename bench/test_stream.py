"""`Stream`: the cost of a chunk, in short replies and in long ones, and of an idle stream."""

import pytest

from bench.backends import CHUNK, cut
from bench.peers import NEW_OPENCLAW
from bench.traffic import SCRIPTS, TAG

PASSAGE = (
    f"The build is done — see `out/` for the files. {TAG}\n\n"
    "- **Tests**: all of them pass\n- **Size**: a little [smaller](https://example.com)\n\n"
    "```sh\nif [[ -f out.log ]]; then cat out.log; fi\n```\n\n"
    "Tell me if you want it published today. 🚀\n\n"
)
IDLE_STREAMS = """
import sys, richscan
streams = [richscan.Stream() for _ in range(int(sys.argv[1]))]
for stream in streams:
    print(*stream.feed("[[reply_to_current]] Here is the `plot` that you asked for [["))
"""


@pytest.mark.parametrize("name", ["real", "none", "dense", "code", *SCRIPTS])
def test_stream(name, backend, native, workload, meter, peers):
    is_native = backend is native
    messages = workload(name)[: None if is_native else 300]
    replies = [cut(message.text) for message in messages]
    for message, chunks in zip(messages, replies, strict=True):
        # The default policy refuses a local file.
        urls = tuple(source for source in message.sources if "://" in source)
        assert backend.streamed(chunks) == (message.visible, urls)
    read = backend.stream

    def run():
        for chunks in replies:
            read(chunks)

    rivals = peers.openclaw(NEW_OPENCLAW, messages, replies) if is_native else {}
    rounds = 21 if is_native and name == "real" else 3
    seconds = meter.race(backend.name, run, rivals, rounds)

    each = {who: time / sum(map(len, replies)) * 1e9 for who, time in seconds.items()}
    meter.show(f"Stream, ns per {CHUNK}-character chunk", name, each)
    meter.show_spread("Stream, per message", name, backend.name, read, replies)
    if is_native and name == "real":
        meter.at_least("Stream.feed, real messages", "native", [NEW_OPENCLAW], must=4, goal=7)


def test_chunk_cost_by_reply_size(backend, meter):
    sizes = {"1 KB": 10**3, "10 KB": 10**4, "100 KB": 10**5, "1 MB": 10**6, "10 MB": 10**7}
    # The fallback would need minutes for the largest size.
    names = list(sizes)[: 2 if meter.quick else None if backend.name == "native" else -1]
    texts = {name: PASSAGE * (sizes[name] // len(PASSAGE.encode())) + "End" for name in names}
    replies = {name: cut(text) for name, text in texts.items()}
    *shorter, longest = names
    assert backend.streamed(replies[longest]) == (texts[longest].replace(f" {TAG}", ""), ())

    read = backend.stream
    rivals = {name: meter.clock(lambda name=name: read(replies[name])) for name in shorter}
    seconds = meter.race(longest, lambda: read(replies[longest]), rivals, rounds=5)

    each = {name: seconds[name] / len(replies[name]) * 1e9 for name in names}
    meter.show("Stream, ns per chunk by reply size", backend.name, each)
    label = f"Cost of a chunk at {longest}, {backend.name}"
    meter.at_most(label, "a 1 KB reply", each[longest] / each["1 KB"], must=1.5)


def test_idle_streams(backend, meter):
    count = 10_000
    one, _ = backend.peak_memory("-c", IDLE_STREAMS, "1")
    many, answers = meter.once(lambda: backend.peak_memory("-c", IDLE_STREAMS, str(count)))
    assert answers == count
    label = f"{count:,} idle streams, {backend.name}"
    meter.at_most(label, "one stream", (many - one) / 1e6, must=20, unit=" MB")
