"""The words in which the table is written."""

from __future__ import annotations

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
    Rule,
    Step,
    Test,
)

Groups = dict[str, list[Rule]]

# In an outcome, a field that the result does not have. What the store says must not stand in.
UNSAID = "\0"
# The kind of a row that holds stored JSON starts so.
FACT = "fact "
# What is in these groups is only reached through a rule that the filter has found already.
CUED = ("outcome",)

PRESENT = NULL | FALSE | TRUE | NUMBER | STRING | LIST | OBJECT
SET = PRESENT & ~NULL
FITS = REQUIRED | EXPECTED


def has(path: str, types: int = PRESENT) -> Test:
    return Test(path, types)


def says(path: str, *words: str) -> Test:
    return Test(path, STRING, words)


def speaker(path: str, *words: str) -> Test:
    return Test(path, STRING, words, any_case=True)


def take(field: str, *paths: str, verb: str = "set") -> list[Step]:
    """From the first of the paths that has a value."""
    return [Step(verb, path, field=field) for path in (paths[::-1] if verb == "set" else paths)]


def label(field: str, value: str) -> Step:
    return Step("label", field=field, label=value)


def enter(path: str, group: str, flags: int = 0) -> Step:
    return Step("enter", path, group=group, flags=flags)


def decode(path: str, group: str, flags: int = 0) -> Step:
    return Step("decode", path, group=group, flags=flags)


def fact(path: str, name: str) -> Step:
    return Step("fact", path, label=FACT + name)


def reply(path: str, group: str = "part", flags: int = 0) -> list[Step]:
    """The assistant's text: a string, or a list of parts."""
    text = Step("text", path, group=group, flags=EXPECTED | flags)
    return [label("role", "assistant"), Step("open", label="text"), text, Step("scan")]


def tell(event: str, path: str = "", flags: int = 0) -> list[Step]:
    return [Step("open"), Step("event", path, label=event, flags=flags)]


IDENTIFY = (
    *take("message_id", "id", verb="default"),
    *take("timestamp", "timestamp", verb="default"),
    *take("session", "session_id", verb="default"),
)
AS_RESULT = (*IDENTIFY, enter("", "trusted result"), enter("", "result of a send"))
AS_CALL = (enter("", "any call"), enter("", "send"))
