"""The filter, the walker and the way back to the file's bytes, on both backends."""

import json
import random

import pytest
from archive_checks import HEADER, check_engine, check_walker, extract, extractor_for
from archive_generated import PIECES, random_entry, random_newer_entry, random_spelling
from archive_samples import (
    cold,
    compact,
    escape,
    event,
    header,
    jsonl,
    read_back,
    said,
    scan,
    write,
)

import richscan

NEEDLES = [
    b"[[reply_to", b"[[  AUDIO_AS", b"[[\\t", b"[[\xc2", b"[eMbed", b"MEDIA:",
    b"\\u005b", b"\\u003A",
    b'"openclawDelivery"', b'"type" : "session"', b'\\"name\\":\\t\\"message\\"', b'"tool_call_id"',
]  # fmt: skip


@pytest.mark.parametrize("seed", range(10))
def test_the_filter_misses_nothing_however_json_is_escaped(seed):
    rng = random.Random(seed)
    for _ in range(4):
        entries = [make(rng) for make in (random_entry, random_newer_entry) * 10]
        entries += cold(rng.sample(entries, 4), random_spelling(rng))
        data = jsonl(entries, random_spelling(rng))
        check_engine(data)
        broken = bytearray(data[rng.randrange(200) :])
        for _ in range(8):
            broken[rng.randrange(len(broken))] = rng.choice(b'\n\\"[]{}\xff\0 ')
        check_engine(bytes(broken))


@pytest.mark.parametrize("directive", [piece for piece in PIECES if richscan.scan(piece)])
def test_any_one_character_may_be_escaped(directive, tmp_path):
    written = [compact(character)[1:-1] for character in directive]
    opening = '{"role":"assistant","content":"'
    lines = [
        "".join([opening, *written[:at], escape(directive[at]), *written[at + 1 :], '"}\n'])
        for at in range(len(directive))
    ]
    data = jsonl([header()]) + "".join(lines).encode() + jsonl([header()])
    records, _ = scan(write(tmp_path / "a.jsonl", data))
    assert [read_back(data, record) for record in records] == [directive.strip()] * len(lines)


def test_offsets_follow_any_mixture_of_escapes(tmp_path):
    rng = random.Random(1)
    texts = ["".join(rng.choices(PIECES, k=12)) for _ in range(300)]
    data = b"".join(jsonl([event(text)], random_spelling(rng)) for text in texts)
    records, problems = scan(write(tmp_path / "a.jsonl", data))
    expected = [text[d.start : d.end] for text in texts for d in richscan.scan(text)]
    assert len(expected) > 500
    assert ([read_back(data, record) for record in records], problems) == (expected, [])


def test_every_kernel_finds_every_needle_at_every_alignment(native):
    """A line that the filter picks is reported, since it is no JSON."""
    lines = [b"x" * pad + needle for needle in NEEDLES for pad in range(1, 140)]
    data = HEADER + b"\n".join(lines) + b"\n" + HEADER
    for kernel in native.kernels():
        _, events = extract(extractor_for(native, "tools", False, kernel), data)
        assert [event["line"] for event in events] == list(range(2, len(lines) + 2)), kernel


def test_look_alikes_are_not_read(core):
    text = '[[wiki]] [[ -f x ]] [email] data: é\x1b <a> ![a](b) "session" "message"'
    broken = json.dumps(said(text)).encode()[:-1] + b"\n"
    assert extract(extractor_for(core, "plain"), HEADER + broken + HEADER) == ([], [])


@pytest.mark.usefixtures("native")
@pytest.mark.parametrize("seed", range(5))
def test_the_walker_takes_what_json_takes(seed):
    rng = random.Random(seed)
    inside = [
        b"a" * 20,
        b"\\\\",
        b"\\n",
        b'\\"',
        b"\\/",
        b"\\ud83d",
        b"\\uDE00",
        b"\\u00e9",
        "好".encode(),
    ]
    tokens = [b"\\", b'"', b"\t", b"\\u12", b",", b":", b"]", b"}", b"-", b".", b"e", b"0", b"\xff"]
    scalars = [b"0", b"-0.5e+3", b"1E400", b"true", b"null", b"NaN", b"-Infinity", b"[ ]", b"{}"]
    for _ in range(300):
        string = b'"%b"' % b"".join(rng.choices(inside, k=rng.randrange(40)))
        value = rng.choice(
            [string, b'{"a" : [%b, %b], %b:1}' % (rng.choice(scalars), string, string)]
        )
        at = rng.randrange(len(value))
        check_walker(value)
        check_walker(value[:at] + rng.choice(tokens) + value[at + rng.randrange(2) :])


@pytest.mark.parametrize("count", [1023, 1025, 5000])
def test_a_list_too_long_to_note_is_walked_item_by_item(count, tmp_path):
    parts = [
        *[{}] * count,
        "[[reply_to:1]]",
        *[{"type": "text", "text": ""}] * count,
        "MEDIA:/a.png",
    ]
    data = jsonl([{"messages": [*[said("")] * count, said(parts)]}], json.dumps)
    records, _ = scan(write(tmp_path / "a.jsonl", data))
    assert [read_back(data, record) for record in records] == ["[[reply_to:1]]", "MEDIA:/a.png"]


def test_the_last_of_equal_keys_is_the_place(tmp_path):
    for padding in (b"", b"x" * 70_000):
        line = b'{"content":"[[reply_to:1]]","role":"assistant","p":"%b","c\\u006fntent":' % padding
        data = line + b'"[[reply_to:1]]"}'
        [record], _ = scan(write(tmp_path / "a.jsonl", data))
        assert record.byte_start == len(line) + 1
