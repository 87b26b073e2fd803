"""Values as JSON or Python spells them: where one ends, and what it is. Nothing is evaluated."""

import ast
import json
import math
import re
from typing import Any

from richscan._grammar.limits import DEEPEST_ARGUMENTS

Arguments = dict[str, Any]
# What `json` and `ast` raise for text that is malformed or nested too deeply.
UNREADABLE = (ValueError, SyntaxError, RecursionError, MemoryError)

# A string that is never closed runs to the end, so that no bracket in it counts.
_STRING = "|".join(
    rf"{quote}(?:[^\\{quote[0]}]++|\\.?|(?!{quote}){quote[0]})*+(?:{quote}|\Z)"
    for quote in ('"""', "'''", '"', "'")
)
_PROSE = r"\n[ \t\r]*+\n(?=[^\W\d]++ [^\W\d])"
_BRACKET = re.compile(rf"{_STRING}|(?P<open>[(\[{{])|(?P<close>[)\]}}])|(?P<prose>{_PROSE})", re.S)
# Models put raw line breaks into strings.
_DECODER = json.JSONDecoder(strict=False)
_WORDS = {"true": True, "false": False, "null": None}
_NUMBER = r"(?:\d[\d_]*+\.?+\d*+|\.\d++)(?:[eE][+-]?\d++)?(?![\w.])"
# All that literals and keywords consist of. No other code is given to the parser, which would print
# warnings about some and take long over other.
_TOKEN = re.compile(
    rf"(?P<raw>[rR])?(?P<string>{_STRING})|(?P<zeros>0+(?=\d))|[-+]?{_NUMBER}"
    r"|(?P<keyword>[^\W\d]\w*+(?=\s*+=))"
    r"|(?:True|False|None|true|false|null)\b|[\s,:=()\[\]{}]++|(?P<other>.)",
    re.S,
)
_ESCAPE = re.compile(r"""(\\(?:[\n\\'"abfnrtvxuUN]|[0-3][0-7]{0,2}))|[\\\n\r\0]""")


def json_of(text: str) -> Any:
    """The JSON value that is all of `text`. Raises one of `UNREADABLE`."""
    return _DECODER.decode(text)


def end_of_brackets(text: str, start: int) -> int | None:
    """Where the JSON or Python value that opens at `start` ends, or `None` if it is cut off.

    A paragraph of prose ends a value that lacks a bracket.
    """
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "prose":
            return token.start()
        if depth == 0:
            return token.end()
    return None


def as_arguments(value: object) -> Arguments | None:
    """The value, if it is an object that any JSON library can write and read again."""
    return value if isinstance(value, dict) and is_json(value) else None


def is_json(value: object, depth: int = 0) -> bool:
    if isinstance(value, dict):
        return all(type(key) is str for key in value) and is_json(list(value.values()), depth)
    if isinstance(value, list):
        return depth < DEEPEST_ARGUMENTS and all(is_json(item, depth + 1) for item in value)
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        # Python refuses to print an integer of over 4,300 digits.
        return value.bit_length() < 14_000
    return value is None or isinstance(value, str)


def literal_of(source: str) -> Any:
    """The value of a Python literal. Raises one of `UNREADABLE`."""
    return _value(_parsed(source.strip()))


def keywords_of(parentheses: str) -> Arguments | None:
    """The arguments in `(KEY=LITERAL, …)`, or `None` if there is anything else."""
    try:
        call = _parsed(parentheses, prefix="call")
        if not isinstance(call, ast.Call) or call.args:
            return None
        return as_arguments({str(given.arg)[1:]: _value(given.value) for given in call.keywords})
    except UNREADABLE:
        return None


def _parsed(source: str, prefix: str = "") -> ast.expr:
    return ast.parse(prefix + _TOKEN.sub(_checked, source), mode="eval").body


def _checked(token: re.Match[str]) -> str:
    if token["other"]:
        raise ValueError("not a literal")
    if token["zeros"]:
        return ""
    # With an underscore before it, a reserved word such as `from` can be a keyword.
    if token["keyword"]:
        return "_" + token[0]
    if token["raw"] or not token["string"]:
        return token[0]
    # A raw line break, or a backslash that escapes nothing, stands for itself.
    return _ESCAPE.sub(lambda found: found[1] or repr(found[0])[1:-1], token[0])


def _value(node: ast.expr | None) -> Any:
    """As `ast.literal_eval`, but it knows JSON's three words and gives only JSON's types."""
    match node:
        case ast.Name(word) if word in _WORDS:
            return _WORDS[word]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_value(item) for item in items]
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Constant() | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("not a literal")
