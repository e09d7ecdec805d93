"""A store's folder: its lock, its Parquet parts, and the schema under which pandas opens them all."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .._errors import InputError
from .._storing.files import UNFINISHED, InUseError, check_stamp, reading, replacing, stamp, writing

_FORMAT_VERSION = 1
_PART = re.compile(r"part-(\d+)\.parquet")
# Readers of a folder take its columns from the first file by name, so that one has them all and no rows.
_COLUMNS = "columns.parquet"
_HEADER, _ATTRS = b"graphdyn", b"PANDAS_ATTRS"


def _write(path: Path, table: pa.Table, key: bytes, header: Mapping[str, Any], *, waits: bool = True) -> None:
    table = table.replace_schema_metadata({key: json.dumps(stamp("sweep", _FORMAT_VERSION) | dict(header))})
    text = [field.name for field in table.schema if field.type == pa.string()]
    with replacing(path, waits=waits) as file:
        pq.write_table(table, file, write_page_checksum=True, use_dictionary=text)


class Folder:
    """The files of one store. Only `locked` may be used without holding the lock."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def parts(self) -> list[Path]:
        """Return the parts, oldest first."""
        return sorted((path for path in self.path.iterdir() if _PART.fullmatch(path.name)), key=_number)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder if need be, and wait for any other sweep that is using it."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"store must be a folder, but {self.path} is a file.")
        lock = filelock.FileLock(self.path / ".lock")  # the system frees it if its holder is killed
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self._check_is_a_store()
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                logging.getLogger("graphdyn").warning(
                    "Waiting for another sweep that is using %s.", self.path
                )
                lock.acquire()
        try:
            for draft in self.path.glob(UNFINISHED):
                draft.unlink()
            yield
        finally:
            lock.release()

    def _check_is_a_store(self) -> None:
        names = [path.name for path in self.path.iterdir() if not path.name.startswith((".", "_"))]
        others = [name for name in names if name != _COLUMNS and not _PART.fullmatch(name)]
        if others and len(others) == len(names):
            raise InputError(
                f"{self.path} holds other files, such as {others[0]}, and pandas could not open it as one "
                "table. Give store a new or empty folder."
            )

    @contextmanager
    def opened(self, part: Path) -> Iterator[tuple[dict[str, Any], pq.ParquetFile]]:
        """Yield a part's header and file. Whatever goes wrong in reading them is blamed on the part."""
        fix = "Move that file out of the folder; any rows that it held will be run again."
        with reading(part, "sweep", fix), pq.ParquetFile(part, page_checksum_verification=True) as file:
            header = json.loads(file.metadata.metadata[_HEADER])
            check_stamp(header, "sweep", _FORMAT_VERSION, part)
            yield header, file

    def new_part(self) -> Path:
        """Return the path of a part that does not exist yet."""
        return self.path / f"part-{max(map(_number, self.parts()), default=0) + 1:06}.parquet"

    def write_part(self, part: Path, table: pa.Table, header: Mapping[str, Any]) -> None:
        """Write or replace a part. `write_columns` must already have made room for it."""
        _write(part, table, _HEADER, header, waits=not part.exists())

    def remove_rows(self, part: Path, column: str, values: np.ndarray) -> None:
        """Write a part anew without the rows that have one of these values."""
        with self.opened(part) as (header, file):
            table = file.read(use_threads=False)
        _write(part, table.filter(~np.isin(table[column].to_numpy(), values)), _HEADER, header)

    def write_columns(self, schema: pa.Schema, header: Mapping[str, Any]) -> bool:
        """Set the columns that pandas sees and its `attrs`, and return whether its readers allowed that."""
        attrs = {**header["settings"], "options": header["options"]}
        try:
            _write(self.path / _COLUMNS, schema.empty_table(), _ATTRS, attrs)
        except InUseError:
            return False
        return True

    def has_columns(self, schema: pa.Schema) -> bool:
        """Return whether the file of columns is there and up to date."""
        try:
            return pq.read_schema(self.path / _COLUMNS).equals(schema)
        except (OSError, pa.ArrowException):
            return False


def _number(part: Path) -> int:
    return int(part.stem.removeprefix("part-"))
