"""Where a scanner stops to look: the starts of all markers, for one vector search.

A trigger gives the characters that may stand at each of its places. The triggers are dealt into
eight buckets, and vectors test a text's units against all of those at once, by their low bytes. So
a search costs the same however many markers there are.
"""

from collections.abc import Iterable, Iterator, Sequence

Trigger = tuple[str, ...]

_DEPTH = 12
_ANGLES, _SHORT, _MARKS, _CITATIONS, _ASSIGNMENTS, _CAPITALS, _A_TO_L, _M_TO_Z = range(8)


def triggers_of(heads: Iterable[Sequence[str]]) -> list[Trigger]:
    """Any letter may follow an element's `<`, so all that starts with one is a single trigger."""
    triggers = {tuple(head[:_DEPTH]) for head in heads}
    angles = {trigger for trigger in triggers if trigger[0] == "<"}
    seconds = {character for trigger in angles for character in "".join(trigger[1:2])}
    return sorted(triggers - angles) + [("<", "".join(sorted(seconds)))] * bool(angles)


def bucket_of(trigger: Trigger) -> int:
    """Those in one should look alike, since it accepts any mix of them."""
    first = trigger[0]
    if not first.isascii():
        return _SHORT if first.isprintable() and len(trigger) > 2 else _CITATIONS
    # A word after a colon looks more like the words than like the capitals in brackets.
    if not first.isalpha() and first != ":":
        return _ANGLES if first == "<" else _SHORT if len(trigger) <= 2 else _MARKS
    # `to=` goes on with any name. Among other words, that would let many common words through.
    if "=" in trigger:
        return _ASSIGNMENTS
    if first.isupper():
        return _CAPITALS
    return _A_TO_L if first.lower() < "m" else _M_TO_Z


def places_of(trigger: Trigger, utf8: bool) -> Iterator[bytes]:
    """The low bytes that each of its units may have, in UTF-8 or in a `str`."""
    for choices in trigger:
        if choices.isascii():
            yield choices.encode()
        elif not utf8:
            yield bytes(ord(character) & 0xFF for character in choices)
        else:
            encoded = [character.encode() for character in choices]
            yield from map(bytes, zip(*encoded, strict=False))
            if len(set(map(len, encoded))) > 1:
                return
