"""One answer: native or pure Python, `str` or bytes, whole or streamed."""

import math
import os
import random
import re
from dataclasses import replace
from itertools import product

import generated
import pytest
from invariants import (
    POLICIES,
    PROTOCOL,
    check_backends_agree,
    check_stream_equals_parse,
    read_blocks,
)

from richscan import Kind
from richscan._core import twin as _twin
from richscan._core.scan import markdown

# Raise this for a longer search.
ROUNDS = float(os.environ.get("RICHSCAN_TEST_ROUNDS", "1"))
SOURCES = pytest.mark.parametrize(
    ("make", "count"),
    [(generated.message, 1000), (generated.markdown, 500), (generated.message_near_the_limit, 80)],
    ids=["fragments", "markdown", "limits"],
)


def seeded(make, count):
    for seed in range(round(count * ROUNDS)):
        rng = random.Random(seed)
        yield rng, make(rng)


@SOURCES
def test_native_equals_twin(native, make, count):
    for _, data in seeded(make, count):
        check_backends_agree(native, data)


@SOURCES
def test_hopping_equals_reading_every_line(core, monkeypatch, make, count):
    texts = [data for _, data in seeded(make, count // 2)]
    hopped = [core.scan(data) for data in texts]
    monkeypatch.setattr(markdown, "SHORTEST_HOP", math.inf)
    assert hopped == [_twin.scan(data) for data in texts]


def test_hopping_over_fences_of_every_spelling(core, monkeypatch):
    prose, tag = "Enough words for the scanner to hop over them, not to walk.\n", "[[reply_to:1]]\n"
    befores = ["", "\n", "`", "- item\n", "- ```\n", "> ```\n", "~~~\n", "````\n"]
    befores += [opening + prose for opening in ("a " + tag, "- " + tag, "`a " + tag, "```\n")]
    openers = ["```", "```py", "````", "``` a`b", "~~~", " ```", "    ```", "```" + "x" * 20_000]
    closers = ["```", "```\r", "``` ", "```x", "````", "~~~", "    ```", "a```", tag + "```"]
    afters = [tag, "    " + tag, "2. a\n\n    " + tag, "`" + tag, "```\n" + tag]
    texts = [
        f"{prose}{before}{opener}\ncode\n{closer}\n{after}"
        for before, opener, closer, after in product(befores, openers, closers, afters)
    ]
    hopped = [core.scan(text) for text in texts]
    monkeypatch.setattr(markdown, "SHORTEST_HOP", math.inf)
    assert hopped == [_twin.scan(text) for text in texts]
    assert {len(directives) for directives in hopped} >= {0, 1, 2}


@SOURCES
def test_stream_equals_parse(core, make, count):
    for rng, data in seeded(make, count):
        if isinstance(data, str) and rng.random() < 0.3:
            data = generated.to_bytes(data)
        chunks, policy = generated.cut(rng, data) or [data], rng.choice(POLICIES)
        check_stream_equals_parse(core, chunks, policy, forgetful=rng.random() < 0.7)


@SOURCES
def test_str_equals_bytes(core, make, count):
    for _, text in seeded(make, count // 2):
        if isinstance(text, str) and "\ud83d" not in text:
            as_str, as_bytes = core.scan(text), core.scan(text.encode())
            assert [replace(d, start=d.byte_start, end=d.byte_end) for d in as_str] == as_bytes
            assert core.parse(text).segments == core.parse(text.encode()).segments


def test_offsets_frame_the_directive(core):
    shapes = {
        Kind.AUDIO_AS_VOICE: r"\[\[\s*audio_as_voice\s*]]",
        Kind.REPLY_TO_CURRENT: r"\[\[\s*reply_to_current(\s*]]?)?",
        Kind.REPLY_TO: r"\[\[\s*reply_to\s*:\s*VALUE\s*]]?",
        Kind.EMBED: r"\[embed\s+VALUE\s*(/]|]\s*\[/embed])",
        Kind.MEDIA: r"(media:.*)?(VALUE|[\"'“<`*]+VALUE[\"'”>`*]+|!?\[.*]\(.*VALUE.*\))",
    }
    seen = set()
    for _, data in seeded(generated.message, 2000):
        utf8 = data if isinstance(data, bytes) else generated.to_bytes(data)
        previous_end = 0
        for directive in core.scan(data):
            written = data[directive.start : directive.end]
            if isinstance(data, str):
                assert (
                    generated.to_bytes(written) == utf8[directive.byte_start : directive.byte_end]
                )
            else:
                written = written.decode(errors="replace")
            shape = shapes[directive.kind].replace("VALUE", re.escape(directive.value or ""))
            assert re.fullmatch(shape, written, re.IGNORECASE | re.DOTALL)
            assert directive.start >= previous_end
            previous_end = directive.end
            seen.add(directive.kind)
    assert seen == set(shapes)


def test_only_directives_and_whitespace_go(core):
    def squeezed(text):
        return re.sub("[ \t\xa0\u3000\r\n\ufeff\u2060]", "", text)

    for _, text in seeded(generated.message, 2000):
        if isinstance(text, str):
            found = core.scan(text, PROTOCOL)
            if not found:
                assert core.parse(text, PROTOCOL).text.replace("\u2060", "") == text
            elif all(directive.kind not in (Kind.MEDIA, Kind.EMBED) for directive in found):
                edges = [0, *(edge for d in found for edge in (d.start, d.end)), len(text)]
                rest = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
                assert squeezed(core.parse(text, PROTOCOL).text) == squeezed(rest)


def test_blocks_agree(native):
    for rng, data in seeded(generated.message, 500):
        blocks = generated.cut(rng, data)[:20]
        assert read_blocks(native, blocks, POLICIES[0]) == read_blocks(_twin, blocks, POLICIES[0])
