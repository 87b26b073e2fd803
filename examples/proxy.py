"""A proxy whose clients get no reasoning, leaked tool call or directive in the text.

    pip install fastapi uvicorn httpx
    UPSTREAM=http://127.0.0.1:8080 uvicorn --app-dir examples proxy:app

It serves Chat Completions, Responses and Anthropic Messages, as far as the upstream does. Point a
client at http://127.0.0.1:8000 in place of the upstream; the client's own key is passed on.
With RECOVER_CALLS=1, a tool call that leaks into the text reaches the client as a real call.
"""

import json
import os
from collections.abc import AsyncIterator
from typing import Any

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

import richscan

RECOVER_CALLS = os.environ.get("RECOVER_CALLS") == "1"
# The headers that are passed on, by how their names start.
TO_UPSTREAM = ("authorization", "x-api-key", "content-type", "anthropic-", "openai-")
TO_CLIENT = ("content-type", "retry-after", "request-id", "x-request-id", "x-ratelimit-")

app = FastAPI()
upstream = httpx.AsyncClient(
    base_url=os.environ["UPSTREAM"],
    timeout=httpx.Timeout(600, connect=10),
    limits=httpx.Limits(max_connections=None),
)


@app.post("/v1/chat/completions")
@app.post("/v1/responses")
@app.post("/v1/messages")
async def complete(request: Request) -> Response:
    body = await request.body()
    try:
        cleaner = richscan.ChunkFilter(request=json.loads(body), recover_calls=RECOVER_CALLS)
    except (TypeError, ValueError) as error:
        return JSONResponse(error_body("The request cannot be read", error), 400)
    headers = {key: value for key, value in request.headers.items() if key.startswith(TO_UPSTREAM)}
    question = upstream.build_request(
        "POST", request.url.path, params=request.url.query, content=body, headers=headers
    )
    try:
        answer = await upstream.send(question, stream=True)
        headers = {key: value for key, value in answer.headers.items() if key.startswith(TO_CLIENT)}
        if answer.is_success and "text/event-stream" in headers.get("content-type", ""):
            return StreamingResponse(clean_events(answer, cleaner), headers=headers)
        content = await answer.aread()
        if answer.is_success:
            content = json.dumps(cleaner.whole(json.loads(content))).encode()
        return Response(content, answer.status_code, headers)
    except (httpx.HTTPError, TypeError, ValueError) as error:
        return JSONResponse(error_body("The upstream gave no answer", error), 502)


async def clean_events(
    answer: httpx.Response, cleaner: richscan.ChunkFilter
) -> AsyncIterator[bytes]:
    try:
        async for data in answer.aiter_bytes():
            if clean := cleaner.feed_sse(data):
                yield clean
        yield cleaner.close_sse()
    except (httpx.HTTPError, TypeError, ValueError) as error:
        # The client still gets the end of the reply and its payload, and then hears of this.
        event = json.dumps(error_body("The upstream broke off", error))
        yield cleaner.close_sse() + f"event: error\ndata: {event}\n\n".encode()
    finally:
        await answer.aclose()


def error_body(what: str, error: Exception) -> dict[str, Any]:
    """The clients of all three APIs understand this form."""
    message = f"{what}. {type(error).__name__}: {error}"
    return {"type": "error", "error": {"type": "api_error", "message": message}}
