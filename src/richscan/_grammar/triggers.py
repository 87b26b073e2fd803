"""Where a scanner stops to look: the starts of all markers, as tables for one vector search.

A trigger gives the characters that may stand at each of its places. The triggers are dealt into
eight buckets, one bit each. For each place a table says, by a unit's low byte, which buckets
accept it, so a search costs the same however many markers there are.
"""

from collections.abc import Iterable, Sequence

DEPTH = 12
Trigger = tuple[str, ...]

_BUCKETS, _FOR_WORDS = 8, 4


def shortened(head: Sequence[str]) -> Trigger:
    """A word needs all its letters to be rare. Punctuation is rare sooner, and triggers merge."""
    if head[0][0].isalnum():
        return tuple(head[:DEPTH])
    return tuple(head[: 2 if head[0] == "<" and " " not in head[1:2] else 4])


def tables_of(triggers: Iterable[Trigger], utf8: bool) -> bytes:
    """`DEPTH` tables of 256 bytes, for UTF-8 or for the units of a `str`."""
    tables, open_ended = bytearray(DEPTH * 256), [0] * DEPTH
    for trigger, bit in _dealt(sorted(triggers)):
        places = _bytes_of(trigger, utf8)
        for depth, accepted in enumerate(places):
            for byte in accepted:
                tables[depth * 256 + byte] |= bit
        for depth in range(len(places), DEPTH):
            open_ended[depth] |= bit
    anything = b"".join(bytes([bits]) * 256 for bits in open_ended)
    return (int.from_bytes(tables) | int.from_bytes(anything)).to_bytes(len(tables))


def _dealt(triggers: list[Trigger]) -> Iterable[tuple[Trigger, int]]:
    """Those in one bucket should look alike, since it accepts any mix of them."""
    words = [t for t in triggers if t[0][0].isalpha() and "".join(t[:2]).isascii()]
    words = [trigger for trigger in words if not "".join(trigger[:2]).isupper()]
    for trigger in triggers:
        if trigger in words:
            bucket = _BUCKETS - _FOR_WORDS + words.index(trigger) * _FOR_WORDS // len(words)
        elif len(trigger) <= 2:
            bucket = 0 if trigger[0] == "<" else 1
        else:
            bucket = 3 if trigger[0][0].isalpha() else 2
        yield trigger, 1 << bucket


def _bytes_of(trigger: Trigger, utf8: bool) -> list[Iterable[int]]:
    if not utf8:
        return [[ord(character) & 0xFF for character in choices] for choices in trigger]
    places: list[Iterable[int]] = []
    for choices in trigger:
        encoded = [character.encode() for character in choices]
        places += zip(*encoded, strict=False)
        if len(set(map(len, encoded))) > 1:
            break
    return places[:DEPTH]
