"""Where the string around a place in a transcript starts and ends.

A *string* here is what gets decoded at once: a line of plain text, or some lines of a JSON string.
"""

import re

# A long string is taken line by line. JSON inside it needs what opens a value on the line before.
_CUT = re.compile(rb"(?<![\\,:\[{ ])(?<![,:\[{]\\r)\\n")
_REST_OF_STRING = re.compile(rb'(?:[^"\\\n]++|(?!%b)\\.?)*+' % _CUT.pattern)
# JSON inside a string has many quotes, after one or three backslashes.
_TO_LAST_QUOTE = re.compile(rb'(?s).*"(?<![^\\]\\")(?<![^\\]\\{3}")')
_BACKSLASH = ord("\\")


def string_start(data: bytearray, first: int, place: int, is_json: bool) -> int:
    """It is no earlier than `first`."""
    first = max(data.rfind(b"\n", first, place) + 1, first)
    if not is_json:
        return first
    first, before = _after_last_quote(data, first, place), place
    while (before := data.rfind(b"\\n", first, before)) >= 0:
        if cut := _CUT.match(data, before):
            return cut.end()
    return first


def string_end(data: bytearray, start: int, place: int, last: int, is_json: bool) -> int:
    """It is no later than `last`."""
    if is_json and (rest := _REST_OF_STRING.match(data, start, last)):
        return rest.end()
    return data.find(b"\n", place, last) + 1 or last


def outside_escape(data: bytearray, place: int) -> int:
    """This place, or the start of the backslashes before it."""
    while place and data[place - 1] == _BACKSLASH:
        place -= 1
    return place


def _after_last_quote(data: bytearray, first: int, place: int) -> int:
    while found := _TO_LAST_QUOTE.match(data, first, place):
        quote = found.end() - 1
        place = max(outside_escape(data, quote), first)
        if (quote - place) % 2 == 0:
            return quote + 1
    return first
