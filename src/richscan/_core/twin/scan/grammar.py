"""The table of tags and a dialect, compiled into what the scanner looks for."""

import re
from typing import NamedTuple

from richscan._core.twin.scan.text import or_end
from richscan._grammar.dialect import PROTOCOL, Dialect, Role, elements_of, tags_of


class Element(NamedTuple):
    name: bytes
    # A block in square brackets has a name after its colon too.
    value: bytes
    role: Role


class Grammar:
    """What a scanner looks for. A tool's text has only `MEDIA:` lines and the tags for tools."""

    def __init__(
        self, dialect: Dialect, images: bool, tool: bool, local_images: bool = False
    ) -> None:
        if tool:
            dialect, images, local_images = PROTOCOL, False, False
        # A hit's `tag` indexes one of these three.
        self.tags = tuple(tag for tag in tags_of(dialect) if tag.in_tools or not tool)
        self.elements = tuple(name for name, _ in elements_of(dialect))
        self.tokens = tuple(sorted(dialect.silent, key=lambda t: (len(t), t), reverse=True))

        self.tag_names = [tag.name.lower().encode() for tag in self.tags]
        self.token_names = [token.encode() for token in self.tokens]
        self.element_rules = [
            Element(*name.lower().encode().partition(b":")[::2], role)
            for name, role in elements_of(dialect)
        ]
        self.embeds = not tool
        self.remote_images = images
        self.local_images = local_images
        self.special_tokens = dialect.special_tokens
        self.loose_media = dialect.loose_media
        self.starts_in_reasoning = dialect.starts_in_reasoning
        self.lone_closers = (
            dialect.lone_closers and bool(dialect.reasoning) and not dialect.starts_in_reasoning
        )
        starts = [b"<"] * bool(self.elements or self.special_tokens)
        for word in self.token_names + [b"MEDIA"] * self.loose_media:
            starts.append(b"%b(?=%b)" % (re.escape(word[:1]), or_end(word[1:])))
        # Where something of the dialect's may start, if it has more than tags.
        self.starts = re.compile(b"|".join(starts)) if starts else None

    def role(self, element: int) -> Role:
        return self.element_rules[element].role

    def closes(self, closer: int, element: int) -> bool:
        return closer == element or self.role(closer) is Role.REASONING is self.role(element)
