"""Parquet tables."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kmesn.data import limits
from kmesn.data.dataset import parsing
from kmesn.data.part import Options, Table


def read_parquet(path: Path, options: Options) -> Table:
    from pyarrow.parquet import ParquetFile

    with parsing("Parquet"), path.open("rb") as file:
        meta = ParquetFile(file).metadata
        limits.check_shape(meta.num_rows, 1)
        groups = map(meta.row_group, range(meta.num_row_groups))
        chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
        size = sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        limits.check_unpacked(size, path)
        # Text stays encoded until its size is known: one long word can fill millions of rows.
        paths = [meta.schema.column(n).path for n in range(meta.num_columns)]
        table = ParquetFile(file, read_dictionary=paths).read()
        for chunk in (chunk for column in table.columns for chunk in column.chunks):
            if pa.types.is_dictionary(chunk.type):
                size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        limits.check_unpacked(size, path)
        frame = table.to_pandas()
    return Table.from_frame(frame)
