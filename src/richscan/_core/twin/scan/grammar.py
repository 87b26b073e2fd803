"""A compiled syntax, in the form in which the twin reads it: patterns for `re`, over UTF-8."""

import re
from collections.abc import Iterable

from richscan._core.twin.scan.patterns import Patterns
from richscan._core.twin.scan.text import any_of
from richscan._grammar.compile import Act, Delimiter, syntax_of
from richscan._grammar.dialect import Dialect
from richscan._grammar.triggers import Trigger


class Grammar:
    """What a scanner looks for."""

    def __init__(
        self, dialect: Dialect, images: bool, tool: bool, local: bool = False, guards: bool = False
    ) -> None:
        self.syntax = syntax = syntax_of(dialect, images, tool, local, guards)
        # A hit's `tag` indexes one of these three.
        self.tags, self.tokens, self.rules = syntax.tags, syntax.tokens, syntax.markup.rules
        self.tag_names = [tag.name.lower().encode() for tag in self.tags]
        self.token_names = [token.encode() for token in self.tokens]
        elements = syntax.markup.elements
        self.elements = {name.encode(): rule for name, value, rule in elements if not value}
        self.blocks = [(name.encode(), value.encode(), n) for name, value, n in elements if value]
        self.wrappers, self.reasoning = syntax.markup.wrappers, syntax.markup.reasoning
        self.in_text = _any_start(syntax.triggers(in_content=False))
        self.in_content = _any_start(syntax.triggers(in_content=True))
        self._by_first_byte: dict[int, list[Delimiter]] = {}
        for delimiter in syntax.markup.delimiters:
            for first in {character.encode()[0] for character in delimiter.head[0]}:
                self._by_first_byte.setdefault(first, []).append(delimiter)
        self._patterns: dict[tuple[int, int, bool], Patterns] = {}

    def patterns(self, first: int, where: int, cut_off: bool = False) -> Patterns | None:
        """The delimiters that start with this byte, and are looked for in such a place."""
        if first not in self._by_first_byte:
            return None
        if (key := (first, where, cut_off)) not in self._patterns:
            wanted = [d for d in self._by_first_byte[first] if d.where & where]
            whole = [d for d in wanted if cut_off or d.act is not Act.IS_CUT_OFF]
            self._patterns[key] = Patterns(whole, cut_off)
        return self._patterns[key]


def _any_start(triggers: Iterable[Trigger]) -> re.Pattern[bytes]:
    """Each branch opens with a plain byte, which `re` searches for quickly."""
    branches = set()
    for first, *rest in triggers:
        ahead = b"".join(rb"(?:%b|\Z)" % any_of(choices) for choices in rest)
        for character in first:
            lead, tail = character.encode()[:1], character.encode()[1:]
            branches.add(b"%b(?=%b%b)" % (re.escape(lead), re.escape(tail), ahead))
    return re.compile(b"|".join(sorted(branches)))
