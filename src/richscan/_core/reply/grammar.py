"""A dialect's rules as a Python object, with the names that results need."""

from typing import Any

from richscan._core.primitives.objects import view_of
from richscan._core.scan.rules import Rules, load_rules
from richscan._core.scan.silence import whole_silence
from richscan._grammar.compile import syntax_of
from richscan._grammar.dialect import Dialect


class Grammar:
    """What a scanner looks for. `syntax_of` explains the arguments."""

    __slots__ = ("rules", "tags", "tokens", "markup_names", "tag_kinds", "token_replies")

    def __init__(
        self, dialect: Dialect, images: bool, tool: bool, local: bool = False, guards: bool = False
    ) -> None:
        self.rules = Rules()
        syntax = syntax_of(dialect, images, tool, local, guards)
        load_rules(self.rules, syntax)
        # A hit's `row` indexes one of these.
        self.tags: tuple[Any, ...] = syntax.tags
        self.tag_kinds: tuple[Any, ...] = tuple([tag.kind for tag in syntax.tags])
        self.tokens: tuple[str, ...] = syntax.tokens + syntax.phrases
        self.markup_names: tuple[str, ...] = tuple([rule.name for rule in syntax.markup.rules])
        # The reply to each text that is just a silence token, once `parse` has met it.
        self.token_replies: dict[str, Any] = {}

    def whole_silence(self, string: str, final: bool) -> int:
        text = view_of(string).text
        text.final = final
        return whole_silence(self.rules, text)
