"""Runs a plan's rules over one entry. `richscan._core.program` says what each verb means."""

from itertools import islice
from json import JSONDecodeError

import richscan._core.program as program
from richscan._core.program import LIST, NUMBER, OBJECT, STRING, ShapeRule, ShapeStep, Test, Verb
from richscan._core.twin.archive.columns import Columns, Fields
from richscan._core.twin.archive.message import Message
from richscan._core.twin.archive.nodes import Node, Tracer, as_str, skip_space, type_of
from richscan._core.twin.archive.plan import Plan

RECORD_PLACES = ("byte_start", "value_start", "value_end", "byte_end")
# An event uses `value_start` and `value_end` for numbers of its own.
EVENT_PLACES = ("byte_start", "byte_end")


class Interpreter:
    """`around` is what the objects around a node say of its messages."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.records = Columns()
        self.events = Columns()
        self.remembered: dict[str, str] = {}
        self.stray = self.paused = self._excused = False
        # A message of the file has given text, reasoning or a call. Until then, those without any
        # are counted.
        self.understood, self.empties = False, 0
        self._message: Message | None = None
        self._quoting = self._depth = 0

    def take_entry(self, node: Node) -> bool:
        """Raises `RecursionError`, or `JSONDecodeError` for JSON that is quoted in it."""
        self._message, self._quoting, self._depth = None, 0, 0
        root = ShapeStep(Verb.ENTER, group=next(iter(self.plan.groups)), flags=program.EXPECTED)
        return self._visit(root, node, {})

    def about(self, around: Fields) -> Fields:
        said = {name: value for name, value in around.items() if value is not None}
        return {name: (self.remembered | said).get(name) for name in program.MESSAGE_FIELDS}

    def _apply_group(self, name: str, node: Node, around: Fields) -> bool:
        if self._depth == program.MAX_RULE_DEPTH:
            raise RecursionError
        self._depth += 1
        fits, stray = False, self.stray
        for rule in self.plan.groups[name]:
            if all(_holds(test, node) for test in rule.tests):
                if fits := self._apply_rule(rule, node, dict(around)):
                    break
                self.stray = stray
        self._depth -= 1
        return fits

    def _apply_rule(self, rule: ShapeRule, node: Node, around: Fields) -> bool:
        required = []
        for step in rule.steps:
            target = node.follow(step.path)
            if step.verb is Verb.LABEL:
                around[step.field] = step.label or None
            elif step.verb <= Verb.REMEMBER:
                value = _value_for(target, step.field) if step.path else step.label
                self._learn(step, value, around)
            else:
                fits = target is not None and self._take_step(step, node, target, around)
                if step.flags & program.GUARD and not fits:
                    return False
                if step.flags & program.REQUIRED:
                    required.append(fits)
        return any(required) or not required

    def _learn(self, step: ShapeStep, value: str | None, around: Fields) -> None:
        if value is not None and step.verb is Verb.REMEMBER:
            self.remembered[step.field] = value
        elif value is not None and (step.verb is Verb.SET or around.get(step.field) is None):
            around[step.field] = value

    def _open_message(self) -> Message | None:
        return self._message if self._message and self._message.quoting == self._quoting else None

    def _take_step(self, step: ShapeStep, node: Node, target: Node, around: Fields) -> bool:
        if step.verb is Verb.ENTER:
            return self._visit(step, target, around)
        if step.verb is Verb.DECODE:
            return self._decode(step, target, around)
        if step.verb is Verb.OPEN:
            store = around.get("store") or self.remembered.get("store", "")
            grammars = self.plan.grammars.get(store) or self.plan.grammars[""]
            grammar = grammars[bool(step.flags & program.TOOL)]
            first_row = len(self.records)
            self._message = Message(
                node, dict(around), grammar, step.label, self._quoting, first_row
            )
        elif (message := self._open_message()) is None:
            return False
        elif step.verb is Verb.GLUE:
            message.glued = True
        elif step.verb is Verb.BREAK:
            message.joinable = False
        elif step.verb is Verb.KEEP:
            self._keep(step, message, node, around)
        elif step.verb is Verb.EXCUSE:
            self._excused = True
            self.understood |= bool(step.flags & program.UNDERSTOOD)
        elif self._passes_over(step, message):
            pass
        elif step.verb is Verb.SCAN:
            for row in message.directives():
                self._add_record(message, row)
        elif step.verb is Verb.SHOW:
            self.events.add_message(self.about(message.about))
            for row in message.shown():
                self.events.add(row)
        elif step.verb is Verb.EVENT:
            self._tell(step, message, _value_for(target, "file"))
        elif not (step.flags & program.FALLBACK and message.parts):
            return self._visit(step, target, around)
        return True

    def _keep(self, step: ShapeStep, message: Message, node: Node, around: Fields) -> None:
        text = message.joined()[0]
        if text.strip(b" \t\r\n"):
            self.understood |= bool(step.group)
            if not self._passes_over(step, message):
                self._add_record(message, message.kept(step.label, text))
        elif step.group and not self.understood:
            self._excused = False
            self._apply_group(step.group, node, around)
            self.empties += not self._excused

    def _passes_over(self, step: ShapeStep, message: Message) -> bool:
        if not step.flags & program.PICKY:
            return False
        text = message.joined()[0].removeprefix(self.plan.harmless)
        return not self.plan.holds_needle(text) and message.is_plain(text)

    def _add_record(self, message: Message, row: Fields) -> None:
        if len(self.records) == message.first_row:
            self.records.add_message(self.about(message.about))
        self.records.add({"origin": message.origin} | row)

    def _tell(self, step: ShapeStep, message: Message, value: str | None) -> None:
        if step.flags & program.WITH_ROWS and len(self.records) == message.first_row:
            return
        rows = {"value_start": message.first_row, "value_end": len(self.records)}
        self.events.add_message(self.about(message.about))
        self.events.add({"kind": step.label, "value": value, "line": message.node.start} | rows)
        self.paused |= bool(step.flags & program.PAUSE)

    def _visit(self, step: ShapeStep, node: Node, around: Fields) -> bool:
        """Take a value, or each item of a list. An empty list fits."""
        by_values = node.type == OBJECT and step.flags & program.VALUES
        if node.type != LIST and not by_values:
            return self._take_value(step, node, around, step.flags)
        # Normalizing has never taken anything out of a bare string in a list.
        flags = step.flags & ~program.LEFTOVER
        items = islice(node.children(), 1, None, 2) if by_values else node.children()
        fits = [self._take_value(step, item, around, flags) for item in items]
        return any(fits) or not fits

    def _take_value(self, step: ShapeStep, node: Node, around: Fields, flags: int) -> bool:
        message = self._open_message()
        if message and step.verb is Verb.FACT:
            row = {"kind": step.label, "value": as_str(node.written()), "line": message.node.start}
            last_kinds = [last["kind"] for last in self.records.table[-1:]]
            if not (flags & program.ONCE and step.label in last_kinds):
                self._add_record(message, row)
        elif message and node.type == STRING and step.verb is Verb.TEXT:
            message.add_part(node, flags)
        elif message and node.type == STRING and step.verb is Verb.SOURCE:
            if source := as_str(node.string()):
                places = dict.fromkeys(("line", "byte_start", "value_start"), node.start + 1)
                places |= dict.fromkeys(("value_end", "byte_end"), node.end - 1)
                self._add_record(message, {"kind": step.label, "value": source, **places})
        elif not (
            node.type == OBJECT and step.group and self._apply_group(step.group, node, around)
        ):
            if flags & program.EXPECTED and not self.stray:
                self.stray = self.plan.holds_needle(node.written(), only_markers=True)
            return False
        return True

    def _decode(self, step: ShapeStep, node: Node, around: Fields) -> bool:
        if node.type != STRING or self._quoting == program.MAX_QUOTING:
            return False
        text = node.string().decode("latin-1")
        try:
            inner = Node(text, skip_space(text, 0))
            if skip_space(text, inner.end) < len(text):
                raise JSONDecodeError("Extra data", text, inner.end)
        except (JSONDecodeError, RecursionError):
            if step.flags & program.VALID:
                raise
            return False
        first_record, first_event = len(self.records), len(self.events)
        self._quoting += 1
        fits = self._visit(step, inner, around)
        if self._open_message():
            self._message = None
        self._quoting -= 1
        _unquote_places(self.records.table[first_record:], RECORD_PLACES, node, step.flags)
        _unquote_places(self.events.table[first_event:], EVENT_PLACES, node, 0)
        return fits


def _holds(test: Test, node: Node) -> bool:
    tested = node.follow(test.path)
    if not type_of(tested) & test.types:
        return False
    if not test.words:
        return True
    if tested is None or tested.type != STRING:
        return False
    said = tested.string().lower() if test.any_case else tested.string()
    return said.startswith(test.words) if test.prefix else said in test.words


def _value_for(node: Node | None, field: str) -> str | None:
    """A string, or a whole number. A time may have a fraction, and a call's ID may be empty."""
    if node is not None and node.type == STRING:
        return as_str(node.string()) or ("" if field == "call" else None)
    if node is not None and node.type == NUMBER:
        written = node.written().decode()
        if field == "timestamp":
            return written
        # A data frame writes a column of IDs with gaps as `2.0`.
        whole = written.removesuffix(".0")
        return whole if whole.removeprefix("-").isdigit() else None
    return None


def _unquote_places(rows: list[Fields], places: tuple[str, ...], string: Node, flags: int) -> None:
    """Rows that were found in a string get places in the JSON around it, or none."""
    tracer = Tracer(string.written(), 1, string.end - string.start - 1)
    for row in rows:
        row["line"] = string.start + 1
        for name in places:
            if row.get(name) is not None:
                row[name] = string.start + tracer(row[name]) if flags & program.TRACED else None
