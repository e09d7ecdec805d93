"""Writing finished rows to a store's folder, from a thread of its own."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .._storing.files import InUseError
from .columns import Kind, Schema, check_storable, kind_of, to_arrow
from .folder import Folder
from .measuring import Block, Cells
from .results import blocks

# Columns that each part has for resuming. They are not in the folder's schema, so pandas leaves them out.
HIDDEN = "graphdyn."
LAYOUT, FINAL = f"{HIDDEN}layout", f"{HIDDEN}final"

_SECONDS = 1.0
_PART_BYTES = 2**21  # the newest part is written anew each time until it is this large


class Writer:
    """Takes rows from any thread, and has them on the disk within about a second.

    `leading` gives, for some row numbers, the columns that say which rows they are.
    """

    def __init__(
        self,
        folder: Folder,
        schema: Schema,
        header: Mapping[str, Any],
        leading: Callable[[np.ndarray], dict[str, pa.Array]],
    ) -> None:
        self._folder, self._schema, self._header, self._leading = folder, schema, header, leading
        self._has_columns = True
        self._waiting = deque[tuple[int, Cells, pd.DataFrame | None]]()
        self._layouts: dict[tuple[Any, ...], int] = {}
        self._part: tuple[Path, pa.Table] | None = None
        self._closing, self._error = threading.Event(), list[BaseException]()
        self._thread = threading.Thread(target=self._write_until_closed, name="graphdyn-store", daemon=True)

    def __enter__(self) -> "Writer":
        self._thread.start()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._closing.set()
        self._thread.join()
        self.check()

    def keep(self, number: int, cells: Cells, final: pd.DataFrame | None) -> None:
        """Take a finished row."""
        check_storable(cells)
        self._waiting.append((number, cells, final))

    def check(self) -> None:
        """Raise what went wrong in writing, once."""
        if self._error:
            raise self._error.pop()

    def _write_until_closed(self) -> None:
        try:
            while not self._closing.wait(_SECONDS):
                self._write()
            self._write()
            if not (self._has_columns or self._folder.write_columns(self._schema.arrow(), self._header)):
                logging.getLogger("graphdyn").warning(
                    "All rows are in %s, but another program holds its list of columns open. For pandas to "
                    "see every column, close that and run the sweep again.",
                    self._folder.path,
                )
        except BaseException as error:
            self._error.append(error)

    def _write(self) -> None:
        rows = [self._waiting.popleft() for _ in range(len(self._waiting))]
        cells = {number: row for number, row, _ in rows}
        if not cells:
            return
        finals = {number: final.to_numpy().ravel() for number, _, final in rows if final is not None}
        before = self._schema.arrow()
        pieces = [self._columns(block, cells[block.numbers[0]], finals) for block in blocks(cells, kind_of)]
        schema = self._schema.arrow()
        if not (self._has_columns and schema.equals(before)):
            self._has_columns = self._folder.write_columns(schema, self._header)
            self._part = None  # a reader may hold the old schema, and must find the old part to match
        tables = [pa.table({name: self._cast(name, x) for name, x in each.items()}) for each in pieces]
        try:
            self._append(tables)
        except InUseError:
            self._part = None
            self._append(tables)

    def _append(self, tables: list[pa.Table]) -> None:
        path, earlier = (self._part[0], [self._part[1]]) if self._part else (self._folder.new_part(), [])
        table = pa.concat_tables(earlier + tables, promote_options="default").combine_chunks()
        self._folder.write_part(path, table, {**self._header, "layouts": list(self._layouts)})
        self._part = (path, table) if table.nbytes < _PART_BYTES else None

    def _cast(self, name: str, column: pa.Array) -> pa.Array:
        return column.cast(self._schema.types.get(name, column.type))

    def _columns(self, block: Block, first: Cells, finals: Mapping[int, np.ndarray]) -> dict[str, pa.Array]:
        schema, size = self._schema, len(block.numbers)
        columns = {
            name if name.startswith(HIDDEN) else schema.place(name, column): column
            for name, column in self._leading(block.numbers).items()
        }
        schema.name(list(block.arrays))
        layout: list[tuple[Any, str, Kind]] = []
        for key, array in block.arrays.items():
            kind = kind_of(first[key])
            column = pa.nulls(size) if array is None else to_arrow(array, kind)
            layout.append((key, schema.place(schema.names[key], column), kind))
            columns[layout[-1][1]] = column
        position = self._layouts.setdefault(tuple(layout), len(self._layouts))
        columns[LAYOUT] = pa.array(np.full(size, position, np.int32))
        if finals:
            columns[FINAL] = pa.array(map(finals.get, block.numbers.tolist()), pa.list_(pa.float64()))
        return columns
