"""The ranked table as a Dask DataFrame."""

import dask.dataframe as dd
import pandas as pd

from ooc_diffcorr.analysis.tables import SavedTable


def lazy_table(table: SavedTable) -> dd.DataFrame:
    """One partition a row group, indexed by rank from 0.

    `dd.read_parquet` would skip the checksums, and finds nothing in a folder such as `run[2]`.
    """
    with table.open() as file:
        empty = file.schema_arrow.empty_table().to_pandas()
        starts = [0]
        for number in range(file.num_row_groups):
            starts.append(starts[-1] + file.metadata.row_group(number).num_rows)
    groups, divisions = range(len(starts) - 1), [*starts[:-1], starts[-1] - 1]
    return dd.from_map(
        _row_group, groups, starts[:-1], table=table, meta=empty, divisions=divisions
    )


def _row_group(
    number: int, start: int, table: SavedTable, columns: list[str] | None = None
) -> pd.DataFrame:
    with table.open() as file:
        rows = file.read_row_group(number, columns).to_pandas()
    return rows.set_axis(pd.RangeIndex(start, start + len(rows)))
