"""Accept or refuse: the one rule for each form in which an item is written.

`parse`, streams, turns and archives all ask here. Nothing is kept of a message.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote

from richscan._model.canvas import Canvas
from richscan._model.extensions import KNOWN
from richscan._model.passwords import shows_a_password
from richscan._model.results import Attachment, Reason
from richscan._policy.compiled import usual
from richscan._policy.embeds import is_hosted, names_a_server_path
from richscan._policy.file_options import Checked
from richscan._policy.paths import has_scheme, is_file_url
from richscan._policy.policy import Policy
from richscan._policy.urls import is_barred

# `None`: it is no item under this policy, and stays as text.
Verdict = Attachment | Canvas | Reason | None
judge_source, judge_embed = usual.judge_source, usual.judge_embed


class Fate(Enum):
    """What becomes of an item's place in the text."""

    GOES = auto()
    STAYS = auto()
    # An image loses its `!`, so that no client fetches it without a click.
    BECOMES_A_LINK = auto()


class Form(NamedTuple):
    # From what is written, the policy, the files checked so far and an image's alt text.
    judge: Callable[[str, Policy, Checked | None, str], Verdict]
    # For what was refused: the source to report, and its fate.
    refuse: Callable[[Reason, str, Policy], tuple[str, Fate]]


_MARKDOWN_ESCAPE = r"\\([!-/:-@\[-`{-~])|&#?[A-Za-z0-9]{1,32};"
_IMAGE_MIMES = {mime for media_type, mime in KNOWN.values() if media_type == "image"}


def judge(
    form: Form, written: str, policy: Policy, checked: Checked | None, alt: str, in_reasoning: bool
) -> Verdict:
    """What is refused for a reason of its own is not refused for where it stands."""
    verdict = form.judge(written, policy, checked, alt)
    if in_reasoning and isinstance(verdict, Attachment | Canvas) and is_irrevocable(verdict):
        return Reason.IN_REASONING
    return verdict


def is_irrevocable(item: Attachment | Canvas) -> bool:
    """A canvas on the caller's own server can be taken back like text, and shares its fate."""
    return not (isinstance(item, Canvas) and is_hosted(item))


def judge_image(
    destination: str, policy: Policy, checked: Checked | None = None, alt: str = ""
) -> Verdict:
    """A Markdown image is an image whatever its URL. A file that was checked is what it is."""
    source = image_source(destination)
    is_remote = has_scheme(source) or source.startswith("//")
    if not (policy.markdown_images if is_remote else policy.local_images):
        return judge_picture(destination, policy)
    item = judge_source(source, policy, checked)
    if isinstance(item, Reason):
        return item
    caption = re.sub(_MARKDOWN_ESCAPE, _unescape, alt).strip() or None
    if item.path is not None:
        return replace(item, caption=caption)
    mime = item.mime if item.mime in _IMAGE_MIMES else None
    return Attachment(
        item.source, item.remote, "image", mime, False, item.checked, None, None, None, caption
    )


def judge_picture(destination: str, policy: Policy, *_: object) -> Reason | None:
    """An image that stays in the text is fetched by whoever shows it."""
    return Reason.DENIED_HOST if is_barred(image_source(destination), policy) else None


def image_source(destination: str) -> str:
    """The URL or the path that a Markdown image's destination stands for."""
    source = re.sub(_MARKDOWN_ESCAPE, _unescape, destination)
    return source if has_scheme(source) or is_file_url(source) else unquote(source)


def _unescape(escape: re.Match[str]) -> str:
    from html import entities, unescape  # A large table, for a rare escape.

    # `unescape` alone would also read the start of `&copyright;`, as browsers do.
    return escape[1] or (
        unescape(escape[0]) if escape[0][1] == "#" else entities.html5.get(escape[0][1:], escape[0])
    )


def _refuse_source(reason: Reason, source: str, policy: Policy) -> tuple[str, Fate]:
    """A refused link is of use to the reader. A server's path, a password or base64 is not."""
    is_link = has_scheme(source) and source[:5].lower() != "data:" and not shows_a_password(source)
    return source, Fate.STAYS if is_link and reason is not Reason.IN_REASONING else Fate.GOES


def _refuse_image(reason: Reason, written: str, policy: Policy) -> tuple[str, Fate]:
    source = image_source(written)
    if reason is Reason.IN_REASONING or shows_a_password(source):
        return source, Fate.GOES
    if is_barred(source, policy):
        return source, Fate.BECOMES_A_LINK
    return source, Fate.STAYS if has_scheme(source) else Fate.GOES


def _refuse_picture(reason: Reason, written: str, policy: Policy) -> tuple[str, Fate]:
    return image_source(written), Fate.BECOMES_A_LINK


def _refuse_embed(reason: Reason, written: str, policy: Policy) -> tuple[str, Fate]:
    goes = (
        reason in (Reason.EMBED_SURFACE, Reason.IN_REASONING)
        or (not policy.embeds and names_a_server_path(written))
        or shows_a_password(written)
    )
    return written, Fate.GOES if goes else Fate.STAYS


SOURCE = Form(judge_source, _refuse_source)
IMAGE = Form(judge_image, _refuse_image)
# An image that cannot be an attachment, such as a link's text.
PICTURE = Form(judge_picture, _refuse_picture)
EMBED = Form(judge_embed, _refuse_embed)
