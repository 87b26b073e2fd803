"""`help()` explains every public name, and each of its fields and arguments."""

import dataclasses
import inspect
import re
from enum import Enum
from pathlib import Path

import pytest

import richscan

SECTION = re.compile(r"^(?:Args|Attributes):\n((?: {4}.*\n?)+)", re.MULTILINE)
ENTRY = re.compile(r"^ {4}\**(\w+): \S", re.MULTILINE)
# Their many words are explained once, in the manual's tables.
EXPLAINED_IN_THE_MANUAL = (richscan.Reason, richscan.ProblemReason)


def public_members():
    """Each class and function, and each method and property that a class has from richscan."""
    for name in richscan.__all__:
        value = getattr(richscan, name)
        if not (inspect.isclass(value) or inspect.isroutine(value)):
            continue
        yield name, value
        bases = value.__mro__ if inspect.isclass(value) else ()
        owned = {key for base in bases if "richscan" in base.__module__ for key in vars(base)}
        for key in sorted(key for key in owned if key[0] != "_"):
            member = getattr(value, key)
            is_a_property = isinstance(member, property) or inspect.isgetsetdescriptor(member)
            if is_a_property or inspect.isroutine(member):
                yield f"{name}.{key}", member


MEMBERS = dict(public_members())


def names_to_explain(value):
    if value in EXPLAINED_IN_THE_MANUAL or value is richscan.Rows:  # No caller builds `Rows`.
        return set()
    if inspect.isclass(value) and issubclass(value, Enum):
        return set(value.__members__)
    if dataclasses.is_dataclass(value):
        names = {field.name for field in dataclasses.fields(value)}
    elif callable(value):
        names = set(inspect.signature(value).parameters) - {"self"}
    else:
        names = set()
    return {name for name in names if name[0] != "_"}


def test_methods_and_properties_are_among_the_members():
    assert {"parse", "Stream.feed", "Stream.reply", "Policy.for_channel"} < set(MEMBERS)


@pytest.mark.parametrize("name", MEMBERS)
def test_each_field_and_argument_is_explained(name):
    value = MEMBERS[name]
    # Not `inspect.getdoc`, which would take a base class's text for this one's.
    text = inspect.cleandoc(value.__doc__ or "")
    assert text, "it has no docstring"
    assert not text.startswith(f"{name}("), "its docstring is the one that `dataclass` makes"
    explained = set(ENTRY.findall("\n".join(SECTION.findall(text))))
    wanted = names_to_explain(value)
    assert wanted - explained == set()
    assert {key for key in explained - wanted if not hasattr(value, key)} == set()


@pytest.mark.parametrize("words", EXPLAINED_IN_THE_MANUAL)
def test_the_manual_has_each_reason(words):
    pages = (Path(__file__).parents[1] / "docs").glob("*.md")
    manual = "".join(page.read_text("utf-8") for page in pages)
    assert [word for word in words if f"`{word}`" not in manual] == []


def test_a_default_policy_or_dialect_takes_little_room():
    assert repr(inspect.signature(richscan.parse).parameters["policy"].default) == "Policy()"
    assert "= Dialect.named('auto')" in str(inspect.signature(richscan.Policy))
    assert repr(richscan.Dialect(tags=["pin"])) == "Dialect(tags=frozenset({'pin'}))"
