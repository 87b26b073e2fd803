"""What any proxy that is built on `ChunkFilter` has to do, asked through the real clients.

A test module imports these tests, and supplies the fixture `address`: its proxy before `model`.
"""

import json

import anthropic
import openai
import pytest
from api_events import CALL, EVENTS_OF, THOUGHT, outcome_of
from chat_mocks import ModelApis, serving

IMAGE = "https://cdn.example.com/a.png"
ANSWER = f"<think>\nSecret.\nMEDIA:{IMAGE}?Secret\n</think>[[reply_to:7]] Here.\nMEDIA:{IMAGE}"
SCHEMA = {"type": "object", "properties": {"days": {"type": "integer"}}}
QUESTION = [{"role": "user", "content": "Hello"}]
ASKING = {
    "chat": {"messages": QUESTION},
    "responses": {"input": "Hello"},
    "anthropic": {"messages": QUESTION, "max_tokens": 99},
}
TOOLS = {
    "chat": {
        "type": "function",
        "function": {"name": "look", "parameters": SCHEMA, "strict": True},
    },
    "responses": {"type": "function", "name": "look", "parameters": SCHEMA},
    "anthropic": {"name": "look", "input_schema": SCHEMA},
}
JSON_MODE = {
    "chat": {"response_format": {"type": "json_object"}},
    "responses": {"text": {"format": {"type": "json_object"}}},
    "anthropic": {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}},
}
APIS = pytest.mark.parametrize("api", EVENTS_OF)
WAYS = pytest.mark.parametrize("way", ["helper", "whole"])
API_ERRORS = openai.APIError, anthropic.APIError


class Clients:
    """`prefixes` has, by API, what a proxy wants before a model's name."""

    def __init__(self, address, key="key", prefixes=None):
        self.prefixes = prefixes or dict.fromkeys(EVENTS_OF, "")
        options = {"api_key": key, "max_retries": 0, "timeout": 60}
        self.openai, self.anthropic = (
            make(base_url=url, http_client=sdk.DefaultHttpxClient(trust_env=False), **options)
            for sdk, make, url in (
                (openai, openai.OpenAI, f"{address}/v1"),
                (anthropic, anthropic.Anthropic, address),
            )
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.openai.close()
        self.anthropic.close()

    def endpoint(self, api):
        if api == "anthropic":
            return self.anthropic.messages
        return self.openai.responses if api == "responses" else self.openai.chat.completions

    def ask(self, api, way, model="m", **request):
        """The outcome that the client puts together, or gets whole."""
        endpoint, model = self.endpoint(api), self.prefixes[api] + model
        request = ASKING[api] | request | {"model": model}
        if way == "whole":
            return outcome_of(api, as_dict(endpoint.create(**request)))
        final = {"chat": "completion", "responses": "response", "anthropic": "message"}[api]
        with endpoint.stream(**request) as stream:
            return outcome_of(api, as_dict(getattr(stream, f"get_final_{final}")()))

    def events(self, api, model="m"):
        model = self.prefixes[api] + model
        with self.endpoint(api).create(**ASKING[api], model=model, stream=True) as events:
            yield from map(as_dict, events)


def as_dict(answer):
    return answer.model_dump(mode="json", exclude_unset=True, exclude_none=True, warnings=False)


@pytest.fixture(scope="module")
def model():
    mock = ModelApis()
    with serving(mock.app) as mock.address:
        yield mock


@pytest.fixture(scope="module")
def clients(address):
    with Clients(address) as clients:
        yield clients


@APIS
def test_a_stream_has_clean_text_and_the_payload(model, clients, api):
    model.answer([ANSWER])
    events = list(clients.events(api))
    (payload,) = (event["richscan"] for event in events if "richscan" in event)
    assert (payload["text"], payload["mediaUrls"], payload["replyToId"]) == ("Here.", [IMAGE], "7")
    assert "Secret" not in json.dumps(events)
    assert clients.ask(api, "helper").text == "Here."


@APIS
def test_a_whole_answer_has_them_too(model, clients, api):
    model.answer([ANSWER, f"\nMEDIA:{IMAGE}?sig=1"], whole=False)
    outcome = clients.ask(api, "whole")
    assert (outcome.text, outcome.payload["mediaUrls"]) == ("Here.", [IMAGE])


@APIS
@WAYS
def test_held_text_and_a_real_call(model, clients, api, way):
    model.answer(["Secret.</think>Let me look. [", CALL])
    outcome = clients.ask(api, way, "deepseek-r1", tools=[TOOLS[api]])
    assert (outcome.text, outcome.calls) == ("Let me look. [", [("look", {})])


@APIS
@WAYS
@pytest.mark.parametrize("prose", ["", "Let me look."])
def test_a_leaked_call_is_recovered(model, clients, api, way, prose):
    call = "<tool_call><function=look><parameter=days>3</parameter></function></tool_call>"
    model.answer([THOUGHT, f"{prose}\n{call}"])
    outcome = clients.ask(api, way, tools=[TOOLS[api]])
    assert (outcome.text, outcome.calls) == (prose, [("look", {"days": 3})])
    assert outcome.finish in ("tool_calls", "tool_use", "completed")


@APIS
@WAYS
def test_json_mode(model, clients, api, way):
    answer = json.dumps({"action": "NO_REPLY", "note": "<think>a</think> [[reply_to:1]]"})
    model.answer([f"<think>Secret.</think>\n{answer}"])
    assert clients.ask(api, way, **JSON_MODE[api]).text.lstrip() == answer


@APIS
@WAYS
def test_the_upstreams_error_reaches_the_client(model, clients, api, way):
    model.answer([], status=400)
    with pytest.raises(API_ERRORS, match="later") as raised:
        clients.ask(api, way)
    assert raised.value.status_code == 400
