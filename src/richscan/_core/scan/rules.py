"""A compiled dialect, in the form in which the scanner reads it without the GIL.

`_grammar/compile.py` turns the tables of tags and families into a `Syntax`. This module copies that
into plain records, once for each dialect.
"""

from dataclasses import dataclass, field

from richscan._core.primitives.objects import view_of
from richscan._core.primitives.patterns import Delimiters, fill_delimiters
from richscan._core.primitives.sets import NO_RULES, RuleSet, rule_set
from richscan._core.primitives.text import Character, Name, Triggers, fill_triggers, spell, unit
from richscan._core.scan.characters import is_letter
from richscan._core.scan.hits import NO_ROW, Hit
from richscan._grammar.compile import Markup, Syntax
from richscan._grammar.families import VOID_ELEMENTS
from richscan._grammar.rows import Counts, Role
from richscan._model.results import Kind


@dataclass(slots=True)
class TagRule:
    """`_grammar/tags.py` explains the fields."""

    # It is a dialect's own, and sets no field of the reply.
    is_listed: bool
    bare: bool
    valued: bool
    may_lack_brackets: bool
    name: Name = field(default_factory=Name)


@dataclass(slots=True)
class MarkupRule:
    """`_grammar/rows.py` and `_grammar/compile.py` explain the fields."""

    role: Role
    counts: Counts
    json: bool
    code: bool
    turn: bool
    header: bool
    is_a_call: bool
    is_everyday: bool
    has_closers: bool
    closers: RuleSet
    ended_by: RuleSet


@dataclass(slots=True)
class ElementName:
    """The name in `<name>`, or both names in `[[name:value]]`."""

    rule: int
    name: Name = field(default_factory=Name)
    value: Name = field(default_factory=Name)


@dataclass(slots=True)
class SilenceToken:
    name: Name = field(default_factory=Name)
    # As a whole text, a token in square brackets may lack the second.
    unclosed: Name = field(default_factory=Name)


@dataclass(slots=True)
class Rules:
    """All that a scanner looks for. `Syntax` explains the switches."""

    # A hit's `row` indexes one of these three.
    tags: list[TagRule] = field(default_factory=list)
    markup: list[MarkupRule] = field(default_factory=list)
    tokens: list[SilenceToken] = field(default_factory=list)
    elements: list[ElementName] = field(default_factory=list)
    bracket_elements: list[ElementName] = field(default_factory=list)
    void_elements: list[ElementName] = field(default_factory=list)
    delimiters: Delimiters = field(default_factory=Delimiters)
    wrappers: RuleSet = NO_RULES
    reasoning: RuleSet = NO_RULES
    embeds: bool = False
    remote_images: bool = False
    local_images: bool = False
    guards_images: bool = False
    loose_media: bool = False
    lone_closers: bool = False
    starts_in_reasoning: bool = False
    doubts_files: bool = False
    knows_data: bool = False
    # The dialect has silence phrases; it has those or tokens.
    has_phrases: bool = False
    has_silence: bool = False
    # Two sets of letters, by `letter_bit`. The first has the initial of each silence token.
    initials: int = 0
    letters_before_markers: int = 0
    # Where to stop and look: in the visible text, and in what an element holds.
    in_text: Triggers = field(default_factory=Triggers)
    in_content: Triggers = field(default_factory=Triggers)


def load_rules(rules: Rules, syntax: Syntax) -> None:
    for tag in syntax.tags:
        tag_rule = TagRule(tag.kind is Kind.TAG, tag.bare, tag.valued, tag.may_lack_brackets)
        spell(tag_rule.name, tag.name)
        rules.tags.append(tag_rule)
    for written in syntax.tokens:
        token = SilenceToken()
        spell(token.name, written)
        spell(token.unclosed, written.removesuffix("]"))
        rules.tokens.append(token)
    rules.has_phrases = bool(syntax.phrases)
    rules.has_silence = bool(syntax.phrases or syntax.tokens)
    for written in syntax.tokens + syntax.phrases:
        rules.initials |= letter_bit(unit(view_of(written).text, 0))
    for letter in syntax.letters_before_markers:
        rules.letters_before_markers |= letter_bit(unit(view_of(letter).text, 0))
    _load_markup(rules, syntax.markup)
    fill_triggers(rules.in_text, syntax.triggers(in_content=False))
    fill_triggers(rules.in_content, syntax.triggers(in_content=True))
    rules.embeds, rules.guards_images = syntax.embeds, syntax.guards_images
    rules.remote_images, rules.local_images = syntax.remote_images, syntax.local_images
    rules.loose_media, rules.lone_closers = syntax.loose_media, syntax.lone_closers
    rules.starts_in_reasoning = syntax.starts_in_reasoning
    rules.doubts_files, rules.knows_data = syntax.doubts_files, syntax.knows_data


def _load_markup(rules: Rules, markup: Markup) -> None:
    for rule in markup.rules:
        row = rule.row
        rules.markup.append(
            MarkupRule(
                row.role, row.counts, row.json, row.code, row.turn, row.header, rule.is_a_call,
                rule.is_everyday, bool(row.closers or row.ends or row.element),
                rule_set(rule.closers), rule_set(rule.ended_by),
            )
        )  # fmt: skip
    for name in VOID_ELEMENTS:
        void = ElementName(NO_ROW)
        spell(void.name, name)
        rules.void_elements.append(void)
    for given in markup.elements:
        element = ElementName(given.rule)
        spell(element.name, given.name)
        spell(element.value, given.value)
        if given.value:
            rules.bracket_elements.append(element)
        else:
            rules.elements.append(element)
    fill_delimiters(rules.delimiters, markup.delimiters)
    rules.wrappers, rules.reasoning = rule_set(markup.wrappers), rule_set(markup.reasoning)


def letter_bit(character: Character) -> int:
    """One bit for each ASCII letter, in any case; 0 for any other character."""
    return 1 << (ord(character) & 31) if is_letter(character) else 0


def reads_images(rules: Rules) -> bool:
    return rules.remote_images or rules.local_images


def role_of(rules: Rules, hit: Hit) -> Role:
    return rules.markup[hit.row].role
