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
from richscan._model.extensions import KNOWN, MediaType, type_by_name
from richscan._model.passwords import shows_a_password
from richscan._model.results import Attachment, Reason
from richscan._policy.embeds import is_hosted, judge_embed, names_a_server_path
from richscan._policy.file_options import Checked
from richscan._policy.hosts import refuse_common_host
from richscan._policy.paths import MAX_LENGTH, has_scheme, is_file_url, local_path
from richscan._policy.policy import Policy
from richscan._policy.urls import is_barred, refuse_url

# `None`: it is no item under this policy, and stays as text.
Verdict = Attachment | Canvas | Reason | None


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


# Almost every URL: printable ASCII with no backslash. The groups are its authority and its path.
_PLAIN_URL = re.compile(r'https://([!"$-.0->@-\[\]-~]++)([!"$->@-\[\]-~]*+)[!-\[\]-~]*+')
_MARKDOWN_ESCAPE = r"\\([!-/:-@\[-`{-~])|&#?[A-Za-z0-9]{1,32};"
# Most names end in three small letters, and for those this saves a call.
_BY_ENDING: dict[str, tuple[MediaType | None, str | None]] = {
    f".{extension}": types for extension, types in KNOWN.items() if len(extension) == 3
}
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


def judge_source(
    source: str, policy: Policy, checked: Checked | None = None, _alt: str = ""
) -> Attachment | Reason:
    """The attachment for `source`, or the reason to refuse it."""
    if len(source) <= MAX_LENGTH and (plain := _PLAIN_URL.fullmatch(source)):
        authority, path = plain.groups()
        reason = refuse_common_host(
            authority, policy.allow_private_hosts, policy.deny_hosts, policy.allow_hosts
        )
    elif has_scheme(source):
        reason = refuse_url(source, policy)
        path = source.partition("#")[0].partition("?")[0][len("https://") :].partition("/")[2]
    else:
        return _judge_path(source, policy, checked)
    if reason is not None:
        return reason
    media_type, mime = _BY_ENDING.get(path[-4:]) or type_by_name(path)
    return Attachment(source, True, media_type, mime, False, True, None, None, None, None)


def _judge_path(source: str, policy: Policy, checked: Checked | None) -> Attachment | Reason:
    path, reason = local_path(source)
    if reason is not None:
        return reason
    if policy.files is not None:
        return policy.files._judge(path, {} if checked is None else checked)
    if not policy.unchecked_files:
        return Reason.NO_FILE_POLICY
    media_type, mime = type_by_name(path)
    return Attachment(path, False, media_type, mime, False, False, None, None, None, None)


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
