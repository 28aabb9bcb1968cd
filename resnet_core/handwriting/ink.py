"""Separate ink from the paper, its ruling and the lighting."""

from typing import List, NamedTuple, Optional

import cv2
import numpy as np

from resnet_core.handwriting import shapes
from resnet_core.handwriting.shapes import Mark

BLUR = 0.7  # pixels, against a sensor's noise
FAINTEST = 4  # grey levels; a one-pixel line on a large canvas shrinks to little more
PENCIL = 12  # and beside something darker, ink must reach this
SOFT = 0.15  # a shadow's edge rises by less than this share of it within two pixels
GLARE = 20  # grey levels of light that even black paper returns
ABOVE_GRAIN = 8  # the strongest ink stands out this many times as much as the paper's grain
# As shares of the strongest ink: where a stroke ends, what a part of each mark must reach, and
# what counts even at the picture's edge.
EDGE, CORE, CLEAR = 0.2, 0.28, 0.4
SLOPES = np.linspace(-0.2, 0.2, 41)  # at which ruling is looked for
GAPS = 0.3  # of its length, a ruled line may be missing
STRONG_RULING = 0.6  # of the strongest ink. Lines that strong may be a digit's own, unless many


class Ink(NamedTuple):
    strength: np.ndarray  # how far each pixel stands out from the paper, at about 1 for ink
    inner: np.ndarray  # the same, but without what darkens only towards the picture's edge
    marks: List[Mark]
    is_dark: bool


def find_ink(grey: np.ndarray, radius: int, is_dark: Optional[bool], ruled: bool) -> Optional[Ink]:
    """Strokes are narrower than twice `radius`. Unless `is_dark` is given, it is worked out."""
    grey = cv2.GaussianBlur(grey, (0, 0), BLUR)
    is_dark = _is_dark(grey, radius) if is_dark is None else is_dark
    # Whatever runs along the picture's edge may be a stroke, but also a table or a shadow.
    # `strength` has it and `inner` doesn't, so a mark only counts if it shows in `inner` too.
    on_light = grey if is_dark else 255 - grey
    paper = cv2.morphologyEx(on_light, cv2.MORPH_CLOSE, _square(radius)).astype(np.float32)
    lit = (paper.max() + GLARE) / (paper + GLARE) if is_dark else 1  # a shadow lowers contrast
    strength, inner = (paper - on_light) * lit, _dips(on_light, radius) * np.float32(lit)

    low, plain = shapes.percentiles(inner[::3, ::3], 10, 40)  # both are paper
    grain = plain - low
    faintest = max(FAINTEST, ABOVE_GRAIN * grain, CLEAR * (_peak(inner) - plain))
    background = plain + (np.maximum(_ruling(inner), _ruling(inner.T).T) if ruled else 0)
    strength, inner = strength - background, inner - background
    ink = _marks(strength, inner, faintest, grain, is_dark)
    strays = [mark for mark in ink.marks if _is_stray(mark, ink.strength)] if ink else []
    if not (ink and strays):
        return ink
    # A dark table or shadow hides pencil. So look again without them, and without their fringes.
    shown = cv2.dilate(shapes.mask_of(strays, grey.shape), _square(2)) == 0
    faintest = max(PENCIL, ABOVE_GRAIN * grain)
    again = _marks(strength * shown, inner * shown, faintest, grain, is_dark)
    marks = [x for x in again.marks if not _is_stray(x, strength)] if again else []
    return again._replace(marks=marks) if again and marks else ink


def _marks(
    strength: np.ndarray, inner: np.ndarray, faintest: float, grain: float, is_dark: bool
) -> Optional[Ink]:
    peak = _peak(inner)
    if peak < faintest:
        return None
    inked = strength > max(EDGE * peak, 3 * grain)
    inked &= (inner > EDGE / 2 * peak) | (strength > CLEAR * peak)
    marks = [x for x in shapes.marks_in(inked) if np.mean(x.values_in(inner) > CORE * peak) > EDGE]
    return Ink(strength / peak, inner / peak, marks, is_dark) if marks else None


def _is_stray(mark: Mark, strength: np.ndarray) -> bool:
    """The edge of a scan or a table, or a soft shadow."""
    around = strength[
        max(mark.top - 1, 0) : mark.bottom + 1, max(mark.left - 1, 0) : mark.right + 1
    ]
    steepest = cv2.morphologyEx(around, cv2.MORPH_GRADIENT, _square(1)).max()
    return bool(steepest < SOFT * mark.values_in(strength).max() or mark.is_rim(strength.shape))


def _peak(values: np.ndarray) -> float:
    rank = min(30, values.size // 3000) + 1  # a few stray pixels don't count
    return float(np.partition(values.ravel(), -rank)[-rank])


def _square(radius: int) -> np.ndarray:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def _dips(grey: np.ndarray, radius: int) -> np.ndarray:
    """How much darker each pixel is than the paper on both sides of it."""
    extended = cv2.copyMakeBorder(grey, *[radius] * 4, cv2.BORDER_REPLICATE)
    dips = cv2.morphologyEx(extended, cv2.MORPH_BLACKHAT, _square(radius))
    return dips[radius:-radius, radius:-radius].astype(np.float32)


def _is_dark(grey: np.ndarray, radius: int) -> bool:
    # The gaps between dark strokes look like light strokes. Only ink also differs from the
    # usual shade of its surroundings, which are mostly paper: the median over two thirds of it.
    small = cv2.resize(grey, (24, 24), interpolation=cv2.INTER_AREA)
    small = cv2.medianBlur(cv2.copyMakeBorder(small, 8, 8, 8, 8, cv2.BORDER_REFLECT), 17)
    usual = cv2.resize(small[8:-8, 8:-8], grey.shape[::-1]).astype(np.float32)
    dark = np.minimum(_dips(grey, radius), usual - grey).clip(0)
    # The corner of a sheet on a table is lighter than its surroundings, but not than the sheet.
    above = grey - np.maximum(usual, np.median(grey[::3, ::3]))
    light = np.minimum(_dips(255 - grey, radius), above).clip(0)
    # In doubt, dark on light is far more common.
    return bool((light * light * light).sum() <= 2 * (dark * dark * dark).sum())


def _ruling(strength: np.ndarray) -> np.ndarray:
    """The strength of the paper's printed lines that cross the whole picture from left to right."""
    height, width = strength.shape
    tops = strength.max(axis=0)
    if np.mean(tops < max(FAINTEST, EDGE / 2 * tops.max())) > GAPS:  # nothing that counts crosses
        return np.zeros_like(strength)
    strength = np.ascontiguousarray(strength)

    def sheared(values: np.ndarray, slope: float, every: int = 1) -> np.ndarray:
        matrix = np.float32([[every, 0, 0], [slope * every, 1, -slope * width / 2]])
        size, how = (-(-width // every), height), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, size, None, how, cv2.BORDER_REPLICATE)

    def profiles(slopes: np.ndarray, samples: int) -> np.ndarray:
        """For each line at each slope, the strength that most of its length has."""
        along = np.concatenate([sheared(strength, x, max(1, width // samples)) for x in slopes])
        rank = int(GAPS * along.shape[1] + 1e-9)
        return np.partition(along, rank)[:, rank].reshape(len(slopes), -1)

    slope = SLOPES[profiles(SLOPES, samples=16).var(axis=1).argmax()]
    (lines,) = profiles([slope], samples=100)
    lines = (lines - np.median(lines)).clip(0)
    count = np.count_nonzero(np.diff(lines > max(lines.max(), FAINTEST) / 3)) / 2
    if count < (1 if lines.max() < STRONG_RULING * _peak(strength) else 4):
        return np.zeros_like(strength)
    widened = 1.3 * cv2.dilate(lines[:, None], np.ones((3, 1)))  # a line isn't quite even
    return sheared(np.repeat(widened, width, axis=1), -slope)
