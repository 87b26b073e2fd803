"""The table of tags, a dialect and its families, compiled once for both scanners."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, IntFlag, auto
from functools import lru_cache
from typing import NamedTuple

from richscan._grammar.dialect import PROTOCOL, Dialect, Pair, is_a_phrase, tags_of
from richscan._grammar.families import CALL_ELEMENTS, EVERYDAY_ELEMENTS, FAMILIES, SPECIAL_TOKENS
from richscan._grammar.keywords import EMBED, IMAGE, KEYWORD
from richscan._grammar.patterns import LETTERS, RUNS, Pattern, head_of, literally, pattern_of
from richscan._grammar.rows import NO_CALL, CallSyntax, Counts, Role, Row
from richscan._grammar.tags import Tag
from richscan._grammar.triggers import Trigger, triggers_of

# So much of a closer that is a word may have left a stream as text: a retraction takes it back.
_LEAVES_EARLY = 8


class Act(IntEnum):
    """What a delimiter does."""

    OPENS = auto()
    CLOSES = auto()
    GOES = auto()
    # It stays, but must not be read by whatever shows it.
    IS_DISARMED = auto()
    # It counts only where the message's end cuts it off.
    IS_CUT_OFF = auto()


class Where(IntFlag):
    """Where a delimiter is looked for."""

    IN_TEXT = auto()
    IN_CONTENT = auto()
    AT_A_WORD = auto()
    AT_A_SENTENCE = auto()
    # In a text that may be nothing but silence.
    AS_SILENCE = auto()


class Rule(NamedTuple):
    """A row, with what the whole table says about it. A set of rules has one bit for each."""

    name: str
    row: Row
    # Itself and the rules whose closers or marks were written for it; and all that end it.
    closers: int
    ended_by: int

    @property
    def is_a_call(self) -> bool:
        """A whole tool call, and neither an inner part of one nor a tool's result."""
        return self.row.calls not in (NO_CALL, CallSyntax.PART)

    @property
    def is_everyday(self) -> bool:
        return (
            self.row.element.lower() in EVERYDAY_ELEMENTS or self.row.counts is Counts.AFTER_A_CALL
        )


class Element(NamedTuple):
    name: str
    # A block in square brackets has a name after its colon too.
    value: str
    rule: int


class Delimiter(NamedTuple):
    pattern: Pattern
    act: Act
    rule: int
    where: int
    # This has to precede the pattern, and is part of the delimiter.
    behind: str
    head: tuple[str, ...]


def _delimiter(pattern: Pattern, act: Act, rule: int, where: int, behind: str = "") -> Delimiter:
    return Delimiter(pattern, act, rule, int(where), behind, head_of(pattern))


class Markup(NamedTuple):
    rules: tuple[Rule, ...]
    elements: tuple[Element, ...]
    delimiters: tuple[Delimiter, ...]
    # Sets of rules.
    reasoning: int
    wrappers: int


class Syntax(NamedTuple):
    """What a scanner looks for. A hit's `row` indexes `tags`, `tokens` or the markup's rules."""

    tags: tuple[Tag, ...]
    tokens: tuple[str, ...]
    # The silence tokens that count only as the whole text. Their rows follow those of `tokens`.
    phrases: tuple[str, ...]
    markup: Markup
    embeds: bool
    remote_images: bool
    local_images: bool
    # An image that stays in the text is judged too.
    guards_images: bool
    loose_media: bool
    lone_closers: bool
    starts_in_reasoning: bool
    # Any attachment may turn out to stand in reasoning, even with no opener before it.
    doubts_files: bool
    # JSON and XML answers are left as they are, and a `data:` URL is a source.
    knows_data: bool

    @property
    def letters_before_markers(self) -> str:
        """The letters that may precede a marker that starts with one. Most start a word."""
        in_words = [d for d in self.markup.delimiters if d.where & Where.IN_TEXT]
        behind = [d.behind[-1:] or LETTERS for d in in_words if d.head[0] in LETTERS]
        return LETTERS if self.loose_media else "".join(behind)

    def triggers(self, in_content: bool) -> list[Trigger]:
        where = (Where.IN_CONTENT if in_content else ~(Where.IN_CONTENT | Where.AS_SILENCE)).value
        heads: list[Sequence[str]] = [d.head for d in self.markup.delimiters if d.where & where]
        heads += [["[", "["], *[["<", LETTERS + "/"]] * bool(self.markup.elements)]
        if not in_content:
            heads += [_in_any_case(KEYWORD[:-1]), *map(list, self.tokens)]
            heads += [_in_any_case(EMBED)] * self.embeds
            heads += [list(IMAGE)] * (self.remote_images or self.local_images)
            heads += [["["], list(IMAGE)] * self.loose_media
        return triggers_of(heads)


@lru_cache(maxsize=64)
def syntax_of(dialect: Dialect, images: bool, tool: bool, local: bool, guards: bool) -> Syntax:
    """A tool's text has only `MEDIA:` lines and the tags for tools."""
    if tool:
        dialect, images, local, guards = PROTOCOL, False, False, False
    markup = markup_of(dialect)
    silent = sorted(dialect.silent, key=lambda token: (len(token), token), reverse=True)
    tokens = tuple(token for token in silent if not is_a_phrase(token))
    phrases = tuple(filter(is_a_phrase, silent))
    more = [
        _delimiter((phrase,), Act.GOES, row, Where.AS_SILENCE)
        for row, phrase in enumerate(phrases, len(tokens))
    ]
    markup = markup._replace(delimiters=_in_order([*markup.delimiters, *more, *_IMG * guards]))
    doubts_files = dialect.lone_closers and bool(markup.reasoning)
    return Syntax(
        tags=tuple(tag for tag in tags_of(dialect) if tag.in_tools or not tool),
        tokens=tokens,
        phrases=phrases,
        markup=markup,
        embeds=not tool,
        remote_images=images or guards,
        local_images=local,
        guards_images=guards,
        loose_media=dialect.loose_media,
        lone_closers=doubts_files and not dialect.starts_in_reasoning,
        starts_in_reasoning=dialect.starts_in_reasoning,
        doubts_files=doubts_files,
        knows_data=dialect != PROTOCOL,
    )


@lru_cache(maxsize=64)
def markup_of(dialect: Dialect) -> Markup:
    named = list(_rows_of(dialect))
    # The rule that each closer belongs to. One that only ends others gets a rule of its own.
    owners = {
        end: n
        for n, (_, row, _) in reversed(list(enumerate(named)))
        for end in (row.openers if row.role is Role.MARK else row.closers)
    }
    owners |= {f"</{row.element}>": n for n, (_, row, _) in enumerate(named) if row.element}
    for name, row, _ in list(named):
        for end in row.ends:
            if owners.setdefault(end, len(named)) == len(named):
                named.append((name, Row(Role.MARK, (end,), counts=Counts.ANYWHERE), False))
    reasoning, wrappers = (
        sum(1 << n for n, (_, row, _) in enumerate(named) if row.role is role)
        for role in (Role.REASONING, Role.WRAPPER)
    )
    rules, elements, delimiters = [], [], list[Delimiter]()
    for index, (name, row, literal) in enumerate(named):
        closers = sum({1 << owners[closer] for closer in (*row.closers, *row.ends)} | {1 << index})
        ended_by = closers | (reasoning if row.role is Role.REASONING else 0)
        rules.append(Rule(name, row, closers, ended_by))
        if row.element:
            elements.append(Element(*row.element.lower().partition(":")[::2], index))
        delimiters += _delimiters_of(row, index, literal)
    return Markup(tuple(rules), tuple(elements), _in_order(delimiters), reasoning, wrappers)


def _in_order(delimiters: list[Delimiter]) -> tuple[Delimiter, ...]:
    return tuple(sorted(delimiters, key=lambda delimiter: -len(delimiter.head)))


def _rows_of(dialect: Dialect) -> Iterator[tuple[str, Row, bool]]:
    """Each with its name, and whether it is a caller's, whose delimiters are no templates.

    A message that starts in reasoning is in the first, and a caller's name wins over a family's.
    """
    own = [
        _own_row(entry, role)
        for role, entries in (
            (Role.REASONING, dialect.reasoning),
            (Role.CALL, dialect.hidden),
            (Role.WRAPPER, dialect.wrappers),
        )
        for entry in sorted(entries, key=lambda entry: (len(str(entry)), str(entry)))
    ]
    rows = [(row.element or row.openers[0], row, True) for row in own]
    taken = {row.element.lower() for row in own if row.element}
    for family, members in FAMILIES.items():
        for row in members if family in dialect.families else ():
            if row.element not in taken:
                rows.append((row.element or family, row, False))
    rows += [("special_token", row, False) for row in SPECIAL_TOKENS if dialect.special_tokens]
    first = next((entry for entry in rows if entry[1].role is Role.REASONING), None)
    yield from sorted(rows, key=lambda entry: entry is not first)


def _own_row(entry: str | Pair, role: Role) -> Row:
    if not isinstance(entry, str):
        return Row(role, entry[:1], entry[1:], counts=Counts.GUARDED)
    if ":" in entry:
        return Row(Role.HIDDEN, element=entry, counts=Counts.ALWAYS)
    calls = CallSyntax.ANY if role is Role.CALL and entry.lower() in CALL_ELEMENTS else NO_CALL
    return Row(role, element=entry, counts=Counts.GUARDED, calls=calls)


def _delimiters_of(row: Row, rule: int, literal: bool) -> Iterator[Delimiter]:
    spell = literally if literal else pattern_of
    act = Act.GOES if row.role is Role.MARK else Act.OPENS
    for template in row.openers:
        yield _delimiter(spell(template), act, rule, _where(template, row.counts))
    for template in row.closers:
        if row.role is Role.REASONING and template.isalpha() and not literal:
            # Words end in its first letters, and a stream must not wait at each of those.
            early, late = template[:_LEAVES_EARLY], template[_LEAVES_EARLY:]
            yield _delimiter(
                spell(late + "‸{gap}{visible}"), Act.CLOSES, rule, Where.IN_TEXT, early
            )
            yield _delimiter(spell(template), Act.CLOSES, rule, Where.IN_CONTENT)
        else:
            yield _delimiter(spell(template), Act.CLOSES, rule, _EVERYWHERE)
    if row.element and row.counts is Counts.GUARDED:
        for start in ("<", "</"):
            yield _delimiter(literally(start + row.element), Act.IS_CUT_OFF, rule, Where.IN_TEXT)
        prefixed = ("<", RUNS["word"], *literally(":" + row.element))
        yield _delimiter(prefixed, Act.IS_CUT_OFF, rule, Where.IN_TEXT)


def _where(template: str, counts: Counts) -> int:
    if template.lstrip("‸")[0] == "\n":
        return Where.IN_CONTENT
    if template[0] not in LETTERS:
        return _EVERYWHERE
    return Where.AT_A_SENTENCE if counts is Counts.LINE_START else Where.AT_A_WORD


def _in_any_case(word: str) -> list[str]:
    return ["".join(sorted({letter.lower(), letter.upper()})) for letter in word]


_EVERYWHERE = (Where.IN_TEXT | Where.IN_CONTENT).value
_IMG = [
    _delimiter(pattern_of(f"<‸{name}"), Act.IS_DISARMED, 0, Where.IN_TEXT)
    for name in ("img", "IMG", "Img")
]
