"""The whole `richscan replies` process on a folder of transcripts: peak memory."""

import json
from pathlib import Path

import pytest

from bench import archives, own, sessions

COMMAND = ("-m", "richscan", "replies", "--format=jsonl")
BYTES, DISTINCT_BYTES = 380_000_000, 38_000_000
_REPLY = b'{"role":"assistant","content":"%b"}\n'
LARGE_REPLIES = {
    "plain": "😀".encode(),
    "with reasoning": b"<think>Why?</think>",
}


def is_reply(message):
    """Mirrors and what OpenClaw itself wrote are none."""
    own = ["delivery-mirror"] + ["gateway-injected"] * ("openclawAbort" not in message)
    return message.get("role") == "assistant" and message.get("model") not in own


def count_replies(files):
    """By the standard `json`: the distinct assistant messages that have text."""
    found = set()
    for entry in (json.loads(line) for data in files for line in data.split(b"\n")[:-1]):
        message = entry.get("message") or {}
        if is_reply(message):
            parts = message.get("content") or []
            texts = [parts] if isinstance(parts, str) else [part.get("text", "") for part in parts]
            if "".join(texts).strip():
                found.add((entry["id"], entry["timestamp"]))
    return len(found)


def in_other_years(files, repeats):
    """Each repeat of the transcripts is set in another year, so that none is a copy."""
    time = b'"timestamp":"'
    return [
        data.replace(time + b"20", time + b"%d" % (20 + number % 80))
        for number in range(repeats)
        for data in files
    ]


@pytest.fixture(scope="module")
def distinct_replies(pytestconfig, quick, tmp_path_factory):
    folder, size = pytestconfig.option.transcripts, 500_000 if quick else DISTINCT_BYTES
    files, _ = own.sessions(folder, size) if folder else sessions.generate(size, "real")
    if not any(files):
        pytest.skip("no plain JSON Lines transcripts")
    repeats = 2 if quick else max(round(BYTES / sum(map(len, files))), 1)
    shifted = in_other_years(files, repeats)
    home = tmp_path_factory.mktemp("replies") if quick else Path(__file__).with_name(".data")
    return archives.build(home, shifted, count_replies(files) * min(repeats, 80), 0, "folder")


def check_memory(meter, backend, archive, label, stall=0):
    peak, rows = meter.once(lambda: backend.peak_memory(*COMMAND, archive.path, stall=stall))
    assert rows == archive.records
    most = 200 + 4 * archive.longest_line / 1e6
    meter.at_most(f"Peak memory, replies, {label}", "", peak / 1e6, must=most, unit=" MB")


@pytest.mark.parametrize("backend", ["native"], indirect=True)
def test_replies_memory(backend, distinct_replies, meter):
    stall = distinct_replies.size / 1e9 * 5
    check_memory(meter, backend, distinct_replies, "slow consumer", stall)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("name", LARGE_REPLIES)
def test_replies_memory_of_a_large_line(name, backend, meter, quick, tmp_path):
    line = _REPLY % (LARGE_REPLIES[name] + b"a word. \\n" * (5000 if quick else 5_000_000))
    archive = archives.build(tmp_path, [line], 1, 0, "file")
    check_memory(meter, backend, archive, f"a line of {archive.size / 1e6:.0f} MB, {name}")
