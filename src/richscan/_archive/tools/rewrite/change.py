"""What `rewrite_archive` gives."""

from richscan._model.frozen import frozen
from richscan._model.payload import Result


@frozen
class Change(Result):
    """One source that was replaced in one transcript.

    Attributes:
        file: The transcript. For one that came out of a database or a backup, this is the store's
            path, followed by the transcript's path in the store's copy.
        line: The line of the source's first record in that transcript, or else of its first place.
        old: The source as it was. It may hold a password or a token, so do not log it.
        new: The source as the copy has it. Empty if a query that stood alone was removed.
        count: How many places in the transcript were changed, repeats of its secret included.
        copy: The path or URL of the transcript's copy, or `None` in a dry run.
    """

    file: str
    line: int
    old: str
    new: str
    count: int
    copy: str | None
