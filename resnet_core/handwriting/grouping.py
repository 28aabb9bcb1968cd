"""Join marks into symbols, as many digits take several strokes, and put those in rows."""

from typing import Callable, List, Sequence

import numpy as np

from resnet_core.handwriting import shapes
from resnet_core.handwriting.shapes import Mark

NEAR = 0.3  # of their joint height: marks further apart are never one symbol
NEIGHBOURS = 8  # of each mark are tried
GAP_PIXELS = 150  # of each mark tell the gap between two
SAME_ROW = 0.65  # of their height: how far the middles of neighbours in a row may differ


def usual_height(marks: Sequence[Mark]) -> float:
    return shapes.usual([mark.height for mark in marks], marks)


def joined(marks: List[Mark], belong: Callable[[Mark, Mark, float], bool]) -> List[Mark]:
    """Join the pairs that belong together, given the gap between them, the closest first."""
    starts, ends = np.hsplit(np.array([(x.top, x.left, x.bottom, x.right) for x in marks]), 2)
    reach, pairs = (ends - starts).max(axis=1) / 2, []
    for a in range(1, len(marks)):
        apart = np.maximum(starts[a] - ends[:a], starts[:a] - ends[a]).max(axis=1)
        near = np.flatnonzero(apart < np.maximum(reach[a], reach[:a]))
        nearest = near[np.argsort(apart[near])[:NEIGHBOURS]]
        pairs += [(_gap(marks[a], marks[b]), a, b) for b in nearest]
    groups, homes = dict(enumerate(marks)), np.arange(len(marks))
    for gap, first, second in sorted(pairs):
        a, b = homes[first], homes[second]
        if a != b and belong(groups[a], groups[b], gap):
            groups[a] = shapes.union([groups[a], groups.pop(b)])
            homes[homes == b] = a
    return list(groups.values())


def _gap(a: Mark, b: Mark) -> float:
    one, other = (np.float32(x.pixels[:: len(x.pixels) // GAP_PIXELS + 1]) for x in (a, b))
    return float(np.sqrt(np.square(one[:, None] - other).sum(axis=2).min()))


def are_near(a: Mark, b: Mark, gap: float) -> bool:
    return gap < NEAR * shapes.union([a, b]).height


def in_rows(marks: List[Mark]) -> List[List[Mark]]:
    """From the top, and each from the left. A row may rise or fall as it goes."""
    rows: List[List[Mark]] = []

    def offset(mark: Mark, row: List[Mark]) -> float:
        return min(abs(mark.middle - x.middle) / max(mark.height, x.height) for x in row[-2:])

    for mark in sorted(marks, key=lambda mark: mark.centre):
        row = min(rows, key=lambda row: offset(mark, row), default=None)
        if row is not None and offset(mark, row) < SAME_ROW:
            row.append(mark)
        else:
            rows.append([mark])
    return sorted(rows, key=lambda row: np.mean([mark.middle for mark in row]))
