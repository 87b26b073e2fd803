"""Seeded assistant messages that match real traffic, each with its right result."""

import random
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

TAG = "[[reply_to_current]]"
SCRIPTS = ("ascii", "cjk", "emoji")

# Quantile -> bytes. The median, p90, p99 and largest are those of 21,333 real messages.
MESSAGE_SIZES = {
    0: 12, 0.1: 43, 0.25: 74, 0.5: 173, 0.75: 700, 0.9: 1345, 0.99: 3679, 0.9999: 20_000,
    1: 129_038,
}  # fmt: skip

_ENGLISH = (
    "the a to of and is in it that for you with on this was are as I not be at your have from or "
    "can will now here file update check run build message error test config server change added "
    "should already because before after which there would about result running session memory "
    "schedule immediately summary available library version request between everything looks done"
)
_CHINESE = "我们 已经 完成 文件 检查 配置 服务， 可以 现在 问题。 更新 任务 结果 需要 的"
_WORDS = {
    "ascii": _ENGLISH.split(),
    "typographic": [*_ENGLISH.split(), "—", "→", "it’s"],
    "cjk": _CHINESE.split(),
}
# Of 5,073 real replies, this many hold each token of the default dialect.
REPLIES_COUNTED = 5073
TOKEN_COUNTS = {"HEARTBEAT_OK": 728, "think": 70, "NO_REPLY": 55, "tool_call": 33, "final": 28}

_EMOJI = "🚀🎉👍📎🔧🙂"
_CODE_LINES = ["total = sum(sizes)", "    return total", "git status --short", "  retries: 3"]
_LISTING = """```tsx
export function Totals({ rows }: { rows: Array<Row> }): Promise<JSX.Element> {
  const finalRows = rows.filter((row) => row.count < limits[0] && !row.tags[[0][0]]);
  return <table className="totals"><tbody>{finalRows.map(toCell)}</tbody></table>;
}
```"""
_LOOK_ALIKES = ["[[Meeting notes]]", "social media: quiet", "[embedding](notes.md)"]


class Message(NamedTuple):
    """A text, and what reading it must give."""

    text: str
    visible: str
    directives: int = 0
    tagged: bool = False
    sources: tuple[str, ...] = ()


def size_at(quantiles: dict[float, int], rank: float) -> int:
    """The size at `rank`, from 0 to 1, on a logarithmic line between the given quantiles."""
    ranks = list(quantiles)
    low, high = ranks[bisect(ranks, rank) - 1 :][:2]
    step = (rank - low) / (high - low)
    return round(quantiles[low] * (quantiles[high] / quantiles[low]) ** step)


def generate(count: int, script: str | None = None, seed: int = 1) -> list[Message]:
    """Messages in the real mix of scripts, or all in one of `SCRIPTS`."""
    rng = random.Random(seed)
    messages = [_message(rng, index, count, script) for index in range(count)]
    rng.shuffle(messages)
    for index in range(500, count, 1000):
        if not messages[index].directives:
            messages[index] = add_directive(messages[index], "paths", index)
    return messages


def add_directive(plain: Message, kind: str, serial: int) -> Message:
    """`plain` with one directive. No two sources are equal, and there are few hosts."""
    text = plain.text.strip()
    if kind == "tags":
        return Message(f"{TAG} {text}", text, 1, tagged=True)
    if kind == "embeds":
        return Message(f'{text}\n[embed ref="cv_{serial}" title="Status" /]', text, 1)
    if kind == "voice":
        source = f"https://cdn{serial % 5}.example.com/out/note-{serial}.ogg"
        return Message(f"{text}\n[[audio_as_voice]]\nMEDIA:{source}", text, 2, sources=(source,))
    folder = {"urls": f"https://cdn{serial % 5}.example.com", "paths": "/srv/agent"}[kind]
    source = f"{folder}/out/plot-{serial}.png"
    return Message(f"{text}\nMEDIA:{source}", text, 1, sources=(source,))


def with_tokens(messages: Sequence[Message]) -> list[Message]:
    """The messages with reasoning, calls and silence tokens at their real rates."""
    rng = random.Random(1)
    result = list(messages)
    plain = [index for index, message in enumerate(messages) if not message.directives]
    rng.shuffle(plain)
    for token, count in TOKEN_COUNTS.items():
        for serial in range(round(len(messages) * count / REPLIES_COUNTED)):
            index = plain.pop()
            result[index] = _add_token(messages[index].text.strip(), token, serial)
    return result


def _add_token(text: str, token: str, serial: int) -> Message:
    if token == "think":
        # Over half of the real ones are a lone closer.
        opener = "<think>" * (serial % 5 < 2)
        return Message(f"{opener}The user wants a short answer.\n</think>\n\n{text}", text)
    if token == "tool_call":
        return Message(f'{text}\n<tool_call>{{"name": "read"}}</tool_call>', text)
    if token == "final":
        return Message(f"<final>{text}\n</final>", text)
    return Message(f"{text}\n\n{token}", text) if serial % 3 == 0 else Message(token, "")


def at_density(real: Sequence[Message], density: str) -> list[Message]:
    """The workload of that name, made from real traffic."""
    if density == "real":
        return list(real)
    if density == "tagged":
        return [message for message in real if message.tagged]
    plain = [item for item in real if not item.directives and item.text == item.visible]
    if density == "none":
        return plain
    if density == "code":
        texts = (f"{item.text.strip()}\n\n{_LISTING}" for item in plain)
        return [Message(text, text) for text in texts]
    kinds = ("tags", "urls", "embeds") if density == "dense" else (density,)
    return [add_directive(item, kinds[n % len(kinds)], n) for n, item in enumerate(plain)]


def _message(rng: random.Random, index: int, count: int, script: str | None) -> Message:
    # Even spreads in place of random draws give a small sample the right figures too.
    rank = (index + 0.5) / count
    draw, tag_draw, span_draw, fence_draw = (index * prime**0.5 % 1 for prime in (2, 3, 5, 7))

    def chance(share: float, skew: float) -> float:
        # Long messages have more of everything. Over all ranks this averages to `share`.
        return share * (skew + 1) * rank**skew

    emoji = script == "emoji" if script else draw < chance(0.263, 2.5)
    if script:
        language = "cjk" if script == "cjk" else "ascii"
    elif draw < chance(0.629, 0.5):
        language = "cjk" if rng.random() < 0.4 else "typographic"
    else:
        language = "ascii"
    tagged = tag_draw < chance(0.078, 1.5)
    spans, fences = span_draw < chance(0.213, 2), fence_draw < chance(0.107, 5)

    opening = {"ascii": "Done", "typographic": "Done —", "cjk": "好的，"}[language]
    opening += f" {rng.choice(_EMOJI)}" * emoji + " `make`" * spans
    room = size_at(MESSAGE_SIZES, rank) - len(opening.encode()) - (len(TAG) + 1) * tagged
    text = f"{opening} {_Writer(rng, language, spans).body(room, fences)}".rstrip()
    plain = Message(text, text)
    return add_directive(plain, "tags", 0) if tagged else plain


class _Writer:
    """Markdown with about as many lines, lists, fences and brackets per byte as real replies."""

    def __init__(self, rng: random.Random, language: str, spans: bool) -> None:
        self.rng = rng
        self.words = _WORDS[language]
        self.space = "" if language == "cjk" else " "
        self.spans = spans

    def body(self, room: int, fences: bool) -> str:
        blocks: list[str] = []
        while room > 8 or (fences and len(blocks) < 2):
            if not blocks:
                block = self.line(min(room, 90))
            elif fences and (len(blocks) == 1 or self.rng.random() < 0.13):
                lines = self.rng.choices(_CODE_LINES, k=min(6, max(room // 20, 1)))
                block = "\n".join(["```python", *lines, "```"])
            elif room > 180 and self.rng.random() < 0.6:
                heads = self.rng.choices([f"- **{self.line(8)}**: ", "- ", "- "], k=4)
                block = "\n".join(head + self.line(32) for head in heads)
            else:
                block = self.rng.choice(["", "", "## "]) + self.line(min(room - 4, 60))
            blocks.append(block)
            room -= len(block.encode()) + 2
        return "\n\n".join(blocks)

    def line(self, room: int) -> str:
        words: list[str] = []
        while room > 3 or not words:
            word, draw = self.rng.choice(self.words), self.rng.random()
            if self.spans and draw > 0.975:
                word = f"`{word}`" + "、" * (not self.space)
            elif draw < 0.00002:
                word = self.rng.choice(_LOOK_ALIKES)
            elif draw < 0.0006:
                word = f"[{word}](https://example.com/docs)"
            words.append(word)
            room -= len(word.encode()) + len(self.space)
        return self.space.join(words).strip()
