"""`make test-frameworks` runs these checks. Their packages are large, and in no other group."""

import socket
from pathlib import Path

import pytest
from proxy_checks import model  # noqa: F401

import richscan

# LiteLLM would fetch these tables when it is imported.
_TABLES = (
    "MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS",
    "POLICY_TEMPLATES",
)  # fmt: skip


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    """Whatever else a framework asks for goes to a proxy that refuses it."""
    with socket.socket() as deaf, pytest.MonkeyPatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        settings = {f"LITELLM_LOCAL_{table}": "True" for table in _TABLES}
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            refuser = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            settings[name] = settings[name.upper()] = "127.0.0.1" if name == "no_proxy" else refuser
        settings |= {"HF_HUB_OFFLINE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        settings["PYTHONPATH"] = str(Path(richscan.__file__).parents[1])
        for name, value in settings.items():
            patch.setenv(name, value)
        yield
