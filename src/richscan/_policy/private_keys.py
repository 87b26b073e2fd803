"""Texts that hold a private key."""

import re

# The armour is a key's first line, such as `-----BEGIN RSA PRIVATE KEY-----`.
_ARMOUR = r"BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_OPENS_AS_KEY = re.compile(rf"\s*+-{{4,5}} ?{_ARMOUR}")
# Whatever a program puts round a key's line: its number, a file's name, a time, a diff's sign. It
# may span escaped line breaks. It stops at the next armour, so that the search stays linear.
_MARGIN = r"(?:(?!BEGIN |END [A-Z]|PuTTY-)[^\n]){0,320}"
_LINE_BREAK = rf"{_MARGIN}+\n"
_BASE64 = "[A-Za-z0-9+/]"
# A digest in hexadecimal is as long, but has no capitals.
_LINE_OF_A_KEY = rf"(?<!{_BASE64})(?=[a-z0-9+/]*+[A-Z]){_BASE64}{{60}}"
# Past a file's start, the key itself has to follow the armour, which a manual may well quote.
# Separate patterns, since each is then found by a fast search for its first word.
_KEYS = (
    re.compile(
        rf"""{_ARMOUR}(?:(?:[\s>#"',]|\\[rn]){{0,64}}+{_BASE64}{{40}}"""
        rf"|(?:{_LINE_BREAK})?{_MARGIN}?(?:Proc-Type|Version|Comment):"
        rf"|(?:{_LINE_BREAK}){{0,2}}{_MARGIN}?{_LINE_OF_A_KEY})"
    ),
    re.compile(rf"PuTTY-User-Key-File-\d: (?:{_LINE_BREAK})?{_MARGIN}?Encryption:"),
    re.compile(r"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
)
# No match of `_KEYS` is longer, so chunks of a file need to overlap by only this much.
KEY_MARK_LENGTH = 2048
# grep colours the words that it looked for, also inside an armour.
_COLOUR = re.compile(r"\x1b\[[0-9;]*+[mK]")


def opens_as_private_key(text: str) -> bool:
    return _OPENS_AS_KEY.match(text) is not None


def holds_private_key(text: str) -> bool:
    plain = _COLOUR.sub("", text)
    return any(key.search(plain) for key in _KEYS)
