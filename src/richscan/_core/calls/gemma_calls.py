"""Gemma's calls: `call:NAME{body:<|"|>milk<|"|>,stars:3}`, JSON with bare keys and odd quotes."""

import json
import re

from richscan._core.calls.reading import NAME, CallMarkup, Reading, Readings
from richscan._core.calls.values import UNREADABLE, Arguments, as_arguments, json_of
from richscan._grammar.call_parts import GEMMA_QUOTES

_CALL = re.compile(rf"[\s,]*+(?P<call>(?:(?:call)?:|(?={NAME}\{{))(?P<name>{NAME})(?=[{{(]))")
_TOKEN = re.compile(
    rf"(?P<quote>{'|'.join(map(re.escape, GEMMA_QUOTES))})(?P<text>.*?)(?:(?P=quote)|\Z)"
    r'|"(?:[^"\\]++|\\.?)*+"?|(?P<key>[\w$@.-]++)\s*+[:=]|(?P<word>[\w$@.+-]++)'
    r"|(?P<open>[{\[(])|(?P<close>[}\])])|.",
    re.S,
)
# Any other word is a string whose quotes a server has dropped.
_JSON_WORD = re.compile(r"true|false|null|-?\d[\d.eE+-]*+")
_AS_JSON = {"(": "{", ")": "}"}


def read_gemma(markup: CallMarkup) -> Readings:
    text, position = markup.text, markup.body
    while call := _CALL.match(text, position):
        arguments, position = _arguments_at(text, call.end())
        schema = markup.tools.schema_of(call["name"])
        # FunctionGemma quotes numbers too.
        arguments = arguments and {
            key: schema.under(key).typed(value) if isinstance(value, str) else value
            for key, value in arguments.items()
        }
        yield Reading(call["name"], as_arguments(arguments), call.start("call"), position)


def _arguments_at(text: str, start: int) -> tuple[Arguments | None, int]:
    """Spell them as JSON, token by token, up to the bracket that closes the first."""
    spelled, depth = [], 0
    for token in _TOKEN.finditer(text, start):
        if token["quote"]:
            spelled.append(json.dumps(token["text"], ensure_ascii=False))
        elif token["key"]:
            spelled.append(f'"{token["key"]}":')
        elif token["word"] and not _JSON_WORD.fullmatch(token[0]):
            spelled.append(f'"{token[0]}"')
        else:
            spelled.append(_AS_JSON.get(token[0], token[0]))
        depth += bool(token["open"]) - bool(token["close"])
        if depth == 0:
            try:
                return json_of("".join(spelled)), token.end()
            except UNREADABLE:
                return None, token.end()
    return None, len(text)
