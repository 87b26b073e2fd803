"""Hands a database's rows to the extractor in batches, which other threads can fetch ahead."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from richscan._archive.inputs.database import Database
from richscan._archive.problems import BadInput
from richscan._core.backend import core
from richscan._core.program import StoredRow

# A longer row is fetched by itself when its turn comes, so a batch has at most 8 MiB.
BATCH_ROWS, LONGEST_IN_BATCH = 256, 32 << 10


class RowBatch(NamedTuple):
    rows: list[StoredRow]
    # The position of the last row that was looked at, which may have been left out.
    end: int


def read_batches(
    batches: Iterable[RowBatch],
    fields: tuple[str, ...],
    database: Database,
    extractor: core.Extractor,
) -> Iterator[BadInput | None]:
    """`fields` name the values that each row has beside its entry."""
    for rows, end in batches:
        while rows:
            fetch, position, values = rows[0]
            if isinstance(fetch, bytes):
                del rows[: extractor.stored_rows(rows, fields)]
            else:
                del rows[0]
                database.row = position - 1
                for field, value in zip(fields, values, strict=True):
                    extractor.remember(field, value)
                try:
                    entry = fetch()
                    extractor.value(entry, 0, len(entry), position, None)
                    del entry  # It may be long, and the extractor has made its own copy.
                except BadInput as error:
                    yield BadInput(error.reason, error.message, position)
            if extractor.full or not rows:
                yield None
        database.row = end
