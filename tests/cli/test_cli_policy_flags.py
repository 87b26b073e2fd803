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
