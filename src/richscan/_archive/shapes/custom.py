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

    An entry is one message, or has a list or an object of them at `messages`. A message is the
    assistant's if its `role` is one of `assistant`, or if the shape has no `role`. Its `text` is a
    string or a list of parts. The other fields are looked for in the message, then in its entry.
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
