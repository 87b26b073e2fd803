"""A web page that shows a model's reply, with each canvas in a sandboxed frame.

    pip install fastapi uvicorn openai
    OPENAI_API_KEY=... MODEL=... CANVASES=FOLDER uvicorn --app-dir examples canvas_page:app

A canvas is a web page that the model asks to show, with `[embed ref="chart" /]`. The canvas with
the ref `chart` is the file FOLDER/chart.html, which a model's tool has written.
"""

import logging
import os
from html import escape
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse, Response
from openai import APIConnectionError, APIError, OpenAI

import richscan

MODEL, CANVASES = os.environ["MODEL"], Path(os.environ["CANVASES"])
POLICY = richscan.Policy.for_channel("web", canvas_url="/canvas/{ref}/")
# A canvas may run scripts, but cannot reach the page or fetch anything, even in a tab of its own.
CANVAS_RULES = "sandbox allow-scripts; default-src 'unsafe-inline' data:"
PAGE_RULES = "default-src 'none'; frame-src 'self'; style-src 'unsafe-inline'"
PAGE = """<!doctype html><meta charset="utf-8"><title>Ask</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body {{ font: 16px system-ui; max-width: 48rem; margin: 1rem auto; padding: 0 1rem }}
form {{ display: flex; gap: .5rem; margin-bottom: 1rem }} input {{ flex: 1; font: inherit }}
main {{ white-space: pre-wrap; overflow-wrap: anywhere }}
iframe, a {{ display: block; width: 100% }}
</style>
<form action="/"><input name="question" value="{question}" aria-label="Question" required>
<button>Ask</button></form>
<main>{body}</main>"""

app, model = FastAPI(), OpenAI()


@app.get("/")
def home(question: str = "") -> HTMLResponse:
    if not question:
        return page()
    try:
        text, is_cut_off = ask(question)
    except APIError as error:
        # The provider's own words may name a key or an account, so only the log gets them.
        logging.error("The model failed: %s", error)
        is_down = isinstance(error, APIConnectionError)
        what = "could not be reached" if is_down else "answered with an error"
        return page(question, note(f"The model {what}. Please try again."), 502)
    # With `partial`, a last line that was cut off cannot attach half a URL.
    body = as_html(richscan.parse(text, POLICY, partial=is_cut_off))
    if is_cut_off:
        body += note("The answer was cut off before its end.")
    return page(question, body or note("The model gave no answer."))


@app.get("/canvas/{ref}/")
def canvas(ref: str) -> Response:
    if (file := canvas_files().get(ref)) is None:
        return page(body=note("This canvas does not exist."), status=404)
    return FileResponse(file, headers={"Content-Security-Policy": CANVAS_RULES})


def ask(question: str) -> tuple[str, bool]:
    """The model's raw text, and whether it was cut off."""
    messages = [
        {"role": "system", "content": POLICY.instructions()},
        {"role": "user", "content": question},
    ]
    for choice in model.chat.completions.create(model=MODEL, messages=messages).choices or ():
        text = choice.message.content or choice.message.refusal or ""
        return text, choice.finish_reason != "stop"
    return "", False


def canvas_files() -> dict[str, Path]:
    """A ref is looked up here and never joined to a path, so it cannot leave the folder."""
    return {path.stem: path for path in CANVASES.glob("*.html")}


def page(question: str = "", body: str = "", status: int = 200) -> HTMLResponse:
    html = PAGE.format(question=escape(question), body=body)
    return HTMLResponse(html, status, headers={"Content-Security-Policy": PAGE_RULES})


def note(message: str) -> str:
    return f'<p role="status"><i>{escape(message)}</i></p>'


def as_html(reply: richscan.Reply) -> str:
    """All that comes from the model is escaped. Its reasoning is left out."""
    parts = []
    for segment in reply.segments:
        match segment:
            case str():
                parts.append(escape(segment))
            case richscan.Canvas(view_id=str(ref)) if ref not in canvas_files():
                parts.append(note(f'The answer names the canvas "{ref}", which does not exist.'))
            case richscan.Canvas(url=url, title=title, preferred_height=height):
                parts.append(
                    f'<iframe sandbox="allow-scripts" src="{escape(url)}" height="{height}"'
                    f' title="{escape(title or "Canvas")}"></iframe>'
                )
            case richscan.Attachment(source=url, filename=name):
                parts.append(f'<a href="{escape(url)}" rel="noreferrer">{escape(name or url)}</a>')
    messages = dict.fromkeys(rejection.message for rejection in reply.rejected)
    return "".join(parts + [note(message) for message in messages])
