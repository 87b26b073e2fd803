"""Says so if a caller's shape names an assistant who never speaks."""

from collections.abc import Iterable, Iterator

from richscan._archive.engine.job import Batch
from richscan._archive.shapes.custom import Shape
from richscan._archive.shapes.messages import OTHER_ROLES
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# A store may give each of its users a role.
_MOST_KEPT = 100


def checking_speakers(batches: Iterable[Batch], shapes: Iterable[Shape]) -> Iterator[Batch]:
    """Only lines that are read anyway count: a file's first and last, and those with a marker."""
    names = {name.lower() for shape in shapes if shape.role for name in shape.assistant}
    has_spoken, files = False, dict[str, str]()
    for batch in batches:
        has_spoken = has_spoken or not names.isdisjoint(batch.speakers)
        files = batch.speakers | files if len(files) < _MOST_KEPT else files
        yield batch
    unknown = sorted(files.keys() - {*OTHER_ROLES, "tool", "function"})
    if unknown and not has_spoken:
        message = (
            f"No message is by {' or '.join(map(repr, sorted(names)))}, and some are by"
            f" {', '.join(map(repr, unknown[:5]))}. Check the shape's `assistant`."
        )
        yield Batch(problems=[Problem(files[unknown[0]], None, ProblemReason.NOT_READ, message)])
