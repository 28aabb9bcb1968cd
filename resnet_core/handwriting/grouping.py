"""Join marks into symbols, as many digits take several strokes, and put those in reading order."""

from functools import partial
from typing import Callable, List, Sequence

import numpy as np
from typing_extensions import TypeAlias

from resnet_core.handwriting import page
from resnet_core.handwriting.ink import Ink, box_of

Mark: TypeAlias = np.ndarray  # the rows and columns of its pixels


def height(mark: Mark) -> int:
    return int(np.ptp(mark[:, 0])) + 1


def width(mark: Mark) -> int:
    return int(np.ptp(mark[:, 1])) + 1


def strokes_in(ink: Ink) -> List[Mark]:
    """The marks that are neither specks nor the edge of a scan."""
    marks = [mark for mark in ink.marks if not page.is_rim(mark, ink.strength.shape)] or ink.marks
    weights = [float(ink.strength[tuple(mark.T)].sum()) for mark in marks]
    usual = _usual(weights, marks)
    return [mark for mark, weight in zip(marks, weights) if weight > 0.02 * usual]


def symbols(ink: Ink, only_one: bool) -> List[Mark]:
    """The heaviest first. With `only_one`, whatever is near a symbol belongs to it."""

    def weight(mark: Mark) -> float:
        return float(ink.strength[tuple(mark.T)].sum())

    marks = strokes_in(ink)
    heights = [height(mark) for mark in marks]
    # Only among several marks does their usual height tell how tall a digit is.
    tallest = 1.5 * _usual(heights, marks) if len(marks) > 5 and not only_one else np.inf
    marks = joined(marks, partial(_belong, tallest=tallest, only_one=only_one))
    marks = [mark for mark in marks if height(mark) >= 8 and width(mark) < 8 * height(mark)]
    if not marks:
        return []
    marks.sort(key=weight, reverse=True)
    tall = _usual([height(mark) for mark in marks], marks)
    dark = _usual([weight(mark) / len(mark) for mark in marks], marks)
    return [m for m in marks if 0.4 < height(m) / tall < 3 and weight(m) / len(m) > 0.4 * dark]


def _usual(values: Sequence[float], marks: List[Mark]) -> float:
    """The value that the middle pixel of all the ink has."""
    order = np.argsort(values)
    sizes = np.cumsum([len(marks[n]) for n in order])
    return values[order[np.searchsorted(sizes, sizes[-1] / 2)]]


def joined(marks: List[Mark], belong: Callable[[Mark, Mark, float], bool]) -> List[Mark]:
    """Join the pairs that belong together, given the gap between them, the closest first."""
    boxes = np.array([box_of(mark) for mark in marks])
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    pairs = []
    for a in range(len(marks)):
        apart = np.maximum(boxes[a, :2] - boxes[:a, 2:], boxes[:a, :2] - boxes[a, 2:]).max(axis=1)
        near = np.flatnonzero(apart < 0.5 * np.maximum(sizes[a], sizes[:a]))
        pairs += [(_gap(marks[a], marks[b]), a, b) for b in near[np.argsort(apart[near])[:8]]]
    groups, homes = dict(enumerate(marks)), np.arange(len(marks))
    for gap, first, second in sorted(pairs) * 2:  # a symbol that has grown may reach further
        a, b = homes[first], homes[second]
        if a != b and belong(groups[a], groups[b], gap):
            groups[a] = np.concatenate([groups[a], groups.pop(b)])
            homes[homes == b] = a
    return list(groups.values())


def _gap(a: Mark, b: Mark) -> float:
    a, b = (mark[:: len(mark) // 150 + 1].astype(np.float32) for mark in (a, b))
    return float(np.sqrt(np.square(a[:, None] - b).sum(axis=2).min()))


def _belong(a: Mark, b: Mark, gap: float, tallest: float, only_one: bool) -> bool:
    both = np.concatenate([a, b])
    small, large = sorted([a, b], key=height)
    if height(both) > max(tallest, 1.15 * height(large)) or width(small) > 1.5 * height(both):
        return False  # two rows, or an underline
    share, nearness = height(small) / height(both), gap / height(both)
    if only_one or height(small) < 0.45 * height(large):  # the bar of a 5, or the foot of a 1
        return nearness < 0.3
    overlap = (width(a) + width(b) - width(both)) / min(width(a), width(b))
    if width(both) > 1.1 * height(both) and overlap < 0.3:
        return False
    # The more of the height both have, the closer they must be to be one digit and not two.
    return nearness < (0.15 if share < 0.62 else 0.1 if share < 0.75 or overlap > 0.5 else 0.05)


def in_rows(marks: List[Mark]) -> List[List[Mark]]:
    """From the top, and each from the left. A row may rise or fall as it goes."""
    rows: List[List[Mark]] = []

    def offset(mark: Mark, row: List[Mark]) -> float:
        """How far it lies above or below the end of a row, in heights."""
        return min(abs(_middle(mark) - _middle(o)) / max(height(mark), height(o)) for o in row[-2:])

    for mark in sorted(marks, key=lambda mark: mark[:, 1].mean()):
        row = min(rows, key=lambda row: offset(mark, row), default=None)
        if row is not None and offset(mark, row) < 0.65:
            row.append(mark)
        else:
            rows.append([mark])
    return sorted(rows, key=lambda row: np.mean([_middle(mark) for mark in row]))


def _middle(mark: Mark) -> float:
    return float(mark[:, 0].min() + mark[:, 0].max()) / 2
