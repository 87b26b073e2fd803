"""An OpenAI-compatible proxy whose clients get no reasoning, tool markup or directive in the text.

    pip install fastapi uvicorn openai
    OPENAI_BASE_URL=... OPENAI_API_KEY=... uvicorn --app-dir examples proxy:app

Point a client at http://127.0.0.1:8000/v1. It asks for no key, so whoever reaches it spends yours.
"""

import json
from collections.abc import AsyncIterator
from typing import Any

import openai
from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse, StreamingResponse

import richscan

POLICY = richscan.Policy()

app, upstream = FastAPI(), openai.AsyncOpenAI()


@app.post("/v1/chat/completions")
async def complete(request: dict[str, Any]) -> Response:
    streams = bool(request.get("stream"))
    try:
        answer = await upstream.post(
            "/chat/completions",
            body=request,
            cast_to=object,
            stream=streams,
            stream_cls=openai.AsyncStream[object],
        )
    except openai.APIStatusError as error:
        return JSONResponse({"error": error.body}, error.status_code)
    except openai.APIConnectionError:
        return JSONResponse({"error": {"message": "The upstream cannot be reached."}}, 502)
    if streams:
        return StreamingResponse(lines(answer), media_type="text/event-stream")
    for choice in answer["choices"]:
        if text := choice["message"].get("content"):
            reply = richscan.parse(text, POLICY, partial=choice["finish_reason"] == "length")
            choice["message"]["content"] = reply.text
            choice |= {"richscan": reply.to_dict(), "logprobs": None}  # They spell all the text.
    return JSONResponse(answer)


async def lines(chunks: openai.AsyncStream[object]) -> AsyncIterator[str]:
    async with chunks:
        async for chunk in cleaned(chunks):
            yield f"data: {json.dumps(chunk)}\n\n"
    yield "data: [DONE]\n\n"


async def cleaned(chunks: AsyncIterator[Any]) -> AsyncIterator[dict[str, Any]]:
    cleaner, errors = richscan.ChunkFilter(POLICY), []
    try:
        async for chunk in chunks:
            for clean in cleaner.feed(chunk):
                yield clean
    except Exception as error:  # The client still gets what was held, and then hears of this.
        errors.append({"error": {"message": f"The upstream broke off: {type(error).__name__}"}})
    for last in cleaner.close() + errors:
        yield last
