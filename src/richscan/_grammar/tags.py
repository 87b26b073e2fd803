"""The table of tags: `[[name]]` and `[[name:value]]`.

Both scanners, a stream's hold-back, `neutralize`, `lint`, `normalize_message` and archives are
driven by these rows, and by the rows that a dialect makes of its own tags. None spells a name.
"""

from typing import NamedTuple

from richscan._model.results import Kind


class Tag(NamedTuple):
    name: str
    # What `scan` calls it. It sets that field of a reply, or is listed in `Reply.tags`.
    kind: Kind = Kind.TAG
    # Whether `[[name]]` counts, and whether `[[name:value]]` does.
    bare: bool = True
    valued: bool = True
    # Its key in a stored message's delivery facts. Without one it is stored in the list of tags.
    fact: str | None = None
    # It counts in a trusted tool's result too.
    in_tools: bool = False
    # As the first thing in a message it counts without its closing brackets.
    may_lack_brackets: bool = False

    @property
    def example(self) -> str:
        return f"[[{self.name}]]" if self.bare else f"[[{self.name}:ID]]"

    def listed(self, value: str | None) -> str | None:
        """The value that `scan` gives it."""
        if self.kind is not Kind.TAG:
            return value
        return self.name if value is None else f"{self.name}:{value}"


# The scanners try the rows in order, so the commonest is first.
TAGS = (
    Tag(
        "reply_to_current",
        Kind.REPLY_TO_CURRENT,
        valued=False,
        fact="replyToCurrent",
        may_lack_brackets=True,
    ),
    Tag("reply_to", Kind.REPLY_TO, bare=False, fact="replyToId", may_lack_brackets=True),
    Tag("audio_as_voice", Kind.AUDIO_AS_VOICE, valued=False, fact="audioAsVoice", in_tools=True),
)

# To ask the scanner whether a place is in code, put this there and see whether it is found.
PROBE = TAGS[0].example
