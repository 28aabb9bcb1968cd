"""Find the strokes in a picture of handwriting."""

from typing import List, NamedTuple, Optional, Tuple

import cv2
import numpy as np

from resnet_core.handwriting import grouping, page, shapes
from resnet_core.handwriting.ink import Ink, find_ink
from resnet_core.handwriting.shapes import Mark
from resnet_core.pictures import resizing

ENOUGH = 700  # pixels on a picture's shorter side, even for a page of digits
FIRST_LOOK, CLOSER_LOOK = 280, 1100  # at most so many pixels, squared
LONGEST = 1500  # pixels
HEIGHT = 70  # of a symbol in the closer look, if there is room
SPECK = 0.02  # a mark with less ink than this, beside the usual one, is no part of a symbol


class View(NamedTuple):
    """The ink in a scaled part of the picture."""

    ink: Ink
    scale: float
    corner: np.ndarray  # the column and row in the picture at which it starts

    def without_specks(self, marks: List[Mark]) -> List[Mark]:
        weights = [mark.values_in(self.ink.strength).sum() for mark in marks]
        least = SPECK * shapes.usual(weights, marks)
        return [mark for mark, weight in zip(marks, weights) if weight > least]

    def strokes_of(self, mark: Mark) -> np.ndarray:
        """True where there is ink, cropped to it."""
        strength = np.zeros((mark.height, mark.width), np.float32)
        strength[tuple((mark.pixels - (mark.top, mark.left)).T)] = mark.values_in(self.ink.strength)
        # A stroke ends where it is half as strong as its middle. So faint strokes stay whole, and
        # blurred ones don't run together.
        reach = 2 * (max(strength.shape) // 20) + 3
        strokes = strength > cv2.dilate(strength, np.ones((reach, reach))) / 2
        strokes &= strength > shapes.percentiles(strength[strength > 0], 80)[0] / 4
        left, top, width, height = cv2.boundingRect(strokes.astype(np.uint8))
        return strokes[top : top + height, left : left + width]

    def box_of(self, mark: Mark) -> Tuple[float, ...]:
        """Left, top, right and bottom, in the picture's pixels."""
        box = np.array([mark.left, mark.top, mark.right, mark.bottom])
        return tuple(box / self.scale + np.tile(self.corner, 2))


def one_symbol(grey: np.ndarray, all_strokes: bool, least_side: int) -> Optional[np.ndarray]:
    """The strokes in a picture that is known to hold one symbol: all, or the largest group."""
    try:
        view = look_at(grey, least_side)
    except shapes.TooManyMarks:
        return None
    if not view:
        return None
    marks = view.without_specks(view.ink.marks)
    groups = [shapes.union(marks)] if all_strokes else grouping.joined(marks, grouping.are_near)
    return view.strokes_of(max(groups, key=lambda mark: len(mark.pixels)))


def look_at(grey: np.ndarray, least_side: int) -> Optional[View]:
    """A picture of fewer pixels than `least_side` squared is enlarged to that."""
    side = grey.size**0.5
    scale = min(np.clip(side, least_side, FIRST_LOOK) / side, LONGEST / max(grey.shape))
    small = resizing.scaled(grey, scale)
    unframed = page.without_frames(small)
    tight = page.tight_crop(unframed)
    margin = len(small) // 4 + 1 if tight else 0
    shown = shapes.framed(unframed, margin, tight[1]) if tight else unframed
    radius = min(max(shown.shape) // 6, len(shown) // 4) + 1  # wider than any stroke
    ink = find_ink(shown, radius, tight[0] if tight else None, ruled=not tight)
    view = ink and View(ink, scale, np.full(2, -margin / scale))
    if not view or scale >= 1 or unframed is not small or tight:
        return view
    height = grouping.usual_height(view.ink.marks)
    return _look_closer(grey, view, height / scale) or view if height < 0.7 * HEIGHT else view


def _look_closer(grey: np.ndarray, view: View, height: float) -> Optional[View]:
    """Small writing runs together in the first look, and some of it is lost."""
    places = shapes.union(view.ink.marks).pixels / view.scale
    top, left = (places.min(axis=0) - height).clip(0).astype(int)
    bottom, right = (places.max(axis=0) + height).astype(int) + 1
    part = grey[top:bottom, left:right]
    scale = np.clip(HEIGHT / height, FIRST_LOOK / part.size**0.5, CLOSER_LOOK / part.size**0.5)
    radius = int(page.THICKEST * height * scale) + 2
    ink = find_ink(resizing.scaled(part, scale), radius, view.ink.is_dark, ruled=True)
    return ink and View(ink, scale, np.array([left, top]))
