"""Pairs tools' calls with their results, which may lie in a later piece of the file."""

from collections import deque

from richscan._archive.engine.job import Batch, Event
from richscan._archive.engine.sends import Send, write_sends
from richscan._archive.shapes.sending import DISPATCHER
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# A result follows its call closely, so older calls can be forgotten.
_REMEMBERED_CALLS = 10_000
_NO_INPUT = "A send's arguments were too long to be stored, so its files are not listed."


class Calls:
    """A `Waiter` that knows the calls of one file, by their IDs."""

    def __init__(self, trusted_tools: frozenset[str]) -> None:
        self._trusted_tools = trusted_tools
        self._file: str | None = None
        # The tool of each call that is trusted, or is a send through the dispatcher.
        self._tools: dict[str | None, str] = {}
        # Oldest first: the sends in the batches that are held, and those without a result so far.
        self._sends: deque[Send] = deque()
        self._waiting: dict[str | None, Send] = {}
        self._next_is_repeat = False

    def take(self, batch: Batch) -> None:
        for event in batch.events:
            self._enter(event.file)
            if event.kind == "result":
                self._name_result(event, batch)
            elif event.kind == "send":
                self._take_send(event, batch)
            elif event.kind == "call":
                self._note_tool(event, event.tool in self._trusted_tools)
            elif event.kind.startswith("nested send"):
                self._take_nested(event, batch)
            elif event.kind == "outcome" and event.call in self._waiting:
                self._waiting.pop(event.call).result = event
            elif event.call in self._waiting:
                self._waiting[event.call].by_target.append(event)
        batch.events = []
        self._enter(batch.open_file)

    def waits_in(self, oldest: Batch) -> bool:
        return bool(self._waiting) and next(iter(self._waiting.values())).batch is oldest

    def release(self, oldest: Batch) -> None:
        while self.waits_in(oldest):
            del self._waiting[next(iter(self._waiting))]
        sends = []
        while self._sends and self._sends[0].batch is oldest:
            sends.append(self._sends.popleft())
        write_sends(oldest, sends)

    def _enter(self, file: str | None) -> None:
        if file != self._file:
            self._file, self._tools, self._waiting = file, {}, {}

    def _note_tool(self, event: Event, matters: bool) -> None:
        self._tools.pop(event.call, None)
        if matters and event.call is not None:
            self._tools[event.call] = event.tool
        if len(self._tools) > _REMEMBERED_CALLS:
            del self._tools[next(iter(self._tools))]

    def _name_result(self, event: Event, batch: Batch) -> None:
        tool = self._tools.get(event.call)
        if event.tool or tool in self._trusted_tools:
            batch.records.set(event.records.start, "tool", event.tool or tool)
        else:
            batch.records.drop(event.records.start, event.records.stop)

    def _take_nested(self, event: Event, batch: Batch) -> None:
        """OpenClaw stores a dispatched send a second time. A script's send is stored only so."""
        is_repeat = self._tools.pop(event.call, None) == DISPATCHER
        if event.kind == "nested send":
            self._next_is_repeat = is_repeat
        elif not is_repeat:
            problem = Problem(event.file, event.line, ProblemReason.NOT_READ, _NO_INPUT)
            batch.problems.append(problem)

    def _take_send(self, event: Event, batch: Batch) -> None:
        if self._next_is_repeat:
            self._next_is_repeat = False
            batch.records.drop(event.records.start, event.records.stop)
            return
        if event.tool == DISPATCHER:
            self._note_tool(event, True)
        self._waiting.pop(event.call, None)
        if event.records:
            self._sends.append(Send(batch, event))
            if event.call is not None:
                self._waiting[event.call] = self._sends[-1]
