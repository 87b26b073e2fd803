"""Calls in tags: `<function=NAME><parameter=KEY>VALUE</parameter></function>` and its like.

They look like XML and are none: `<` and `&` in a value are plain characters, and closers get lost.
A value is text, so its type comes from the tool's schema.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from richscan._core.calls.reading import NAME, CallMarkup, Reading, Readings
from richscan._core.calls.tools import ValueSchema
from richscan._core.calls.values import Arguments, as_arguments
from richscan._grammar.call_parts import KEYED_TAG, LIST_ITEM, TAG_SPELLINGS, TagSpelling
from richscan._grammar.limits import DEEPEST_ARGUMENTS

_KEYED_TAG = re.compile(KEYED_TAG)
_FIRST_KEYED_TAG = re.compile(rf"\s*+{KEYED_TAG}")
_CDATA = re.compile(r"\s*+<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_FRAMING = re.compile(r"\A\r?\n|\r?\n\Z")
_SAYS_JSON = re.compile(r"""\b(?:string=["']false|type=["'](?!str))|arg_type>(?!str)\w""")


class _Patterns(NamedTuple):
    """A `TagSpelling`, compiled."""

    call: re.Pattern[str]
    # What may follow a call's opener or a value: an `argument`, the call's `end`, or nothing.
    next_part: re.Pattern[str]
    value_end: re.Pattern[str]
    closer: re.Pattern[str]
    framed: bool


def read_tags(markup: CallMarkup) -> Readings:
    text = markup.text
    found = [
        (first, patterns)
        for patterns in map(_compiled, TAG_SPELLINGS)
        if (first := patterns.call.search(text))
    ]
    if not found:
        return
    call: re.Match[str] | None
    call, patterns = min(found, key=lambda entry: entry[0].start())
    while call:
        name = call[call.lastindex or 0]
        if _FIRST_KEYED_TAG.match(text, call.end()):
            arguments, end = _keyed_arguments(markup, call.end(), markup.tools.schema_of(name))
        else:
            arguments, end = _arguments(markup, call.end(), patterns, markup.tools.schema_of(name))
        start, call = call.start(), patterns.call.search(text, end)
        if arguments is None:
            end = call.start() if call else len(text)
        yield Reading(name, as_arguments(arguments), start, end)


@cache
def _compiled(spelling: TagSpelling) -> _Patterns:
    call = spelling.call.replace("NAME", f"({NAME})")
    any_call = spelling.call.replace("NAME", NAME)
    argument = spelling.argument.replace("KEY", "(?P<key>[^<>\"'\n]{1,256}+)")
    any_argument = argument.replace("?P<key>", "?:")
    # A closer in the middle of a value is part of the value, so each is known by what follows it.
    last_closer = rf"(?:{spelling.call_end})\s*+(?:{any_call}|</|<\|close|\Z)"
    return _Patterns(
        call=re.compile(call),
        next_part=re.compile(rf"\s*+(?:{argument}|(?P<end>{spelling.call_end})|(?={any_call})|\Z)"),
        value_end=re.compile(
            rf"(?:{spelling.argument_end})(?=\s*+(?:{any_argument}|{spelling.call_end}|{any_call}|\Z))"
            rf"|(?={any_argument}|{last_closer})|\Z"
        ),
        closer=re.compile(spelling.argument_end),
        framed=spelling.framed,
    )


def _arguments(
    markup: CallMarkup, position: int, patterns: _Patterns, schema: ValueSchema
) -> tuple[Arguments | None, int]:
    """The arguments from `position` on, and where their call ends or the reading failed."""
    text, arguments = markup.text, Arguments()
    while part := patterns.next_part.match(text, position):
        if part["key"] is None:
            is_cut = not (part["end"] or markup.closed or part.end() < len(text))
            return None if is_cut else arguments, part.end()
        cdata = _CDATA.match(text, part.end())
        end = patterns.value_end.search(text, (cdata or part).end())
        assert end is not None  # The text's end matches.
        value, position = text[part.end() : end.start()], end.end()
        if cdata and not text[cdata.end() : end.start()].strip():
            value = cdata[1]
        elif not end[0] and patterns.closer.search(value):
            break  # Either that closer or the lack of one is a mistake.
        elif patterns.framed:
            value = _FRAMING.sub("", value)
        key = part["key"].strip()
        if key in arguments:
            break  # Either value could be meant.
        says_json = _SAYS_JSON.search(part[0]) is not None
        arguments[key] = schema.under(key).typed(value, says_json)
    return None, position


def _keyed_arguments(
    markup: CallMarkup, position: int, schema: ValueSchema
) -> tuple[Arguments | None, int]:
    """MiniMax M3 names each tag after its key, and nests the tags of lists and objects."""
    text = markup.text
    # Each open tag's key, schema and children. The first is the call's own tag.
    stack: list[tuple[str, ValueSchema, list[tuple[str, Any]]]] = [("invoke", schema, [])]
    for tag in _KEYED_TAG.finditer(text, position):
        between, position = text[position : tag.start()], tag.end()
        key, schema, children = stack[-1]
        if not tag["closes"] and len(stack) <= DEEPEST_ARGUMENTS:
            stack.append((tag["key"], schema.under(tag["key"]), []))
        elif not tag["closes"] or tag["key"] != key:
            break
        elif len(stack) == 1:
            return _object_of(children), position
        else:
            stack.pop()
            stack[-1][2].append((key, _nested_value(between, children, schema)))
    return None, position


def _nested_value(text: str, children: list[tuple[str, Any]], schema: ValueSchema) -> Any:
    types = schema.types
    if not children and (text.strip() or "string" in types or not types & {"array", "object"}):
        return schema.typed(text)
    is_list = "array" in types or (not types and all(key == LIST_ITEM for key, _ in children))
    return [value for _, value in children] if is_list else _object_of(children)


def _object_of(children: list[tuple[str, Any]]) -> Arguments:
    """A key that is repeated has the list of its values."""
    values: dict[str, list[Any]] = {}
    for key, value in children:
        values.setdefault(key, []).append(value)
    return {key: found[0] if len(found) == 1 else found for key, found in values.items()}
