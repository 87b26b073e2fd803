"""What `rewrite_archive` gives."""

from richscan._model.frozen import frozen
from richscan._model.payload import Result


@frozen
class Change(Result):
    """A source of `file`, first named on `line`, that was replaced in `count` places of `copy`."""

    file: str
    line: int
    old: str
    new: str
    count: int
    copy: str | None
