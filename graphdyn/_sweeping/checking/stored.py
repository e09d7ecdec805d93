"""The stored rows that lie on one grid, and the checks that the sweep at hand would make them too.

Measures and `stop` are compared by their code. `build` and the options are compared by what they
give: each stored row's job is made again, so mending `build` for a later point keeps the earlier rows.
Where another version's digests cannot be made again, they too are compared by their code.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from ..._errors import InputError
from ..._expressions.expression import find
from ..._expressions.operations import JUMPS
from ..._running.network import state_frame
from ..columns import Kind, from_arrow, labels_to_arrow
from ..grid import Grid
from ..measuring import Block, Row, key_of
from ..rows import Rows
from ..writer import FINAL, LAYOUT
from .header import Form, Header, has_own_digests, is_of_this_version
from .inputs import KEY, NETWORK, OPTIONS, Inputs
from .replay import ACROSS_JUMPS, ACROSS_VERSIONS, ROUNDING, Replay, Tolerance, cells_of, is_telling, spread

_UNDO = "Undo the change"
_VOUCH = f"{_UNDO}, pass verify=False if you know that it alters no result"


class Stored:
    """Takes a store's parts in order, and checks their rows. `replay` is None to trust what it would show."""

    def __init__(self, path: Path, grid: Grid, header: Header, replay: Replay | None) -> None:
        self._path, self._grid, self._header, self._replay = path, grid, header, replay
        self.inputs, self.blocks = Inputs(grid, header.form["values"]), list[Block]()
        self.parts = np.full(grid.rows, -1, np.int32)  # where each row is stored
        self.seeds = np.zeros(grid.rows, np.int64)
        self._index, self._headers = pd.Index(self.inputs.keys), list[Form]()
        self._finals: dict[int, np.ndarray] = {}
        self._measured = np.zeros(grid.rows, bool)  # neither diverged nor failed
        self._jobs: dict[int, Row] = {}  # of the rows that may be run again

    def refuse(self, problem: str, lines: Iterable[str] = (), fix: str = _UNDO) -> NoReturn:
        """Raise the error that says why this sweep cannot go on."""
        details = "".join(f"\n  {line}" for line in lines)
        raise InputError(
            f"The rows in {self._path} are from a different sweep: {problem}{details}\n"
            f"Nothing was added or deleted. {fix}, or give store another folder."
        )

    def add(self, header: Form, table: pa.Table) -> np.ndarray:
        """Take a part, and return the number of each of its rows, which is -1 outside the grid."""
        if lines := self._header.other_settings(header):
            self.refuse("its settings or measures differ.", lines)
        numbers, used = self._index.get_indexer(table[KEY].to_numpy()), table[LAYOUT].to_numpy()
        wanted = (numbers >= 0) & (self.parts[numbers] < 0)
        for position in np.unique(used[wanted]).tolist():
            chosen = np.flatnonzero(wanted & (used == position))
            own, piece = numbers[chosen], table.take(chosen)
            arrays = {
                key_of(key): from_arrow(piece[name], Kind(leaf, tuple(nesting), tuple(shape)))
                for key, name, (leaf, nesting, shape) in header["layouts"][position]
            }
            self.blocks.append(Block(own, arrays))
            self.parts[own], self.seeds[own] = len(self._headers), piece["seed"].to_numpy()
            self.inputs.digests[:, own] = piece[NETWORK].to_numpy(), piece[OPTIONS].to_numpy()
            self._measured[own] = "reason" not in arrays
            if FINAL in piece.column_names:
                finals = zip(own.tolist(), piece[FINAL].to_numpy(), strict=True)
                self._finals |= {number: final for number, final in finals if final is not None}
            if not has_own_digests(header):
                self._check_carried_labels(own, piece)
        self._headers.append(header)
        return numbers

    def _check_carried_labels(self, numbers: np.ndarray, piece: pa.Table) -> None:
        """A row's key has its step along the carried name, and not its label."""
        grid = self._grid
        if grid.carry is not None and grid.carry in piece.column_names:
            labels = labels_to_arrow(grid.axes[grid.carry].labels)
            now = labels.take(grid.indices[grid.carry][numbers // grid.trials]).to_pylist()
            if piece[grid.carry].to_pylist() != now:
                self.refuse("a carried value differs.", [self._only_at_the_end()])

    def _only_at_the_end(self) -> str:
        return f"Values of {self._grid.carry} can be added only at the end, since each run follows the last."

    def verify(self, rows: Rows) -> np.ndarray:
        """Make each stored row's job again, bring every chain to its last state, and flag what is done."""
        grid, done = self._grid, np.zeros(self._grid.rows, bool)
        is_checked = np.array([*map(has_own_digests, self._headers), True])[self.parts]
        doubted, doubts, is_edited = self._check_code(np.flatnonzero(~is_checked))
        is_own = np.array([*map(is_of_this_version, self._headers), False])[self.parts]
        sample = spread(np.flatnonzero(is_own & self._measured))
        wanted, unbroken = {*doubted, *sample}, np.ones((grid.chains.max() + 1, grid.trials), bool)
        for numbers in grid.stages():
            points, trials = np.divmod(numbers, grid.trials)
            unbroken[grid.chains[points], trials] &= self.parts[numbers] >= 0
            done[numbers] = unbroken[grid.chains[points], trials]
            for row in rows.at(numbers[done[numbers]]):
                if is_checked[row.number]:
                    self._check_inputs(row)
                if row.number in wanted:
                    self._jobs[row.number] = row._replace(seed=self.seeds.item(row.number))
                if (final := self._finals.pop(row.number, None)) is not None:
                    network = row.job.network
                    state = final.reshape(len(network.nodes), -1).T
                    rows.carry_on({row.number: state_frame(state, network)})
        hints = [
            f"Another version wrote it, and its record has a difference at {line}" for line in doubts[:1]
        ]
        again = [self._jobs.pop(k) for k in doubted if k in self._jobs]
        jumps = any(find(row.job.network._system.equations.expressions, *JUMPS) for row in again)
        # Unless the code was edited, only our own spelling is in doubt, so chaos must not end the store.
        tolerance = ACROSS_JUMPS if jumps and not is_edited else ACROSS_VERSIONS
        self._run_again(again, tolerance, hints, spares_chaos=not is_edited)
        return done

    def _refuse_by_code(self, part: int, lines: list[str]) -> NoReturn:
        version = self._headers[part]["package_version"]
        self.refuse(
            f"graphdyn {version} wrote some, which are known by their code. These differ:", lines, _VOUCH
        )

    def _check_code(self, numbers: np.ndarray) -> tuple[list[int], list[str], bool]:
        """Check rows by the headers. Return those to run again, the doubts, and if `build` was edited."""
        if self._replay is None or not len(numbers):
            return [], [], False
        sure, possible, is_edited = self._header.changes(self._headers)
        doubted = self._grid.one_for_each_label(numbers[self._measured[numbers]]) if possible else []
        if sure or (is_edited and not any(is_telling(cells_of(self.blocks, k)) for k in doubted)):
            self._refuse_by_code(self.parts[numbers[0]], sure or possible)
        return doubted, possible, is_edited

    def _check_inputs(self, row: Row) -> None:
        (network, options), number = self.inputs.of(row), row.number
        same_network = network == self.inputs.digests.item(0, number)
        if same_network and options == self.inputs.digests.item(1, number):
            return
        what = "an option, x0 or a swept value" if same_network else "the network"
        lines = self._header.changes([self._headers[self.parts[number]]]).possible
        if not lines and self._grid.carry is not None:
            lines = [self._only_at_the_end()]
        lines = lines or [
            "If build or an option reads a file, has it changed? If it draws random numbers, let it take "
            "them from its argument rng."
        ]
        self.refuse(f"at {self._grid.where(number)}, {what} differs.", lines)

    def check_outside(self, parts: Iterable[int]) -> None:
        """Refuse to add rows by other code than wrote these parts, which hold rows outside the grid."""
        for part in parts:
            if not has_own_digests(self._headers[part]):
                sure, possible, is_edited = self._header.changes(self._headers)
                if self._replay and (sure or is_edited):
                    self._refuse_by_code(part, sure or possible)
            elif lines := self._header.changes([self._headers[part]]).possible:
                problem = "some lie outside this grid, where they cannot be checked, and these differ:"
                self.refuse(problem, lines, "Put their values back in over")

    def replay_sample(self) -> bool:
        """Run a few of this version's rows again, and return whether there were any."""
        hint = "Has a file, an environment variable or a library changed, which a measure or stop reads?"
        self._run_again(list(self._jobs.values()), ROUNDING, [hint])
        return bool(self._jobs)

    def _run_again(
        self, rows: Sequence[Row], tolerance: Tolerance, hints: list[str], spares_chaos: bool = False
    ) -> None:
        if self._replay and rows:
            for number, line in self._replay.differences(rows, self.blocks, tolerance, spares_chaos):
                problem = f"run again, the row at {self._grid.where(number)} gives another result."
                self.refuse(problem, [line, *hints], _VOUCH)
