"""Made-up marks that are no digits, to teach a model what to be unsure of.

This is outlier exposure (Hendrycks et al., 2019): the network keeps its ten outputs, and a mark's
target is the same probability for each. A model learns the kinds that it is shown, so these are
what pictures of digits have beside them: signs, brackets, letters, touching digits and blotches.
"""

from typing import Sequence, Tuple

import cv2
import numpy as np
from numpy.random import RandomState

from resnet_core.data.parts import Part
from resnet_core.handwriting.mnist_form import SIDE, in_mnist_form

Drawing = Tuple[np.ndarray, int]  # light on black, and its label
NO_DIGIT = 255  # a mark's label
CANVAS = 96  # pixels; marks are drawn on this, and converted as any handwriting is
# Each shape is its strokes, and each stroke its corners as digits: column and row, from 0 to 8.
SIGNS = ("0484 4048", "0484 4048", "0088 8008", "0088 8008", "1177 7117 4048", "0484", "0282 0686",
         "0484 4141 4747", "0585 4048", "0383 3038", "0583 3048", "1484 5038", "0474 4147",
         "800488", "008408")  # fmt: skip
LETTERS = ("084088 2666", "60101868 1454", "601018 1454", "1018 7078 1474", "1018 701478",
           "0800458088", "18107870", "004880", "0028436880", "0044 8044 4448", "181060625414 3478",
           "101738587770", "181332527378", "60303868", "20505828")  # fmt: skip
PRINT = "AEFHKMNPRVWXYaacceeefhkmnnprrttuvwxy%#?&"  # letters that no digit looks like
# Real digits are drawn and printed too, or a clean line would itself come to mean "no digit".
DIGITS = {
    1: ("235058", "155058", "225058 2888", "4048"),
    2: ("12306072631878",),
    3: ("1140715334647667481817", "1070346476673817"),
    4: ("401575 6268", "201464 6068", "68600575"),
    5: ("702024536567482817",),
    6: ("6040221417386776543415",),
    7: ("107038", "107038 2474", "12107038"),
    9: ("71402012244472707667482817",),
}


def marks_among(digits: Part, count: int, random: RandomState) -> Part:
    """`digits` are in MNIST's form. Some are pushed together to make a mark."""
    images, labels = np.zeros((count, SIDE, SIDE, 1), np.uint8), np.full(count, NO_DIGIT, np.uint8)
    for n, kind in enumerate(random.choice(len(KINDS), count, p=list(KINDS.values()))):
        canvas, labels[n] = list(KINDS)[kind](digits, random)
        left, top, width, height = cv2.boundingRect(np.uint8(canvas > 127))
        if width:  # or else it is blank, which is no digit either
            images[n, ..., 0] = in_mnist_form(canvas[top : top + height, left : left + width] > 127)
    return Part(images, labels, np.zeros((count, 2), np.uint64), np.zeros(count, int))


def _blank() -> np.ndarray:
    return np.zeros((CANVAS, CANVAS), np.uint8)


def _drawn(strokes: Sequence[np.ndarray], random: RandomState) -> np.ndarray:
    """Strokes within a unit square, stretched and slanted as a hand does."""
    slant = np.eye(2) * random.uniform(0.6, 1, 2) + random.normal(0, 0.08, (2, 2))
    lines = [(((stroke - 0.5) @ slant * 0.7 + 0.5) * CANVAS).astype(np.int32) for stroke in strokes]
    return cv2.polylines(_blank(), lines, False, 255, random.randint(3, 10))


def _one_of(shapes: Sequence[str], random: RandomState, shake: float = 0.05) -> np.ndarray:
    corners = [np.reshape([*map(int, x)], (-1, 2)) / 8 for x in random.choice(shapes).split()]
    return _drawn([x + random.normal(0, shake, x.shape) for x in corners], random)


def _sign(_: Part, random: RandomState) -> Drawing:
    return _one_of(SIGNS, random), NO_DIGIT


def _letter(_: Part, random: RandomState) -> Drawing:
    return _one_of(LETTERS, random), NO_DIGIT


def _digit(digits: Part, random: RandomState) -> Drawing:
    if random.rand() < 0.5:
        row = random.randint(len(digits))
        return cv2.resize(digits.images[row], (CANVAS, CANVAS)), digits.labels[row]
    digit = random.choice([digit for digit, shapes in DIGITS.items() for _ in shapes])
    return _one_of(DIGITS[digit], random, shake=0.03), digit


def _printed(_: Part, random: RandomState) -> Drawing:
    text, canvas = str(random.choice([*PRINT, *"0123456789" * 2])), _blank()
    font = cv2.FontFace(random.choice(["sans", "italic"]))
    cv2.putText(canvas, text, (12, 72), (255,), font, 64, random.randint(300, 700))
    return canvas, int(text) if text.isdigit() else NO_DIGIT


def _bracket(_: Part, random: RandomState) -> Drawing:
    along = np.linspace(random.uniform(-1, -0.8), random.uniform(0.8, 1), 12)
    bulge = random.choice([-1, 1]) * random.uniform(0.14, 0.45)  # a 1 may be a little bent too
    across = bulge * np.abs(along) ** random.uniform(1.7, 3)
    return _drawn([np.c_[across + 0.5 - bulge / 2, along / 2 + 0.5]], random), NO_DIGIT


def _scribble(_: Part, random: RandomState) -> Drawing:
    corners = random.rand(random.randint(8, 16), 2).astype(np.float32)
    return _drawn([cv2.resize(corners, (2, 80), interpolation=cv2.INTER_CUBIC)], random), NO_DIGIT


def _blotch(_: Part, random: RandomState) -> Drawing:
    """What is left of a photo of a thing, when it is taken for ink."""
    size, smoothness = (CANVAS, CANVAS), random.uniform(0.3, 1.2)
    field = sum(
        cv2.resize(random.randn(n, n), size, interpolation=cv2.INTER_CUBIC) / n**smoothness
        for n in (3, 6, 12)
    )
    islands = cv2.connectedComponents(
        np.uint8(field > np.quantile(field, random.uniform(0.5, 0.85)))
    )[1]
    return np.uint8(islands == np.bincount(islands.ravel())[1:].argmax() + 1) * 255, NO_DIGIT


def _dot(_: Part, random: RandomState) -> Drawing:
    """Once it is converted, it is as large as a digit. Some have no ink, and leave a blank."""
    axes, angle = (20, random.randint(12, 21)), random.uniform(0, 180)
    shade = 255 * (random.rand() < 0.6)
    return cv2.ellipse(_blank(), (CANVAS // 2,) * 2, axes, angle, 0, 360, shade, -1), NO_DIGIT


def _touching(digits: Part, random: RandomState) -> Drawing:
    canvas, edge = np.zeros((SIDE + 4, 3 * SIDE), np.uint8), np.full(SIDE + 4, -SIDE)
    for row in random.randint(len(digits), size=3 if random.rand() < 0.15 else 2):
        digit, top = digits.images[row, ..., 0], random.randint(5)
        left, _, width, _ = cv2.boundingRect(np.uint8(digit > 127))
        ink = np.pad(digit[:, left : left + max(width, 1)], [(top, 4 - top), (0, 0)])
        starts = np.where(ink.max(axis=1) > 127, (ink > 127).argmax(axis=1), 2 * SIDE)
        left = max(0, np.max(edge - starts) - random.randint(0, 2))  # slid on until they touch
        place = canvas[:, left : left + ink.shape[1]]
        place[:] = np.maximum(place, ink)
        edge = np.where(canvas > 127, np.arange(1, 3 * SIDE + 1), -SIDE).max(axis=1)
    return cv2.resize(canvas, None, fx=3, fy=3), NO_DIGIT


KINDS = {_sign: 0.22, _letter: 0.07, _digit: 0.16, _printed: 0.14, _bracket: 0.1,
         _scribble: 0.02, _blotch: 0.12, _dot: 0.02, _touching: 0.15}  # fmt: skip
