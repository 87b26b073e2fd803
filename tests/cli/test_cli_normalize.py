import json
import random
from pathlib import Path

import pytest
from archive_samples import event, said

import richscan
from richscan import Policy

PIECES = [
    "[[reply_to_current]]", "[[reply_to:7]]", "[[reply_to:8]]", "[[audio_as_voice]]", "[[tts]]",
    "[[as_document]]", "\nMEDIA:./a.png\n", "\nMEDIA:/b.ogg, ../c.pdf\n", "\nMEDIA:", "/d.png",
    "\nMEDIA:https://e.com/e.png\n", "\nMEDIA:http://10.0.0.1/f.png\n", "\nMEDIA:file:///g%20h.png\n",
    "\nMEDIA:https://u:pw@e.com/i.png\n", " MEDIA:/j.png ", '[embed ref="k" /]',
    '[embed url="https://e.com/l" title="L" /]', '[embed url="http://e.com/m" /]',
    '[embed title="n" /]', "![o](https://e.com/o.png)", "![p](https://10.0.0.1/p.png)",
    "<think>", "\n<think>", "</think>", "<final>", "</final>", "NO_REPLY", "[[tts:text]]",
    "[[/tts:text]]", "word ", "word ", "é😀", "\n", "\n\n", "`", "\n```\n", "[[", "]]", "    ",
]  # fmt: skip


def normalized(cli, line, *options):
    Path("a.jsonl").write_text(line + "\n")
    assert cli("normalize", "a.jsonl", "-o", "out", *options)[0] == 0
    return Path("out/a.jsonl").read_text().removesuffix("\n")


@pytest.mark.parametrize(
    "number",
    ["1e400", "-1E-400", "1.0", "1.10", "1e2", "-0", "0.1234567890123456789012", "NaN", "-Infinity"]
    + [pytest.param("9" * digits, id=f"{digits} digits") for digits in (30, 5000)],
)
def test_a_number_stays_as_it_was_written(number, cli):
    usage = f'"usage":{{"a":[{number},1,"é"],"b":{number}}}'
    line = f'{{"role":"assistant",{usage},"content":"[[reply_to:1]] Hi"}}'
    assert usage in normalized(cli, line)


def test_empty_content_stays_a_string(cli):
    assert json.loads(normalized(cli, '{"role":"assistant","content":""}'))["content"] == ""


def test_a_string_in_a_list_is_text(cli):
    line = normalized(cli, '{"role":"assistant","content":["[[reply_to:1]] hi"]}')
    assert json.loads(line)["content"] == ["hi"]
    assert [record.value for record in richscan.scan_archive("out")] == ["1"]


@pytest.mark.parametrize("options", [[], ["--keep-media"]])
def test_no_password_is_stored(options, cli):
    line = '{"role":"assistant","content":"MEDIA:https://u:secret@e.com/a.png"}'
    assert "secret" not in normalized(cli, line, *options)


def test_keep_media(cli):
    line = '{"role":"assistant","content":"[[reply_to:1]] Hi\\nMEDIA:/a.png"}'
    message = json.loads(normalized(cli, line, "--keep-media"))
    assert message["content"] == [{"type": "text", "text": "Hi\nMEDIA:/a.png"}]
    assert message["openclawDelivery"] == {"replyToId": "1", "mediaUrls": ["/a.png"]}


def test_keep_media_does_not_bring_reasoning_to_life(cli):
    line = json.dumps({"role": "assistant", "content": "Hm\nMEDIA:/a.png\n</think>"})
    assert "MEDIA:" not in normalized(cli, line, "--keep-media", "--dialect", "openclaw")


@pytest.mark.parametrize(
    ("entry", "options", "stays"),
    [
        (event, [], True),
        (event, ["--dialect", "protocol"], True),
        (event, ["--no-keep-media"], False),
        (said, [], False),
    ],
)
def test_openclaws_transcripts_keep_their_lines(entry, options, stays, cli):
    line = normalized(cli, json.dumps(entry("Hi\nMEDIA:/a.png")), *options)
    assert ("MEDIA:/a.png" in line, '"mediaUrls":["/a.png"]' in line) == (stays, True)


TEXT = '<think>Hm</think>Here.\nMEDIA:/a.png\n[embed ref="a" /]'


@pytest.mark.parametrize(
    "entry",
    [
        said(TEXT, "Assistant"),
        said([{"text": TEXT}]),
        {"conversations": [{"from": "gpt", "value": TEXT}]},
        {"contents": [{"role": "model", "parts": [{"text": TEXT[:26]}, {"text": TEXT[26:]}]}]},
        {"source": "slack", "started_at": 1, "messages": [said(TEXT.replace(".\n", ": "))]},
    ],
)
def test_each_shape_is_cleaned_and_keeps_its_attachments(entry, cli):
    normalized(cli, json.dumps(entry))
    for path in ("a.jsonl", "out"):
        found = [(r.kind, r.origin) for r in richscan.scan_archive(path, unique=True)]
        origin = "stored" if path == "out" else "text"
        assert found == [("media", origin), ("embed", origin)]
    [row] = richscan.read_replies("out", policy=Policy(dialect="protocol"))
    assert (row.text.strip(".: "), row.media) == ("Here", ("/a.png",))


def test_only_what_changed_is_counted_and_what_could_not_is_named(cli):
    logged = {"request": {"messages": []}, "response": TEXT}
    lines = [json.dumps(entry) + "\n" for entry in (said("a < b"), logged, said("NO_REPLY"))]
    Path("a.jsonl").write_text("".join(lines))
    problems = []
    [copy] = richscan.normalize_archive("a.jsonl", "out", on_problem=problems.append)
    assert (copy.changed, [(item.line, item.reason) for item in problems]) == (1, [(2, "left_in")])
    assert Path(copy.copy).read_text().startswith("".join(lines[:2]))


def test_every_path_and_item_is_stored(cli):
    sources = [f"/{number}.png" for number in range(150)]
    line = normalized(cli, json.dumps(said("".join(f"MEDIA:{path}\n" for path in sources))))
    assert json.loads(line)["openclawDelivery"] == {"mediaUrls": sources}


def random_message(rng):
    texts = ["".join(rng.choices(PIECES, k=rng.randrange(7))) for _ in range(rng.randint(1, 3))]
    parts = [rng.choice([text, {"type": "text", "text": text}]) for text in texts]
    return {"role": "assistant", "content": rng.choice([texts[0], parts])}


def distinct_directives(path, policy):
    """For each line. A stored fact has the path, the canvas's URL, and no password."""
    found = {}
    for record in richscan.scan_archive(path, policy=policy):
        value = record.canvas["preview"]["url"] if record.canvas else record.value
        value = value and value.replace("file:///g%20h", "/g h").replace("u:pw@", "***@")
        if record.status != "duplicate":
            found.setdefault(record.line, set()).add((record.kind, value, record.status))
    return found


@pytest.mark.parametrize("keep_media", [[], ["--keep-media"]], ids=["", "keep_media"])
@pytest.mark.parametrize("images", [False, True], ids=["", "images"])
@pytest.mark.parametrize("dialect", ["protocol", "openclaw", "hermes"])
def test_a_scan_finds_the_same_directives_before_and_after(dialect, images, keep_media, cli):
    rng = random.Random(dialect)
    messages = [random_message(rng) for _ in range(400)]
    options = ["--dialect", dialect, *keep_media, *["--markdown-images"] * images]
    normalized(cli, "\n".join(map(json.dumps, messages)), *options)
    policy = Policy(dialect=dialect, markdown_images=images)
    before, after = (distinct_directives(path, policy) for path in ("a.jsonl", "out"))
    assert len(before) > 200
    for line, message in enumerate(messages, 1):
        assert after.get(line) == before.get(line), message
