import json
import random

import pytest
from archive_filter_check import check_filter
from archive_samples import (
    cold,
    compact,
    escape,
    event,
    header,
    jsonl,
    read_back,
    respell,
    said,
    scan,
    write,
)

import richscan

PIECES = [
    "[[reply_to_current]]", "[[\tREPLY_TO:7]]", "[[\xa0audio_as_voice]]", "[[\u3000 reply_to:é]]",
    "[[   Audio_As_Voice]]", "\nMEDIA:./a.png", "\n\xa0media: /b.mp3", "\nMeDiA:https://e.com/c",
    '[EMBED ref="x" /]', '[embed\nurl="https://e.com/" /]', "![a](https://e.com/i.png)", "[[wiki]]",
    "[[ -f x ]]", "word ", "\n", "\n\n", "`", "😀", "\\", '"', "\ud83d ", "\\u005b",
]  # fmt: skip
MARKERS = [
    b"[[reply_to", b"[[  AUDIO_AS", b"[[\\t", b"[[\xc2", b"[eMbed", b"MEDIA:", b"assistant_message",
    b"openclawDelivery", b"\\u005", b"\\u003A", b"\\u0021", b'"session"', b'"header"', b"![",
    b"mediaUrl", b"audioAsVoice", b"tool_use", b"tool_calls", b"function_call",
]  # fmt: skip
CANVAS = richscan.Canvas("/__openclaw__/canvas/a.html").to_dict()


def random_entry(rng):
    text = "".join(rng.choices(PIECES, k=rng.randrange(4)))
    call, tool = rng.choice("ab"), rng.choice(["tts", "read"])
    return rng.choice([
        event(text), event(text), said(text), event(text, "user"), header(call),
        {"kind": "header", "sessionId": call},
        event(text, openclawDelivery={"replyToId": call}),
        said([CANVAS]),
        event(text, "toolResult", toolName=tool),
        event("", "toolResult", toolName=tool, details={"media": {"mediaUrls": ["/v.ogg"]}}),
        event("", "toolResult", toolName=tool, details={"media": {"audioAsVoice": True}}),
        said(None, tool_calls=[{"id": call, "function": {"name": tool}}]),
        said([{"type": "tool_use", "id": call, "name": tool}]),
        {"type": "function_call", "call_id": call, "name": tool},
        said(text, "tool", tool_call_id=call),
    ])  # fmt: skip


def random_spelling(rng):
    share = rng.choice([0, 0, 0.01, 0.05, 0.5])

    def spell(character):
        if rng.random() < share or "\ud800" <= character <= "\udfff":
            return escape(character)
        return compact(character)[1:-1]

    return lambda value: respell(value, spell)


@pytest.mark.parametrize("seed", range(10))
def test_the_filter_misses_nothing_however_json_is_escaped(seed):
    rng = random.Random(seed)
    for _ in range(20):
        entries = [random_entry(rng) for _ in range(12)]
        entries += cold([random_entry(rng) for _ in range(4)], random_spelling(rng))
        data = jsonl(entries, random_spelling(rng))
        check_filter(data)
        broken = bytearray(data[rng.randrange(200) :])
        for _ in range(8):
            broken[rng.randrange(len(broken))] = rng.choice(b'\n\\"[]{}\xff\0 ')
        check_filter(bytes(broken))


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


def test_every_kernel_finds_every_marker_at_every_alignment(native):
    chosen = native.kernel()
    try:
        for kernel in native.kernels():
            native.use_kernel(kernel)
            for marker in MARKERS:
                for pad in range(140):
                    line = b"x" * pad + b"assistant" + marker
                    for data in (b"\n" + line, b"\n" + line + b"\n" + b"y" * 70):
                        picked, _ = native.candidate_lines(data, 0, len(data), True, True)
                        assert picked == [(1, 1, 1 + len(line))], (kernel, data)
                    assert native.candidate_lines(data, 0, len(line), True, True) == ([], 1)
    finally:
        native.use_kernel(chosen)


def test_look_alikes_are_not_decoded(core):
    entries = [
        event("", id="[[wiki]] [[ -f x ]] [email] é\x1b <a>", role="user"),
        said('[[wiki]] [[ -f x ]] [["a"]] [email] data: é\x1b ![a](b)'),
        said("MEDIA:./a.png [[reply_to_current]]", "tool"),
    ]
    data = jsonl(entries, json.dumps)
    assert core.candidate_lines(data, 0, len(data), False, False) == ([], 3)


def test_the_last_of_equal_keys_is_the_place(tmp_path):
    for padding in (b"", b"x" * 70_000):
        line = b'{"content":"[[reply_to:1]]","role":"assistant","p":"%b","c\\u006fntent":' % padding
        data = line + b'"[[reply_to:1]]"}'
        [record], _ = scan(write(tmp_path / "a.jsonl", data))
        assert record.byte_start == len(line) + 1
