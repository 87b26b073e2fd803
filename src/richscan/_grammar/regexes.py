"""A dialect's markup as regular expressions over a `str`, for those who write or check a text."""

import re
from collections.abc import Iterable
from itertools import takewhile

from richscan._grammar.compile import Act, Markup
from richscan._grammar.patterns import Part, Pattern, Point, Run, regex_of

NOTHING = "(?!)"


def any_word(words: Iterable[str]) -> str:
    return _any(map(re.escape, words))


def element_start(markup: Markup) -> str:
    """What follows the `<` of an element's tag, in any case."""
    names = any_word(element.name for element in markup.elements if not element.value)
    return rf"(?i:/?(?:[a-z][\w-]{{0,64}}+:)?{names}(?![a-z0-9_-]))"


def delimiter_start(markup: Markup, or_end: bool = False) -> str:
    """Enough of any delimiter that nothing put after it could undo it."""
    return _any(regex_of(tuple(takewhile(_is_fixed, each)), or_end) for each in _patterns(markup))


def delimiter_rest(markup: Markup) -> str:
    """What follows the bracket or other mark that a delimiter starts with."""
    heads = ((each[0], each[1:]) for each in _patterns(markup))
    marked = [
        (head, rest) for head, rest in heads if isinstance(head, str) and not head[0].isalpha()
    ]
    return _any(regex_of((head[1:], *rest)) for head, rest in marked)


def whole_delimiter(markup: Markup, start: str) -> str:
    """Those that may begin with `start`, since all of them take long to compile."""
    fitting = _patterns(markup, start)
    return _any([*map(regex_of, fitting), f"<{element_start(markup)}"])


def _patterns(markup: Markup, start: str = "") -> list[Pattern]:
    """The others repeat an element's name or another delimiter, or are mere line breaks."""
    return [
        each.pattern
        for each in markup.delimiters
        if not (each.act is Act.IS_CUT_OFF or each.behind or each.head[0] == "\n")
        and all(map(str.__contains__, each.head, start))
    ]


def _is_fixed(part: Part) -> bool:
    return part is not Point.SURE and not (isinstance(part, Run) and part.negated)


def _any(branches: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(set(branches))) or NOTHING})"
