"""Joins the scanner, the draft and the cutter: each hit is judged, and then cut or left."""

from richscan._core.draft import Draft
from richscan._core.twin.reply.cutter import WORD, Cutter
from richscan._core.twin.reply.directives import Offsets
from richscan._core.twin.scan.hits import DOUBTED, VEILED, Found, Hit
from richscan._core.twin.scan.inline import link_text_end
from richscan._core.twin.scan.scanner import Scanner
from richscan._core.twin.scan.text import BOM, Text, decode
from richscan._grammar.keywords import JOINER
from richscan._grammar.rows import Role
from richscan._model.results import Hidden, Segment
from richscan._policy.verdicts import EMBED, IMAGE, PICTURE, SOURCE, Fate

_FORMS = {Found.MEDIA: SOURCE, Found.IMAGE: IMAGE, Found.EMBED: EMBED, Found.PICTURE: PICTURE}


class Editor:
    """The cutter has been told of the text before `done`."""

    __slots__ = ("draft", "cutter", "offsets", "streams", "done")

    def __init__(self, draft: Draft, from_str: bool, streams: bool = False) -> None:
        self.draft = draft
        self.cutter = Cutter()
        self.offsets = Offsets(from_str)
        self.streams = streams
        self.done = 0

    def edit(self, scanner: Scanner, first: int, text: Text, segments: list[Segment]) -> None:
        """Add the segments for the hits from `first` on, and for the text that is certain."""
        hits = scanner.hits
        for index in range(first, len(hits)):
            hit = hits[index]
            if self.draft.follows_calls:
                self._tell_text(text, hit.cut_start, True)
            if hit.kind is Found.RETRACTION:
                self._retract(text, hit, segments)
            elif hit.kind in (Found.DISARMED, Found.DISARMED_IF_FIRST):
                self._disarm(text, hit, segments)
            else:
                self._edit_hit(text, hits, index, segments)
        end = scanner.certain_end(text)
        if self.draft.follows_calls:
            self._tell_text(text, end, False)
        self.keep(text, end)
        if text.final:
            self.cutter.end()
        segments += self.cutter.take()
        element = scanner.element
        in_reasoning = element is not None and scanner.grammar.rules[element].role is Role.REASONING
        self.draft.note_progress(self.cutter.seen_text, in_reasoning)

    def settle_doubt(self, scanner: Scanner, last: bool, segments: list[Segment]) -> None:
        """Let doubted items go or refuse them, if no lone closer can change their fate any more."""
        if self.draft.doubted and (last or not (scanner.may_close_alone or scanner.closed_alone)):
            self.draft.end_doubt(scanner.closed_alone, segments)

    def edit_whole(self, scanner: Scanner, text: Text, last: bool) -> list[Segment]:
        """The segments of a text that is all there. What a lone closer takes back is not judged."""
        segments: list[Segment] = []
        first, start = scanner.settle_lone_closers(last), len(BOM) * (text.data[: len(BOM)] == BOM)
        for hit in scanner.hits[: first + 1] if scanner.retracts() else ():
            if hit.kind is Found.LONE_CLOSER:
                if hit.start > start:
                    segments.append(self._hidden(text, hit, start, hit.start))
                self.done, start = hit.cut_start, hit.end
        self.edit(scanner, first, text, segments)
        self.settle_doubt(scanner, last, segments)
        return segments

    def shift(self, text: Text, count: int) -> None:
        self.offsets.index_of(text.data, self.done)
        self.offsets.position -= count
        self.done -= count

    def _edit_hit(self, text: Text, hits: list[Hit], index: int, segments: list[Segment]) -> None:
        hit, placed = hits[index], list[Segment]()
        fate = self._fate(text, hits, index, placed)
        # A tag between two sources has gone with them.
        if fate is Fate.GOES and hit.cut_end >= self.done:
            self._cut(text, hit)
        elif fate is Fate.BECOMES_A_LINK:
            self.keep(text, hit.start)
            self.done = hit.start + 1
            # Without its `!` it must not join what precedes it.
            if hit.start and text.data[hit.start - 1] in b"![":
                placed.append(JOINER)
        if placed:
            segments += (*self.cutter.take(), *placed)

    def _cut(self, text: Text, hit: Hit) -> None:
        self.keep(text, hit.cut_start)
        before = chr(text.data[hit.cut_start - 1]) if hit.cut_start else "<"
        tight = hit.kind is Found.MARKUP and self.draft.grammar.rules[hit.tag].tight
        # After these, what follows could complete a marker.
        self.cutter.cut(tight and (self.cutter.cutting or before not in "![]<|"), before in WORD)
        self.cutter.on_closers_line |= hit.kind is Found.LONE_CLOSER
        self.done = hit.cut_end

    def _disarm(self, text: Text, hit: Hit, segments: list[Segment]) -> None:
        self.keep(text, hit.start)
        if hit.kind is Found.DISARMED or not self.cutter.line_has_text:
            self.keep(text, hit.end)
            segments += (*self.cutter.take(), JOINER)

    def _fate(self, text: Text, hits: list[Hit], index: int, placed: list[Segment]) -> Fate:
        """Tell the draft of a hit. Into `placed` goes what takes its place."""
        hit, draft = hits[index], self.draft
        if hit.kind is Found.DOUBTFUL_CLOSER:
            self.keep(text, hit.cut_start)
            draft.end_doubt(True, placed)
            return Fate.STAYS
        if hit.kind is Found.TAG:
            value = self._decode(text, hit.value_start, hit.value_end)
            draft.note_tag(draft.grammar.tags[hit.tag], value or None)
        elif hit.kind is Found.MEDIA:
            sources = [s for s in hits[index : index + hit.line_hits] if s.kind is Found.MEDIA]
            fates = [self._show(text, source, placed) for source in sources]
            return Fate.GOES if Fate.GOES in fates else Fate.STAYS
        elif hit.kind in _FORMS:
            return self._show(text, hit, placed)
        elif hit.kind is Found.SILENCE:
            draft.silence_token = draft.silence_token or draft.grammar.tokens[hit.tag]
        elif hit.kind is not Found.TAG_CLOSER and hit.tag >= 0:
            self._note_markup(text, hit, placed)
        return Fate.GOES

    def _note_markup(self, text: Text, hit: Hit, placed: list[Segment]) -> None:
        rule = self.draft.grammar.rules[hit.tag]
        if hit.kind is Found.CONTENT:
            placed.append(self._hidden(text, hit, hit.start, hit.end))
        elif hit.kind is Found.LONE_CLOSER:
            self.draft.note_lone_closer()
        opens_a_call = hit.kind is Found.OPENER and rule.role is Role.CALL
        cut_short = hit.kind is Found.FRAGMENT and rule.role in (Role.CALL, Role.REASONING)
        self.draft.note_markup(rule.name, opens_a_call or cut_short)
        starts_a_call = rule.role is Role.CALL and hit.kind in (Found.OPENER, Found.FRAGMENT)
        if starts_a_call or self.draft.follows_calls:
            self._tell_call(text, hit, starts_a_call)

    def _tell_call(self, text: Text, hit: Hit, starts_a_call: bool) -> None:
        """Pass on markup that starts a tool call, or may go on with one."""
        written = self._decode(text, hit.start, hit.end)
        start = self.offsets.index_of(text.data, hit.start)
        end = start + self.offsets.length_of(text.data[hit.start : hit.end])
        if starts_a_call:
            self.draft.open_call(hit.tag, written, start, end)
        elif hit.kind is Found.CONTENT:
            self.draft.extend_call(written, end)
        else:
            self.draft.close_call(written if hit.kind is Found.CLOSER else "", end)

    def _tell_text(self, text: Text, end: int, before_markup: bool) -> None:
        self.draft.note_text(self._decode(text, self.done, max(self.done, end)), before_markup)

    def _show(self, text: Text, hit: Hit, placed: list[Segment]) -> Fate:
        """Have one item judged."""
        alt = ""
        if hit.kind is Found.IMAGE:
            alt = self._decode(
                text, hit.start + 2, link_text_end(text.data, hit.start + 1, hit.end)
            )
        start = self.offsets.index_of(text.data, hit.start)
        end = start + self.offsets.length_of(text.data[hit.start : hit.end])
        value = self._decode(text, hit.value_start, hit.value_end)
        doubted, veiled = bool(hit.in_reasoning & DOUBTED), bool(hit.in_reasoning & VEILED)
        # What waited comes first, once it is clear that nothing has to wait.
        if self.draft.doubted and not doubted and hit.kind is not Found.PICTURE:
            self.draft.end_doubt(False, placed)
        return self.draft.take(_FORMS[hit.kind], value, alt, start, end, doubted, veiled, placed)

    def _hidden(self, text: Text, hit: Hit, start: int, end: int) -> Hidden:
        rule = self.draft.grammar.rules[hit.tag]
        return Hidden(rule.name, self._decode(text, start, end), rule.role is Role.REASONING)

    def _retract(self, text: Text, hit: Hit, segments: list[Segment]) -> None:
        self.keep(text, hit.start)
        segments += self.cutter.take()
        self.cutter.start_over()
        if self.streams:
            self.draft.retract_stream(segments)
        else:
            segments[:] = [segment for segment in segments if not isinstance(segment, str)]
            self.draft.retract()

    def keep(self, text: Text, end: int) -> None:
        if end > self.done:
            # Two halves of a broken character must not meet.
            self.cutter.tight &= text.data[self.done] & 0xC0 != 0x80
            self.cutter.add(self._decode(text, self.done, end))
            self.done = end

    def _decode(self, text: Text, start: int, end: int) -> str:
        return decode(text.data[start:end], self.offsets.from_str)
