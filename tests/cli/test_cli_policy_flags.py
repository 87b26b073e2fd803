import json

import pytest


def test_mounts_local_images_and_allowed_hosts(cli, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "a.txt").write_text("words")
    (tmp_path / "reply").write_text(
        "![a](/box/a.txt)\nMEDIA:https://example.com/a.png https://example.org/a.png"
    )
    flags = "--workspace . --mount /box=shared --local-images --allow-host example.org"
    payload = json.loads(cli("parse", "reply", *flags.split())[1])
    path = tmp_path.resolve() / "shared" / "a.txt"
    assert payload["mediaUrls"] == [str(path), "https://example.org/a.png"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--mount /box=.", "--mount needs --workspace"),
        ("--workspace . --mount /box", "expected two folders"),
        ("--workspace . --mount box=.", "must start with '/'"),
        ("--workspace . --mount /box=missing", "'missing' does not exist"),
    ],
)
def test_a_wrong_mount(cli, flags, cause):
    status, _, errors = cli("parse", *flags.split())
    assert status == 2
    assert cause in errors


def test_parse_offers_a_local_file_only_if_asked(cli, tmp_path):
    (tmp_path / "a.txt").write_text("MEDIA:/etc/a.png")
    plain, asked = (json.loads(cli("parse", "a.txt", *f)[1]) for f in ([], ["--unchecked-files"]))
    assert (plain["mediaUrls"], plain["rejected"][0]["reason"]) == ([], "no_file_policy")
    assert (asked["mediaUrls"], asked["rejected"]) == (["/etc/a.png"], [])


def test_an_archive_s_lint_reports_a_local_file_only_if_it_is_checked(cli, transcript, tmp_path):
    path = transcript("a.jsonl", "MEDIA:./gone.png")
    assert cli("lint", path)[:2] == (0, "")
    status, output, _ = cli("lint", path, "--workspace", tmp_path)
    assert (status, len(output.splitlines())) == (1, 1)
