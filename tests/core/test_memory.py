"""Nothing leaks, nothing piles up, and offsets are 64-bit.

The extension allocates through Python, so `tracemalloc` sees its memory too.
"""

import contextlib
import gc
import mmap
import sys
import tracemalloc

import pytest
from generated import LIMIT

import richscan


def bytes_kept_by(work):
    gc.collect()
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_million_calls_leave_nothing_behind(native):
    policy = richscan.Policy(markdown_images=True)
    buffer = bytearray(b"[[reply_to_current]] \xff")
    strided = memoryview(b"abcd")[::2]
    quick = ["plain é", "[[reply_to:1]] a `b` 字 ` [[audio_as_voice]] c", buffer]
    judged = 'a\nMEDIA:/a.ogg ../b\n[embed ref="c" /] ![d](https://example.com/e)'
    classes = [richscan.Reply, richscan.Directive, richscan.Attachment]
    watched = [policy, judged, strided, *quick, *richscan.Kind, *classes]

    def call(rounds):
        for index in range(rounds):
            text = quick[index % 3] if index % 100 else judged
            native.scan(text)
            native.parse(text, policy)
            if index % 50 == 0:
                native.Reader(policy).feed(text)
                with contextlib.suppress(TypeError):
                    native.parse(strided)

    call(1000)
    gc.collect()
    references = [sys.getrefcount(item) for item in watched]
    # The rarest call is made 5,000 times, so its smallest leak would come to 80 KB.
    assert bytes_kept_by(lambda: call(500_000)) < 32768
    assert [sys.getrefcount(item) for item in watched] == references
    buffer.clear()  # This raises while any view of it is still held.


@pytest.mark.parametrize(
    "unit", ["word ", " ", "    \n", "`", "\\", "`a` ", "-", "`[[reply_to:1]] "]
)
def test_a_stream_does_not_grow(core, unit):
    reader = core.Reader()
    chunk = unit * (1000 // len(unit))

    def feed():
        for _ in range(10 * LIMIT // len(chunk)):
            reader.feed(chunk)

    assert bytes_kept_by(feed) < 4 * LIMIT


def test_offsets_past_4_gib(native, tmp_path):
    hole, line = 2**32 + 5, b"\n\nMEDIA:/a.png [[reply_to:7]]"
    with (tmp_path / "sparse").open("w+b") as file:
        file.seek(hole)
        file.write(line)
        file.flush()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            found = [(d.byte_start, data[d.start : d.end]) for d in native.scan(data)]
    assert found == [(hole + 2, b"MEDIA:/a.png"), (hole + 15, b"[[reply_to:7]]")]
