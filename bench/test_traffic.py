"""The generators against the figures of 21,333 real messages in 293 MB of transcripts."""

import json
import re
from collections import Counter

import pytest

from bench import sessions, traffic


def quantile(sizes, rank):
    return sorted(sizes)[int(len(sizes) * rank)]


@pytest.fixture(scope="module")
def texts():
    return [message.text for message in traffic.generate(3000)]


@pytest.mark.parametrize(("rank", "size"), [(0.5, 173), (0.9, 1345), (0.99, 3679)])
def test_message_sizes(texts, rank, size):
    assert quantile([len(text.encode()) for text in texts], rank) == pytest.approx(size, rel=0.05)


@pytest.mark.parametrize(
    ("pattern", "share"),
    [
        pytest.param(r"\[\[reply_to", 0.078, id="tag"),
        pytest.param("```", 0.107, id="fence"),
        pytest.param(r"`[^`\n]+`", 0.213, id="span"),
        pytest.param(r"[^\x00-\x7f]", 0.629, id="non-ascii"),
        pytest.param(r"[^\x00-\uffff]", 0.263, id="beyond-bmp"),
        pytest.param("MEDIA:", 0.001, id="media"),
    ],
)
def test_share_of_messages(texts, pattern, share):
    found = sum(bool(re.search(pattern, text)) for text in texts) / len(texts)
    assert found == pytest.approx(share, rel=0.1, abs=0.001)


@pytest.mark.parametrize(
    ("script", "low", "high"), [("ascii", 0, 0x7F), ("cjk", 0x100, 0xFFFF), ("emoji", 0x10000, 2e6)]
)
def test_a_script_has_one_string_width(script, low, high):
    assert all(low <= ord(max(item.text)) <= high for item in traffic.generate(100, script))


def test_the_seed_decides():
    assert traffic.generate(50) == traffic.generate(50) != traffic.generate(50, seed=2)
    assert sessions.generate(10**6, "real") == sessions.generate(10**6, "real")


def test_archive_make_up():
    files, _ = sessions.generate(50_000_000, "real")
    lines = b"".join(files).splitlines()
    sizes = Counter()
    for line in lines:
        message = json.loads(line).get("message", {})
        sizes[message.get("role")] += len(line)
        if message.get("role") == "assistant":
            sizes["text"] += sum(len(part.get("text", "").encode()) for part in message["content"])

    real = {"toolResult": 0.63, "assistant": 0.29, "text": 0.039, "user": 0.07}
    total = sum(map(len, files))
    assert {key: sizes[key] / total for key in real} == pytest.approx(real, rel=0.1)
    assert quantile(list(map(len, lines)), 0.5) == pytest.approx(799, rel=0.1)
    last_roles = [json.loads(file.splitlines()[-1])["message"]["role"] for file in files]
    assert last_roles.count("assistant") / len(files) == pytest.approx(0.91, rel=0.05)
    file_sizes = [quantile(list(map(len, files)), rank) for rank in (0.5, 0.9)]
    assert file_sizes == pytest.approx([24_000, 564_000], rel=0.15)


@pytest.mark.parametrize("token", traffic.TOKEN_COUNTS)
def test_share_of_a_dialects_tokens(token):
    messages = traffic.with_tokens(traffic.generate(3000))
    found = sum(token in message.text for message in messages) / len(messages)
    assert found == pytest.approx(traffic.TOKEN_COUNTS[token] / traffic.REPLIES_COUNTED, rel=0.05)
