"""The text of each reply in an archive."""

from collections.abc import Iterator

from richscan._archive.arguments import raising_problems
from richscan._archive.engine.job import Event, Job
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.run import run
from richscan._archive.inputs.discover import Inputs, Paths
from richscan._policy.policy import DEFAULT_POLICY


class _TextReader(TaskReader):
    def take_events(self, events: list[Event]) -> None:
        self.batch.rows += [event.value for event in events if event.value]

    def take_text(self, name: str, text: bytes, line: int, offset: int, continues: bool) -> None:
        self.batch.rows.append(text.decode(errors="replace"))


def assistant_texts(paths: Paths) -> Iterator[str]:
    """The text of each assistant message that has any."""
    results = run(Inputs(paths), Job(DEFAULT_POLICY, texts=True), jobs=1, reader=_TextReader)
    return (text for batch in raising_problems(results, None) for text in batch.rows)
