"""A connected mark of ink, and measures of a mask."""

from typing import List, Sequence

import cv2
import numpy as np

MOST_MARKS = 3000
# In shorter sides: a scan's edge touches the border and stays near it, or runs along a whole side.
ON_BORDER, RIM, WIDE_RIM = 0.02, 0.09, 0.15


class TooManyMarks(Exception):
    """The picture is noise, or a page of more than can be read."""


class Mark:
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels  # the row and column of each
        self.top, self.left, self.height, self.width = cv2.boundingRect(pixels)
        self.middle, self.centre = self.top + self.height / 2, self.left + self.width / 2
        self.bottom, self.right = self.top + self.height, self.left + self.width

    def values_in(self, image: np.ndarray) -> np.ndarray:
        return image[self.pixels[:, 0], self.pixels[:, 1]]

    def is_rim(self, shape: Sequence[int]) -> bool:
        """Whether it only runs along the picture's border, as the edge of a scan or a cell does."""
        distances = self.distances_to_border(shape) / min(shape)
        if self.height > 0.95 * shape[0] or self.width > 0.95 * shape[1]:
            return bool(np.mean(distances < WIDE_RIM) > 0.9)
        return bool(distances.min() < ON_BORDER and np.mean(distances < RIM) > 0.9)

    def distances_to_border(self, shape: Sequence[int]) -> np.ndarray:
        return np.minimum(self.pixels, np.subtract(shape, 1) - self.pixels).min(axis=1)


def union(marks: Sequence[Mark]) -> Mark:
    return Mark(np.concatenate([mark.pixels for mark in marks]))


def marks_in(mask: np.ndarray) -> List[Mark]:
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    if count > MOST_MARKS:
        raise TooManyMarks
    places = np.argwhere(mask).astype(np.int32)[np.argsort(labels[mask], kind="stable")]
    ends = np.bincount(labels[mask]).cumsum()[1:-1]
    return [Mark(pixels) for pixels in np.split(places, ends) if len(pixels)]


def mask_of(marks: Sequence[Mark], shape: Sequence[int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    mask[tuple(union(marks).pixels.T)] = 1
    return mask


def usual(values: Sequence[float], marks: Sequence[Mark]) -> float:
    """The value that the middle pixel of all the ink has, so that specks don't count."""
    order = np.argsort(values)
    sizes = np.cumsum([len(marks[n].pixels) for n in order])
    return values[order[np.searchsorted(sizes, sizes[-1] / 2)]]


def thickness(strokes: np.ndarray) -> float:
    """The usual width of a stroke, as a share of the symbol's size."""
    return float(2 * strokes.sum() / max(outline(framed(strokes, 1)), 1) / max(strokes.shape))


def outline(mask: np.ndarray) -> float:
    """The length of the edge between a mask and the rest."""
    steps = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    return float(steps * np.pi / 4)  # a slanted edge takes more steps than it is long


def border(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def framed(image: np.ndarray, width: int, shade: int = 0) -> np.ndarray:
    return cv2.copyMakeBorder(np.uint8(image), *[width] * 4, cv2.BORDER_CONSTANT, value=shade)


def percentiles(values: np.ndarray, *shares: float) -> np.ndarray:
    """As NumPy's own, which takes longer over its checks than over a small picture."""
    ordered = np.sort(values, axis=None)
    return np.interp(
        np.multiply(shares, (len(ordered) - 1) / 100), np.arange(len(ordered)), ordered
    )
