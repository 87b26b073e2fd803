"""How to write a new source into a directive. The scanner itself says whether it reads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple
from urllib.parse import quote

from richscan._archive.tools.rewrite.escapes import Breaks
from richscan._archive.tools.rewrite.sources import Spelling, as_destination
from richscan._core.backend import core
from richscan._grammar.keywords import IMAGE, KEYWORD
from richscan._model.results import Directive, Kind
from richscan._policy.policy import Policy
from richscan._policy.verdicts import image_source

_WRAPPERS = (('"', '"'), ("'", "'"), ("`", "`"), ("<", ">"), ("“", "”"), ("**", "**"))
_LINKS = ("](", "](<")
# With its first letter spelled out, `re` skips to that letter.
KEYWORDS = re.compile(f"[{KEYWORD[0]}{KEYWORD[0].lower()}](?i:{KEYWORD[1:-1]})[*_`]*+[:\uff1a]")
_EMBED_URL = re.compile(r"""(?i)\burl=(["'])\Z""")
_OPENERS = re.compile(f"{KEYWORDS.pattern}|{re.escape(IMAGE)}")
_NEIGHBOURS = 4


class Fit(NamedTuple):
    """`text` goes in place of the old source, and of a wrapper of `margin` characters each side."""

    text: str | None
    margin: int = 0
    breaks: Breaks = Breaks.NO


class Directives:
    """Lines are read one by one, since a mirror or a quotation of a directive should read too."""

    def __init__(self, policy: Policy) -> None:
        loose = replace(policy.dialect, loose_media=True)
        self._policies = [
            Policy(dialect=dialect, markdown_images=True, local_images=True)
            for dialect in dict.fromkeys((policy.dialect, loose))
        ]

    def fits_plainly(self, old: str, spelling: Spelling) -> bool:
        """Whether the new source needs no quotes or escapes in a line of its own or an image."""
        return all(
            self.fit(before, old, after, spelling) in (None, Fit(spelling.new))
            for before, after in ((KEYWORD, ""), (f"{IMAGE}](", ")"))
        )

    def fit(self, before: str, old: str, after: str, spelling: Spelling) -> Fit | None:
        """`None` if `old`, between these parts of its line, is in no directive's source."""
        if spelling.is_part:
            return None
        before, new = before.lstrip(" \t"), spelling.new or ""
        has_keyword = KEYWORDS.search(before) is not None
        expected: dict[Policy, tuple[int, list[str | None]]] = {}
        is_image = False
        for policy in self._policies if has_keyword or IMAGE in before else ():
            found = core.candidates(line := before + old + after, policy, True, False)
            if (index := _holder(found, line, len(before), old)) is None:
                continue
            if found[index].value == old:
                expected[policy] = index, [directive.value for directive in found]
                is_image = line.startswith(IMAGE, found[index].start) and not has_keyword
            elif policy is self._policies[0]:
                return Fit(None)
        if not expected:
            return _in_embed(before, after, new)
        for fit in _ways(before, after, new, spelling.meant if is_image else None):
            line = f"{before[: len(before) - fit.margin]}{fit.text}{after[fit.margin :]}"
            if all(
                _reads(line, policy, index, values, spelling.meant if is_image else new, is_image)
                for policy, (index, values) in expected.items()
            ):
                return fit
        return Fit(new, 0, Breaks.SURELY if self._policies[0] in expected else Breaks.PERHAPS)


def near(before: str, after: str) -> tuple[str, str]:
    """The parts of a line around a source, with only the first and the nearest other directives.

    Checking each source of a line against all the others would take quadratic time.
    """
    if not (IMAGE in before or KEYWORDS.search(before)):
        return before, after
    starts = [found.start() for found in _OPENERS.finditer(before)]
    if len(starts) > _NEIGHBOURS + 1:
        before = before[: starts[1]] + before[starts[-_NEIGHBOURS] :]
    far = next(islice(_OPENERS.finditer(after), _NEIGHBOURS, None), None)
    return before, after[: far.start()] if far else after


def _holder(found: list[Directive], line: str, start: int, old: str) -> int | None:
    """Which directive's source the span is in. A link's text and an image's title are in none."""
    for index, directive in enumerate(found):
        if directive.kind is Kind.MEDIA and directive.start <= start < directive.end:
            value = directive.value or ""
            link = max(line.find(mark + value, directive.start, directive.end) for mark in _LINKS)
            in_value = link < 0 or link < start <= link + len("](<") + len(value) - len(old)
            return index if in_value and old in value else None
    return None


def _ways(before: str, after: str, new: str, image: str | None) -> Iterator[Fit]:
    yield Fit(new)
    if image is not None:
        yield from (Fit(as_destination(image)), Fit(f"<{as_destination(image)}>"))
        return
    margins = [len(a) for a, b in _WRAPPERS if before.endswith(a) and after.startswith(b)] + [0]
    # A path without an extension runs on into an unrooted source, unless the keyword parts them.
    for keyword, margin, (opener, closer) in product(("", KEYWORD), margins, _WRAPPERS):
        yield Fit(keyword + opener + new + closer, margin)


def _reads(
    line: str, policy: Policy, index: int, values: list[str | None], source: str, is_image: bool
) -> bool:
    now = [directive.value for directive in core.candidates(line, policy, True, False)]
    if len(now) != len(values):
        return False
    value = now.pop(index) or ""
    same_rest = now == values[:index] + values[index + 1 :]
    return same_rest and (image_source(value) if is_image else value) == source


def _in_embed(before: str, after: str, new: str) -> Fit | None:
    opened = _EMBED_URL.search(before[-8:])
    if not (opened and after.startswith(mark := opened[1])):
        return None
    if mark not in new:
        return Fit(new, 0, Breaks.SURELY if "\n" in new else Breaks.NO)
    other = "'" if mark == '"' else '"'
    return Fit(new.replace(mark, quote(mark))) if other in new else Fit(other + new + other, 1)
