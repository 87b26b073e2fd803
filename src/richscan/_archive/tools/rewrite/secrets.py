"""Secrets in URLs: a password, a signature or a token, which gives access to whoever has it.

Text often holds only a part of such a URL: it has no scheme, or its start was cut off, or a space
in its path ends it early. So a query with a secret, or the part of a path with a token, is a
source even by itself. Such a source is called a *remnant* here.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from richscan._model.passwords import without_passwords

# What takes the place of a token in a path.
REDACTED = "REDACTED"

# A parameter is secret if its name ends in one of the first, or in a word among the second.
_NAME_ENDINGS = (
    "signature", "token", "secret", "key", "password", "passwd", "passcode", "pwd", "auth",
    "authorization", "credential", "credentials", "jwt", "hmac", "ticket", "sessionid",
    "session_id",
)  # fmt: skip
_NAME_WORDS = ("sig", "sign", "hm", "oh", "hdnts", "code", "pass", "otp", "sid", "sas")
SECRET_NAMES = (*_NAME_ENDINGS, *_NAME_WORDS)
_SECRET_PARAMETER = re.compile(
    rf"(?:(?<![a-z])(?:{'|'.join(_NAME_WORDS)})|{'|'.join(_NAME_ENDINGS)}|token_{{1,8}})"
    r"(?:\[\d{0,4}\]|_?\d\d?|_?id)?\\?=(?=[^=])"
    # Whatever its name: a JSON Web Token, or a long run of letters and digits.
    r"|=(?=(?-i:eyJ))|=(?=[a-z_]*+\d)(?=\w{32})",
    re.ASCII | re.IGNORECASE,
)
# Telegram's bots, and Slack's and Discord's webhooks. The group is the token.
_PATH_TOKEN = re.compile(
    r"(?:(?<![^/])bot\d{1,20}+(?::|%3[aA])"
    r"|hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)(?:/[0-9A-Z]{1,32}+(?=/\w)){2,3}+/"
    rf"|webhooks/\d{{1,32}}+/)(?!{REDACTED}\b)([\w-]++)",
    re.ASCII,
)
# Each path token holds one of these words, followed by one of the bytes beside it.
PATH_TOKEN_LEADS = ((b"/bot", b"0123456789"), (b"hooks", b"./\\"))
# A value that a program fills in: `$NAME`, `${name}`, `$(command)`, `{name}`, `%s` or `%NAME%`.
# With more than a short prefix before it, the value is a secret that such text happens to follow.
_VARIABLE = re.compile(
    r"""["']?\\?\$(?:[A-Za-z_]|[\d@*](?![\w$]))|%[A-Za-z_]\w{2,}+%(?![0-9A-Fa-f]{2})"""
    r"|.{0,12}?(?:\$(?:[({]|\Z)|\{[^{}-]{0,256}+\}|%\(\w++\)[sd]|%[sdv](?![0-9A-Za-z]))"
)

# In running text a URL has its brackets in pairs, and ends where the next begins.
_PLAIN = r"""[^\s\x00-\x1f\x7f"'`<>|\\()\[\]{},;&“”、。，（）]"""
_NAMED = r"(?=(?:amp;)*+[\w.\[\]%-]{1,256}+\\?=)"
_URL_OR_QUERY = re.compile(
    rf"(?:://|\\?[?&]{_NAMED})"
    rf"(?:{_PLAIN}++|[,;](?!\w++://)|&(?!(?:quot|[lg]t|apos|#39|#x27);)|'(?=['\w%&@])"
    # A query may have bars and quotes unescaped, before a further parameter.
    r'|(?:\|[\w|,:.%-]{0,256}+|(?<==)"[\w. %-]{1,256}+")(?=&\w)'
    rf"|\\[&?=_*()~#]|[(\[{{](?:{_PLAIN}|[,;&'])*+[)\]}}])++"
)
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+]*?(?=https?\Z)(https?)\Z|([a-z][a-z0-9+]+)\Z")
_PUNCTUATION = ".,;:!?*'"
_EMPHASIS = re.compile(r"(?<!\w)([_~]+)(?:\w+:)?\Z")
_FOREIGN_WORDS = re.compile(r"(?<=[!-<>-~])[^\x00-\x7f]++\Z")
_USER = re.compile(r"\A([^:/?#]*:[/\\]*+)[^/\\?#]*@")
# A name alone, as in `ssh://git@`, is no secret, but a long one is a token.
_PASSWORD = re.compile(r"://(?:([^/?#:@]*+):([^@\s]{0,4096}+)|([^/?#:@]{20,}+))@")
# Its separator, and its text. A variable's brackets may hold a separator.
_PARAMETER = re.compile(
    r"(\\?[?#]|\\?&(?:amp;)*+)((?:[^?#&\\$]++|\$(?:\{[^{}]*+\}|\([^()]*+\))?|\\(?![?#&]))*+)"
)
_QUERY_ALONE = re.compile(r"\\?[?&]")
_TOKEN_START = re.compile(r"[\w%+/=.~-]*+", re.ASCII)


def secret_sources(text: str) -> Iterator[str]:
    """The URLs with a secret in running text, and the remnants of such URLs."""
    reached = 0
    for found in _URL_OR_QUERY.finditer(text):
        if not is_secret(found[0]):
            continue
        before = text[max(found.start() - 32, 0) : found.start()]
        named = _SCHEME.search(before) if found[0].startswith("://") else None
        scheme = named[1] or named[2] if named else ""
        yield from (token[0] for token in _PATH_TOKEN.finditer(text, reached, found.start()))
        reached = found.end()
        if is_secret(source := scheme + _trimmed(found[0], before.removesuffix(scheme))):
            yield source
    yield from (token[0] for token in _PATH_TOKEN.finditer(text, reached))


def _trimmed(url: str, before: str) -> str:
    """Without the punctuation and the words that follow it in the sentence."""
    emphasis = _EMPHASIS.search(before)
    closers = _PUNCTUATION + (emphasis[1] if emphasis else "")
    url = url.rstrip(closers)
    if _split(url)[1]:
        url = _FOREIGN_WORDS.sub("", url).rstrip(closers)
    # A `$` after a secret starts a command, or ends a shell's prompt.
    return url if _VARIABLE.match(url.rpartition("=")[2]) else url.removesuffix("$")


def is_path_token(source: str) -> bool:
    """Whether this is only the part of a path that has a token, such as `bot123:TOKEN`."""
    return _PATH_TOKEN.fullmatch(source) is not None


def is_remnant(source: str) -> bool:
    return is_path_token(source) or (_QUERY_ALONE.match(source) is not None and is_secret(source))


def is_secret(url: str) -> bool:
    return bool(secret_values(url))


@lru_cache(maxsize=256)
def secret_values(url: str) -> tuple[str, ...]:
    """Its password, and the values of its secret parameters and of the token in its path."""
    address, query = _split(url)
    values = [token[1] for token in _PATH_TOKEN.finditer(address)]
    if "@" in url and (user := _PASSWORD.search(url)) and without_passwords(url) != url:
        # A token may stand as the user name, beside a password that is empty or says nothing.
        name = user[1] or user[3] or ""
        given = [user[2] or name, *[name] * (len(name) >= 20)]
        values += [value for value in given if not _VARIABLE.match(value)]
    for _, parameter in _PARAMETER.findall(query):
        values += _values_in(parameter)
    return tuple(values)


def _values_in(parameter: str) -> list[str]:
    """A parameter's value may be a URL in its turn, percent-encoded, with secrets of its own."""
    values = []
    if (own := _SECRET_PARAMETER.search(parameter)) is not None:
        values.append(parameter[own.end() :])
    elif "%" in parameter:
        for inner in unquote(parameter).split("&"):
            values += [inner[found.end() :]] if (found := _SECRET_PARAMETER.search(inner)) else []
    values = [value for value in values if not _VARIABLE.match(value)]
    # A comma or a semicolon may part the secret from something else.
    starts = [_TOKEN_START.findall(value)[0] for value in values]
    return list(dict.fromkeys(filter(None, values + starts)))


def _split(url: str) -> tuple[str, str]:
    """Its address, and its query and fragment. A query that has lost its `?` starts at an `&`."""
    for found in _PARAMETER.finditer(url):
        if "&" not in found[1] or not found.start() or _values_in(found[2]):
            return url[: found.start()], url[found.start() :]
    return url, ""


def without_secrets(url: str, may_be_code: bool = False) -> str:
    """Without its user, its query, a token in its path, and a fragment that holds a secret.

    In code, what a program fills in stays, so that the code still runs.
    """
    if not (may_be_code and (user := _PASSWORD.search(url)) and not is_secret(user[0])):
        url = without_passwords(_USER.sub(r"\1", url)).replace("/***@", "/")
    address, rest = _split(url)
    parameters = _PARAMETER.findall(rest)
    marks = (at for at, (separator, _) in enumerate(parameters) if "#" in separator)
    mark = next(marks, len(parameters))
    query, fragment = parameters[:mark], parameters[mark:]
    kept = _filled_in(query) if may_be_code else ""
    if any(_values_in(text) for _, text in fragment):
        kept += _filled_in(fragment) if may_be_code else ""
    else:
        kept += "".join(map("".join, fragment))
    return _with_token(address, REDACTED) + kept


def _filled_in(parameters: list[tuple[str, str]]) -> str:
    """Those whose value is a variable. The last one's may follow the string: `"?q=" + text`."""
    kept = [
        (separator, text)
        for at, (separator, text) in enumerate(parameters, 1)
        if not _values_in(text)
        and (
            _VARIABLE.match(text.split("=", 1)[-1])
            or (at == len(parameters) and text.endswith("=") and text.count("=") == 1)
        )
    ]
    return "".join([parameters[0][0], kept[0][1], *map("".join, kept[1:])]) if kept else ""


def _with_token(address: str, new: str) -> str:
    return _PATH_TOKEN.sub(lambda found: found[0].removesuffix(found[1]) + new, address)


@lru_cache(maxsize=4096)
def masked(source: str) -> str:
    """For a list of changes, or a message."""
    address, rest = _split(without_passwords(source))
    hides = rest and (is_secret(source) or ("?" in rest[:2] and ("://" in address or "=" in rest)))
    return _with_token(address, "***") + (rest.lstrip("\\")[0] + "***" if hides else rest)
