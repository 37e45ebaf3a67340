"""Parquet files as rows of text."""

import io
from collections.abc import Iterator

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ..base.errors import over_limit
from .archive import reading
from .delimited import Rows

_BATCH_ROWS = 8192
_DAMAGE = (pa.ArrowException, OSError, UnicodeError, KeyError)  # The last: a name is used twice.
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())


def read_rows(name: str, data: bytes, limit: int, max_rows: int) -> Rows:
    """A header, then the rows. Each field of a record, such as `translation`, is a column."""
    with reading(name, errors=_DAMAGE, fix="Download or export it again."):
        file = ParquetFile(io.BytesIO(data))
        if file.metadata.num_rows > max_rows:
            raise over_limit(name, f"{max_rows:,} rows")
        paths = list(_flat_paths(file.schema_arrow))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        largest = max((group.total_byte_size for group in groups), default=0)
        if largest > limit:
            raise over_limit(name, f"{limit:,} bytes unpacked")
        yield 1, [path[-1] for path in paths]
        line, size = 2, 0
        # A few bytes can repeat one long text in every row, so a batch must fit even then.
        rows = min(_BATCH_ROWS, limit // max(largest, 1))
        for batch in file.iter_batches(rows, columns=[".".join(path) for path in paths]):
            columns = [_texts(batch, path) for path in paths]
            if (size := size + sum(column.nbytes for column in columns)) > limit:
                raise over_limit(f"{name}, line {line}", f"{limit:,} bytes unpacked")
            for row in zip(*(column.to_pylist() for column in columns), strict=True):
                yield line, list(row)
                line += 1


def _flat_paths(fields: pa.Schema | pa.StructType) -> Iterator[list[str]]:
    """The columns of text and of numbers. Others, such as sound and lists, are not read."""
    for field in fields:
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        if pa.types.is_struct(kind):
            yield from ([field.name, *path] for path in _flat_paths(kind))
        elif kind in _TEXT_TYPES or pa.types.is_integer(kind) or pa.types.is_floating(kind):
            yield [field.name]


def _texts(batch: pa.RecordBatch, path: list[str]) -> pa.Array:
    column = batch.column(path[0])
    for field in path[1:]:
        column = column.flatten()[column.type.get_field_index(field)]
    return column.cast(pa.large_string()).fill_null("")
