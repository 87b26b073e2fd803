"""examples/gateway.py, with the real client, against a stand-in Bot API on loopback."""

import asyncio
import email.policy
import json
import runpy
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from telegram import Bot, Message

from richscan import FilePolicy, Policy, Turn

GATEWAY = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gateway.py"))
QUESTION = {"message_id": 7, "date": 1, "chat": {"id": 5, "type": "private"}, "text": "i.png"}


class BotApi(BaseHTTPRequestHandler):
    def do_POST(self):
        method, fields = self.path.rpartition("/")[2], self.read_form()
        result = QUESTION
        if method == "getMe":
            result = {"id": 1, "is_bot": True, "first_name": "bot"}
        elif method == "getUpdates":
            result = [] if "offset" in fields else [{"update_id": 1, "message": QUESTION}]
            if not result:
                self.server.answered.set()
        else:
            assert fields.pop("chat_id") == "5"
            target = json.loads(fields.pop("reply_parameters", "{}")).get("message_id")
            self.server.sent.append((method, *fields.values(), target))
        ok = method not in self.server.refused
        body = json.dumps({"ok": ok, "result": result, "description": "Bad Request"}).encode()
        with suppress(ConnectionError):
            self.send_response(200 if ok else 400)
            self.end_headers()
            self.wfile.write(body)

    def read_form(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get_content_maintype() != "multipart":
            return dict(parse_qsl(body.decode()))
        header = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = email.message_from_bytes(header + body, policy=email.policy.HTTP)
        return {
            part.get_param("name", header="Content-Disposition"): part.get_content()
            for part in form.iter_parts()
        }

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), BotApi) as server:
        server.sent, server.refused, server.answered = [], set(), threading.Event()
        server.bot = Bot("1:token", base_url=f"http://127.0.0.1:{server.server_port}/bot")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def policy(workspace):
    return Policy.for_channel("telegram", files=FilePolicy(workspace))


def deliver(api, turn, reply, step=3):
    async def tokens():
        for start in range(0, len(reply), step):
            yield reply[start : start + step]

    async def run():
        async with api.bot as bot:
            await GATEWAY["Delivery"](bot, Message.de_json(QUESTION, bot), turn).run(tokens())

    asyncio.run(run())
    return api.sent


def test_text_photos_and_voice_arrive_once_and_in_order(api, policy, workspace):
    reply = (
        "[[reply_to:42]] The chart:\nMEDIA:i.png\nMEDIA:./i.png\n"
        "![map](https://cdn.example.com/map.jpg)\nMEDIA:a.opus\n[[audio_as_voice]]\nDone."
    )
    assert deliver(api, Turn(policy), reply) == [
        ("sendMessage", "The chart:", 42),
        ("sendPhoto", (workspace / "i.png").read_bytes(), 42),
        ("sendPhoto", "https://cdn.example.com/map.jpg", 42),
        ("sendVoice", (workspace / "a.opus").read_bytes(), 42),
        ("sendMessage", "Done.", 42),
    ]


def test_the_user_hears_of_what_was_refused_or_failed(api, policy):
    api.refused.add("sendPhoto")
    turn = Turn(policy)
    method, text, target = deliver(api, turn, "MEDIA:i.png\nMEDIA:/srv/private/a.png")[-1]
    assert (method, target) == ("sendMessage", None)
    assert "could not be sent" in text
    assert "outside the allowed folders" in text
    assert "/srv" not in text
    assert len(turn.final("MEDIA:i.png").media) == 1


def test_a_long_reply_is_split_between_words(api, policy):
    texts = [text for _, text, _ in deliver(api, Turn(policy), "word😀 " * 1000, step=5000)]
    assert " ".join(texts).split() == ["word😀"] * 1000
    assert all(len(text.encode("utf-16-le")) <= 2 * 4096 for text in texts)


def test_the_bot_answers_a_message(api, policy, workspace):
    async def run():
        serving = asyncio.create_task(GATEWAY["serve"](api.bot, policy))
        assert await asyncio.to_thread(api.answered.wait, 60)
        serving.cancel()

    asyncio.run(run())
    assert api.sent == [
        ("sendMessage", "Here it is.", 7),
        ("sendPhoto", (workspace / "i.png").read_bytes(), 7),
    ]
