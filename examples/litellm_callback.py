"""A callback for LiteLLM's proxy: its clients get no reasoning, leaked tool call or directive.

Put this file next to the proxy's `config.yaml`, and add there:

    litellm_settings:
      callbacks: litellm_callback.handler

It cleans Chat Completions, Responses and Anthropic Messages, and leaves other endpoints alone.
With RECOVER_CALLS=1, a tool call that leaks into the text reaches the client as a real call.
"""

import os
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from litellm.integrations.custom_logger import CustomLogger
from litellm.proxy._types import UserAPIKeyAuth
from litellm.types.llms.openai import GenericEvent, ResponsesAPIResponse
from litellm.types.utils import ModelResponse, ModelResponseStream
from pydantic import BaseModel

import richscan

RECOVER_CALLS = os.environ.get("RECOVER_CALLS") == "1"
ROUTES = ("/chat/completions", "/responses", "/v1/messages")


class CleanReplies(CustomLogger):
    async def async_post_call_success_hook(
        self, data: dict[str, Any], user_api_key_dict: UserAPIKeyAuth, response: Any
    ) -> Any:
        if not is_cleaned(user_api_key_dict):
            return response
        clean = richscan.ChunkFilter(request=data, recover_calls=RECOVER_CALLS).whole(response)
        if not isinstance(response, ModelResponse | ResponsesAPIResponse):
            return response | clean
        rebuilt = type(response)(**clean)
        rebuilt._hidden_params = response._hidden_params  # The cost and the headers.
        return rebuilt

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: UserAPIKeyAuth, response: Any, request_data: dict[str, Any]
    ) -> AsyncIterator[Any]:
        if is_cleaned(user_api_key_dict):
            cleaner = richscan.ChunkFilter(request=request_data, recover_calls=RECOVER_CALLS)
            is_anthropic = user_api_key_dict.request_route.endswith("/messages")
            response = (clean_bytes if is_anthropic else clean_chunks)(response, cleaner)
        async for chunk in response:
            yield chunk


def is_cleaned(caller: UserAPIKeyAuth) -> bool:
    return (caller.request_route or "").endswith(ROUTES)


async def clean_bytes(
    body: AsyncIterable[bytes], cleaner: richscan.ChunkFilter
) -> AsyncIterator[bytes]:
    try:
        async for data in body:
            if clean := cleaner.feed_sse(data.encode() if isinstance(data, str) else data):
                yield clean
    except Exception:
        yield cleaner.close_sse()  # The end of the reply and its payload, before LiteLLM's error.
        raise
    yield cleaner.close_sse()


async def clean_chunks(
    chunks: AsyncIterable[BaseModel], cleaner: richscan.ChunkFilter
) -> AsyncIterator[BaseModel]:
    try:
        async for chunk in chunks:
            event = chunk.model_dump(mode="json", exclude_unset=True, warnings=False)
            for clean in cleaner.feed(event):
                yield as_chunk(clean, chunk, event)
    except Exception:
        for clean in cleaner.close():
            yield new_chunk(clean)
        raise
    for clean in cleaner.close():
        yield new_chunk(clean)


def as_chunk(clean: dict[str, Any], chunk: Any, event: dict[str, Any]) -> BaseModel:
    """The object for `clean`, which the filter has given for `event`, the dict of `chunk`.

    A new chat chunk costs more than all else here, so one whose text alone differs is copied. It is
    not changed in place, since LiteLLM counts tokens and fills its cache from the same objects.
    """
    if clean is event:
        return chunk
    if len(event.get("choices", ())) == 1 and clean.keys() == event.keys():
        (choice,), (clean_choice,) = event["choices"], clean["choices"]
        text = {"content": clean_choice["delta"].get("content")}
        if clean_choice == choice | {"delta": choice["delta"] | text}:
            delta = chunk.choices[0].delta.model_copy(update=text)
            choices = [chunk.choices[0].model_copy(update={"delta": delta})]
            return chunk.model_copy(update={"choices": choices})
    return new_chunk(clean)


def new_chunk(event: dict[str, Any]) -> BaseModel:
    return ModelResponseStream(**event) if "choices" in event else GenericEvent(**event)


handler = CleanReplies()
