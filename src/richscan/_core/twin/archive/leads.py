"""A search for leads: the places where raw JSON may name a source or hold a secret.

It errs on the side of too many. Its caller decodes the string at each place, and decides.
"""

import re
from collections.abc import Iterable

# How far a parameter's name, the start of its query, and the rest of a URL are looked for.
_NAME, _QUERY_REACH, _REACH = 32, 256, 4096
_OWN_LEADS = (rb"=", rb"%3d", rb"://", rb":\\ *+[/\\]", rb"\]\(", rb"\\u00 *+[2-7]")
_IN_QUERY = re.compile(rb'[^\x00- "?&#]*+(?:[?&#]|\Z)')
_NAME_BYTES = re.compile(rb"[\w\[\]%\\]*")
_RANDOM_VALUE = re.compile(rb"eyJ|\w{32}")
_USER = re.compile(rb':\\*+/[/\\]*+[^\x00- "/?#:@]*+(?::[^\x00- "@]*+)?@')
_IN_LINK = re.compile(rb'[()"\n]|\.(\w*+)')
_ASCII_ESCAPE = re.compile(rb"\\u00(?!2[27]|3[ceCE])[2-7][0-9a-fA-F]")

Raw = bytes | bytearray


class Leads:
    """A lead is one of these, in either letter case:

    - the `=` or `%3D` of a parameter whose name holds one of `names`, or whose value looks random
    - the `:` after the scheme of a URL that has a user name
    - the `](` of a Markdown link that holds one of the file `extensions`
    - an escape of printable ASCII, which could hide any other lead
    - one of `words`. Each comes with the bytes of which one must follow it, after any spaces.

    All three lists are in lower case.
    """

    def __init__(
        self,
        words: Iterable[tuple[bytes, bytes]],
        names: Iterable[bytes],
        extensions: Iterable[bytes],
    ) -> None:
        given = [re.escape(word) + (then and b" *+[%b]" % re.escape(then)) for word, then in words]
        # One search for each is quicker than one for all, since `re` then skips to a first byte.
        self._patterns = list(map(re.compile, [*_OWN_LEADS, *given]))
        self._names, self._extensions = list(names), set(extensions)

    def places(self, data: Raw, start: int, stop: int) -> list[int]:
        """The leads that start in this range, in rising order."""
        lowered = data[start : stop + _NAME].lower()
        found = {
            start + match.start() for each in self._patterns for match in each.finditer(lowered)
        }
        return sorted(at for at in found if at < stop and self._is_lead(data, at))

    def _is_lead(self, data: Raw, at: int) -> bool:
        match chr(data[at]):
            case "=":
                return _is_in_query(data, at) and self._is_suspect(data, at, at + 1)
            case "%":
                return self._is_suspect(data, at, at + 3)
            case ":":
                return _USER.match(data, at, at + _REACH) is not None
            case "]":
                return self._links_to_file(data, at + 2)
            case "\\":
                return _ASCII_ESCAPE.match(data, at) is not None
        return True

    def _is_suspect(self, data: Raw, name_end: int, value: int) -> bool:
        reversed_name = _NAME_BYTES.findall(data[max(name_end - _NAME, 0) : name_end][::-1])[0]
        name = reversed_name[::-1].lower()
        return bool(_RANDOM_VALUE.match(data, value)) or any(each in name for each in self._names)

    def _links_to_file(self, data: Raw, start: int) -> bool:
        depth = 1
        for found in _IN_LINK.finditer(data, start, start + _REACH):
            depth += (found[0] == b"(") - (found[0] == b")")
            if not depth or found[0] in b'"\n':
                break
            if found[1] and bytes(found[1].lower()) in self._extensions:
                return True
        return False


def _is_in_query(data: Raw, at: int) -> bool:
    """After a very long word, it may be."""
    found = _IN_QUERY.match(data[max(at - _QUERY_REACH, 0) : at][::-1])
    return found is not None and (found[0].endswith((b"?", b"&", b"#")) or at > _QUERY_REACH)
