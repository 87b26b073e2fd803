"""`MEDIA:data:image/png;base64,…`: a file that is written into the text, and may be megabytes.

It is no source that a chat can be sent, and as text it would fill the chat. The head of the URL is
listed as the source, for the policy to refuse. The *payload* after it goes as it comes, so a stream
does not hold it.
"""

from richscan._core.primitives.text import (
    Cursor,
    Text,
    has_exactly,
    has_word,
    only,
    peek,
    skip_all,
    skip_blanks,
)
from richscan._core.scan.characters import ALPHANUMERIC
from richscan._core.scan.doubt import begin_doubt
from richscan._core.scan.hits import NO_ROW, Found, found, found_value
from richscan._core.scan.paths import skip_opening_mark
from richscan._core.scan.spellings import KEYWORD_LENGTH, MEDIA_IN_CAPITALS, MEDIA_KEYWORD
from richscan._core.scan.state import (
    Attempt,
    Scanner,
    add_hit,
    leads,
    pass_over,
    stands_in_text,
)

# The keyword, the scheme and the type have to end within so many characters.
_LONGEST_HEAD = 256
_IN_HEAD = only(ALPHANUMERIC + b"/+.-_;=:")
_IN_PAYLOAD = only(bytes(range(33, 127)).translate(None, b"<["))


def take_data_url(scanner: Scanner, text: Text, start: int) -> Attempt:
    head = Cursor(text, min(text.end, start + _LONGEST_HEAD))
    if not (has_exactly(head, start, MEDIA_IN_CAPITALS) and has_word(head, start, MEDIA_KEYWORD)):
        return Attempt.MISSED
    if not (scanner.rules.loose_media or leads(scanner, text, start)):
        return Attempt.MISSED
    value = skip_opening_mark(head, skip_blanks(head, start + KEYWORD_LENGTH))
    comma = skip_all(head, value, _IN_HEAD) if has_word(head, value, b"data:") else start
    is_matched = peek(head, comma) == ","
    head.starved &= text.end - start < _LONGEST_HEAD
    if not (is_matched or head.starved):
        return Attempt.MISSED
    attempt = stands_in_text(scanner, head, start, is_matched)
    if attempt == Attempt.MATCHED:
        hit = found_value(Found.MEDIA, start, comma + 1, value, comma + 1)
        hit.line_hits, hit.doubted, scanner.in_payload = 1, begin_doubt(scanner), True
        pass_over(scanner, text, hit)
        add_hit(scanner, hit)
    return attempt


def drop_payload(scanner: Scanner, text: Text) -> None:
    end = skip_all(Cursor(text, text.end), scanner.position, _IN_PAYLOAD)
    scanner.in_payload = end == text.end
    if end > scanner.position:
        piece = found(Found.PAYLOAD, scanner.position, end, NO_ROW)
        pass_over(scanner, text, piece)
        add_hit(scanner, piece)
