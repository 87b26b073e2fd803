"""Which models' replies may start inside reasoning.

Some chat templates write `<think>` for the model, so its reply has only the closing tag. A proxy
has to hold such a reply until that tag comes, which delays the first word. So the table has to be
right both ways.
"""

import re
from enum import Enum, auto
from functools import lru_cache


class Opens(Enum):
    """When a model's chat template opens the reasoning."""

    ALWAYS = auto()
    BY_DEFAULT = auto()
    WITH_THINKING_ON = auto()
    NEVER = auto()


# The number before this is a version, and not a size as in `qwen-7b` or `qwen3_8b`.
_NO_SIZE = r"(?!\d*(?:\.\d+)?b(?![a-z]))"
# The first row that matches counts. Names are matched as `_plain` writes them.
_MODELS = {
    Opens.NEVER: (
        r"^(?:.*/)?(?:[a-z]+[.:])*(?:gpt(?!-?oss)|chatgpt|claude|gemini|grok)",
        r"\bnon?-?(?:think|reason)|nothink",
        r"nemotron.*instruct",
    ),
    Opens.ALWAYS: (
        r"deepseek.*(?:\b|(?<=deepseek))r1\b",
        r"qwq",
        r"minimax-?m[2-9]",
        r"\b(?:think|thinking|reasoning)\b",
    ),
    Opens.WITH_THINKING_ON: (
        rf"deepseek-?(?:chat-?)?v(?:3\.[1-9]{_NO_SIZE}|4)",
        r"laguna-?xs",
        r"minicpm-?5" + _NO_SIZE,
        r"reka-?edge",
        r"bielik.*v3",
    ),
    Opens.BY_DEFAULT: (
        r"\br1\b|think|reason",
        r"cohere-?2-?moe",
        r"deepseek-?(?:chat-?)?v[5-9]",
        r"glm-?(?:4\.[7-9]|[5-9])" + _NO_SIZE,
        r"k2-?horizon",
        r"kimi-?k(?:2\.[5-9]|[3-9])",
        r"laguna-?s(?![a-z])",
        r"lfm-?3" + _NO_SIZE,
        r"\bling-?3" + _NO_SIZE,
        r"nemotron",
        r"qwen-?(?:3\.[5-9]|[4-9])" + _NO_SIZE,
        r"spark-?x?2\.5",
        r"step-?[35]",
        r"trinity",
    ),
}
_LONGEST_NAME = 256


def when_reasoning_opens(model: object) -> Opens | None:
    """`None` for a name that the table does not know."""
    return _look_up(model[-_LONGEST_NAME:]) if isinstance(model, str) else None


@lru_cache(maxsize=256)
def _look_up(model: str) -> Opens | None:
    name = _plain(model)
    return next((row for row, names in _MODELS.items() if re.search("|".join(names), name)), None)


def _plain(model: str) -> str:
    """`GLM_4p7` as `glm-4.7`."""
    return re.sub(r"[_ ]", "-", re.sub(r"(?<=\d)[p_](?=\d)", ".", model.lower()))
