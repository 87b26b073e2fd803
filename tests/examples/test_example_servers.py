"""The proxy, the canvas page and the Node client, each run as a program against a mock model."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import openai
import pytest
from chat_mocks import Mock, serving

import richscan

EXAMPLES = Path(__file__).parents[2] / "examples"
IMAGE = "https://cdn.example.com/a.png"
QUESTION = [{"role": "user", "content": "Hello"}]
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


@contextmanager
def uvicorn(app, environment):
    command = [sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES, app, "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            yield next(filter(None, found))[0]
        finally:
            server.kill()


@pytest.fixture(scope="module")
def proxy(model):
    with uvicorn("proxy:app", model.environment) as address:
        direct = openai.DefaultHttpxClient(trust_env=False)
        options = {"api_key": "none", "max_retries": 0, "http_client": direct}
        with openai.OpenAI(base_url=f"{address}/v1", **options) as client:
            yield client.chat.completions


def content_of(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def test_the_proxy_streams_clean_text_and_the_payload(model, proxy):
    model.start(list(ANSWER), [])
    chunks = list(proxy.create(model="m", messages=QUESTION, stream=True, extra_body={"top_k": 3}))
    assert (content_of(chunks), chunks[-1].choices[0].finish_reason) == ("Here.", "stop")
    assert chunks[-1].richscan.items() >= richscan.parse(ANSWER).to_dict().items()
    assert model.requests[-1]["top_k"] == 3


def test_the_clients_helper_puts_a_tool_call_together_behind_the_proxy(model, proxy):
    function = {"name": "weather", "arguments": "{}"}
    call = {"index": 0, "id": "c", "type": "function", "function": function}
    model.start(["Hm.</think>", "Let me look. [", {"delta": {"tool_calls": [call]}}], [])
    with proxy.stream(model="deepseek-r1", messages=QUESTION) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.content, message.tool_calls[0].function.name) == ("Let me look. [", "weather")


def test_the_proxy_cleans_a_whole_answer(model, proxy):
    model.start([ANSWER, "?sig=1", OverflowError], [])
    (choice,) = proxy.create(model="m", messages=QUESTION).choices
    assert (choice.message.content, choice.richscan["mediaUrls"]) == ("Here.", [])


def test_a_whole_answer_that_never_left_its_reasoning(model, proxy):
    model.start(["<think>Hm"], [])
    (choice,) = proxy.create(model="m", messages=QUESTION).choices
    assert (choice.message.content, choice.richscan["rejected"][0]["reason"]) == ("", "no_answer")


def test_an_upstream_that_dies_in_mid_stream(model, proxy):
    model.start([ANSWER, f"\nMEDIA:{IMAGE}?sig=1", 0.05, ConnectionError], [])
    chunks = []
    with pytest.raises(openai.APIError, match="broke off"):
        chunks.extend(proxy.create(model="m", messages=QUESTION, stream=True))
    payload = chunks[-1].richscan
    assert (content_of(chunks), payload["mediaUrls"], payload["cutOff"]) == ("Here.", [IMAGE], True)


def test_the_upstreams_status_reaches_the_client(model, proxy):
    model.start([], [("model", 400)])
    with pytest.raises(openai.BadRequestError, match="later"):
        proxy.create(model="m", messages=QUESTION, stream=True)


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
