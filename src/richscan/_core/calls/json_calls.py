"""Calls whose arguments are JSON: with the tool's name inside the JSON, or before it."""

import re
from typing import Any

from richscan._core.calls.reading import NAME, CallMarkup, Reading, Readings
from richscan._core.calls.values import (
    UNREADABLE,
    Arguments,
    as_arguments,
    end_of_brackets,
    json_of,
    literal_of,
)
from richscan._grammar.call_parts import ARGUMENT_KEYS, HEADERS, LABEL_KEYS, NAME_KEYS

_KNOWN_KEYS = frozenset((*NAME_KEYS, *ARGUMENT_KEYS, *LABEL_KEYS))
# Between the objects stand a list's punctuation, a fence, or the tags of an inner element.
_NEXT_OBJECT = re.compile(r"(?:[\s\[\],;]++|```\w*+|</?[\w:|]{1,64}+>)*+(?=\{)")
# In an object that cannot be decoded. MiniMax writes `{tool => "NAME", args => …}`.
_FIRST_NAME = re.compile(
    r"""\{\s*+(?:"\w++"\s*+:\s*+(?:"[^"]{0,128}+"\s*+,|\d++\s*+,|(?<="function":)\{|"""
    r"""(?<="function": )\{)\s*+){0,4}?"""
    rf"""["']?(?:{"|".join(NAME_KEYS)})["']?\s*+(?::|=>)\s*+["'](?P<name>{NAME})["']"""
    rf"""(?P<arguments>\s*+,\s*+["'](?:{"|".join(ARGUMENT_KEYS)})["'])?"""
)
_PYTHON_DICT = re.compile(r"""\{\s*+'|[^']*?"arguments":\s*+'\{""")
_ONLY_KEY = re.compile(rf'\{{\s*+"(?P<name>{NAME})"\s*+:\s*+\{{')
_HEADER = re.compile("|".join(f"(?:{header})" for header in HEADERS).replace("NAME", f"({NAME})"))
_PLAIN_HEADER = re.compile(rf"\s*+({NAME})\s*+(?=\{{\s*+[\"}}])")
_PLAIN_TAG = re.compile(r"<[^|｜]")
_BEFORE_ARGUMENTS = re.compile(r"\s*+(?:```(?:json)?\s*+)?")
_CALL_END = re.compile(r"<[|｜][\w▁:]*?(?:end|call)[\w▁:]*+[|｜]>")


def read_json(markup: CallMarkup) -> Readings:
    """`{"name": NAME, "arguments": {…}}`, alone, in a row or in a list."""
    text, position = markup.text, markup.body
    while gap := _NEXT_OBJECT.match(text, position):
        start = gap.end()
        position = end_of_brackets(text, start) or len(text)
        value = _object_in(text[start:position])
        yield (
            _broken(text, start, position) if value is None else _reading_of(value, start, position)
        )


def read_named_json(markup: CallMarkup) -> Readings:
    """A header with the tool's name, and then the arguments: `[TOOL_CALLS]NAME[ARGS]{…}`."""
    text = markup.text
    header = _PLAIN_HEADER.match(text, markup.body) or _HEADER.search(text)
    if (
        header
        and header.start() > markup.body
        and _PLAIN_TAG.search(text, markup.body, header.start())
    ):
        return  # It stands in the value of a call in tags.
    while header:
        name = header[header.lastindex or 0].removeprefix("functions.")
        start = end = _BEFORE_ARGUMENTS.match(text, header.end()).end()  # type: ignore[union-attr]
        arguments: Arguments | None = None
        if text.startswith("{", start):
            end = end_of_brackets(text, start) or len(text)
            arguments = as_arguments(_object_in(text[start:end]))
        elif _CALL_END.match(text, start) or (start == len(text) and markup.closed):
            arguments = {}
        following = _HEADER.search(text, end)
        if arguments is None:
            end = following.start() if following else len(text)
        yield Reading(name, arguments, header.start(), end)
        header = following


def _object_in(text: str) -> Any:
    """Older models write a Python dict for JSON. `None` if the text is neither."""
    try:
        return literal_of(text) if _PYTHON_DICT.match(text) else json_of(text)
    except UNREADABLE:
        return None


def _reading_of(value: Any, start: int, end: int) -> Reading:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict):
        return Reading(None, None, start, end)
    name = next((value[key] for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    if name is None and len(value) == 1 and value.keys().isdisjoint(_KNOWN_KEYS):
        ((name, given),) = value.items()  # Apertus writes `{NAME: {…}}`.
        return Reading(
            name if isinstance(given, dict) else None, as_arguments(given), start, end, True
        )
    has_other_keys = not value.keys() <= _KNOWN_KEYS
    given = next((value[key] for key in ARGUMENT_KEYS if key in value), None)
    if given in (None, ""):
        # The arguments may be among the other keys, and that would be a guess.
        given = None if has_other_keys or not name else {}
    elif isinstance(given, str):
        given = _object_in(given)
    is_a_schema = (
        isinstance(given, dict) and given.get("type") == "object" and "properties" in given
    )
    return Reading(name or None, as_arguments(given), start, end, has_other_keys or is_a_schema)


def _broken(text: str, start: int, end: int) -> Reading:
    if named := _FIRST_NAME.match(text, start, end):
        return Reading(named["name"], None, start, end, not named["arguments"])
    only = _ONLY_KEY.match(text, start, end)
    name = only["name"] if only and only["name"] not in _KNOWN_KEYS else None
    return Reading(name, None, start, end, True)
