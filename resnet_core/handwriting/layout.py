"""Find the symbols in a picture of handwriting, and tell that from a picture of something else."""

from typing import Callable, List, NamedTuple, Optional, Tuple

import cv2
import numpy as np

from resnet_core.handwriting import grouping, ink, page
from resnet_core.handwriting.grouping import Mark
from resnet_core.pictures import resizing

NOTHING = "no digit found"
ENOUGH = 700  # pixels on a picture's shorter side, even for a page of digits
FIRST_LOOK = 280**2  # pixels
CLOSER_LOOK = 1100**2
HEIGHT = 70  # of a symbol in the closer look, if there is room
# The four `_traits` and the share of the paper that is specked: as usual in writing, and at most.
USUAL, LIMITS = np.array([0.33, 1.6, 2.8, 2, 0]), np.array([0.55, 2.8, 4.8, 6, 0.13])
Confidence = Callable[[List[np.ndarray]], np.ndarray]  # a model's, in each of these strokes


class Symbol(NamedTuple):
    strokes: np.ndarray  # true where there is ink, cropped to it
    box: Tuple[float, float, float, float]  # left, top, right and bottom, in the picture's pixels


class View(NamedTuple):
    """The ink in a scaled part of the picture."""

    found: ink.Ink
    marks: List[Mark]
    scale: float
    corner: np.ndarray  # the row and column in the picture at which it starts

    @property
    def strokes(self) -> List[Mark]:
        return grouping.strokes_in(self.found)


def rows_of_symbols(
    grey: np.ndarray, confidence: Confidence, legibility: Callable[[Symbol], float]
) -> List[List[Symbol]]:
    """A model decides where strokes may be one symbol or two, and whether odd ones are writing."""
    view = _look(grey, only_one=False)
    if not view:
        return []
    oddness = _oddness(view)
    if oddness > 1:
        return []
    if oddness > 0.45:
        sure = np.median([legibility(_symbol(mark, view)) for mark in view.marks[:9]])
        if sure < min(0.9, oddness + 0.2):
            return []

    def belong(a: Mark, b: Mark, gap: float) -> bool:
        both = np.concatenate([a, b])
        height = grouping.height(both)
        is_lone = len(view.marks) <= 4 or height < 1.3 * max(map(grouping.height, (a, b)))
        if gap > 0.17 * height or grouping.width(both) > 1.05 * height or not is_lone:
            return False
        *apart, together = confidence([_symbol(mark, view).strokes for mark in (a, b, both)])
        return bool(together > max(0.9, min(apart)))

    rows = grouping.in_rows(grouping.joined(view.marks, belong))
    return [[_symbol(mark, view) for mark in row] for row in rows]


def one_symbol(grey: np.ndarray, all_strokes: bool) -> Optional[np.ndarray]:
    """The strokes in a picture that is known to hold one symbol: all, or the largest group."""
    view = _look(grey, only_one=True)
    if not view:
        return None
    return _symbol(np.concatenate(view.strokes) if all_strokes else view.marks[0], view).strokes


def _look(grey: np.ndarray, only_one: bool) -> Optional[View]:
    scale = min((FIRST_LOOK / grey.size) ** 0.5, 1500 / max(grey.shape))
    small = resizing.scaled(grey, scale)
    unframed = page.without_frames(small)
    tight = page.tight_crop(unframed)
    margin = len(small) // 4 + 1 if tight else 0
    shown = np.pad(unframed, margin, constant_values=tight[1]) if tight else unframed
    radius = min(max(shown.shape) // 6, len(shown) // 4) + 1
    found = ink.find(shown, radius, tight[0] if tight else None, ruled=not tight)
    marks = grouping.symbols(found, only_one) if found else []
    if found and only_one and not marks:  # such as a dash
        marks = grouping.strokes_in(found)
    if not (found and marks):
        return None
    view = View(found, marks, scale, np.full(2, -margin / scale))
    height = np.median([grouping.height(mark) for mark in marks]) / scale
    if scale < 1 and height * scale < 0.7 * HEIGHT and unframed is small and not tight:
        return _look_closer(grey, view, height, only_one) or view
    return view


def _look_closer(grey: np.ndarray, view: View, height: float, only_one: bool) -> Optional[View]:
    """Small writing runs together in the first look, and some of it is lost."""
    places = np.concatenate(view.marks if only_one else view.found.marks) / view.scale
    low = (places.min(axis=0) - 0.75 * height).clip(0).astype(int)
    high = (places.max(axis=0) + 0.75 * height).astype(int) + 1
    part = grey[low[0] : high[0], low[1] : high[1]]
    scale = min(
        max(HEIGHT / height, (FIRST_LOOK / part.size) ** 0.5), (CLOSER_LOOK / part.size) ** 0.5
    )
    radius = int(0.3 * height * scale) + 2
    found = ink.find(resizing.scaled(part, scale), radius, view.found.is_dark, ruled=True)
    marks = grouping.symbols(found, only_one) if found else []
    return View(found, marks, scale, low) if found and marks else None


def _symbol(mark: Mark, view: View) -> Symbol:
    top, left, bottom, right = ink.box_of(mark)
    strength = np.zeros((bottom - top, right - left), np.float32)
    strength[tuple((mark - (top, left)).T)] = view.found.strength[tuple(mark.T)]
    # A stroke ends where it is half as strong as its middle. So faint strokes stay whole, and
    # blurred ones don't run together.
    reach = 2 * (max(strength.shape) // 20) + 3
    strokes = strength > 0.5 * cv2.dilate(strength, np.ones((reach, reach)))
    strokes &= strength > 0.25 * np.percentile(strength[strength > 0], 80)
    x, y, width, height = cv2.boundingRect(strokes.astype(np.uint8))
    strokes = strokes[y : y + height, x : x + width]
    top, left, bottom, right = top + y, left + x, top + y + height, left + x + width
    box = np.array([left, top, right, bottom]) / view.scale + np.tile(view.corner[::-1], 2)
    return Symbol(strokes, tuple(box))  # type: ignore[arg-type]


def _oddness(view: View) -> float:
    """Writing is a few even strokes with clean paper round them. Above 1, it is no writing."""
    blank = np.ones(view.found.strength.shape, np.uint8)
    blank[tuple(np.concatenate(view.marks).T)] = 0
    size = np.median([grouping.height(mark) for mark in view.marks])
    distance = cv2.distanceTransform(blank, cv2.DIST_L2, 3)
    around = view.found.strength[(distance > 2 + 0.04 * size) & (distance < 0.5 * size)]
    specks = np.count_nonzero(around > 0.12) / max(len(around), 1)
    traits = np.median([_traits(_symbol(mark, view).strokes) for mark in view.marks[:9]], axis=0)
    return float(np.max((np.append(traits, specks) - USUAL) / (LIMITS - USUAL)))


def _traits(strokes: np.ndarray) -> Tuple[float, float, float, int]:
    """The strokes' greatest width, that for their usual one, their length, and their holes."""
    padded, size = np.pad(strokes, 1).astype(np.uint8), max(strokes.shape)
    thickness = page.thickness(strokes)
    widest = 2 * cv2.distanceTransform(padded, cv2.DIST_L2, 3).max() / size
    holes = cv2.connectedComponentsWithStats(1 - padded, connectivity=4)[2][2:, cv2.CC_STAT_AREA]
    return (
        widest,
        widest / thickness,
        page.outline(padded) / 2 / size,
        np.sum(holes > size**2 / 1000),
    )
