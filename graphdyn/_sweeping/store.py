"""Resuming a sweep from its folder, and never mixing rows that were made in different ways.

Measures and `stop` are compared by their code. `build` and the options are compared by what they
give: each stored row's job is made again, so mending `build` for a later point keeps the earlier rows.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from .._errors import InputError
from .._running.network import state_frame
from .._running.options import Job
from .columns import Kind, Schema, from_arrow, labels_to_arrow
from .differences import differences
from .fingerprints import Digester, digest, fingerprint
from .folder import Folder
from .grid import Grid
from .measuring import Entry, Row
from .recipe import Recipe
from .results import Block
from .rows import Rows
from .writer import FINAL, HIDDEN, LAYOUT, Writer

_KEY, _NETWORK, _OPTIONS = (f"{HIDDEN}{name}" for name in ("key", "network", "options"))


def _fingerprint_if_possible(value: Any) -> Any:
    try:
        return fingerprint(value)
    except InputError:
        return secrets.token_hex(8)  # equal to nothing


def stored_seed(folder: Folder) -> int | None:
    """Return the seed of the sweep that a folder holds, if it holds one."""
    for part in folder.parts():
        with folder.opened(part) as (header, _):
            return int(header["settings"]["seed"])
    return None


class Store:
    """The stored rows of one sweep, in a folder that is locked."""

    def __init__(
        self,
        folder: Folder,
        grid: Grid,
        recipe: Recipe,
        seeds: np.ndarray,
        settings: Mapping[str, Any],
        measures: Mapping[str, Any],
    ) -> None:
        self._folder, self._grid, self._seeds = folder, grid, seeds
        self._settings = {
            **settings,
            "carry": grid.carry,
            "over": sorted(grid.names),
            "measure": {name: fingerprint(measure) for name, measure in measures.items()},
            "stop": fingerprint(recipe.given["stop"]),
        }
        self._recipe = {
            name: _fingerprint_if_possible(x) for name, x in recipe.given.items() if name != "stop"
        }
        self._values, self._points = self._describe_values()
        self._header = {"settings": self._settings, "options": self._recipe, "values": self._values}
        self._labels = {name: labels_to_arrow(axis.labels) for name, axis in grid.axes.items()}
        steps = [] if grid.carry is None else ["step"]
        self._schema = Schema([*grid.names, *steps, "trial", "seed", "status", "reason"], measures)
        self._keys, self._digester = grid.row_keys(), Digester()
        self._inputs = np.zeros((2, grid.rows), np.uint64)  # digests of each row's network and options
        self._parts = np.full(grid.rows, -1, np.int32)  # where each row is stored
        self._headers: list[dict[str, Any]] = []
        self._finals: dict[int, np.ndarray] = {}
        self._run_again = frozenset[int]()  # stored, but after a gap in their chains
        self._last: tuple[Job | None, int, int] = None, 0, 0

    def _describe_values(self) -> tuple[dict[str, Any], np.ndarray]:
        """Return a digest of each value that its label does not spell out, and one of every point."""
        values, points = {}, np.zeros(self._grid.points, np.uint64)
        for name, axis in self._grid.axes.items():
            digests = axis.keys.copy()
            for k, label in axis.opaque.items():
                digests[k] = number = digest([name, fingerprint(axis.values[k])])
                values[f"over[{name!r}][{label}]"] = f"{number:x}"
            points += digests[self._grid.indices[name]]
        return values, points

    def _digests(self, job: Job) -> tuple[int, int]:
        last, network, options = self._last
        if job is not last:
            if last is None or job.network is not last.network:
                network = digest(self._digester(job.network._system))
            options = digest(self._digester.record(job, network=None, stop=None, point=None))
            self._last = job, network, options
        return network, options

    def _refuse(self, problem: str, lines: Iterable[str] = (), fix: str = "Undo the change") -> NoReturn:
        details = "".join(f"\n  {line}" for line in lines)
        raise InputError(
            f"The rows in {self._folder.path} are from a different sweep: {problem}{details}\n"
            f"Nothing was run or deleted. {fix}, or give store another folder."
        )

    def _changes(self, part: int) -> list[str]:
        """Return how `build`, the options and the swept values differ from those that wrote a part."""
        header = self._headers[part]
        values = {label: header["values"].get(label, value) for label, value in self._values.items()}
        changed = [f"{label}: its value differs" for label in values if values[label] != self._values[label]]
        return differences(header["options"], self._recipe) + changed[:3]

    def resume(self, rows: Rows) -> tuple[list[Block], np.ndarray]:
        """Return the stored rows of this grid, checked against their jobs, and which rows are done."""
        blocks, with_other_rows = list[Block](), list[int]()
        index = pd.Index(self._keys)
        for position, part in enumerate(self._folder.parts()):
            with self._folder.opened(part) as (header, file):
                if lines := differences(header["settings"], self._settings):
                    self._refuse("its settings or measures differ.", lines)
                self._headers.append({name: header[name] for name in ("options", "values")})
                table = file.read(use_threads=False)
                numbers = index.get_indexer(table[_KEY].to_numpy())
                blocks += self._read(table, header["layouts"], numbers, position)
                with_other_rows += [position] if (numbers < 0).any() else []
        done = self._verify(rows)
        self._run_again = frozenset(np.flatnonzero((self._parts >= 0) & ~done).tolist())
        for position in [] if done.all() else with_other_rows:
            if lines := self._changes(position):
                problem = "some lie outside this grid, where they cannot be checked, and these differ:"
                self._refuse(problem, lines, "Put their values back in over")
        if self._headers and not self._folder.has_columns(self._schema.arrow()):
            self._folder.write_columns(self._schema.arrow(), self._header)
        return [block for each in blocks if len((block := _among(each, done)).numbers)], done

    def _read(self, table: pa.Table, layouts: list[Any], numbers: np.ndarray, part: int) -> Iterator[Block]:
        for name in table.column_names:
            if not name.startswith(HIDDEN):
                self._schema.place(name, table[name])
        used = table[LAYOUT].to_numpy()
        wanted = (numbers >= 0) & (self._parts[numbers] < 0)
        for position in np.unique(used).tolist():
            chosen = np.flatnonzero(wanted & (used == position))
            own, piece, arrays = numbers[chosen], table.take(chosen), {}
            for key, name, (leaf, nesting, shape) in layouts[position]:
                key = key if isinstance(key, str) else Entry(*key)
                self._schema.names.setdefault(key, name)
                if len(own):
                    arrays[key] = from_arrow(piece[name], Kind(leaf, tuple(nesting), tuple(shape)))
            self._parts[own] = part
            self._inputs[:, own] = piece[_NETWORK].to_numpy(), piece[_OPTIONS].to_numpy()
            if FINAL in piece.column_names:
                finals = zip(own.tolist(), piece[FINAL].to_numpy(), strict=True)
                self._finals |= {number: final for number, final in finals if final is not None}
            yield Block(own, arrays)

    def _verify(self, rows: Rows) -> np.ndarray:
        """Make each stored row's job again, which also brings every chain to its last stored state."""
        grid, done = self._grid, np.zeros(self._grid.rows, bool)
        unbroken = np.ones((grid.chains.max() + 1, grid.trials), bool)
        for numbers in grid.stages():
            points, trials = np.divmod(numbers, grid.trials)
            unbroken[grid.chains[points], trials] &= self._parts[numbers] >= 0
            done[numbers] = unbroken[grid.chains[points], trials]
            for row in rows.at(numbers[done[numbers]]):
                self._check(row)
                if (final := self._finals.pop(row.number, None)) is not None:
                    network = row.job.network
                    state = final.reshape(len(network.nodes), -1).T
                    rows.carry_on({row.number: state_frame(state, network)})
        return done

    def _inputs_of(self, row: Row) -> tuple[int, int]:
        network, options = self._digests(row.job)
        return network, options ^ self._points.item(row.number // self._grid.trials)

    def _check(self, row: Row) -> None:
        (network, options), number = self._inputs_of(row), row.number
        same_network = network == self._inputs.item(0, number)
        if same_network and options == self._inputs.item(1, number):
            return
        what = "an option, x0 or a swept value" if same_network else "the network"
        lines = self._changes(self._parts[number])
        if not lines and self._grid.carry is not None:
            lines = [
                f"Values of {self._grid.carry} can be added only at the end, since each run follows the last."
            ]
        lines = lines or [
            "If build or an option draws random numbers, let it take them from its argument rng."
        ]
        self._refuse(f"at {self._grid.where(number)}, {what} differs.", lines)

    def noting(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass rows on, and note what each is made from."""
        job, end, trials = None, 0, self._grid.trials
        for row in rows:
            if row.number >= end or row.job is not job:
                # A job that two trials share is shared by the rest of their point.
                end = (row.number // trials + 1) * trials if row.job is job else row.number + 1
                self._inputs[0, row.number : end], self._inputs[1, row.number : end] = self._inputs_of(row)
                job = row.job
            yield row

    def writer(self) -> Writer:
        """Return what writes this sweep's new rows."""
        return Writer(self._folder, self._schema, self._header, self._leading, self._run_again)

    def _leading(self, numbers: np.ndarray) -> dict[str, pa.Array]:
        grid = self._grid
        points, trials = np.divmod(numbers, grid.trials)
        labels = {name: column.take(grid.indices[name][points]) for name, column in self._labels.items()}
        columns = {} if grid.carry is None else {"step": grid.steps[points]}
        columns |= {"trial": trials, "seed": self._seeds[numbers], _KEY: self._keys[numbers]}
        columns |= {_NETWORK: self._inputs[0, numbers], _OPTIONS: self._inputs[1, numbers]}
        return labels | {name: pa.array(column) for name, column in columns.items()}


def _among(block: Block, done: np.ndarray) -> Block:
    """Leave out the rows after a gap in their chain, which are run again to pass their states on."""
    kept = done[block.numbers]
    if kept.all():
        return block
    return Block(block.numbers[kept], {key: x if x is None else x[kept] for key, x in block.arrays.items()})
