"""The proxy and the client that docs/proxies.md prints, run as a newcomer would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from chat_mocks import uvicorn
from manual import code_of
from proxy_checks import *  # noqa: F403

import richscan

ENVIRONMENT = os.environ | {"no_proxy": "*", "PYTHONPATH": str(Path(richscan.__file__).parents[1])}
PROXY, CLIENT = code_of("proxies.md")


@pytest.fixture(scope="module")
def address(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    (folder / "app.py").write_text(PROXY)
    with uvicorn("app:app", ENVIRONMENT | {"UPSTREAM": model.address}, folder) as address:
        yield address


def test_the_client_gets_the_leaked_call(model, address):
    model.answer(['<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>'])
    program = CLIENT.replace("http://127.0.0.1:8000", address)
    assert program != CLIENT
    printed = subprocess.check_output([sys.executable, "-c", program], env=ENVIRONMENT, text=True)
    assert printed == 'weather {"city": "Oslo"}\n'
