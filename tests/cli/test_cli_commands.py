import csv
import gzip
import io
import json
import sys
from datetime import UTC, datetime

import pytest

import richscan
from richscan import Policy


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_scan_writes_the_librarys_records(cli, example):
    status, output, errors = cli("scan", example, "--trusted-tool", "tts", "--markdown-images")
    policy = Policy(trusted_tools=["tts"], markdown_images=True)
    expected = [record.to_dict() for record in richscan.scan_archive(example, policy=policy)]
    assert (status, records(output)) == (0, expected)
    assert {record["kind"] for record in expected} == set(richscan.Kind) - {"tag"}
    assert errors.startswith("15 directives in 3 files (")
    assert errors.endswith("; left out 1 other file\n")


@pytest.mark.parametrize(
    ("options", "reasons"),
    [
        (["--rejected"], ["private_host", "traversal"]),
        (["--rejected", "--allow-private-host", "192.168.1.1"], ["traversal"]),
        (["--rejected", "--deny-host=*.example.com"], ["denied_host", "private_host", "traversal"]),
        (["--kind", "embed,reply_to", "--channel", "slack"], [None, "embed_surface"]),
        (["--kind", "embed", "--channel", "slack", "--embeds"], [None]),
    ],
)
def test_filters_and_policy_options(cli, example, options, reasons):
    assert [r["reason"] for r in records(cli("scan", *options, example)[1])] == reasons


def test_the_workspace_checks_files(cli, transcript, tmp_path):
    transcript("a.jsonl", "MEDIA:./a.txt ./b.txt")
    (tmp_path / "a.txt").write_text("notes")
    found = records(cli("scan", "a.jsonl", "--workspace", ".")[1])
    assert [(r["status"], r["reason"]) for r in found] == [
        ("accepted", None),
        ("rejected", "not_found"),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["scan"], "PATH"),
        (["scan", ".", "--kind", "video"], "'video' is none of media"),
        (["scan", ".", "--jobs", "0"], "from 1 up"),
        (["scan", ".", "--colour"], "--colour"),
        (["scan", ".", "--deny-host", "a/b"], "neither a host"),
        (["scan", ".", "--root", "."], "--workspace"),
        (["scan", ".", "--workspace", "nowhere"], "nowhere"),
        (["scan", ".", "-o", "no/such.csv"], "no/such.csv: No such file"),
        (["stats", ".", "--by", "colour"], "'colour' is none of"),
        (["parse", "nothing.txt"], "nothing.txt: not_found"),
        (["normalize", "."], "--output"),
    ],
)
def test_wrong_usage_names_its_cause(cli, arguments, cause):
    status, output, errors = cli(*arguments)
    assert (status, output) == (2, "")
    assert cause in errors


def test_problems_go_to_standard_error_and_the_rest_is_read(cli, transcript, tmp_path):
    transcript("a.jsonl", "[[reply_to:1]]")
    (tmp_path / "live.jsonl").write_text('{"role":"assi')
    status, output, errors = cli("scan", "gone\x1b", "-q", "a.jsonl", "live.jsonl")
    assert (status, len(records(output))) == (2, 1)
    assert errors.splitlines() == [
        "error: gone\\x1b: not_found No such file or folder.",
        "warning: live.jsonl:1: unfinished_line The last line is cut off.",
    ]
    assert cli("scan", "live.jsonl")[0] == 0


def test_csv_holds_no_formula(cli, transcript, tmp_path):
    ids = ["=1+1", "+1", "-1", "@a", " =a", 'a,"b"', "\ud83d\x1b"]
    for number, id in enumerate(ids):
        transcript(f"{number}.jsonl", "[[reply_to:=2]]", id=id)
    assert cli("scan", ".", "-o", "out.csv")[:2] == (0, "")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8"))))
    assert [row["message_id"] for row in rows] == [
        *(f"'{id}" for id in ids[:5]),
        ids[5],
        "\\ud83d\\x1b",
    ]
    assert (rows[0]["value"], rows[0]["line"], rows[0]["reason"]) == ("'=2", "1", "")


def test_parquet_has_one_schema(cli, example, transcript):
    parquet = pytest.importorskip("pyarrow.parquet")
    odd = transcript("odd.jsonl", "[[reply_to:1]]", id="\ud83d")
    cli("scan", example, odd, "-o", "all.parquet")
    cli("scan", odd, "--rejected", "-o", "none.parquet")
    table, empty = parquet.read_table("all.parquet"), parquet.read_table("none.parquet")
    assert (empty.num_rows, empty.schema) == (0, table.schema)
    *rows, last = table.to_pylist()
    assert (rows[0]["timestamp"], last["message_id"]) == (
        datetime(2026, 3, 1, 10, 2, tzinfo=UTC),
        "\\ud83d",
    )
    assert [
        row | {"timestamp": None, "canvas": json.loads(row["canvas"] or "null")} for row in rows
    ] == [record.to_dict() | {"timestamp": None} for record in richscan.scan_archive(example)]


@pytest.mark.parametrize(
    ("module", "options", "extra"),
    [
        ("pyarrow", ["-o", "a.parquet"], "parquet"),
        ("distributed", ["--scheduler", "tcp://127.0.0.1:1"], "cluster"),
        ("fsspec.core", ["memory://a"], "cluster"),
    ],
)
def test_a_missing_extra_names_the_install_command(
    cli, monkeypatch, tmp_path, module, options, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    status, _, errors = cli("scan", ".", *options)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert f"pip install '.[{extra}]'" in errors


def test_stats(cli, example):
    counts = json.loads(cli("stats", example, "--format", "json")[1])
    assert (counts["total"], counts["kind"][0]) == (12, {"kind": "media", "count": 7})
    assert [item["host"] for item in counts["host"]] == ["192.168.1.1", "cdn.example.com"]
    assert cli("stats", example, "--by", "day,reason")[1].splitlines() == [
        "day         reason        count",
        "2026-03-01  -                 6",
        "2026-03-02  -                 2",
        "2026-03-02  private_host      1",
        "2026-03-02  traversal         1",
        "-           -                 2",
    ]
    assert cli("stats", example, "--kind", "embed", "--rejected")[:2] == (0, "")


def test_parse(cli, tmp_path):
    text = '[[reply_to:7]] Voilà\x9b\n[embed ref="a" /]\nMEDIA:https://e.com/a.png ../b.png'
    (tmp_path / "a.txt").write_text(text, "utf-8-sig")
    status, output, _ = cli("parse", "a.txt", "--channel", "telegram")
    payload = json.loads(output)
    assert [payload.pop(key) for key in ("silent", "silenceToken", "tags")] == [False, None, []]
    assert payload.pop("markup") == payload.pop("toolCalls") == []
    assert [item["reason"] for item in payload.pop("rejected")] == ["embed_surface", "traversal"]
    assert (status, payload) == (0, richscan.parse(text, Policy.for_channel("telegram")).to_dict())
    assert "Voilà\\u009b" in output


def test_parse_shows_what_a_dialect_took(cli, tmp_path):
    (tmp_path / "a.txt").write_text("<think>Hm.</think>[[pin]] NO_REPLY")
    payload = json.loads(cli("parse", "a.txt", "--dialect", "openclaw", "--tag", "pin")[1])
    taken = [payload[key] for key in ("silent", "silenceToken", "reasoning", "tags")]
    assert taken == [True, "NO_REPLY", "Hm.", [["pin", None]]]


def test_parse_shows_a_leaked_call(cli, tmp_path):
    call = '[TOOL_CALLS]save[ARGS]{"a": "é"}'
    (tmp_path / "a.txt").write_text(f"Saving.{call}", "utf-8")
    payload = json.loads(cli("parse", "a.txt")[1])
    assert payload["toolCalls"] == [
        {"name": "save", "arguments": {"a": "é"}, "text": call, "may_run": False}
    ]
    assert (payload["markup"], payload["rejected"][0]["reason"]) == (["mistral"], "leaked_call")


def test_lint_gives_the_place_in_the_file(cli, transcript, tmp_path):
    text = "é\n好 **MEDIA:./a.png**\nMEDIA:../b.png"
    transcript("a.jsonl", "Fine.", text)
    (tmp_path / "b.json").write_text(
        json.dumps([{"role": "assistant", "content": text}] * 2, indent=1)
    )
    (tmp_path / "c.json").write_text(json.dumps([{"role": "assistant", "content": text}] * 2))
    (tmp_path / "d.md").write_text(text, "utf-8-sig")
    status, output, _ = cli("lint", "a.jsonl", "b.json", "c.json", "d.md")
    findings = richscan.lint(text) * 6
    assert status == 1
    for printed, finding in zip(output.splitlines(), findings, strict=True):
        name, line, column, rest = printed.split(":", 3)
        assert rest == f" {finding.reason} {finding.message}"
        written = (tmp_path / name).read_text("utf-8-sig").split("\n")[int(line) - 1]
        assert written[int(column) - 1 :].startswith(text[finding.start : finding.end])
    assert cli("lint", transcript("fine.jsonl", "[[wiki]]\nMEDIA:./a.png"))[:2] == (0, "")
    assert cli("lint", "a.jsonl", "gone")[0] == 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_normalize_changes_only_messages_and_only_once(cli, tmp_path, pack):
    message = {"role": "assistant", "content": '[[reply_to:7]] é\ud83d [embed ref="a" /]', "n": 1}
    around = (b'{ "n" : 1.50, "message" : ', b" }\r\n")
    others = [
        b'\xef\xbb\xbf{"type": "session"}\r\n', b"\n", b"{broken\xff\n",
        b'{"role": "user", "content": "\\u005b[reply_to:1]]"}',
    ]  # fmt: skip
    lines = [*others[:3], json.dumps(message).encode().join(around), others[3]]
    (tmp_path / "in/x").mkdir(parents=True)
    (tmp_path / "in/x/a.jsonl").write_bytes(pack(b"".join(lines)))
    status, _, errors = cli("normalize", "in", "-o", "once")
    assert (status, errors.count("a.jsonl:3: invalid_json")) == (2, 1)
    once = (tmp_path / "once/x/a.jsonl").read_bytes()
    copied = (once if pack is bytes else gzip.decompress(once)).splitlines(keepends=True)
    changed = copied.pop(3)
    assert copied == others
    assert json.loads(
        changed.removeprefix(around[0]).removesuffix(around[1])
    ) == richscan.normalize_message(message)
    cli("normalize", "once", "-o", "twice")
    assert (tmp_path / "twice/x/a.jsonl").read_bytes() == once


def test_normalize_copies_a_message_that_it_cannot_read(cli, transcript, tmp_path):
    path = transcript("a.jsonl", "[[reply_to:1]]", openclawDelivery=5)
    status, _, errors = cli("normalize", path, "-o", "out")
    assert (status, '"openclawDelivery" must be a dict' in errors) == (2, True)
    assert (tmp_path / "out/a.jsonl").read_bytes() == path.read_bytes()


def test_normalized_text_gains_no_directive(cli, transcript):
    transcript("a.jsonl", 'a [embed ref="a" /] MEDIA:./b.png\nMEDIA:http://example.com/c.png')
    cli("normalize", "a.jsonl", "-o", "out")
    before, after = (
        sorted((record.kind, record.status) for record in richscan.scan_archive(path))
        for path in ("a.jsonl", "out")
    )
    assert before == after == [("embed", "accepted"), ("media", "rejected")]


def test_normalize_copies_a_line_over_the_limit(cli, transcript, tmp_path, monkeypatch):
    monkeypatch.setattr("richscan._core.program.MAX_ENTRY", 1000)
    path = transcript("a.jsonl", "a", "x" * 700_000, "b", role="user")
    assert "a.jsonl:2: too_long" in cli("normalize", path, "-o", "out")[2]
    assert (tmp_path / "out/a.jsonl").read_bytes() == path.read_bytes()


def test_normalize_makes_no_partial_or_colliding_copy(cli, transcript, tmp_path):
    whole = transcript("a/t.jsonl", "[[reply_to:1]]").read_bytes()
    transcript("b/t.jsonl", "")
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(whole)[:-9])
    assert "both be copied" in cli("normalize", "a", "b", "-o", "out")[2]
    assert "cut_off" in cli("normalize", "cut.jsonl.gz", "-o", "out")[2]
    assert list(tmp_path.glob("out/*")) == []


def test_no_output_takes_an_inputs_place(cli, transcript, tmp_path):
    path = transcript("in/a.jsonl", "[[reply_to:1]]")
    before = path.read_bytes()
    (tmp_path / "link").symlink_to(path)
    for arguments in (
        ["scan", "in", "-o", "link"],
        ["stats", path, "-o", path],
        ["normalize", "in", "-o", "in"],
    ):
        status, _, errors = cli(*arguments)
        assert (status, "is an input" in errors, path.read_bytes()) == (2, True, before)


def test_version_names_the_backend(cli):
    assert f"backend {richscan.BACKEND}, SIMD kernel " in cli("--version")[1]
