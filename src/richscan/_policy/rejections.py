"""The sentence for each reason. None quotes the source, so all are safe to show in a chat."""

from richscan._results import Reason, Rejection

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
    Reason.IN_REASONING: "The attachment was not sent because it was named only in reasoning.",
    Reason.TOO_MANY_FILES: "The file was not attached because the reply names too many files.",
}


def reject(reason: Reason, source: str, start: int = 0, end: int = 0) -> Rejection:
    return Rejection(reason, source, _MESSAGES[reason], start, end)
