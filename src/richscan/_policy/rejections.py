"""The sentence for each reason. All are safe to show in a chat: none holds a folder or a URL."""

import re
from dataclasses import replace

from richscan._model.extensions import type_by_name
from richscan._model.results import Reason, Rejection
from richscan._policy.sensitive import is_sensitive

_MESSAGES = {
    Reason.NOT_HTTPS: "The link was not attached because it does not use https.",
    Reason.INVALID_URL: "The link was not attached because it is not a valid URL.",
    Reason.CREDENTIALS: "The link was not attached because it holds a user name or a password.",
    Reason.PRIVATE_HOST: "The link was not attached because its host is not public.",
    Reason.DENIED_HOST: "The link was not attached because its host is blocked.",
    Reason.TRAVERSAL: "The file was not attached because its path climbs out of a folder.",
    Reason.UNSUPPORTED_PATH: "The file was not attached because its kind of path is not supported.",
    Reason.TOO_LONG: "The attachment was refused because its address is too long.",
    Reason.OUTSIDE_ROOTS: "The file was not attached because it is outside the allowed folders.",
    Reason.NOT_FOUND: "The file was not attached because it does not exist.",
    Reason.NOT_A_FILE: "The attachment was refused because it is not a regular file.",
    Reason.UNREADABLE: "The file was not attached because it could not be read.",
    Reason.SENSITIVE_FILE: "The file was not attached because it is hidden or may hold secrets.",
    Reason.TOO_LARGE: "The file was not attached because it is too large.",
    Reason.TYPE_NOT_ALLOWED: "The file was not attached because its type is not allowed.",
    Reason.TYPE_MISMATCH: "The file was not attached because it is not what its name says.",
    Reason.NO_FILE_POLICY: "The file was not attached because local files are not enabled.",
    Reason.UNTRUSTED_TOOL: "The attachment was refused because its tool is not trusted.",
    Reason.EMBED_NO_URL: "The embed was not shown because it has neither a ref nor a url.",
    Reason.EMBED_TARGET: "The embed was not shown because its target is not the message.",
    Reason.EMBED_UNSAFE_URL: "The embed was not shown because its address is not allowed.",
    Reason.EMBED_SURFACE: "The embed was not shown because this channel cannot display it.",
    Reason.IN_REASONING: "The attachment was not sent because it may be part of the reasoning.",
    Reason.TOO_MANY_FILES: "The file was not attached because the reply names too many files.",
    Reason.TOO_MANY_ITEMS: "Further attachments were left out because the reply has too many.",
    Reason.NO_ANSWER: "The assistant stopped before it gave an answer. Please try again.",
    Reason.LEAKED_CALL: "The assistant tried to use a tool, but the tool did not run.",
    Reason.CUT_OFF: "An attachment may be missing, because the reply ends in the middle of it.",
}
# These befall a path under a root. The name of any other file is not the chat's business.
_MAY_NAME_THE_FILE = frozenset(
    (
        Reason.NOT_FOUND, Reason.UNREADABLE, Reason.TOO_LARGE, Reason.TYPE_NOT_ALLOWED,
        Reason.TYPE_MISMATCH, Reason.TOO_MANY_FILES,
    )
)  # fmt: skip
# Words and an extension, with nothing that a chat would read as markup, a mention or a site.
_PLAIN_NAME = r"(?=.{1,80}\Z)[^\W_]++(?:(?:[ _-]| - |\.(?=\d))[^\W_]++)*(?: \(\d+\))?\.[^\W_]+"


def reject(reason: Reason, source: str, start: int = 0, end: int = 0) -> Rejection:
    rejection = Rejection(reason, source, _MESSAGES[reason], start, end)
    if reason in _MAY_NAME_THE_FILE and (name := _name_to_show(rejection)):
        return replace(rejection, message=rejection.message.replace("file", f'file "{name}"', 1))
    return rejection


def _name_to_show(rejection: Rejection) -> str | None:
    name = rejection.filename
    # Without a known extension it might be a folder's.
    if name is None or not re.fullmatch(_PLAIN_NAME, name) or type_by_name(name)[1] is None:
        return None
    # Folders further up may be above the root, as `.openclaw` often is.
    parent = [folder for folder in re.split(r"[/\\]", rejection.source)[-2:-1] if folder != "."]
    return None if is_sensitive([*parent, name]) else name
