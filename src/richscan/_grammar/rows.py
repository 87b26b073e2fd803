"""What a row of markup can say. A few mechanisms in each scanner serve all rows."""

from enum import Flag, IntEnum, auto
from typing import NamedTuple


class Role(IntEnum):
    """What becomes of the text between a row's delimiters."""

    REASONING = auto()
    # A tool call or its result. A reply that has nothing else has given no answer.
    CALL = auto()
    HIDDEN = auto()
    # It is the answer, and only the delimiters go.
    WRAPPER = auto()
    # There is none: each opener just goes.
    MARK = auto()


class Counts(IntEnum):
    """Where an opener or a mark counts. Anywhere else it is prose about the markup."""

    # As the sentence around it decides.
    GUARDED = auto()
    # The same, but no word looks like it, so content that is glued on settles it.
    TOKEN = auto()
    # Unless it is a mention: quoted, an item of a list, or a word of a sentence.
    ANYWHERE = auto()
    # Even there, since it stands amid words by its nature, as a citation does.
    ALWAYS = auto()
    LINE_START = auto()
    AFTER_REASONING = auto()
    # As `GUARDED`, once a tool call has begun in the message.
    AFTER_A_CALL = auto()
    # Where it touches a word or the end of a sentence.
    GLUED = auto()
    NOWHERE = auto()


class CallSyntax(Flag):
    """How a tool call's name and arguments are written. `call_parts.py` spells the parts."""

    # `{"name": NAME, "arguments": {…}}`, or a list of those.
    JSON = auto()
    # A header with the name, and then the arguments as JSON.
    NAMED_JSON = auto()
    # `<function=NAME><parameter=KEY>VALUE</parameter>` and its like.
    TAGS = auto()
    # `call:NAME{KEY:<|"|>VALUE<|"|>}`
    GEMMA = auto()
    # `[NAME(KEY="VALUE")]`
    PYTHON = auto()
    # For an opener that several families use, each in its own way.
    ANY = JSON | NAMED_JSON | TAGS | GEMMA | PYTHON
    # The inner part of a call whose opener was lost. Only its text is given.
    PART = auto()


NO_CALL = CallSyntax(0)


class Row(NamedTuple):
    role: Role
    # Templates, in the language of `patterns`. A closer that comes alone goes, and one of reasoning
    # makes all before it reasoning.
    openers: tuple[str, ...] = ()
    closers: tuple[str, ...] = ()
    # These end it too, but belong to another row or say nothing when they come alone.
    ends: tuple[str, ...] = ()
    counts: Counts = Counts.TOKEN
    # In place of openers and closers: the name in `<name>…</name>`, or in `[[na:me]]…[[/na:me]]`.
    element: str = ""
    # It also ends where the JSON in it does, even if a header precedes the JSON.
    json: bool = False
    # It holds code, which may read like a sentence.
    code: bool = False
    # The mark starts or ends a turn, and so ends a call that is still open.
    turn: bool = False
    # The mark is a turn's header with its role, and leaves a paragraph break.
    header: bool = False
    # The syntaxes of the tool calls in it. A tool's result has the role `CALL`, and none of these.
    calls: CallSyntax = NO_CALL
