"""`Shape`: a caller's own kind of transcript."""

from collections.abc import Iterable
from dataclasses import KW_ONLY

from richscan._archive.shapes.words import enter, has, reply, speaker, take, tell
from richscan._core.program import (
    EXPECTED,
    LIST,
    MAX_PATH,
    MAX_WORD,
    OBJECT,
    REQUIRED,
    STRING,
    VALUES,
    Groups,
    ShapeRule,
    ShapeStep,
    Test,
)
from richscan._model.arguments import strings
from richscan._model.frozen import assign, frozen, values_of


@frozen
class Shape:
    """Where JSON of your own keeps its messages. Each field is a path of keys, such as `a.b`.

    An entry is a line of JSON Lines, or an object of a JSON document. `id`, `time`, `session` and
    `model` are looked for in the message, and then in its entry.

    Args:
        text: The path to a message's text, which is a string or a list of parts.
        role: The path to who speaks. Without it, every message is the assistant's.
        assistant: The values of `role` that mean the assistant, in any letter case.
        messages: The path from an entry to its list of messages, or to an object whose values are
            the messages. Without it, each entry is one message.
        id: The path to a message's ID.
        time: The path to its time: ISO 8601, or seconds or milliseconds since 1970.
        session: The path to its conversation's ID.
        model: The path to the name of the model that wrote it.
    """

    _: KW_ONLY
    text: str
    role: str | None = None
    assistant: Iterable[str] = ("assistant",)
    messages: str | None = None
    id: str | None = None
    time: str | None = None
    session: str | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        names = strings("assistant", self.assistant)
        if not names or not all(0 < len(name.encode()) <= MAX_WORD for name in names):
            raise ValueError(f"assistant needs names of 1 to {MAX_WORD} bytes, not {names!r}")
        assign(self, assistant=names)
        for field, path in values_of(self).items():
            if field != "assistant" and (field == "text" or path is not None):
                _check_path(field, path)

    def _add_to(self, groups: Groups, name: str) -> None:
        """Its replies come before the built-in shapes, and its other messages after them."""
        paths = {
            "message_id": self.id,
            "timestamp": self.time,
            "session": self.session,
            "model": self.model,
        }
        fields = [step for field, path in paths.items() if path for step in take(field, path)]
        roles = [speaker(self.role, *self.assistant)] if self.role else []
        named: list[Test | ShapeStep] = []
        if self.role:
            named = [has(self.role, STRING), enter("", "speaker")]
            groups.setdefault("speaker", []).append(
                ShapeRule(named[0], *tell("speaker", self.role))
            )
        replies = ShapeRule(
            *roles, has(self.text, STRING | LIST), *named, *fields, *reply(self.text)
        )
        others = ShapeRule(has(self.text), *named)
        if self.messages:
            groups[name] = [replies, others]
            inside = enter(self.messages, name, REQUIRED | EXPECTED | VALUES)
            groups["entry"].insert(0, ShapeRule(has(self.messages, LIST | OBJECT), *fields, inside))
        else:
            groups["entry"] = [replies, *groups["entry"], others]


def _check_path(field: str, path: object) -> None:
    if not isinstance(path, str):
        raise TypeError(f"{field} must be a path such as 'message.body', not {path!r}")
    keys = path.split(".")
    if len(keys) > MAX_PATH or not all(0 < len(key.encode()) <= MAX_WORD for key in keys):
        raise ValueError(
            f"{field} must be up to {MAX_PATH} keys of 1 to {MAX_WORD} bytes with dots between, "
            f"not {path!r}"
        )
