"""The example gateways, each run as a program with its real clients, against `chat_mocks`."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from aiohttp import web
from chat_mocks import QUESTION_ID, Discord, Telegram

import richscan

EXAMPLES, FILES = (
    Path(__file__).parents[2] / "examples",
    Path(__file__).parents[1] / "data" / "files",
)
PACKAGES = str(Path(richscan.__file__).parents[1])
URL = "https://cdn.example.com"
PAUSE = 1.05  # Long enough for a preview.
# discord.py has no setting for its addresses.
RUN_DISCORD = """
import os, runpy, sys, discord, yarl
discord.http.Route.BASE = os.environ["MOCK"] + "/api"
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(os.environ["MOCK"] + "/gateway")
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Gateway:
    def __init__(self, mock, workspace, run, process):
        self.mock, self.workspace, self.run, self.process = mock, workspace, run, process

    def answer(self, *script, faults=()):
        """What is in the chat once the gateway has passed on the model's `script`."""
        self.mock.start(script, faults)
        self.mock.questions.put_nowait("Hello")
        self.run(asyncio.wait_for(self.answered(), 60))
        assert self.mock.faults == []
        return list(self.mock.chat.values())

    def contents(self, *script, faults=()):
        return [posted.content for posted in self.answer(*script, faults=faults)]

    async def answered(self):
        async for line in self.process.stderr:
            print(line.decode(), end="")
            if b"Answered." in line:
                return
        pytest.fail("the gateway has stopped")


@contextmanager
def running(mock, folder, *command):
    workspace = shutil.copytree(FILES, folder / "workspace")
    with asyncio.Runner() as runner:
        server = web.AppRunner(mock.app, shutdown_timeout=0.01)
        runner.run(server.setup())
        runner.run(web.TCPSite(server, "127.0.0.1", 0).start())
        address = f"http://127.0.0.1:{server.addresses[0][1]}"
        environment = os.environ | {
            "MOCK": address, "TELEGRAM_API": address, "OPENAI_BASE_URL": f"{address}/v1",
            "TELEGRAM_TOKEN": "1:token", "DISCORD_TOKEN": "token", "OPENAI_API_KEY": "key",
            "MODEL": "model", "no_proxy": "*", "PYTHONPATH": PACKAGES,
        }  # fmt: skip
        process = runner.run(
            asyncio.create_subprocess_exec(
                sys.executable, *command, workspace, env=environment, cwd=workspace,
                stderr=subprocess.PIPE,
            )
        )  # fmt: skip
        try:
            yield Gateway(mock, workspace, runner.run, process)
        finally:
            if process.returncode is None:
                process.kill()
            runner.run(process.communicate())
            runner.run(server.cleanup())


@pytest.fixture(scope="module")
def telegram(tmp_path_factory):
    mock, program = Telegram(), EXAMPLES / "telegram_gateway.py"
    mock.faults += [("login", 502), ("getUpdates", 502)]
    with running(mock, tmp_path_factory.mktemp("telegram"), program) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def discord(tmp_path_factory):
    mock, program = Discord(), EXAMPLES / "discord_gateway.py"
    mock.faults.append(("login", 502))
    with running(mock, tmp_path_factory.mktemp("discord"), "-c", RUN_DISCORD, program) as gateway:
        yield gateway


@pytest.fixture(params=["telegram", "discord"])
def gateway(request):
    return request.getfixturevalue(request.param)


def test_text_and_files_arrive_once(gateway):
    text = "[[reply_to:42]] The chart:\n![Q3](i.png)\nMEDIA:./i.png\nMEDIA:i.pdf\nDone."
    assert [(p.content, p.filename, p.caption, p.target) for p in gateway.answer(*text)] == [
        ("The chart:\nDone.", None, None, 42),
        ((FILES / "i.png").read_bytes(), "i.png", "Q3", 42),
        ((FILES / "i.pdf").read_bytes(), "i.pdf", None, 42),
    ]


@pytest.mark.parametrize(
    ("tag", "target"),
    [("[[reply_to_current]]", QUESTION_ID), ("[[reply_to:a]]", None), ("", None)],
)
def test_the_reply_target(gateway, tag, target):
    assert [posted.target for posted in gateway.answer(f"{tag} Hi")] == [target]


def test_a_preview_grows_and_outlives_a_failed_edit(gateway):
    gateway.answer("One", PAUSE, " two", PAUSE, " three", " four", faults=[("edit", 400)])
    assert gateway.mock.history[-2:] == [["One two"], ["One two three four"]]


def test_a_retraction_takes_back_the_preview_and_its_file(gateway):
    gateway.answer("Hm.\nMEDIA:i.png\n", PAUSE, "No, private.", "\n</think>\n", "I cannot.")
    assert gateway.mock.history[-3:] == [["Hm.\nNo, private."], [], ["I cannot."]]


@pytest.mark.parametrize("script", [("NO", PAUSE, "_REP", "LY"), ("<think>Hm</think>", "NO_REPLY")])
def test_silence_sends_nothing(gateway, script):
    gateway.answer(*script)
    assert gateway.mock.history == []


@pytest.mark.parametrize("status", [429, 502])
def test_a_passing_error_loses_nothing(gateway, status):
    faults = [(action, status) for action in ("model", "send", "upload")]
    contents = gateway.contents("Here.\nMEDIA:i.png", faults=faults)
    assert contents == ["Here.", (FILES / "i.png").read_bytes()]


@pytest.mark.parametrize("ending", [ConnectionError, OverflowError])
def test_an_answer_that_is_cut_off_attaches_no_half_url(gateway, ending):
    contents = gateway.contents("Here.\n", f"MEDIA:{URL}/a.png?sig=1", 0.05, ending)
    missing = "An attachment may be missing, because the reply ends in the middle of it."
    assert contents == ["Here.", f"The answer was cut off.\n{missing}"]


def test_the_user_hears_once_of_what_was_refused_or_failed(gateway):
    text = "MEDIA:d.odt\nMEDIA:/srv/private/a.png\nMEDIA:no.png\nMEDIA:no.png"
    (notes,) = gateway.contents(text, faults=[("upload", 400)])
    assert notes.splitlines() == [
        "An attachment could not be sent.",
        "The file was not attached because it is outside the allowed folders.",
        'The file "no.png" was not attached because it does not exist.',
    ]


def test_many_refusals_of_one_kind_are_one_note(gateway):
    assert gateway.contents("".join(f"MEDIA:/srv/{number}.png\n" for number in range(30))) == [
        "The file was not attached because it is outside the allowed folders."
        " The same goes for 29 more."
    ]


def test_a_chunk_with_no_delta_does_not_cut_the_answer(gateway):
    assert gateway.contents("One", {"content_filter_results": {}}, " two") == ["One two"]


def test_the_user_hears_when_there_is_no_answer(gateway):
    assert gateway.contents({"delta": {"refusal": "I cannot help."}}) == ["I cannot help."]
    assert gateway.contents("<think>Hm") == [richscan.parse("<think>Hm").rejected[0].message]
    assert gateway.contents() == ["The model gave no answer."]


def test_a_reply_target_that_comes_after_a_preview(gateway):
    (posted,) = gateway.answer("One", PAUSE, " two", " [[reply_to:42]]")
    assert (posted.content, posted.target, len(gateway.mock.history)) == ("One two", 42, 3)


def test_a_public_embed_is_linked(gateway):
    text, note = gateway.contents(f'See:\n[embed url="{URL}/a_b_" /]\n[embed ref="cv_1" /]')
    assert text.replace("<", "").replace(">", "").split() == ["See:", f"{URL}/a_b_"]
    assert note == "The embed was not shown because this channel cannot display it."


@pytest.mark.parametrize(("name", "limit"), [("telegram", 50_000_000), ("discord", 10 << 20)])
def test_a_file_over_the_channels_limit_is_not_uploaded(request, name, limit):
    gateway = request.getfixturevalue(name)
    os.truncate(shutil.copy(FILES / "i.pdf", gateway.workspace / "big.pdf"), limit + 1)
    expected = 'The file "big.pdf" was not attached because it is too large.'
    assert gateway.contents("MEDIA:big.pdf") == [expected]


def test_a_long_answer_is_split_and_whole(gateway):
    words = " ".join(gateway.contents("word 😀 " * 1500)).split()
    assert words == ["word", "😀"] * 1500


def code_in(posted):
    if "entities" in posted.fields:
        blocks = [entity for entity in posted.fields["entities"] if entity["type"] == "pre"]
        return [posted.content[block["offset"] :][: block["length"]] for block in blocks]
    assert posted.content.count("```") % 2 == 0
    return [block.removeprefix("py\n").rstrip() for block in posted.content.split("```")[1::2]]


@pytest.mark.parametrize(("lines", "whole"), [(80, True), (500, False)])
def test_a_code_block_stays_code(gateway, lines, whole):
    code = "\n".join(f"x{number} = [a * b * c]" for number in range(lines))
    messages = gateway.answer(f"{'Words. ' * 500}\n\n```py\n{code}\n```\nDone.")
    blocks = [block for posted in messages for block in code_in(posted)]
    assert "\n".join(blocks) == code
    assert (len(blocks) == 1) == whole


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("MEDIA:i.png", "photo"),
        ("MEDIA:i.gif", "animation"),
        ("MEDIA:i.tiff", "document"),
        ("MEDIA:a.mp3", "audio"),
        ("MEDIA:a.opus\n[[audio_as_voice]]", "voice"),
        ("MEDIA:v.mp4", "video"),
        (f"[[audio_as_voice]] ![map]({URL}/render?id=1)", "photo"),
        (f"MEDIA:{URL}/a.pdf", "document"),
        (f"MEDIA:{URL}/a.csv", "text"),
    ],
)
def test_telegram_gets_each_type_as_it_takes_it(telegram, text, kind):
    assert [posted.kind for posted in telegram.answer(text)] == [kind]


@pytest.mark.parametrize(("source", "kind"), [("i.png", "document"), (f"{URL}/a.png", "text")])
def test_a_photo_that_telegram_refuses_goes_another_way(telegram, source, kind):
    (posted,) = telegram.answer(f"MEDIA:{source}", faults=[("sendPhoto", 400)])
    assert posted.kind == kind


def test_a_url_is_never_tried_as_a_local_path(gateway):
    folder = gateway.workspace / "https:" / "cdn.example.com"
    folder.mkdir(parents=True)
    shutil.copy(FILES / "i.png", folder / "local.png")
    assert gateway.contents(f"MEDIA:{URL}/local.png") == [f"{URL}/local.png"]


def test_telegram_gets_no_link_that_it_would_refuse(telegram):
    (posted,) = telegram.answer(f"See [notes](docs/a.md) and [this]({URL}/).")
    assert [entity["url"] for entity in posted.fields["entities"]] == [f"{URL}/"]


def test_discord_pings_nobody(discord):
    (posted,) = discord.answer("@everyone")
    assert posted.fields["allowed_mentions"]["parse"] == []


@pytest.mark.parametrize("name", ["telegram", "discord"])
def test_a_gateway_without_its_settings_says_how_to_run_it(name):
    environment = {"PYTHONPATH": PACKAGES}
    command = [sys.executable, EXAMPLES / f"{name}_gateway.py", "."]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, f"{name.upper()}_TOKEN=" in done.stderr) == (1, True)
