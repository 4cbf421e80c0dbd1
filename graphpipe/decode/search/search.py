"""One utterance's search: its arrays, which grow as the kernels need them to."""

from typing import NamedTuple

import numpy as np

from graphpipe.decode.pruning import Pruning
from graphpipe.errors import ScoresError
from graphpipe.types.arrays import Floats, Ints, Records

from .advance import advance
from .best_path import Ending, PathSpace, find_ending, trace_best_path
from .lattice import BEGINNING, JOIN, LATTICE_NODE, prune_lattice
from .nbest import best_paths
from .state import HYPOTHESIS, NONE, STATUS, Graph, Workspace

_FIRST_TABLE, _FIRST_LATTICE, _FIRST_TEXT = 512, 4096, 1024
_WIDEST_BEAM = 1e9
# Python reads the fields of a plain structure several times as fast as those of a record.
_PLAIN_STATUS = np.dtype((np.void, STATUS))
_START = np.zeros(1, HYPOTHESIS)
_START["token"] = NONE


class Path(NamedTuple):
    extra_cost: float  # above the best path's
    steps: Records
    text: bytes


class Search:
    def __init__(self, graph: Graph, pruning: Pruning, num_columns: int) -> None:
        self.graph = graph
        # A path that is not in the lattice has an infinite slack, which no beam may reach.
        self.pruning = pruning = pruning._replace(beam=min(pruning.beam, _WIDEST_BEAM))
        status, lattice = np.zeros(1, STATUS), np.empty(_FIRST_LATTICE, LATTICE_NODE)
        self._status = status.view(_PLAIN_STATUS)[0]
        self._status["beam"], self._status["num_nodes"] = pruning.beam, BEGINNING + 1
        lattice["symbol"][BEGINNING], lattice["previous"][BEGINNING] = JOIN, NONE
        self._last_crowded = NONE  # the frame at which the lattice was last full
        columns = np.empty(num_columns, np.float32), np.empty(num_columns + 1, np.int32)
        self._work = Workspace(status, *_table(_FIRST_TABLE, _START), lattice, *columns)

    @property
    def frame(self) -> int:
        return int(self._status["frame"])

    def advance(self, scores: Floats, is_last: bool = False) -> None:
        """`scores` is read-only, contiguous and float32, and has a column for each token."""
        status = self._status
        while True:
            used = advance(self.graph, self._work, self.pruning, scores, is_last)
            if status["table_is_full"]:
                active, next, slots = _table(4 * len(self._work.next), self._work.active)
                self._work = self._work._replace(active=active, next=next, slots=slots)
            elif status["lattice_is_full"]:
                self._make_room(len(self._work.lattice) // 2)
            elif used < len(scores):
                raise ScoresError(
                    f"Frame {self.frame} has a score that is NaN or infinite, or none that is finite.",
                    "Run the model in float32: half precision can overflow.",
                )
            else:
                return
            status["table_is_full"] = status["lattice_is_full"] = False
            scores = scores[used:]

    def ending(self, is_over: bool) -> Ending:
        """The end of the best sentence; or, while the speech goes on, of the best hypothesis's last word."""
        needed = self._status["num_active"] + 1
        if self._status["num_nodes"] + needed > len(self._work.lattice):
            self._make_room(needed)
        return Ending(*find_ending(self.graph, self._work, is_over))

    def best_path(self, node: int) -> Path:
        lattice, room = self._work.lattice[: node + 1], _FIRST_TEXT
        while True:
            space = PathSpace.with_room(room)
            num_steps, size = trace_best_path(self.graph, lattice, self.pruning.beam, space)
            if 2 * num_steps <= room and size <= room:
                return Path(0.0, space.steps[:num_steps].copy(), space.text[:size].tobytes())
            room = 4 * max(num_steps, size)

    def other_paths(self, node: int, count: int) -> list[Path]:
        """The next best with texts of their own. Their steps have no margins."""
        if not count:
            return []
        paths = best_paths(self.graph, self._work.lattice[: node + 1], self.pruning.beam, count + 1)
        return [Path(*path) for path in paths[1:]]

    def forget_up_to(self, node: int) -> None:
        """Give up the paths that miss this node of the best one. Later paths begin after it."""
        prune_lattice(self._work, self.pruning.beam, node)

    def _make_room(self, needed: int) -> None:
        self.forget_up_to(BEGINNING)
        used = self._work.lattice[: self._status["num_nodes"]]
        if len(used) + needed > len(self._work.lattice) or self._status["frame"] == self._last_crowded:
            self._work = self._work._replace(lattice=_with_room(used, 2 * (len(used) + 2 * needed)))
        self._last_crowded = self._status["frame"]


def _table(room: int, active: Records) -> tuple[Records, Records, Ints]:
    return _with_room(active, room), np.empty(room, HYPOTHESIS), np.empty(4 * room, np.int32)


def _with_room(records: Records, room: int) -> Records:
    larger = np.empty(room, records.dtype)
    larger.view(np.uint8)[: records.nbytes] = records.view(np.uint8)
    return larger
