"""Joins the scanner, the draft and the cutter: each hit is judged, and then cut or left."""

from richscan._core.draft import Draft
from richscan._core.twin.reply.cutter import Cutter
from richscan._core.twin.reply.directives import Offsets
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.inline import link_text_end
from richscan._core.twin.scan.scanner import Scanner
from richscan._core.twin.scan.text import BOM, Text, decode
from richscan._grammar.dialect import Role
from richscan._model.results import Hidden, Segment
from richscan._policy.verdicts import EMBED, IMAGE, SOURCE, Fate

_FORMS = {Found.MEDIA: SOURCE, Found.IMAGE: IMAGE, Found.EMBED: EMBED}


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
            placed: list[Segment] = []
            if hit.kind is Found.RETRACTION:
                self._retract(text, hit, segments)
            # A tag between two sources has gone with them.
            elif self._goes(text, hits, index, placed) and hit.start >= self.done:
                self.keep(text, hit.cut_start)
                self.cutter.cut()
                self.cutter.on_closers_line |= hit.kind is Found.LONE_CLOSER
                self.done = hit.cut_end
                if placed:
                    segments += (*self.cutter.take(), *placed)
        self.keep(text, scanner.certain_end(text))
        if text.final:
            self.cutter.end()
        segments += self.cutter.take()
        element = scanner.element
        in_reasoning = element is not None and scanner.grammar.role(element) is Role.REASONING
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
                self.done, start = hit.start, hit.end
        self.edit(scanner, first, text, segments)
        self.settle_doubt(scanner, last, segments)
        return segments

    def shift(self, text: Text, count: int) -> None:
        self.offsets.index_of(text.data, self.done)
        self.offsets.position -= count
        self.done -= count

    def _goes(self, text: Text, hits: list[Hit], index: int, placed: list[Segment]) -> bool:
        """Tell the draft of a hit. Into `placed` goes what takes its place."""
        hit, draft = hits[index], self.draft
        if hit.kind is Found.TAG:
            value = self._decode(text, hit.value_start, hit.value_end)
            draft.note_tag(draft.grammar.tags[hit.tag], value or None)
        elif hit.kind is Found.MEDIA:
            sources = [s for s in hits[index : index + hit.line_hits] if s.kind is Found.MEDIA]
            stays = [self._show(text, source, placed) for source in sources]
            return not all(stays)
        elif hit.kind in (Found.EMBED, Found.IMAGE):
            return not self._show(text, hit, placed)
        elif hit.kind is Found.CONTENT:
            placed.append(self._hidden(text, hit, hit.start, hit.end))
        elif hit.kind is Found.SILENCE and draft.silence_token is None:
            draft.silence_token = draft.grammar.tokens[hit.tag]
        elif hit.kind is Found.LONE_CLOSER:
            draft.note_lone_closer()
        if hit.kind in (Found.CONTENT, Found.LONE_CLOSER, Found.OPENER):
            name = draft.grammar.elements[hit.tag]
            draft.note_markup(name, draft.grammar.role(hit.tag) is Role.HIDDEN and ":" not in name)
        return True

    def _show(self, text: Text, hit: Hit, placed: list[Segment]) -> bool:
        """Have one item judged. True if it stays in the text."""
        alt = ""
        if hit.kind is Found.IMAGE:
            alt = self._decode(
                text, hit.start + 2, link_text_end(text.data, hit.start + 1, hit.end)
            )
        start = self.offsets.index_of(text.data, hit.start)
        end = self.offsets.index_of(text.data, hit.end)
        value = self._decode(text, hit.value_start, hit.value_end)
        if self.draft.doubted and not hit.in_reasoning:
            self.draft.end_doubt(False, placed)
        form = _FORMS[hit.kind]
        fate = self.draft.take(form, value, alt, start, end, hit.in_reasoning, False, placed)
        return fate is not Fate.GOES

    def _hidden(self, text: Text, hit: Hit, start: int, end: int) -> Hidden:
        grammar = self.draft.grammar
        is_reasoning = grammar.role(hit.tag) is Role.REASONING
        return Hidden(grammar.elements[hit.tag], self._decode(text, start, end), is_reasoning)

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
            self.cutter.add(self._decode(text, self.done, end))
            self.done = end

    def _decode(self, text: Text, start: int, end: int) -> str:
        return decode(text.data[start:end], self.offsets.from_str)
