"""Calls in Python's syntax: `[save(body="milk"), ping()]`, or one call a line."""

import re

from richscan._core.calls.reading import NAME, CallMarkup, Reading, Readings
from richscan._core.calls.values import end_of_brackets, keywords_of

# Gemini writes `print(default_api.NAME(…))`.
_CALL = re.compile(
    rf"[\s\[\],;)]*+(?:```\w*+[\s\[]*+)?(?P<call>(?:print\((?={NAME}\())?"
    rf"(?:default_api\.|functions\.)?(?P<name>{NAME})\()"
)


def read_python(markup: CallMarkup) -> Readings:
    text, position = markup.text, markup.body
    while call := _CALL.match(text, position):
        end = end_of_brackets(text, call.end() - 1)
        arguments = None if end is None else keywords_of(text[call.end() - 1 : end])
        position = end or len(text)
        yield Reading(call["name"], arguments, call.start("call"), position)
