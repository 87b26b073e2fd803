"""The recipes of docs/frameworks.md, run with the real frameworks against a mock model."""

import asyncio
from contextlib import suppress
from functools import partial

import pytest
from api_events import CALL, THOUGHT
from manual import code_of
from proxy_checks import ANSWER, IMAGE

import richscan

RECIPES = [
    *(("litellm", api) for api in ("chat", "anthropic")),
    *(
        (name, api)
        for name in ("langchain", "pydantic_ai")
        for api in ("chat", "responses", "anthropic")
    ),
]


@pytest.fixture(scope="module")
def page():
    names = {}
    exec("\n".join(code_of("frameworks.md")), names)
    return names


def litellm_model(api, url):
    name = "anthropic/m" if api == "anthropic" else "openai/m"
    return name, {"api_base": url, "api_key": "key", "num_retries": 0}


def langchain_model(api, url):
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    make = partial(ChatOpenAI, use_responses_api=api == "responses")
    make = ChatAnthropic if api == "anthropic" else make
    return make(model="m", base_url=url, api_key="key", max_retries=0), {}


def pydantic_ai_model(api, url):
    from pydantic_ai import Agent
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    make, provider = {
        "chat": (OpenAIChatModel, OpenAIProvider),
        "responses": (OpenAIResponsesModel, OpenAIProvider),
        "anthropic": (AnthropicModel, AnthropicProvider),
    }[api]
    return Agent(make("m", provider=provider(base_url=url, api_key="key"))), {}


@pytest.fixture(scope="module")
def run():
    """The frameworks keep their connections, so all tests share one event loop."""
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture(params=RECIPES, ids="-".join)
def events(request, page, model):
    name, api = request.param
    url = model.address + "/v1" * (api != "anthropic")
    subject, settings = globals()[f"{name}_model"](api, url)
    return page[f"{name}_events"](subject, "Hello", **settings)


@pytest.fixture
def read(events, run):
    """All the text that was ever shown, and the stream at its end."""

    async def shown(ignored):
        stream, text = richscan.Stream(), ""
        with suppress(*ignored):
            async for segment in stream.aiter(events):
                text += segment if isinstance(segment, str) else ""
        return text, stream

    return lambda *ignored: run(shown(ignored))


def sources(stream):
    return [item.source for item in stream.reply.media]


def with_stop_sequence(event):
    if event.get("type") == "message_delta":
        return event | {"delta": {"stop_reason": "stop_sequence", "stop_sequence": "END"}}
    return event


@pytest.mark.parametrize("edit", [None, with_stop_sequence])
def test_a_whole_reply_keeps_its_last_attachment(model, read, edit):
    model.answer([THOUGHT, ANSWER], edit=edit)
    text, stream = read()
    assert (text, sources(stream), stream.cut_off) == ("Here.", [IMAGE], False)


def test_a_reply_that_ran_out_of_tokens_attaches_no_half_url(model, read):
    model.answer([f"Here.\nMEDIA:{IMAGE}?sig=4"], whole=False)
    text, stream = read()
    assert (text, sources(stream), stream.cut_off) == ("Here.", [], True)


def test_a_connection_that_breaks_is_a_cut(model, read):
    model.answer([f"Here.\nMEDIA:{IMAGE}?sig=4", "~~~"], breaks_at="~~~")
    text, stream = read(Exception)
    assert (text, sources(stream), stream.cut_off) == ("Here.", [], True)


@pytest.mark.parametrize("answer", ["NO_REPLY", "<think>Hm.</think>NO_REPLY"])
def test_no_start_of_a_directive_flashes(model, read, answer):
    model.answer([answer])
    text, stream = read()
    assert (text, stream.reply.silent) == ("", True)


@pytest.mark.parametrize(
    "events", [each for each in RECIPES if each[0] != "pydantic_ai"], indirect=True, ids="-".join
)
def test_a_reply_that_ends_in_a_real_call_is_whole(model, read):
    model.answer(["<think>Hm.", CALL])
    text, stream = read()
    assert (text, stream.reply.rejected, stream.cut_off) == ("", (), False)


def test_the_pages_program(model, page, events, run, capsys):
    model.answer([ANSWER])
    run(page["show"](events))
    assert capsys.readouterr().out.endswith(f"Here.\nAttached: {IMAGE}\n")
