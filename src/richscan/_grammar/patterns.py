"""The small language in which delimiters are spelled.

A template is its own characters, but for these:

    {name}   a run of one of the classes in `RUNS`. It takes all that it can, and gives nothing back
    «…»      may be left out
    ‸        the delimiter ends here. What follows has to be there, and stays
    ⟨…⟩      stays in the text
    ¦        cut off after this, it goes all the same. Unless a template that starts with no letter
             says otherwise, that is after six plain characters
"""

import re
from enum import Enum
from functools import cache
from typing import NamedTuple

from richscan._grammar.limits import LOOK_AHEAD

BLANKS = " \t\xa0\u3000"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_DIGITS = "0123456789"
_WORD = LETTERS + _DIGITS + "_"
_SURE_AFTER = 6


class Run(NamedTuple):
    characters: str
    example: str
    least: int = 1
    most: int = LOOK_AHEAD
    negated: bool = False


class Point(Enum):
    END = "‸"
    KEEP = "⟨"
    KEPT = "⟩"
    SURE = "¦"


class Maybe(NamedTuple):
    parts: tuple[str | Run, ...]


Part = str | Run | Maybe | Point
Pattern = tuple[Part, ...]

_TOKEN_ENDS = BLANKS + "\r\n|｜>,"
RUNS = {
    "bar": Run("｜|‖", "｜", most=1),
    "brace": Run("{", "{", most=1),
    "blank": Run(BLANKS, " ", most=1),
    "blanks": Run(BLANKS, " ", least=0),
    "gap": Run(BLANKS + "\r\n", "\n", least=0, most=8),
    "header end": Run("\r\n<", "\n", most=1),
    "digits": Run(_DIGITS, "4", most=8),
    "digest": Run(_DIGITS + "abcdef", "7b" * 16, least=32, most=32),
    "cited": Run("\n【】", "source", most=256, negated=True),
    "visible": Run(BLANKS + "\r\n", "x", most=1, negated=True),
    "word": Run(_WORD, "note", most=64),
    "name": Run(_WORD + ".-", "save_note", most=128),
    "junk": Run(_WORD + ":?-", "notes", least=0, most=64),
    "header": Run("<\n", "notes", least=0, most=64, negated=True),
    "attributes": Run("<>\n", ' name="n"', least=0, negated=True),
    "string": Run('"\n\ue201[<', "Jupiter", negated=True),
    "label": Run("\n\ue201\ue202[<", "Jupiter", negated=True),
    "ids": Run("\n\ue200\ue201", "", least=0, negated=True),
    "letter or two": Run(_TOKEN_ENDS, "v", most=2, negated=True),
    "short token": Run(_TOKEN_ENDS, "psi", most=4, negated=True),
    "token": Run(_TOKEN_ENDS, "end_of_turn", most=64, negated=True),
}
_SPECIAL = re.compile(r"(\{[a-z ]+\}|«[^»]*»|[‸⟨⟩¦])")


@cache
def pattern_of(template: str) -> Pattern:
    parts = _parts(template)
    return parts if Point.SURE in parts else _with_sure_point(parts)


def literally(text: str) -> Pattern:
    return _with_sure_point((text,))


def _parts(template: str) -> Pattern:
    pieces = _SPECIAL.split(template)
    return tuple(_special(piece) if n % 2 else piece for n, piece in enumerate(pieces) if piece)


def _special(piece: str) -> Part:
    if piece[0] == "«":
        return Maybe(tuple(part for part in _parts(piece[1:-1]) if isinstance(part, str | Run)))
    return RUNS[piece[1:-1]] if piece[0] == "{" else Point(piece)


def _with_sure_point(parts: Pattern) -> Pattern:
    head = parts[0]
    if not isinstance(head, str) or len(head) < _SURE_AFTER or head[0].isalnum():
        return parts
    return tuple(filter(None, (head[:_SURE_AFTER], Point.SURE, head[_SURE_AFTER:], *parts[1:])))


def head_of(pattern: Pattern) -> tuple[str, ...]:
    """The characters that may stand at each place of its start, as far as those are fixed."""
    head: list[str] = []
    for part in pattern:
        if isinstance(part, str):
            head += part
        elif isinstance(part, Run) and part.least and not part.negated:
            head.append(part.characters)
            if part.most > 1:
                break
        elif not isinstance(part, Point):
            break
    return tuple(head)


def example_of(pattern: Pattern) -> str:
    """A text that it matches, with what has to follow."""
    return "".join(
        part.example if isinstance(part, Run) else part if isinstance(part, str) else ""
        for part in pattern
    )


def regex_of(pattern: Pattern, or_end: bool = False) -> str:
    """The same for `re` and a `str`, with what has to follow; or as much as precedes the end."""
    return "".join(_regex(part, r"(?:%s|\Z)" if or_end else "%s", or_end) for part in pattern)


def _regex(part: Part, atom: str, or_end: bool) -> str:
    if isinstance(part, Run):
        characters = "^" * part.negated + re.escape(part.characters)
        return atom % f"[{characters}]{{{part.least},{part.most}}}+"
    if isinstance(part, Maybe):
        return f"(?:{regex_of(part.parts, or_end)})?"
    return "".join(atom % re.escape(each) for each in part) if isinstance(part, str) else ""
