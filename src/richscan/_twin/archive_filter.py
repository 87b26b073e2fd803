"""Raw JSON, undecoded: which lines could give a record, and where a value stands.

The filter may pick a line in vain, but never misses one. JSON can disguise a marker in one way
only, by a `\\u` escape, so a line that escapes any character of a marker is picked unseen. The
same markers hold for an entry that is stored as a string inside another.
"""

from __future__ import annotations

import json
import re

Raw = bytes | bytearray

# Each pattern starts with a plain byte, which `re` searches for quickly.
_ANY_ROLE = [re.compile(p) for p in (rb"\\u00(?:[4-7]|21|3[aA])", rb'"(?:session|header)"')]
_MESSAGES = [
    re.compile(pattern)
    for pattern in (
        rb"\[(?:\[ *+(?:(?i:reply_to|audio_as)|\\[tu\\]|[\xc2\xe3])|(?i:embed))",
        rb":(?<=(?i:media):)",
        rb"assistant_message",
        rb"openclawDelivery",
    )
]
_IMAGES = [re.compile(rb"!\[")]
_TOOLS = [
    re.compile(pattern)
    for pattern in (rb"mediaUrl", rb"audioAsVoice", rb"tool_(?:use|calls)", rb"function_call")
]

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_WHOLE_STRING = re.compile(_STRING, re.DOTALL)
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|%b)*+[\[\]{}]' % _STRING, re.DOTALL)
_SCALAR = re.compile(rb"[^,:\]} \t\r\n]*+")
_GAP = re.compile(rb"[,: \t\r\n]*+")


def candidate_lines(
    data: Raw, start: int, end: int, images: bool, tools: bool
) -> tuple[list[tuple[int, int, int]], int]:
    """Each picked line as (line feeds before it, start, end), and the count of line feeds."""
    picked: dict[int, int] = {}
    patterns = _ANY_ROLE + _MESSAGES + (_IMAGES if images else []) + (_TOOLS if tools else [])
    for pattern in patterns:
        position = start
        while marker := pattern.search(data, position, end):
            line_start = data.rfind(b"\n", start, marker.start()) + 1 or start
            position = data.find(b"\n", marker.end(), end)
            if position < 0:
                position = end
            if tools or pattern in _ANY_ROLE or data.find(b"assistant", line_start, position) >= 0:
                picked[line_start] = position
    lines, count, position = [], 0, start
    for line_start in sorted(picked):
        count += data.count(b"\n", position, line_start)
        position = picked[line_start]
        lines.append((count, line_start, position))
    return lines, count + data.count(b"\n", position, end)


def value_end(data: Raw, start: int, end: int) -> int:
    """Where the value at `start` ends, by quotes and brackets alone; -1 if not before `end`."""
    if start >= end:
        return -1
    if data[start] not in b"[{":
        token = (_WHOLE_STRING if data[start] == ord('"') else _SCALAR).match(data, start, end)
        return token.end() if token and token.end() > start else -1
    depth = 0
    while bracket := _NEXT_BRACKET.match(data, start, end):
        start = bracket.end()
        depth += 1 if data[start - 1] in b"[{" else -1
        if depth == 0:
            return start
    return -1


def value_start(data: Raw, path: tuple[str | int, ...]) -> int:
    """Where the value at `path` starts in valid JSON, or -1. Of equal keys the last counts."""
    start, end = _skip_gap(data, 0), len(data)
    for step in path:
        position, start, index = _skip_gap(data, start + 1), -1, 0
        while (stop := value_end(data, position, end)) >= 0:
            if isinstance(step, str):
                key = data[position:stop]
                position = _skip_gap(data, stop)
                if _spells(key, step):
                    start = position
                stop = value_end(data, position, end)
            elif index == step:
                start = position
                break
            if stop < 0:
                break
            position, index = _skip_gap(data, stop), index + 1
        if start < 0:
            break
    return start


def _spells(key: Raw, name: str) -> bool:
    if b"\\" in key:
        return bool(json.loads(key.decode(errors="replace")) == name)
    return key[1:-1] == name.encode()


def _skip_gap(data: Raw, position: int) -> int:
    gap = _GAP.match(data, position)
    return gap.end() if gap else position
