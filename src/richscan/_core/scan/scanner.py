"""The scanner's one pass: find a trigger, match what it starts, ask whether that stands in code.

A *trigger* is the first few characters of any marker. One search finds them all, so a text without
markers costs a single pass. Everything before `position` is decided. In a stream the pass stops at
the first thing that more text could change, and starts there again with the next chunk.
"""

from richscan._core.primitives.patterns import match_cut_pattern
from richscan._core.primitives.sets import only_rule, without_rules
from richscan._core.primitives.text import (
    Cursor,
    Text,
    count_characters,
    find_fence,
    find_trigger,
    has_word,
    unit,
    utf8_size,
)
from richscan._core.scan.characters import bom_length, is_letter
from richscan._core.scan.content import read_content
from richscan._core.scan.doubt import (
    begin_doubt,
    clear_last_doubts,
    is_watching,
    watch_the_end,
    watch_what_goes,
    watch_what_stays,
)
from richscan._core.scan.elements import IN_TEXT, match_delimiter
from richscan._core.scan.hits import NO_ROW, Found, Hit, found, is_directive, is_element_tag, is_tag
from richscan._core.scan.inline import match_embed, match_image
from richscan._core.scan.joins import take_split
from richscan._core.scan.loose import match_linked_source
from richscan._core.scan.markdown import Region, block_region, start_line
from richscan._core.scan.pairs import count_pairs
from richscan._core.scan.payload import drop_payload, take_data_url
from richscan._core.scan.prose import is_mention
from richscan._core.scan.reasoning import (
    deciding_closer,
    judge_markup,
    note_mention,
    take_element_tag,
)
from richscan._core.scan.rules import Rules, letter_bit, reads_images
from richscan._core.scan.silence import match_token
from richscan._core.scan.sources import take_linked_source, take_loose_media, take_media
from richscan._core.scan.spellings import MEDIA_KEYWORD
from richscan._core.scan.standing import AFTER_SENTENCE, AT_LINE_START, note_standing, standing_at
from richscan._core.scan.state import (
    Attempt,
    Scanner,
    add_hit,
    extend_opening,
    note_retraction,
    pass_header,
    pass_markup,
    pass_over,
    stands_in_text,
    walk_data,
)
from richscan._core.scan.tags import match_tag
from richscan._core.scan.window import near_cursor, widen
from richscan._grammar.compile import Where
from richscan._grammar.limits import LONG_SCAN

_AT_A_WORD, _AT_A_SENTENCE = int(Where.AT_A_WORD), int(Where.AT_A_SENTENCE)
# Two misses within this many units suggest code, which is full of brackets.
_CROWDED = 128
# A shorter start of a word that was cut off, such as `NO`, is prose.
_SHORTEST_WORD_FRAGMENT = 4


def run(scanner: Scanner, text: Text) -> None:
    """Replace the scanner's hits with those that have now become certain."""
    del scanner.hits[0:]
    if not scanner.started and text.end:
        scanner.started, scanner.markdown.blocks.rules = True, scanner.rules
        scanner.position = scanner.lead = scanner.standing.position = bom_length(text)
        scanner.opening = scanner.position if scanner.opening == 0 else -1
        start_line(scanner.markdown, scanner.position)
    crowded_until = 0
    while scanner.element == NO_ROW or read_content(scanner, text):
        if scanner.in_payload:
            drop_payload(scanner, text)
        extend_opening(scanner, text)
        if (start := scanner.first_trigger) <= scanner.position:
            start = max(scanner.position, scanner.searched)
            start = next_trigger(scanner.rules, text, scanner.floor, start)
        scanner.position = start
        if scanner.closed_alone and scanner.opening < start:
            note_retraction(scanner, len(scanner.hits))
        if start == text.end:
            if text.final and scanner.markdown.blocks.holds_a_closer:
                watch_the_end(scanner, text)
            return
        walk_data(scanner, text, start)
        if (resume := _past_inert_text(scanner, text, start)) > start:
            scanner.position = resume
            continue
        count, attempt = len(scanner.hits), _take_and_watch(scanner, text, start)
        if attempt == Attempt.NEEDS_MORE:
            return
        if attempt == Attempt.MISSED:
            is_crowded, crowded_until = start < crowded_until, start + _CROWDED
            scanner.position = _past_code(scanner, text, start) if is_crowded else start + 1
        if scanner.closed_alone and scanner.opening < scanner.position:
            note_retraction(scanner, count)
        # A lone closer and the retraction that it leads to come in one run.
        if 0 < scanner.most_hits <= len(scanner.hits) and not scanner.closed_alone:
            return


def next_trigger(rules: Rules, text: Text, floor: int, start: int) -> int:
    """The next one that is worth a look. The last hit ended at `floor`."""
    while (start := find_trigger(text, rules.in_text, start, text.end)) < text.end:
        if _may_start_a_marker(rules, text, floor, start):
            break
        start += 1
    return start


def _may_start_a_marker(rules: Rules, text: Text, floor: int, start: int) -> bool:
    """The search also gives a marker's first unit at the end of the text, and many words end in
    such a letter. But no marker is a single unit, and few start in the middle of a word.
    """
    if text.final and start == text.end - 1:
        return False
    may_be_in_a_word = start > floor and is_letter(unit(text, start))
    before = letter_bit(unit(text, start - 1)) if may_be_in_a_word else 0
    return not before & ~rules.letters_before_markers


def first_trigger(rules: Rules, text: Text) -> int:
    """The usual message has none, and is done before a scanner could be set up."""
    return next_trigger(rules, text, 0, 0) if text.end < LONG_SCAN else 0


def keep_directives(scanner: Scanner) -> None:
    """For a whole message: drop all hits but the directives that no lone closer takes back."""
    hits, count = scanner.hits, 0
    clear_last_doubts(scanner)
    for index in range(deciding_closer(scanner), len(hits)):
        if is_directive(hits[index]):
            hits[count] = hits[index]
            count += 1
    del hits[count:]


def find_directives(scanner: Scanner, text: Text) -> None:
    """Leave in the scanner's hits the directives of a whole message, and nothing else."""
    run(scanner, text)
    keep_directives(scanner)


def _past_inert_text(scanner: Scanner, text: Text, start: int) -> int:
    """Where to go on, if the trigger at `start` is not worth a match; else `start`."""
    if scanner.data.in_string:
        return start if _may_be_a_guarded_image(scanner, text, start) else start + 1
    # Many delimiters start so, and so does much in code.
    if start > 0 and unit(text, start) == "<":
        after_code = _past_code(scanner, text, start)
        return after_code if after_code > start + 1 else start
    return start


def _may_be_a_guarded_image(scanner: Scanner, text: Text, start: int) -> bool:
    """A chat would fetch an image even from a JSON string, so the policy's hosts still hold."""
    if not scanner.rules.guards_images:
        return False
    cursor = Cursor(text, text.end)
    return unit(text, start) == "!" or has_word(cursor, start, b"<img") or cursor.starved


def _past_code(scanner: Scanner, text: Text, start: int) -> int:
    """Where to go on after `start`. In a fence nothing counts, but for the rule for files."""
    blocks = scanner.markdown.blocks
    is_code = not scanner.has_doubts and block_region(scanner.markdown, text, start) == Region.CODE
    if is_code and blocks.fence_length and not blocks.depth:
        return find_fence(text, start + 1, text.end)
    return start + 1


def _take_and_watch(scanner: Scanner, text: Text, start: int) -> Attempt:
    if not is_watching(scanner, start):
        return _take(scanner, text, start)
    attempt, where = _take(scanner, text, start), _where_of(scanner, text, start)
    if attempt == Attempt.MATCHED and scanner.hits:
        watch_what_goes(scanner, text, start, scanner.hits[len(scanner.hits) - 1])
    elif attempt == Attempt.MISSED and not watch_what_stays(scanner, text, start, where):
        return Attempt.NEEDS_MORE
    return attempt


def _take(scanner: Scanner, text: Text, start: int) -> Attempt:
    attempt, first = Attempt.MISSED, unit(text, start)
    if first == "M" and scanner.rules.knows_data:
        attempt = take_data_url(scanner, text, start)
    if attempt == Attempt.MISSED and first in "mM":
        attempt = take_media(scanner, text, start)
        if attempt == Attempt.MISSED and scanner.rules.loose_media:
            attempt = take_loose_media(scanner, text, start)
    if attempt == Attempt.MISSED:
        attempt = _take_inline(scanner, text, start)
    if attempt == Attempt.MISSED and first in "mM[!":
        attempt = take_split(scanner, text, start)
    return attempt


def _take_inline(scanner: Scanner, text: Text, start: int) -> Attempt:
    """Any marker but a `MEDIA:` line."""
    cursor = near_cursor(text, start)
    hit = _match_inline(scanner, cursor, start)
    if widen(cursor, start):
        hit = _match_inline(scanner, cursor, start)
    is_cut = scanner.cut_off and cursor.starved and cursor.end == text.end
    if hit is None and is_cut and _is_fragment(text, start):
        hit = found(Found.FRAGMENT, start, text.end, NO_ROW)
    attempt = stands_in_text(scanner, cursor, start, hit is not None)
    if hit is None or attempt != Attempt.MATCHED:
        return attempt
    return _take_hit(scanner, text, hit)


def _take_hit(scanner: Scanner, text: Text, hit: Hit) -> Attempt:
    if hit.kind == Found.MEDIA:
        return take_linked_source(scanner, text, hit)
    if is_tag(hit):
        pass_markup(scanner, text, hit)
    elif hit.kind in (Found.EMBED, Found.IMAGE):
        hit.doubted = begin_doubt(scanner)
        pass_over(scanner, text, hit)
    elif hit.kind == Found.MARKUP:
        _pass_mark(scanner, text, hit)
    elif is_element_tag(hit):
        take_element_tag(scanner, text, hit)
    elif hit.kind == Found.SILENCE:
        pass_over(scanner, text, hit)
    elif note_mention(scanner, hit):
        return Attempt.MISSED
    add_hit(scanner, hit)
    return Attempt.MATCHED


def _match_inline(scanner: Scanner, cursor: Cursor, start: int) -> Hit | None:
    rules, first = scanner.rules, unit(cursor.text, start)
    hit = match_linked_source(cursor, start) if rules.loose_media and first in "![" else None
    if hit is None and first == "!" and reads_images(rules):
        hit = match_image(cursor, rules, start)
    elif hit is None and first == "[":
        opens_message = start == scanner.opening and not scanner.has_opening_tag
        hit = match_tag(cursor, rules, start, opens_message)
        if hit is None and rules.embeds:
            hit = match_embed(cursor, start)
    hit = hit or _match_whole_or_cut(scanner, cursor, start)
    if hit is None:
        return match_token(cursor, rules, scanner.standing, scanner.floor, start, scanner.hits)
    is_markup = is_element_tag(hit) or hit.kind == Found.MARKUP
    return hit if not is_markup or judge_markup(scanner, cursor, hit) else None


def _match_whole_or_cut(scanner: Scanner, cursor: Cursor, start: int) -> Hit | None:
    """A delimiter, or the fragment of one that the message's end has cut off."""
    text, rules = cursor.text, scanner.rules
    probe, where = Cursor(text, cursor.end), _where_of(scanner, text, start)
    hit = match_delimiter(probe, rules, start, where)
    is_last = probe.starved and text.final and cursor.end == text.end
    # A whole opener hides the rest as a fragment would, and goes on in a turn's next block.
    may_be_cut = is_last and not (
        hit
        and (
            hit.end == text.end or hit.kind == Found.OPENER or is_mention(probe, scanner.pairs, hit)
        )
    )
    if may_be_cut and (fragment := match_cut_pattern(rules.delimiters, probe, start, where)):
        return fragment
    # A text that was cut off in a word such as `Chat` has not been cut off in a delimiter.
    cursor.starved |= probe.starved and not (is_last and is_letter(unit(text, start)))
    return hit


def _where_of(scanner: Scanner, text: Text, start: int) -> int:
    """Delimiters that start with a letter are looked for only where a word starts."""
    if not is_letter(unit(text, start)) or (start and is_letter(unit(text, start - 1))):
        return IN_TEXT
    if standing_at(scanner.standing, text, start) & (AT_LINE_START | AFTER_SENTENCE):
        return IN_TEXT | _AT_A_WORD | _AT_A_SENTENCE
    return IN_TEXT | _AT_A_WORD


def _is_fragment(text: Text, start: int) -> bool:
    """Whether enough of a marker ends a text that was cut off to tell it from prose."""
    if is_letter(unit(text, start)):
        return utf8_size(text, start, text.end) >= _SHORTEST_WORD_FRAGMENT
    length = count_characters(text, start, text.end)
    if length == 2 and unit(text, start) < "\x80":
        return not is_letter(unit(text, start + 1))
    return length >= 2


def _pass_mark(scanner: Scanner, text: Text, mark: Hit) -> None:
    """A mark that keeps a name, such as GPT's entity, is two marks with the name between them.

    This adds the first of the two, and makes `mark` the second.
    """
    scanner.mentioned = without_rules(scanner.mentioned, only_rule(mark.row))
    # A quote inside the mark is none of the text's.
    count_pairs(scanner.pairs, text, mark.start)
    scanner.pairs.position = mark.end
    name = Cursor(text, mark.value_end)
    if mark.value_start == mark.value_end or has_word(name, mark.value_start, MEDIA_KEYWORD):
        pass_markup(scanner, text, mark)
        if scanner.rules.markup[mark.row].header:
            pass_header(scanner, mark)
        return
    add_hit(scanner, found(Found.MARKUP, mark.start, mark.value_start, mark.row))
    mark.start = mark.cut_start = mark.value_end
    note_standing(scanner.standing, mark.end, 0)
