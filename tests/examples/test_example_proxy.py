"""The proxy, run as a program between the real clients and a mock model."""

import os
import socket
from pathlib import Path

import httpx
import pytest
from api_events import streamed_text
from chat_mocks import uvicorn
from proxy_checks import *  # noqa: F403
from proxy_checks import ANSWER, API_ERRORS, APIS, IMAGE, Clients

import richscan

ENVIRONMENT = os.environ | {"no_proxy": "*", "PYTHONPATH": str(Path(richscan.__file__).parents[1])}


@pytest.fixture(scope="module")
def address(model):
    settings = {"UPSTREAM": model.address, "RECOVER_CALLS": "1"}
    with uvicorn("proxy:app", ENVIRONMENT | settings) as address:
        yield address


def test_the_request_and_its_key_reach_the_upstream(model, clients):
    model.answer(["Hi."])
    clients.ask("chat", "whole", extra_body={"top_k": 3})
    assert (model.request["top_k"], model.headers["authorization"]) == (3, "Bearer key")
    clients.ask("anthropic", "whole", extra_headers={"x-api-key": "key"})
    assert (model.headers["x-api-key"], "anthropic-version" in model.headers) == ("key", True)


@APIS
def test_an_upstream_that_dies_in_mid_stream(model, clients, api):
    model.answer([ANSWER, f"\nMEDIA:{IMAGE}?sig=1", "~~~"], breaks_at="~~~", garbage=b'data: {"')
    events = []
    with pytest.raises(API_ERRORS, match="broke off"):
        events.extend(clients.events(api))
    payload = events[-1]["richscan"]
    assert (streamed_text(events), payload["mediaUrls"]) == ("Here.", [IMAGE])
    assert payload["cutOff"]


@APIS
def test_an_upstream_that_sends_garbage_while_text_is_held(model, clients, api):
    model.answer(["Secret plan.", "~~~"], breaks_at="~~~", garbage=b'data: {"text": "</th\n\n')
    events = []
    with pytest.raises(API_ERRORS, match="may hold text"):
        events.extend(clients.events(api, "qwen3.5"))
    assert (streamed_text(events), events[-1]["richscan"]["text"]) == ("", "")


@pytest.mark.parametrize("body", [b"{", b"[]"])
def test_a_request_that_is_no_json_object(address, body):
    answer = httpx.post(f"{address}/v1/messages", content=body, trust_env=False)
    assert (answer.status_code, answer.json()["error"]["message"][:11]) == (400, "The request")


def test_an_upstream_that_cannot_be_reached():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings = {"UPSTREAM": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        with (
            uvicorn("proxy:app", ENVIRONMENT | settings) as address,
            pytest.raises(API_ERRORS, match=r"502.*gave no answer"),
        ):
            Clients(address).ask("chat", "whole")
