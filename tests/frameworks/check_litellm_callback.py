"""The callback, in LiteLLM's real proxy, between the real clients and a mock model."""

import json
import os
import shutil
from contextlib import nullcontext

import pytest
from api_events import streamed_text
from chat_mocks import EXAMPLES, uvicorn
from proxy_checks import *  # noqa: F403
from proxy_checks import ANSWER, API_ERRORS, APIS, IMAGE, QUESTION, Clients

PROVIDERS = {"chat": "openai", "responses": "openai", "anthropic": "anthropic"}


@pytest.fixture(scope="module")
def address(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("litellm")
    shutil.copy(EXAMPLES / "litellm_callback.py", folder)
    bases = {"openai": "/v1", "hosted_vllm": "/v1", "anthropic": ""}
    models = [
        {
            "model_name": f"{provider}/*",
            "litellm_params": {
                "model": f"{provider}/*", "api_base": model.address + path, "api_key": "key",
                "use_chat_completions_api": provider == "hosted_vllm",
            },
        }
        for provider, path in bases.items()
    ]  # fmt: skip
    # For a model that it does not know, LiteLLM makes Responses' events from a whole response.
    streaming = {"model_name": "openai/m", "model_info": {"supports_native_streaming": True}}
    models.append(
        streaming | {"litellm_params": models[0]["litellm_params"] | {"model": "openai/m"}}
    )
    config = {
        "model_list": models,
        "litellm_settings": {"callbacks": "litellm_callback.handler", "telemetry": False},
        "router_settings": {"num_retries": 0, "disable_cooldowns": True},
        "general_settings": {"master_key": "sk-key"},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    settings = {"CONFIG_FILE_PATH": str(folder / "config.yaml"), "RECOVER_CALLS": "1"}
    with uvicorn("litellm.proxy.proxy_server:app", os.environ | settings) as address:
        yield address


@pytest.fixture(scope="module", params=["same API", "translated"])
def clients(address, request):
    """LiteLLM asks the model in the client's own API, or else in Chat Completions."""
    providers = (
        PROVIDERS if request.param == "same API" else dict.fromkeys(PROVIDERS, "hosted_vllm")
    )
    with Clients(
        address, "sk-key", {api: f"{name}/" for api, name in providers.items()}
    ) as clients:
        yield clients


@APIS
def test_an_upstream_that_dies_in_mid_stream(model, clients, api):
    model.answer([ANSWER, f"\nMEDIA:{IMAGE}?sig=1", "~~~"], breaks_at="~~~")
    events = []
    # A Responses stream says so in its last event.
    with nullcontext() if api == "responses" else pytest.raises(API_ERRORS):
        events.extend(clients.events(api))
    (payload,) = (event["richscan"] for event in events if "richscan" in event)
    assert (streamed_text(events), payload["mediaUrls"]) == ("Here.", [IMAGE])
    assert payload["cutOff"]
    assert api != "responses" or events[-1]["type"] in ("response.incomplete", "response.failed")


def test_hidden_tokens_still_count(model, clients):
    """If the upstream tells no usage, LiteLLM counts the text of its chunks."""
    model.answer(["<think>" + "Secret. " * 100 + "</think>Hi."], edit=without_usage)
    chunks = clients.openai.chat.completions.create(
        model="openai/m", messages=QUESTION, stream=True, stream_options={"include_usage": True}
    )
    assert list(chunks)[-1].usage.completion_tokens > 100


def without_usage(event):
    return {key: value for key, value in event.items() if key != "usage"}


def test_other_endpoints_are_left_alone(model, clients):
    answer = clients.openai.embeddings.create(model="openai/m", input="Hi", encoding_format="float")
    assert answer.data[0].embedding == [0.5]
