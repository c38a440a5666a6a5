"""What a later file holds that the scaling has to make up for: empty cells, and values out of range."""

from collections.abc import Iterable, Iterator

import numpy as np

from reproduction.datasets.user import Block, Schema
from reproduction.datasets.user.wording import Note, counted, listed
from reproduction.models.scaling import Scaling


def noting(blocks: Iterable[Block], schema: Schema, scaling: Scaling, note: Note) -> Iterator[Block]:
    """The same blocks. After the last, ``note`` hears of their odd columns."""
    rows, (empty, beyond) = 0, np.zeros((2, schema.width), int)
    for block in blocks:
        rows += len(block.X)
        empty += np.isnan(block.X).sum(axis=0)
        beyond += ((scaling.knots[0] > block.X) | (scaling.knots[-1] < block.X)).sum(axis=0)
        yield block
    if names := schema.titles(counts := (empty > 0) & schema.firsts & ~scaling.ticked):
        filled = f"Filled {counted(empty[counts].sum(), 'empty cell')} with the training median"
        note(f"{filled}, in {counted(len(names), 'column')}: {listed(names)}.")
    if names := schema.titles(counts := (2 * beyond > rows - empty) & schema.firsts):
        outside = "Most values lie outside the training range, and count as its ends"
        asked = " Are the units the same?" * any(
            schema.columns[at].width == 1 for at in schema.sources[counts]
        )
        note(f"{outside}, in {counted(len(names), 'column')}: {listed(names)}.{asked}")
