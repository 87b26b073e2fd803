"""The verdicts that the core and archives are handed. None keeps anything of a message."""

import re
from urllib.parse import unquote

from richscan._model.extensions import KNOWN, MediaType, type_by_name
from richscan._model.frozen import maker
from richscan._model.results import Attachment, Reason
from richscan._model.verdicts import Checked, Refusal, Verdicts
from richscan._policy.embeds import judge_embed, names_a_server_path
from richscan._policy.options import Options
from richscan._policy.paths import MAX_LENGTH, has_scheme, local_path
from richscan._policy.rejections import reject
from richscan._policy.urls import has_credentials, refuse_host, refuse_url

__all__ = ["VERDICTS", "image_source", "judge_embed", "judge_image", "judge_source"]

_new_attachment = maker(Attachment)
# Almost every URL: printable ASCII with no backslash. The groups are its authority and its path.
_PLAIN_URL = re.compile(r'https://([!"$-.0->@-\[\]-~]++)([!"$->@-\[\]-~]*+)[!-\[\]-~]*+')
_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?[A-Za-z0-9]{1,32};")
# Most names end in three small letters, and for those this saves a call.
_BY_ENDING: dict[str, tuple[MediaType | None, str | None]] = {
    f".{extension}": types for extension, types in KNOWN.items() if len(extension) == 3
}
_IMAGE_MIMES = {mime for media_type, mime in KNOWN.values() if media_type == "image"}


def judge_source(
    source: str, policy: Options, checked: Checked | None = None
) -> Attachment | Reason:
    """The attachment for `source`, or the reason to refuse it."""
    if plain := _PLAIN_URL.fullmatch(source):
        authority, path = plain.groups()
        reason = refuse_host(authority, policy, len(source) > MAX_LENGTH)
    elif has_scheme(source):
        reason = refuse_url(source, policy)
        path = source.partition("#")[0].partition("?")[0][len("https://") :].partition("/")[2]
    else:
        return _judge_path(source, policy, checked)
    if reason is not None:
        return reason
    media_type, mime = _BY_ENDING.get(path[-4:]) or type_by_name(path)
    return _new_attachment(source, True, media_type, mime, False, True, None, None, None, None)


def _judge_path(source: str, policy: Options, checked: Checked | None) -> Attachment | Reason:
    path, reason = local_path(source)
    if reason is not None:
        return reason
    if policy.files is not None:
        return policy.files._judge(path, {} if checked is None else checked)
    media_type, mime = type_by_name(path)
    return _new_attachment(path, False, media_type, mime, False, False, None, None, None, None)


def judge_image(
    destination: str, policy: Options, alt: str = "", checked: Checked | None = None
) -> Attachment | Reason:
    """A Markdown image is an image whatever its URL. A file that was checked is what it is."""
    item = judge_source(image_source(destination), policy, checked)
    if isinstance(item, Reason):
        return item
    caption = _MARKDOWN_ESCAPE.sub(_unescape, alt).strip() or None
    if item.path is not None:
        return item._replace(caption=caption)
    mime = item.mime if item.mime in _IMAGE_MIMES else None
    return _new_attachment(
        item.source, item.remote, "image", mime, False, item.checked, None, None, None, caption
    )


def image_source(destination: str) -> str:
    """The URL or the path that a Markdown image's destination stands for."""
    source = _MARKDOWN_ESCAPE.sub(_unescape, destination)
    return source if has_scheme(source) or source[:5].lower() == "file:" else unquote(source)


def _unescape(escape: re.Match[str]) -> str:
    from html import unescape
    from html.entities import html5

    # `unescape` alone would also read the start of `&copyright;`, as browsers do.
    return escape[1] or (
        unescape(escape[0]) if escape[0][1] == "#" else html5.get(escape[0][1:], escape[0])
    )


def _refuse_source(reason: Reason, source: str, policy: Options, start: int, end: int) -> Refusal:
    """A link is of use to the reader. A server's path or a password is not for a chat."""
    stays = has_scheme(source) is not None and not has_credentials(source)
    return reject(reason, source, start, end), stays


def _refuse_image(reason: Reason, written: str, policy: Options, start: int, end: int) -> Refusal:
    source = image_source(written)
    return reject(reason, source, start, end), has_scheme(source) is not None


def _refuse_embed(reason: Reason, written: str, policy: Options, start: int, end: int) -> Refusal:
    goes = reason is Reason.EMBED_SURFACE or (not policy.embeds and names_a_server_path(written))
    return reject(reason, written, start, end), not goes


VERDICTS = Verdicts(
    judge_source, judge_image, judge_embed, _refuse_source, _refuse_image, _refuse_embed
)
