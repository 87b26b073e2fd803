"""The example proxy from end to end: its CPU time for each event, with the filter and without.

This process is both the client and the upstream. It sends an event only when the one before has
arrived, as a model's pace would have it, so the proxy never gets to handle two at once.
"""

import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

import richscan
from bench.api_traffic import as_sse, chat, from_sse, text_of

REQUEST = json.dumps({"model": "gpt-4o-mini", "messages": [], "stream": True}).encode()
HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n"
    b"Connection: close\r\n\r\n"
)
BARE = "no filter"


@contextmanager
def proxy(upstream, name):
    """The address of a proxy in a process of its own."""
    environment = os.environ | {"UPSTREAM": f"http://127.0.0.1:{upstream.getsockname()[1]}"}
    environment |= {"no_proxy": "*", "RICHSCAN_BACKEND": "" if name == BARE else name}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, Path(__file__).with_name("proxy_server.py")]
        command += [str(listener.fileno()), *["--no-filter"] * (name == BARE)]
        with subprocess.Popen(command, env=environment, pass_fds=[listener.fileno()]) as server:
            try:
                yield listener.getsockname()
            finally:
                server.kill()


def cpu_seconds(client):
    client.request("GET", "/cpu")
    return float(client.getresponse().read())


def relayed(client, upstream, events):
    """The body that the client gets for these events."""
    client.request("POST", "/v1/chat/completions", REQUEST)
    with upstream.accept()[0] as model:
        model.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        asked = b""
        while not asked.endswith(REQUEST):
            asked += model.recv(1 << 16)
        model.sendall(HEAD)
        answer, body = client.getresponse(), []
        for event in events:
            model.sendall(b"%x\r\n%s\r\n" % (len(event), event))
            body.append(answer.readline() + answer.readline())
        model.sendall(b"0\r\n\r\n")
        return b"".join(body) + answer.read()


@pytest.mark.skipif(os.name != "posix", reason="the proxy inherits its socket")
def test_the_proxy(native, workload, meter):
    texts = [message.text for message in workload("real")[: 3 if meter.quick else 60]]
    replies = [list(map(as_sse, chat(text))) for text in texts]
    names = [BARE, "python", *["native"] * (native is not None)]

    def microseconds_each(address, name):
        with closing(http.client.HTTPConnection(*address, timeout=60)) as client:
            start = cpu_seconds(client)
            bodies = [relayed(client, upstream, events) for events in replies]
            seconds = cpu_seconds(client) - start
        for text, body in zip(texts, bodies, strict=True):
            expected = text if name == BARE else richscan.parse(text).text
            events = from_sse(body)
            assert "".join(map(text_of, events)).endswith(expected)
            assert name == BARE or events[-1]["richscan"]["text"] == expected
        return seconds / sum(map(len, replies)) * 1e6

    with ExitStack() as stack:
        upstream = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        upstream.settimeout(60)
        addresses = {name: stack.enter_context(proxy(upstream, name)) for name in names}
        rounds = meter.once(
            lambda: [
                {name: microseconds_each(address, name) for name, address in addresses.items()}
                for _ in range(1 if meter.quick else 7)
            ]
        )
    for name in names:
        cells = {
            "µs": statistics.median(times[name] for times in rounds),
            f"× {BARE}": statistics.median(times[name] / times[BARE] for times in rounds),
        }
        meter.show("The example proxy, CPU time for each event", name, cells)
