"""URLs that give access to whoever has them: with a password, a signature or a token."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from richscan._model.passwords import without_passwords

# In running text a URL has its brackets in pairs, and ends where the next begins.
_PLAIN = r"""[^\s\x00-\x1f\x7f"'`<>|\\()\[\]{},;&“”、。，（）]"""
_AFTER_SCHEME = re.compile(
    rf"://(?:{_PLAIN}++|[,;](?!\w++://)|&(?!(?:quot|[lg]t|apos|#39|#x27);)|'(?=['\w%&@])"
    # A query may have bars and quotes unescaped, before a further parameter.
    r'|(?:\|[\w|,:.%-]{0,256}+|(?<==)"[\w. %-]{1,256}+")(?=&\w)'
    rf"|\\[&?=_*()~#]|[(\[{{](?:{_PLAIN}|[,;&'])*+[)\]}}])++"
)
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+]*?(?=https?\Z)(https?)\Z|([a-z][a-z0-9+]+)\Z")
_PUNCTUATION = ".,;:!?*'"
_EMPHASIS = re.compile(r"(?<!\w)([_~]+)(?:\w+:)?\Z")
_FOREIGN_WORDS = re.compile(r"(?<=[!-<>-~])[^\x00-\x7f]++\Z")
_USER = re.compile(r"\A([^:/?#]+:[/\\]*+)[^/\\?#]*@")
# A name alone, as in `ssh://git@`, is no secret, but a long one is a token.
_PASSWORD = re.compile(r"://(?:[^/?#:@]*+:|[^/?#@]{20})")
_TOKEN = re.compile(
    r"(?i)(?:(?<![a-z])(?:sig|sign|hm|oh|hdnts|code|pass|otp|sid|sas)|signature|token_*|secret|key"
    r"|passw(?:or)?d|passcode|pwd|auth|authorization|credentials?|jwt|hmac|ticket|session_?id)"
    r"(?:\[\d*\]|_?\d\d?|_?id)?\\?=."
    # Whatever its name: a JSON Web Token, or a long run of letters and digits.
    r"|=(?-i:eyJ)|=(?=[a-z_]*+\d)\w{32}",
    re.ASCII,
)
# A source may be a URL without a scheme or a host.
_QUERY = re.compile(r"(://[^?#\s]*+[?#]|\?(?=[\w-]++=)).+")


def secret_urls(text: str) -> Iterator[str]:
    for found in _AFTER_SCHEME.finditer(text):
        before = text[max(found.start() - 32, 0) : found.start()]
        if is_secret(found[0]) and (named := _SCHEME.search(before)):
            scheme = named[1] or named[2]
            emphasis = _EMPHASIS.search(before.removesuffix(scheme))
            closers = _PUNCTUATION + (emphasis[1] if emphasis else "")
            rest = found[0].rstrip(closers)
            if _QUERY.match(rest):
                rest = _FOREIGN_WORDS.sub("", rest).rstrip(closers)
            yield scheme + rest


def is_secret(url: str) -> bool:
    if "@" in url and _PASSWORD.search(url) and without_passwords(url) != url:
        return True
    query = _QUERY.search(url)
    return query is not None and _TOKEN.search(unquote(url[query.end(1) :])) is not None


def without_secrets(url: str) -> str:
    """Without its user, its query, and a fragment that holds a token."""
    url = without_passwords(_USER.sub(r"\1", url)).replace("/***@", "/")
    address, mark, fragment = url.partition("#")
    kept = "" if _TOKEN.search(unquote(fragment)) else mark + fragment
    return address.partition("?")[0].removesuffix("\\") + kept


def masked(source: str) -> str:
    """For a list or a message."""
    source = without_passwords(source)
    return _QUERY.sub(r"\1***", source) if "?" in source or is_secret(source) else source
