"""The canvas page and the Node client, each run as a program against a mock model."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from chat_mocks import EXAMPLES, Mock, serving, uvicorn

import richscan

IMAGE = "https://cdn.example.com/a.png"
ANSWER = f"<think>\nMEDIA:{IMAGE}?secret\n</think>[[reply_to:7]] Here.\nMEDIA:{IMAGE}"


@pytest.fixture(scope="module")
def model():
    mock = Mock()
    with serving(mock.app) as address:
        mock.environment = os.environ | {
            "OPENAI_BASE_URL": f"{address}/v1", "OPENAI_API_KEY": "key", "MODEL": "model",
            "no_proxy": "*", "PYTHONPATH": str(Path(richscan.__file__).parents[1]),
        }  # fmt: skip
        yield mock


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_node_client_interleaves_streams(model):
    model.scripts = {
        "whole": [*ANSWER[:20], 0.05, *ANSWER[20:]],
        "late": ["Hm.", 0.02, "</think>", "Hi \u2028😀"],
        "dies": ["So.\n", f"MEDIA:{IMAGE}?sig=1", 0.2, ConnectionError],
    }
    scripts = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["node", EXAMPLES / "stream_client.mjs", *model.scripts]
    done = subprocess.run(
        command, env=model.environment | {"PATH": scripts}, capture_output=True, timeout=60
    )
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(r["shown"], r["reply"]["mediaUrls"], r["reply"]["cutOff"]) for r in results] == [
        ("Here.", [IMAGE], False),
        ("Hi \u2028😀", [], False),
        ("So.", [], True),
    ]
    assert (done.returncode, done.stderr[:5]) == (1, b"dies:")


@pytest.fixture(scope="module")
def site(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("canvases")
    (folder / "chart.html").write_text(
        "<script>try { parent.document.title = 'Taken' }"
        " catch (error) { console.log(`canvas: ${error.name}`) }</script>"
    )
    model.scripts["chart"] = [
        '<think>Secret</think><script>document.title = "Taken"</script>\n',
        '[embed ref="chart" title=\'"><b>\' /]\nDone.',
    ]
    with uvicorn("canvas_page:app", model.environment | {"CANVASES": str(folder)}) as address:
        yield address


def test_the_page_escapes_the_reply_and_serves_only_canvases(site):
    with httpx.Client(base_url=site, trust_env=False) as client:
        page = client.get("/?question=chart").text
        assert re.search(r'&lt;script.*<iframe [^>]*src="/canvas/chart/".*Done', page, re.DOTALL)
        assert not re.search("Secret|<script|<b>", page)
        assert client.get("/canvas/chart/").headers["content-security-policy"].startswith("sandbox")
        missing = client.get("/canvas/other/")
        assert missing.status_code == 404
        assert re.search(
            'name="viewport".*<form action="/".*does not exist', missing.text, re.DOTALL
        )


@pytest.mark.parametrize(
    ("script", "faults", "status", "said"),
    [
        ([], [("model", 401)], 502, "The model answered with an error. Please try again."),
        (["NO_REPLY"], [], 200, "The model gave no answer."),
        (["<think>Hm</think>"], [], 200, "The model gave no answer."),
        (
            ["<think>Hm"],
            [],
            200,
            "The assistant stopped before it gave an answer. Please try again.",
        ),
        (["One, tw", OverflowError], [], 200, "One, twThe answer was cut off before its end."),
        (
            ['[embed ref="q3" /]'],
            [],
            200,
            'The answer names the canvas "q3", which does not exist.',
        ),
        (["Fine."], [], 200, "Fine."),
    ],
)
def test_the_page_keeps_the_question_and_says_what_happened(
    model, site, script, faults, status, said
):
    model.start(script, faults)
    answer = httpx.get(site, params={"question": 'Why "<b>"?'}, trust_env=False)
    form, _, body = answer.text.partition("<main>")
    assert (answer.status_code, html.unescape(re.sub("<.*?>", "", body))) == (status, said)
    assert '<input name="question" value="Why &quot;&lt;b&gt;&quot;?"' in form


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_canvas_runs_in_a_browser_and_cannot_reach_the_page(site, tmp_path):
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
        "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path}",
        "--enable-logging=stderr", "--dump-dom",
    ]  # fmt: skip
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, f"{site}/?question=chart"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "<title>Ask</title>" in done.stdout
    assert "canvas: SecurityError" in done.stderr
