"""Resuming a sweep from its folder, and never mixing rows that were made in different ways."""

import errno
import warnings
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import __version__
from .checking.header import Header, is_of_this_version
from .checking.inputs import KEY, NETWORK, OPTIONS
from .checking.replay import Replay
from .checking.stored import Stored
from .columns import Schema, labels_to_arrow
from .folder import Folder
from .grid import Grid
from .measuring import Block, key_of
from .recipe import Recipe
from .rows import Rows
from .writer import HIDDEN, Writer

# Version 0.1.0 stored such a row as failed.
_OUT_OF_ROOM = rf"raised (\w*MemoryError|\w+: \[Errno ({errno.ENOSPC}|{errno.EDQUOT})\])"


def stored_seed(folder: Folder) -> int | None:
    """Return the seed of the sweep that a folder holds, if it holds one."""
    for part in folder.parts():
        with folder.opened(part) as (header, _):
            return int(header["settings"]["seed"])
    return None


class Store:
    """The stored rows of one sweep, in a folder that is locked. `seeds` takes on those of the stored rows."""

    def __init__(
        self,
        folder: Folder,
        grid: Grid,
        recipe: Recipe,
        seeds: np.ndarray,
        settings: Mapping[str, Any],
        measures: Mapping[str, Any],
        replay: Replay | None,
    ) -> None:
        self._folder, self._grid, self._recipe, self._seeds = folder, grid, recipe, seeds
        self._settings, self._replay = settings, replay
        self._header = Header(grid, recipe, settings, measures)
        self._stored = Stored(folder.path, grid, self._header, replay)
        self._labels = {name: labels_to_arrow(axis.labels) for name, axis in grid.axes.items()}
        steps = [] if grid.carry is None else ["step"]
        self._schema = Schema([*map(str, grid.names), *steps, "trial", "seed", "status", "reason"], measures)
        self.noting = self._stored.inputs.noting

    def resume(self, rows: Rows) -> tuple[list[Block], np.ndarray]:
        """Return the stored rows of this grid, checked, and which rows are done."""
        stored, parts, versions = self._stored, self._folder.parts(), Counter[str]()
        outside, spoilt, example = list[int](), np.zeros(self._grid.rows, bool), None
        for position, part in enumerate(parts):
            with self._folder.opened(part) as (header, file):
                table = file.read(use_threads=False)
                numbers = stored.add(header, table)
                self._learn_columns(table, header["layouts"])
            versions[header["package_version"]] += len(table)
            if (numbers < 0).any():
                outside.append(position)
                example = _replayable(header, table.filter(numbers < 0)) or example
            if "reason" in table.column_names and self._grid.carry is None:
                is_spoilt = pc.match_substring_regex(table["reason"], _OUT_OF_ROOM).fill_null(False)
                spoilt[numbers[is_spoilt.to_numpy() & (numbers >= 0)]] = True
        done = stored.verify(rows) & ~spoilt
        if not done.all():
            stored.check_outside(outside)
            if not stored.replay_sample() and example and self._replay:
                self._replay_outside(*example)
        self._warn_of_versions(versions)
        # What is run again, as after a gap in its chain, makes way for the new row.
        for position in np.unique(stored.parts[~done & (stored.parts >= 0)]).tolist():
            self._folder.remove_rows(parts[position], KEY, stored.inputs.keys[~done])
        if parts and not self._folder.has_columns(self._schema.arrow()):
            self._folder.write_columns(self._schema.arrow(), self._header.form)
        self._seeds[done] = stored.seeds[done]
        return [block for each in stored.blocks if len((block := _among(each, done)).numbers)], done

    def _learn_columns(self, table: pa.Table, layouts: list[Any]) -> None:
        for name in table.column_names:
            if not name.startswith(HIDDEN):
                self._schema.place(name, table[name])
        for layout in layouts:
            for key, name, _ in layout:
                self._schema.names.setdefault(key_of(key), name)

    def _replay_outside(self, header: Mapping[str, Any], row: pa.Table) -> None:
        """Check a row that is not on this grid, if its stored labels tell its values."""
        if grid := self._grid.moved_to(row.to_pylist()[0]):
            stored = Stored(self._folder.path, grid, self._header, self._replay)
            stored.add(header, row)
            with suppress(OSError):  # the files for that point may be gone
                stored.verify(Rows(grid, self._recipe, grid.seeds(**self._settings)))
                stored.replay_sample()

    def _warn_of_versions(self, rows: Mapping[str, int]) -> None:
        if others := {version: count for version, count in rows.items() if count and version != __version__}:
            counts = " and ".join(f"{n:,} rows from graphdyn {version}" for version, n in others.items())
            warnings.warn(
                f"{self._folder.path} holds {counts}. They are kept as they are, but this is version "
                f"{__version__}, which may give other numbers: see its changelog. For a table from one "
                "version, give store another folder.",
                stacklevel=4,
            )

    def writer(self) -> Writer:
        """Return what writes this sweep's new rows."""
        return Writer(self._folder, self._schema, self._header.form, self._leading)

    def _leading(self, numbers: np.ndarray) -> dict[str, pa.Array]:
        grid, inputs = self._grid, self._stored.inputs
        points, trials = np.divmod(numbers, grid.trials)
        labels = {str(name): x.take(grid.indices[name][points]) for name, x in self._labels.items()}
        columns = {} if grid.carry is None else {"step": grid.steps[points]}
        columns |= {"trial": trials, "seed": self._seeds[numbers], KEY: inputs.keys[numbers]}
        columns |= {NETWORK: inputs.digests[0, numbers], OPTIONS: inputs.digests[1, numbers]}
        return labels | {name: pa.array(column) for name, column in columns.items()}


def _replayable(header: Mapping[str, Any], table: pa.Table) -> tuple[Mapping[str, Any], pa.Table] | None:
    """Return a part's header with one of its rows that can be run again on its own, if there is one."""
    is_first = pc.field("trial") == 0
    is_first &= pc.field("step") == 0 if header["settings"]["carry"] else pc.scalar(True)
    table = table.filter(is_first & pc.field("status").isin(["ok", "stopped"]))
    return (header, table.take([len(table) - 1])) if len(table) and is_of_this_version(header) else None


def _among(block: Block, done: np.ndarray) -> Block:
    kept = done[block.numbers]
    if kept.all():
        return block
    return Block(block.numbers[kept], {key: x if x is None else x[kept] for key, x in block.arrays.items()})
