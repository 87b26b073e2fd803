"""A model's API, Telegram's and Discord's, as one server on loopback.

Each keeps the limits that its real counterpart documents, and fails once when it is told to.
"""

import asyncio
import itertools
import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web
from api_events import EVENTS_OF, as_sse, whole_of

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTION_ID = 7
BAD_GATEWAY = "<html>502 Bad Gateway</html>"


@dataclass
class Posted:
    """A message in the chat. `kind` is `text`, or how its file was sent."""

    kind: str
    content: str | bytes
    target: int | None = None
    filename: str | None = None
    caption: str | None = None
    fields: dict = field(default_factory=dict)


def as_json(value, status=200, **headers):
    # discord.py takes no charset after the type.
    body = json.dumps(value).encode()
    return web.Response(body=body, status=status, content_type="application/json", headers=headers)


@contextmanager
def serving(app):
    """The address of `app`, which runs in a thread of its own."""
    loop, runner = asyncio.new_event_loop(), web.AppRunner(app, shutdown_timeout=0.01)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(runner.cleanup())
        loop.close()


@contextmanager
def uvicorn(app, environment, folder=EXAMPLES):
    """The address of an example's `app`, which runs in a process of its own."""
    command = [sys.executable, "-m", "uvicorn", "--app-dir", folder, app, "--port", "0"]
    command.append("--no-access-log")
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        # A server stops if nobody reads its log.
        log = threading.Thread(target=lambda: [sys.stderr.write(line) for line in server.stderr])
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            address = next(filter(None, found))[0]
            log.start()
            yield address
        finally:
            server.kill()
            if log.is_alive():
                log.join()


class ModelApis:
    """A model behind Chat Completions, Responses and Anthropic Messages."""

    def __init__(self):
        self.app = web.Application()
        self.app.router.add_post("/v1/embeddings", self.embed)
        self.app.router.add_post("/{path:.*}", self.respond)
        self.answer([])

    def answer(self, blocks, whole=True, status=200, breaks_at=None, garbage=b"", edit=None):
        """`blocks` are those of `api_events`, and `edit` changes the events.

        A stream `breaks_at` the first event that has this text: `garbage` comes, and no more.
        """
        self.blocks, self.whole, self.status = blocks, whole, status
        self.breaks_at, self.garbage, self.edit = breaks_at, garbage, edit

    async def embed(self, _):
        data = [{"object": "embedding", "index": 0, "embedding": [0.5]}]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        return as_json({"object": "list", "model": "m", "data": data, "usage": usage})

    async def respond(self, request):
        self.headers, self.request = request.headers, await request.json()
        if self.status != 200:
            return as_json({"type": "error", "error": {"message": "later"}}, self.status)
        paths = {"completions": "chat", "responses": "responses", "messages": "anthropic"}
        api = paths[request.path.rpartition("/")[2]]
        events = EVENTS_OF[api](self.blocks, self.whole, self.request["model"])
        events = list(map(self.edit or dict, events))
        if not self.request.get("stream"):
            return as_json(whole_of(api, events))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in map(as_sse, events):
            if self.breaks_at and self.breaks_at.encode() in event:
                await response.write(self.garbage)
                await asyncio.sleep(0.05)
                request.transport.close()
                return response
            await response.write(event)
        await response.write(b"data: [DONE]\n\n" * (api == "chat"))
        return response


class Mock:
    """`script` is the model's answer: tokens, choices as dicts, pauses in seconds, and perhaps how
    it ends. A question that is in `scripts` has its own."""

    def __init__(self):
        self.app = web.Application(client_max_size=100 << 20)
        self.app.router.add_post("/v1/chat/completions", self.complete)
        self.questions, self.numbers = asyncio.Queue(), itertools.count(100)
        self.faults, self.scripts, self.requests = [], {}, []
        self.start([], [])

    def start(self, script, faults):
        self.script, self.chat, self.history = script, {}, []
        self.faults += faults

    def fault(self, action):
        """The status with which this action has to fail now."""
        for fault in self.faults:
            if fault[0] == action:
                self.faults.remove(fault)
                return fault[1]
        return None

    def change(self, number, posted):
        if posted is None:
            del self.chat[number]
        else:
            self.chat[number] = posted
        self.history.append([message.content for message in self.chat.values()])

    async def complete(self, request):
        if status := self.fault("model"):
            return as_json({"error": {"message": "later"}}, status, **{"retry-after-ms": "1"})
        self.requests.append(asked := await request.json())
        script = self.scripts.get(asked["messages"][-1]["content"], self.script)
        ending = "length" if OverflowError in script else "stop"
        envelope = {"id": "c1", "created": 1, "model": asked["model"]}
        if not asked.get("stream"):
            text = "".join(step for step in script if isinstance(step, str))
            message = {"role": "assistant", "content": text}
            choice = {"index": 0, "message": message, "finish_reason": ending}
            return as_json(envelope | {"object": "chat.completion", "choices": [choice]})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        async def emit(**fields):
            choice = {"index": 0, "finish_reason": None} | fields
            chunk = envelope | {"object": "chat.completion.chunk", "choices": [choice]}
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())

        await emit(delta={"role": "assistant"})
        for step in script:
            if isinstance(step, str):
                await emit(delta={"content": step})
            elif isinstance(step, dict):
                await emit(**step)
            elif isinstance(step, float):
                await asyncio.sleep(step)
            elif step is ConnectionError:
                request.transport.close()
                return response
        await emit(delta={}, finish_reason=ending)
        await response.write(b"data: [DONE]\n\n")
        return response


class Telegram(Mock):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/bot1:token/{method}", self.call)

    async def call(self, request):
        method, fields = request.match_info["method"], dict(await request.post())
        action = {"sendMessage": "send", "editMessageText": "edit", "getMe": "login"}.get(method)
        status = self.fault(method) or self.fault(action or "upload" * method.startswith("send"))
        if status == 502:
            return web.Response(status=502, text=BAD_GATEWAY)
        if status == 429:
            return as_json({"ok": False, "parameters": {"retry_after": 1}}, 429)
        try:
            if status:
                raise ValueError("refused")
            return as_json({"ok": True, "result": await self.result(method, fields)})
        except ValueError as error:
            return as_json({"ok": False, "description": f"Bad Request: {error}"}, 400)

    async def result(self, method, fields):
        if method == "getMe":
            return {"id": 1, "is_bot": True, "first_name": "bot"}
        if method == "deleteWebhook":
            return True
        if method == "getUpdates":
            try:
                text = await asyncio.wait_for(self.questions.get(), 0.5)
            except TimeoutError:
                return []
            question = self.message(QUESTION_ID) | {"text": text}
            return [{"update_id": next(self.numbers), "message": question}]
        number = int(fields.get("message_id") or next(self.numbers))
        if method == "deleteMessage":
            self.change(number, None)
            return True
        posted = self.text(fields) if "text" in fields else self.file(method[4:].lower(), fields)
        if method == "editMessageText":
            before = self.chat[number]
            if (before.content, before.fields) == (posted.content, posted.fields):
                raise ValueError("message is not modified")
            posted.target = before.target
        else:
            posted.target = json.loads(fields.get("reply_parameters", "{}")).get("message_id")
        self.change(number, posted)
        return self.message(number)

    def message(self, number):
        return {"message_id": number, "date": 1, "chat": {"id": 5, "type": "private"}}

    def text(self, fields):
        text, entities = fields["text"].strip(), json.loads(fields.get("entities", "[]"))
        if not 0 < len(text.encode("utf-16-le")) <= 2 * 4096:
            raise ValueError("message is empty or too long")
        if any("://" not in entity.get("url", "://") for entity in entities):
            raise ValueError("wrong HTTP URL")
        return Posted("text", text, fields={"entities": entities})

    def file(self, kind, fields):
        file, caption = fields[kind], fields.get("caption")
        if isinstance(file, str):
            if kind == "document" and not file.endswith((".pdf", ".zip")):
                raise ValueError("wrong file identifier/HTTP URL specified")
            return Posted(kind, file, caption=caption)
        with file.file:
            return Posted(kind, file.file.read(), filename=file.filename, caption=caption)


class Discord(Mock):
    def __init__(self):
        super().__init__()
        self.app.router.add_get("/gateway", self.gateway)
        self.app.router.add_get("/api/users/@me", self.login)
        self.app.router.add_get("/api/oauth2/applications/@me", self.application)
        self.app.router.add_route("*", "/api/channels/5/messages{number:.*}", self.call)

    def user(self, number):
        return {"id": number, "username": "u", "discriminator": "0", "avatar": None}

    def message(self, number, content, author):
        return {
            "id": number, "channel_id": 5, "type": 0, "content": content, "author": author,
            "attachments": [], "embeds": [], "mentions": [], "mention_roles": [],
        }  # fmt: skip

    async def login(self, _):
        if self.fault("login"):
            return web.Response(status=502, text=BAD_GATEWAY)
        return as_json(self.user(1))

    async def application(self, _):
        empty = dict.fromkeys(("name", "description", "icon", "verify_key"), "")
        flags = {"bot_public": False, "bot_require_code_grant": False}
        return as_json({"id": 1, "owner": self.user(2)} | empty | flags)

    async def gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 600_000}})

        async def dispatch(event, data):
            await socket.send_json({"op": 0, "t": event, "s": next(self.numbers), "d": data})

        while (await socket.receive_json())["op"] != 2:  # Until it identifies itself.
            pass
        ready = {"session_id": "s", "resume_gateway_url": str(request.url), "guilds": []}
        await dispatch("READY", ready | {"user": self.user(1)})
        while True:
            text = await self.questions.get()
            # Discord also tells a bot of its own messages.
            await dispatch("MESSAGE_CREATE", self.message(6, text, self.user(1) | {"bot": True}))
            await dispatch("MESSAGE_CREATE", self.message(QUESTION_ID, text, self.user(2)))

    async def call(self, request):
        number = int(request.match_info["number"].strip("/") or next(self.numbers))
        if request.method == "DELETE":
            self.change(number, None)
            return web.Response(status=204)
        if request.content_type == "application/json":
            fields = await request.json()
            posted = Posted("text", fields["content"], fields=fields)
            action = "edit" if request.method == "PATCH" else "send"
        else:
            form, action = await request.post(), "upload"
            fields, file = json.loads(form["payload_json"]), form["files[0]"]
            caption = fields["attachments"][0].get("description")
            with file.file:
                posted = Posted("file", file.file.read(), None, file.filename, caption, fields)
        status = self.fault(action)
        if status == 502:
            return web.Response(status=502, text=BAD_GATEWAY)
        if status == 429:
            return as_json({"retry_after": 0.01}, 429, Via="1.1 proxy")
        if status or (action != "upload" and not 0 < len(posted.content) <= 2000):
            return as_json({"code": 50035, "message": "Invalid Form Body"}, 400)
        reference = fields.get("message_reference", {}).get("message_id")
        posted.target = self.chat[number].target if action == "edit" else reference
        self.change(number, posted)
        return as_json(self.message(number, "", self.user(1)))
