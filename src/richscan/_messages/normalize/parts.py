"""Where a stored message has its text, and how its parts make one text."""

from dataclasses import dataclass
from typing import Any

from richscan._model.stored import ASSISTANT_ROLES, SHAREGPT_ROLES, TEXT_PARTS


def body_key(message: dict[str, Any]) -> str | None:
    """The key that holds the message's text or parts, or `None` if it is not the assistant's."""
    if "role" not in message:
        return "value" if str(message.get("from")).lower() in SHAREGPT_ROLES else None
    if str(message["role"]).lower() not in ASSISTANT_ROLES:
        return None
    is_geminis = message.get("content") is None and isinstance(message.get("parts"), list)
    return "parts" if is_geminis else "content"


def text_of(part: Any) -> str | None:
    """A part's text, if it is a text part. Gemini's and Bedrock's text parts have no `type`."""
    if isinstance(part, dict) and part.get("thought") is not True:
        part = part.get("text") if part.get("type", "text") in TEXT_PARTS else None
    return part if isinstance(part, str) else None


@dataclass(frozen=True, slots=True)
class Joints:
    """What joins two text parts: a line break, or nothing where an API cuts one text in pieces."""

    all_run_on: bool

    @classmethod
    def of(cls, key: str, parts: list[Any]) -> "Joints":
        cited = (
            isinstance(part, dict) and isinstance(part.get("citations"), list) for part in parts
        )
        return cls(key == "parts" or any(cited))

    def between(self, first: Any, second: Any) -> str:
        """The joint between `first`, a part of any kind, and the text part `second`."""
        if text_of(first) is None:
            return "\n"
        types = {isinstance(part, dict) and part.get("type") for part in (first, second)}
        return "" if self.all_run_on or types == {"output_text"} else "\n"

    def join(self, parts: list[Any]) -> tuple[str, dict[int, int]]:
        """The whole text, and by each text part's index, where that part starts in the text."""
        pieces, starts, size = list[str](), dict[int, int](), 0
        for index, part in enumerate(parts):
            if (text := text_of(part)) is not None:
                joint = self.between(parts[index - 1], part) if starts else ""
                starts[index] = size + len(joint)
                pieces += (joint, text)
                size = starts[index] + len(text)
        return "".join(pieces), starts
