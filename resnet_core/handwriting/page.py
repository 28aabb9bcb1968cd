"""Give a picture plain margins: take away a plot's frame, and put paper round a tight crop."""

from typing import Optional, Tuple

import cv2
import numpy as np

from resnet_core.handwriting import shapes
from resnet_core.handwriting.shapes import Mark, border

CONTRAST = 40  # grey levels; less is no second tone
TICKS = np.ones((7, 7))  # what sticks out of a plot's frame is thinner than this
SMALLEST_FRAME = 0.01  # of the picture's area
NARROW = 2.5  # a frame is no longer than this for its width, and a crop that is holds a 1
# A tight crop has two tones, with at most this share of its pixels in the third between them.
BETWEEN = 0.35
CONTACT = 0.7  # ink has less of its edge on the picture's border, and paper or a shadow has more
SPAN = 0.8  # its ink reaches over this share of the height
THICKEST = 0.3  # in strokes no wider than this share of it
SHARP = 0.25  # with edges at least this steep, beside the steepest. A shadow's are not


def without_frames(grey: np.ndarray) -> np.ndarray:
    """If the digits stand in upright boxes on a page, as `imshow` draws them, keep only those."""
    page = np.median(border(grey))
    if np.median(np.abs(border(grey) - page)) >= CONTRAST / 4:
        return grey
    filled, how = np.zeros_like(grey), (cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.fillPoly(filled, cv2.findContours(np.uint8(np.abs(grey - page) > CONTRAST), *how)[0], 1)
    boxes = []
    for contour in cv2.findContours(cv2.morphologyEx(filled, cv2.MORPH_OPEN, TICKS), *how)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        inset, area = 2 + min(width, height) // 40, (width - 1) * (height - 1)  # the frame's line
        box = np.s_[top + inset : top + height - inset, left + inset : left + width - inset]
        # Its corners are whole, though a digit that touches the frame cuts a notch into it.
        is_box = (
            cv2.contourArea(cv2.convexHull(contour))
            > 0.98 * area
            < cv2.contourArea(contour) * 4 / 3
        )
        is_large = area > max(SMALLEST_FRAME * grey.size, 20**2)
        if (
            is_box
            and is_large
            and 1 / NARROW < width / height < NARROW
            and np.ptp(grey[box]) > 1.5 * CONTRAST
        ):
            boxes.append(box)
    if not boxes:
        return grey
    plain = np.full_like(grey, np.median(np.concatenate([border(grey[box]) for box in boxes])))
    for box in boxes:
        plain[box] = grey[box]
    return plain


def tight_crop(grey: np.ndarray) -> Optional[Tuple[bool, int]]:
    """If the ink reaches from top to bottom: whether it is the dark tone, and the paper's shade."""
    (height, width), (low, high) = grey.shape, shapes.percentiles(grey[::2, ::2], 1, 99)
    tone = (grey - np.float32(low)) / np.float32(max(high - low, 1))  # from 0 to 1
    dark = tone < 0.5
    if high - low < CONTRAST or np.mean(np.abs(tone - 0.5) < 1 / 6) > BETWEEN:
        return None
    is_dark = _contact(dark) <= _contact(~dark)
    is_tight = _contact(dark == is_dark) < CONTACT
    if height > NARROW * width and _contact(dark == is_dark) > 1 / NARROW:  # a 1 may fill its crop
        is_dark = bool(dark[height // 3 : -height // 3, width // 2].mean() > 0.5)
        paper = dark != is_dark
        is_tight = (paper[:, 0] | paper[:, -1]).sum() > paper.any(axis=1).sum() / 2
    ink = tone < 1 - BETWEEN if is_dark else tone > BETWEEN  # generous, so faint strokes stay whole
    if not is_tight or ink.any(axis=1).mean() < SPAN - 0.05 or _is_squared(ink):
        return None
    marks = shapes.marks_in(ink)
    inner = [mark for mark in marks if not mark.is_rim(grey.shape)]
    if inner and any(_is_flush(mark, grey.shape) for mark in marks):
        return None  # a scan with its edge
    steepness = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    pixels = shapes.union(inner or marks).pixels
    rows = np.intersect1d(
        pixels[:, 0], np.flatnonzero(steepness.max(axis=1) > SHARP * steepness.max())
    )
    spans = len(rows) > (SPAN - 0.05) * height and np.ptp(rows) > SPAN * height
    if spans and shapes.thickness(dark == is_dark) * max(grey.shape) < THICKEST * height:
        return is_dark, int(np.percentile(grey[dark != is_dark], 70 if is_dark else 30))
    return None


def _is_squared(ink: np.ndarray) -> bool:
    """The lines of squared paper leave the picture on every side, twice or more, and are thin."""
    edges = min(np.count_nonzero(np.diff(x)) for x in (ink[0], ink[-1], ink[:, 0], ink[:, -1]))
    return bool(edges > 4 or (edges == 4 and np.mean(border(ink)) < 1 / 8))


def _is_flush(mark: Mark, shape: Tuple[int, ...]) -> bool:
    """Whether a long mark lies on the very border all along, as no pen's stroke does."""
    length, on_border = max(mark.height, mark.width), np.sum(mark.distances_to_border(shape) == 0)
    return bool(
        length > min(shape) / NARROW and on_border > CONTACT * length and mark.is_rim(shape)
    )


def _contact(mask: np.ndarray) -> float:
    return float(border(mask).sum() / max(shapes.outline(mask), 1))
