"""Short functions for writing rules: tests such as `has` and `says`, and steps such as `take`."""

from richscan._core.program import (
    EXPECTED,
    FALSE,
    LIST,
    NULL,
    NUMBER,
    OBJECT,
    REQUIRED,
    STRING,
    TRUE,
    Path,
    ShapeStep,
    Test,
    Verb,
)

# Marks a send's field as unknown, so that the conversation's own value does not stand in for it.
UNSAID = "\0"
# The kind of a row that holds stored JSON starts so.
FACT = "fact "
# These groups need no cues: they are reached only through a rule whose line the filter has found.
CUED = ("arguments", "outcome", "nested result", "Hermes's message", "streamed event", "speaker")
OPENCLAW, HERMES = "openclaw", "hermes"

PRESENT = NULL | FALSE | TRUE | NUMBER | STRING | LIST | OBJECT
SET = PRESENT & ~NULL
FITS = REQUIRED | EXPECTED


def keys(path: str) -> Path:
    return tuple(path.encode().split(b".")) if path else ()


def has(path: str, types: int = PRESENT) -> Test:
    return Test(keys(path), types)


def says(path: str, *words: str) -> Test:
    return Test(keys(path), STRING, tuple(word.encode() for word in words))


def starts(path: str, word: str) -> Test:
    return Test(keys(path), STRING, (word.encode(),), prefix=True)


def speaker(path: str, *words: str) -> Test:
    return Test(keys(path), STRING, tuple(word.encode().lower() for word in words), any_case=True)


def take(field: str, *paths: str) -> list[ShapeStep]:
    """From the first of the paths that has a value."""
    return [ShapeStep(Verb.SET, keys(path), field) for path in reversed(paths)]


def remember(field: str, path: str) -> ShapeStep:
    return ShapeStep(Verb.REMEMBER, keys(path), field)


def label(field: str, value: str) -> ShapeStep:
    return ShapeStep(Verb.LABEL, field=field, label=value)


def enter(path: str, group: str, flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.ENTER, keys(path), group=group, flags=flags)


def decode(path: str, group: str, flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.DECODE, keys(path), group=group, flags=flags)


def start(origin: str = "", flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.OPEN, label=origin, flags=flags)


def text(path: str, group: str = "", flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.TEXT, keys(path), group=group, flags=flags)


def source(path: str, kind: str, group: str = "", flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.SOURCE, keys(path), label=kind, group=group, flags=flags)


def row(path: str, kind: str, flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.FACT, keys(path), label=kind, flags=flags)


def fact(path: str, name: str) -> ShapeStep:
    return row(path, FACT + name)


def event(kind: str, path: str = "", flags: int = 0) -> ShapeStep:
    return ShapeStep(Verb.EVENT, keys(path), label=kind, flags=flags)


def reply(path: str, group: str = "part", flags: int = 0, *more: ShapeStep) -> list[ShapeStep]:
    """The assistant's text: a string, or a list of parts."""
    parts = text(path, group, EXPECTED | flags)
    return [label("role", "assistant"), start("text"), parts, *more, SCAN]


def tell(kind: str, path: str = "", flags: int = 0) -> list[ShapeStep]:
    return [start(), event(kind, path, flags)]


SCAN, GLUE, BREAK = ShapeStep(Verb.SCAN), ShapeStep(Verb.GLUE), ShapeStep(Verb.BREAK)
IDENTIFY = (
    ShapeStep(Verb.DEFAULT, keys("id"), "message_id"),
    ShapeStep(Verb.DEFAULT, keys("timestamp"), "timestamp"),
    ShapeStep(Verb.DEFAULT, keys("session_id"), "session"),
)
AS_RESULT = (*IDENTIFY, enter("", "trusted result"), enter("", "result of a send"))
AS_CALL = (enter("", "any call"), enter("", "send"))
