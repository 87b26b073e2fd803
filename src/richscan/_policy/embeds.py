"""From the attributes of an `[embed ... /]` to the `Canvas` to show, or a reason to refuse it."""

import re
from urllib.parse import quote, unquote

from richscan._model.canvas import Canvas
from richscan._model.results import Reason
from richscan._policy.policy import Policy
from richscan._policy.urls import refuse_url

_OPENCLAWS_PAGE = "/__openclaw__/canvas/documents/{ref}/index.html"
_HOSTED = ("/__openclaw__/canvas/", "/__openclaw__/a2ui/")
_MIN_HEIGHT, _MAX_HEIGHT = 160, 1200

_ATTRIBUTE = r"""(?a)([\w:.-]+)=(?:"([^"]*)"|'([^']*)')"""
_DECIMAL = r"[0-9]+(?:\.[0-9]*)?"
_DOT_SEGMENT = r"[/\\]\.\.? *(?:[/\\]|\Z)"
# Browsers drop tabs and read a backslash as a slash, either of which could hide a dot segment.
_DISGUISE = r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]"
_ESCAPED_REF = r"[A-Za-z0-9_.~%!'()*-]+"
_SERVER_PATH = r"(?i)file:|sandbox:|[a-z]:[/\\]|[~.\\]|/(?!/|__openclaw__/)|[^:/?#]+(?:/|\Z)"


def judge_any_embed(attribute_text: str, policy: Policy) -> Canvas | Reason:
    attributes = attributes_of(attribute_text)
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
    url = url or canvas_page(folder, policy)
    height = _height(attributes.get("height", ""), policy)
    return refuse_canvas(url, policy) or Canvas(url, ref, attributes.get("title"), height, None)


def refuse_canvas(url: str, policy: Policy) -> Reason | None:
    if _is_the_callers(url, policy):
        path = unquote(url.partition("#")[0].partition("?")[0])
        safe = not re.search(_DISGUISE, url) and not re.search(_DOT_SEGMENT, path)
    else:
        external = policy.external_embeds
        # Without `external_embeds`, only a host in `allow_hosts` may fill a frame.
        wanted = policy.allow_hosts is not None if external is None else external
        safe = wanted and refuse_url(url, policy) is None
    if not safe:
        return Reason.EMBED_UNSAFE_URL
    return None if policy.embeds else Reason.EMBED_SURFACE


def canvas_page(escaped_ref: str, policy: Policy) -> str:
    return (policy.canvas_url or _OPENCLAWS_PAGE).replace("{ref}", escaped_ref)


def _is_the_callers(url: str, policy: Policy) -> bool:
    if policy.canvas_url is None:
        return url.startswith(_HOSTED)
    before, after = map(re.escape, policy.canvas_url.split("{ref}"))
    return re.fullmatch(f"{before}{_ESCAPED_REF}{after}", url) is not None


def is_hosted(canvas: Canvas) -> bool:
    """Whether the canvas is on the caller's own server, so that showing it contacts no other."""
    return canvas.url.startswith("/")


def names_a_server_path(attribute_text: str) -> bool:
    return re.match(_SERVER_PATH, attributes_of(attribute_text).get("url", "")) is not None


def attributes_of(attribute_text: str) -> dict[str, str]:
    return {
        name.lower(): value
        for name, double, single in re.findall(_ATTRIBUTE, attribute_text)
        if (value := (double or single).strip())
    }


def _height(written: str, policy: Policy) -> int | None:
    if re.fullmatch(_DECIMAL, written) and float(written) >= _MIN_HEIGHT:
        return int(min(float(written), _MAX_HEIGHT))
    return policy.embed_height
