"""A web page that shows a model's reply, with each canvas in a sandboxed frame.

    pip install fastapi uvicorn openai
    OPENAI_API_KEY=... MODEL=... CANVASES=FOLDER uvicorn --app-dir examples canvas_page:app

The canvas with the ref `chart` is the file FOLDER/chart.html, which a model's tool has written.
"""

import os
from html import escape
from pathlib import Path

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse, HTMLResponse
from openai import OpenAI

import richscan

POLICY = richscan.Policy.for_channel("web", canvas_url="/canvas/{ref}/")
# A canvas may run scripts, but with no origin and no fetches, also when it is opened by itself.
CANVAS_RULES = "sandbox allow-scripts; default-src 'unsafe-inline' data:"
PAGE_RULES = "default-src 'none'; frame-src 'self'; style-src 'unsafe-inline'"
PAGE = """<!doctype html><meta charset="utf-8"><title>Ask</title>
<style>main {{ white-space: pre-wrap }} iframe, a {{ display: block; width: 100% }}</style>
<form><input name="question" aria-label="Question"> <button>Ask</button></form>
<main>{}</main>"""

app, model = FastAPI(), OpenAI()


@app.get("/")
def page(question: str = "") -> HTMLResponse:
    body = as_html(ask(question)) if question else ""
    return HTMLResponse(PAGE.format(body), headers={"Content-Security-Policy": PAGE_RULES})


@app.get("/canvas/{ref}/")
def canvas(ref: str) -> FileResponse:
    files = {path.stem: path for path in Path(os.environ["CANVASES"]).glob("*.html")}
    if ref not in files:
        raise HTTPException(404)
    return FileResponse(files[ref], headers={"Content-Security-Policy": CANVAS_RULES})


def ask(question: str) -> richscan.Reply:
    messages = [
        {"role": "system", "content": POLICY.instructions()},
        {"role": "user", "content": question},
    ]
    choice = model.chat.completions.create(model=os.environ["MODEL"], messages=messages).choices[0]
    text = choice.message.content or choice.message.refusal or ""
    return richscan.parse(text, POLICY, partial=choice.finish_reason != "stop")


def as_html(reply: richscan.Reply) -> str:
    """All that comes from the model is escaped. Hidden text is left out."""
    parts = []
    for segment in reply.segments:
        match segment:
            case str():
                parts.append(escape(segment))
            case richscan.Canvas(url=url, title=title, preferred_height=height):
                parts.append(
                    f'<iframe sandbox="allow-scripts" src="{escape(url)}" height="{height}"'
                    f' title="{escape(title or "Canvas")}"></iframe>'
                )
            case richscan.Attachment(source=url, filename=name):
                parts.append(f'<a href="{escape(url)}" rel="noreferrer">{escape(name or url)}</a>')
    notes = dict.fromkeys(rejection.message for rejection in reply.rejected)
    return "".join(parts + [f"<p><i>{escape(note)}</i></p>" for note in notes])
