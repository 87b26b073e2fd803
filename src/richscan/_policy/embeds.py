"""From an embed's attributes to a canvas."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

from richscan._canvas import Canvas
from richscan._policy.options import Policy
from richscan._policy.urls import refuse_url
from richscan._results import Reason

_DOCUMENTS = "/__openclaw__/canvas/documents"
_HOSTED = ("/__openclaw__/canvas/", "/__openclaw__/a2ui/")
_MIN_HEIGHT, _MAX_HEIGHT = 160, 1200

_ATTRIBUTE = re.compile(r"""([\w:.-]+)=(?:"([^"]*)"|'([^']*)')""", re.ASCII)
_DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]*)?")
_DOT_SEGMENT = re.compile(r"[/\\]\.\.? *(?:[/\\]|\Z)")
# Browsers drop tabs and read a backslash as a slash, either of which could hide a dot segment.
_DISGUISE = re.compile(r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def make_canvas(attribute_text: str, policy: Policy) -> Canvas | Reason:
    attributes = {
        name.lower(): value
        for name, double, single in _ATTRIBUTE.findall(attribute_text)
        if (value := (double or single).strip())
    }
    ref, url = attributes.get("ref"), attributes.get("url")
    if ref is None and url is None:
        return Reason.EMBED_NO_URL
    if attributes.get("target", "assistant_message") != "assistant_message":
        return Reason.EMBED_TARGET
    try:
        # These are the marks that JavaScript's encodeURIComponent leaves alone.
        folder = quote(ref or "", safe="!'()*")
    except UnicodeEncodeError:
        return Reason.EMBED_UNSAFE_URL
    url = url or f"{_DOCUMENTS}/{folder}/index.html"
    height = _height(attributes.get("height", ""), policy)
    return refuse_canvas(url, policy) or Canvas(url, ref, attributes.get("title"), height)


def refuse_canvas(url: str, policy: Policy) -> Reason | None:
    if url.startswith(_HOSTED):
        path = unquote(url.partition("#")[0].partition("?")[0])
        safe = not _DISGUISE.search(url) and not _DOT_SEGMENT.search(path)
    else:
        safe = policy.external_embeds and refuse_url(url, policy) is None
    if not safe:
        return Reason.EMBED_UNSAFE_URL
    return None if policy.embeds else Reason.EMBED_SURFACE


def _height(written: str, policy: Policy) -> int | None:
    if _DECIMAL.fullmatch(written) and float(written) >= _MIN_HEIGHT:
        return int(min(float(written), _MAX_HEIGHT))
    return policy.embed_height
