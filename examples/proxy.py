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
    cleaner = richscan.ChunkFilter()
    if streams:
        return StreamingResponse(lines(answer, cleaner), media_type="text/event-stream")
    return JSONResponse(cleaner.whole(answer))


async def lines(chunks: openai.AsyncStream, cleaner: richscan.ChunkFilter) -> AsyncIterator[str]:
    ending = "[DONE]"
    try:
        async with chunks:
            async for chunk in chunks:
                for clean in cleaner.feed(chunk):
                    yield f"data: {json.dumps(clean)}\n\n"
    except Exception as error:  # The client still gets what was held, and then hears of this.
        message = f"The upstream broke off: {type(error).__name__}"
        ending = json.dumps({"error": {"message": message}})
    for last in cleaner.close():
        yield f"data: {json.dumps(last)}\n\n"
    yield f"data: {ending}\n\n"
