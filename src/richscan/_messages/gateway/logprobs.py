"""Log probabilities spell their tokens, so each waits until its text is shown, or goes with it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from richscan._messages.apis import field as field_of

# More than any model writes before its text is shown. Older entries go, as those of a directive do.
_MOST_WAITING = 250_000
# A character has four bytes at most, so no more tokens than that can make it up.
_MOST_HALVES = 4


@dataclass(slots=True)
class Logprobs:
    # Pieces of the model's text with their entries, and how many came with the last chunk.
    _waiting: deque[tuple[str, list[Any]]] = field(
        default_factory=lambda: deque(maxlen=_MOST_WAITING)
    )
    _newest: int = 0
    # Visible text that no piece has been matched to yet.
    _shown: str = ""

    def add(self, text: str, entries: object) -> None:
        """A token may be half a character. Its entry then goes by the text that completes it.

        Entries in an unknown form are dropped, since they too may spell hidden text.
        """
        entries = entries if isinstance(entries, list) else []
        entries = [entry for entry in entries if isinstance(field_of(entry, "token"), str)]
        pieces = [(field_of(entry, "token"), [entry]) for entry in entries]
        if "".join(token for token, _ in pieces) != text:
            pieces = [(text, entries)]
        self._newest = len(pieces)
        for token, its_entries in pieces:
            earlier = self._waiting.pop()[1] if self._waiting and not self._waiting[-1][0] else []
            self._waiting.append((token, earlier[-_MOST_HALVES:] + its_entries))

    def hide(self, text: str) -> None:
        """Drop the pieces up to the end of `text`. If it was edited, drop all but the newest."""
        tokens = [token for token, _ in self._waiting]
        start = "".join(tokens).find(text)
        older = sum(map(len, tokens[: len(tokens) - self._newest]))
        rest = older if start < 0 else start + len(text)
        while rest > 0 and self._waiting:
            rest -= len(self._waiting.popleft()[0])

    def show(self, text: str) -> list[Any]:
        """The entries whose tokens are whole in the visible text, now that `text` has left."""
        shown, released = self._shown + text, []
        start = 0
        while self._waiting and start < len(shown):
            token, entries = self._waiting[0]
            # The space before a word goes when a directive stood there.
            fits = [form for form in (token, token.lstrip()) if form]
            if whole := next((form for form in fits if shown.startswith(form, start)), None):
                start += len(whole)
                released += entries
            elif any(form.startswith(shown[start : start + len(form)]) for form in fits):
                break
            self._waiting.popleft()
        self._shown = shown[start:] if self._waiting else ""
        return released
