"""Records as an Arrow stream and as Parquet, with no Python object for each."""

from collections.abc import Iterable, Iterator
from json import loads
from typing import IO, Any

from richscan._archive.output.writers import MAKER, Slice
from richscan._archive.problems import from_extra
from richscan._core.program import NUMBER_FIELDS
from richscan._model.records import FIELDS
from richscan._model.reply_rows import REPLY_LISTS

_ROW_GROUP_BYTES = 8 << 20
_FLAGS = ("silent", "leaked")


def stream_of(
    parts: Iterable[Slice], purpose: str = "Arrow", fields: Iterable[str] = FIELDS
) -> Any:
    """A `pyarrow.RecordBatchReader`."""
    pyarrow = from_extra("pyarrow", purpose)
    types = {
        **dict.fromkeys(NUMBER_FIELDS, pyarrow.int64()),
        **dict.fromkeys(_FLAGS, pyarrow.bool_()),
        **dict.fromkeys(REPLY_LISTS, pyarrow.list_(pyarrow.string())),
        "timestamp": pyarrow.timestamp("ms", tz="UTC"),
    }
    schema = pyarrow.schema({name: types.get(name, pyarrow.string()) for name in fields})

    def array(field: Any, part: Slice) -> Any:
        holds_json = field.name in _FLAGS + REPLY_LISTS
        held = pyarrow.string() if holds_json else field.type
        buffers = part.columns.arrow_buffers(field.name, part.first, part.stop)
        used = map(pyarrow.py_buffer, buffers[: held.num_buffers])
        values = pyarrow.Array.from_buffers(held, part.stop - part.first, list(used))
        if not holds_json:
            return values
        # Few of the values differ, and only those are decoded.
        coded = values.dictionary_encode()
        distinct = [_without_surrogates(loads(each)) for each in coded.dictionary.to_pylist()]
        return pyarrow.array(distinct, field.type).take(coded.indices)

    batches = (
        pyarrow.record_batch([array(field, part) for field in schema], schema=schema)
        for part in parts
    )
    return pyarrow.RecordBatchReader.from_batches(schema, batches)


def _without_surrogates(value: bool | list[str]) -> bool | list[bytes]:
    if isinstance(value, bool):
        return value
    return [item.encode(errors="backslashreplace") for item in value]


def write_parquet(
    parts: Iterable[Slice], file: IO[bytes], fields: tuple[str, ...] = FIELDS
) -> None:
    stream = stream_of(parts, "Parquet", fields)
    pyarrow, parquet = (from_extra(name, "Parquet") for name in ("pyarrow", "pyarrow.parquet"))
    schema = stream.schema.with_metadata({"made as": MAKER})
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _row_groups(stream):
            writer.write_table(pyarrow.Table.from_batches(group))


def _row_groups(batches: Iterable[Any]) -> Iterator[list[Any]]:
    group: list[Any] = []
    size = 0
    for batch in batches:
        group.append(batch)
        size += batch.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
