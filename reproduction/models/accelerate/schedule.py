"""Laying values out as the stages and instructions of ``tiles.hpp``."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import count

import numpy as np
from pytensor.graph.traversal import walk

from reproduction.models.accelerate.lowering import Value
from reproduction.models.accelerate.native import operations

#: The columns of a tile, and the numbers in a slot.
WIDTH, SLOT = 64, 12 * 64
#: These read whole arrays. Every other operation reads the same tile of each input.
WHOLE = ("Product", "RowMaximum", None)


def _by_tile(value: Value, source: Value) -> bool:
    return value.operation not in WHOLE and source.matrix.shape == value.matrix.shape


def _levels(results: Sequence[Value]) -> dict[Value, int]:
    """Each value, after its inputs, with the number of levels that follow its own.

    A value comes as late as it can, so that it is used while its tile is at hand. A copy is made at once.
    """
    graph = {value: value.inputs for value in walk(results, lambda value: value.inputs)}
    order = [value for value in TopologicalSorter(graph).static_order() if value not in results]
    levels = dict.fromkeys([*order, *results], 0)
    for value in reversed(levels):
        for source in value.inputs:
            together = value.operation is None or (source.operation and _by_tile(value, source))
            levels[source] = max(levels[source], levels[value] + (not together))
    for value in order:
        if value.operation == "Identity" and value.inputs[0].operation:
            levels[value] = levels[value.inputs[0]]
    return levels


def _overwriting(updates: Sequence[Value], state: Sequence[np.ndarray]) -> dict[Value, int]:
    """The levels of a step whose last one writes over the state.

    That level may read a part of the state only tile by tile, before writing. If it would do otherwise, the
    updates are first stored elsewhere.
    """
    changed = [(new, old) for new, old in zip(updates, state, strict=True) if new.array is not old]
    levels = _levels(results := [new.copy(old) for new, old in changed])
    last = ((value, source) for value in levels if not levels[value] for source in value.inputs)
    read = [s.array for value, s in last if value in results or s.inputs or not _by_tile(value, s)]
    if not any(np.may_share_memory(array, old) for array in read for _, old in changed):
        return levels
    copies = [(new.copy(np.empty_like(old)), old) for new, old in changed]
    return _levels([copy.view(copy.array).copy(old) for copy, old in copies])


class Schedule:
    """The tables ``code`` and ``strips`` for one step, and the numbers of ``memory`` that a thread needs.

    ``feeds`` are the arrays from which ``updates`` were lowered. ``work`` counts the products' multiply-adds.
    """

    def __init__(
        self, updates: Sequence[Value], state: Sequence[np.ndarray], feeds: Sequence[np.ndarray]
    ) -> None:
        self._levels, self._feeds, self._numbers = _overwriting(updates, state), feeds, operations()
        self._code: list[list[int]] = []
        self.memory = self.work = 0
        stages: dict[tuple[int, ...], list[Value]] = defaultdict(list)
        for value, level in self._levels.items():
            if value.operation:
                stages[-level, *value.matrix.shape].append(value)
        uses = [(value, source) for value in self._levels for source in value.inputs]
        self._in_slots = {
            (v, s) for v, s in uses if s.operation and _by_tile(v, s) and self._levels[v] == self._levels[s]
        }
        unstored = {source for _, source in uses} - {use[1] for use in uses if use not in self._in_slots}

        strips, starts = list[list[int]](), dict[int, int]()
        for (level, rows, columns), values in sorted(stages.items(), key=lambda stage: stage[0][0]):
            first, needs = len(self._code), starts.setdefault(level, len(strips))
            self._stage(values, unstored)
            strips += [
                [first, len(self._code), rows, at, min(WIDTH, columns - at), needs]
                for at in range(0, columns, WIDTH)
            ]
        self.code, self.strips = np.array(self._code, np.int64), np.array(strips, np.int64)

    def _array(self, matrix: np.ndarray) -> list[int]:
        """Its feed counted from 1, or 0; its address; and its strides, 0 along an axis of length 1."""
        feed = next((at for at, one in enumerate(self._feeds, 1) if np.may_share_memory(matrix, one)), 0)
        strides = (
            stride // 4 * (size > 1) for stride, size in zip(matrix.strides, matrix.shape, strict=True)
        )
        return [feed, matrix.ctypes.data - (feed and self._feeds[feed - 1].ctypes.data), *strides]

    def _emit(
        self,
        operation: str,
        slot: int,
        inputs: Sequence[tuple[int, int]] = (),
        arrays: Sequence[np.ndarray] = (),
        *more: int,
    ) -> None:
        places, downs = zip(*inputs, *[(0, 0)] * (3 - len(inputs)), strict=True)
        operands = [number for array in arrays for number in self._array(array)] + [0] * 4 * (2 - len(arrays))
        self._code.append(
            [self._numbers.index(operation), slot, *places, *downs, *operands, *(more or (0, 0, 0))]
        )

    def _stage(self, values: list[Value], unstored: set[Value]) -> None:
        """Panels lie at the start of the memory, and slots after them. A free slot is used again."""
        panel, size = 0, sum(WIDTH * v.inputs[0].matrix.shape[1] for v in values if v.operation == "Product")
        fresh, free = count(size, SLOT), list[int]()
        slots: dict[Value, tuple[int, int]] = {}
        waiting = Counter(
            source for value in values if value.operation not in WHOLE for source in value.inputs
        )
        for value in values:
            by_tile = () if value.operation in WHOLE else value.inputs
            for source in by_tile:
                if source not in slots:
                    slots[source] = (
                        free.pop() if free else next(fresh),
                        WIDTH * bool(self._array(source.matrix)[2]),
                    )
                    self._emit("Load", slots[source][0], (), [source.matrix])
            slots[value] = (slot := free.pop() if free else next(fresh)), WIDTH
            if by_tile:
                self._emit(str(value.operation), slot, [slots[source] for source in by_tile])
            else:
                arrays = [source.matrix for source in value.inputs]
                self._emit(
                    str(value.operation), slot, (), arrays, depth := arrays[0].shape[1], value.squared, panel
                )
                if value.operation == "Product":
                    panel, self.work = panel + WIDTH * depth, self.work + depth * value.array.size
            if value not in unstored:
                self._emit("Store", slot, (), [value.matrix])
            waiting.subtract(by_tile)
            free += [slots[one][0] for one in dict.fromkeys([*by_tile, value]) if not waiting[one]]
        self.memory = max(self.memory, next(fresh))
