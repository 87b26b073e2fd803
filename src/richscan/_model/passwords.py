"""Keeping the password of a URL out of logs."""

import re

# The bounds keep the time linear.
_USER_INFO = (
    r"(?i)(https?:[/\\]*+|://++)"
    r"(?:(?<=/)[^/?#\s]*@|[^/?#\s]{0,256}@"
    # People leave a `/`, `?` or `#` in a password unescaped. Then no port follows the colon.
    r"|[^/?#\s:\[]{0,256}+:(?!\d*+[/?#])\S{0,256}?@)"
)


def without_passwords(text: str) -> str:
    """`text`, with the user name and password of each URL in it masked."""
    return re.sub(_USER_INFO, r"\1***@", text) if "@" in text else text


def masked(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(masked, value))
    return without_passwords(value) if type(value) is str else value
