"""Keeping the password of a URL out of logs."""

import re

# The bounds keep the time linear.
_USER_INFO = (
    r"(?i)(https?:[/\\]*+|://++)"
    r"((?<=/)[^/?#\s]*@|[^/?#\s]{0,256}@"
    # People leave a `/`, `?` or `#` in a password unescaped. Then no port follows the colon.
    r"|[^/?#\s:\[]{0,256}+:(?!\d*+[/?#])\S{0,256}?@)"
)


def without_passwords(text: str) -> str:
    """`text`, with the user name and password of each URL in it masked."""
    return re.sub(_USER_INFO, r"\1***@", text) if "@" in text else text


def shows_a_password(text: str) -> bool:
    """A user name alone may be a token. With a backslash in it, it is the host and a path."""
    if "@" not in text:
        return False
    urls = re.finditer(_USER_INFO, f"https:{text}" if text.startswith("//") else text)
    return any(url[2].strip(":@") and (":" in url[2] or "\\" not in url[2]) for url in urls)


def masked(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(masked, value))
    return without_passwords(value) if type(value) is str else value
