"""Keeping the password of a URL out of logs."""

import re

from richscan._model.frozen import Result

# The bounds keep the time linear.
_USER_INFO = (
    r"(?i)(https?:[/\\]*+|://++)"
    r"(?:(?<=/)[^/?#\s]*@|[^/?#\s]{0,256}@"
    # People leave a `/`, `?` or `#` in a password unescaped. Then no port follows the colon.
    r"|[^/?#\s:\[]{0,256}+:(?!\d*+[/?#])\S{0,256}?@)"
)


class Masked(Result):
    """A result that may hold a URL, and whose `repr` may end up in a log."""

    __slots__ = ()

    def __repr__(self) -> str:
        shown = (
            f"{name}={_masked(getattr(self, name))!r}" for name in self._FIELDS if name[0] != "_"
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def without_passwords(text: str) -> str:
    """`text`, with the user name and password of each URL in it masked."""
    return re.sub(_USER_INFO, r"\1***@", text) if "@" in text else text


def _masked(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_masked, value))
    return without_passwords(value) if type(value) is str else value
