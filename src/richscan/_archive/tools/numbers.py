"""JSON that is read and written again, with each number spelled as it was."""

import json
from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# Python refuses to convert much longer ones, since that takes quadratic time.
_MOST_DIGITS = 600


class Numbers:
    """For one value. Its numbers are plain ones, so their spellings are kept by identity."""

    def __init__(self) -> None:
        self._spellings: dict[int, tuple[float, str]] = {}

    def loads(self, text: str) -> Any:
        return json.loads(text, parse_float=self._float, parse_int=self._int)

    def dumps(self, value: Any) -> str:
        if not self._spellings:
            return _encode(value)
        if isinstance(value, dict):
            members = [f"{_encode(key)}:{self.dumps(item)}" for key, item in value.items()]
            return "{" + ",".join(members) + "}"
        if isinstance(value, list):
            return "[" + ",".join([self.dumps(item) for item in value]) + "]"
        return kept[1] if (kept := self._spellings.get(id(value))) else _encode(value)

    def _float(self, written: str) -> float:
        number = float(written)
        if repr(number) != written:
            self._spellings[id(number)] = number, written
        return number

    def _int(self, written: str) -> float:
        is_plain = written != "-0" and len(written) <= _MOST_DIGITS
        return int(written) if is_plain else self._float(written)
