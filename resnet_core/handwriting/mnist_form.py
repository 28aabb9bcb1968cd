"""Give a symbol MNIST's form: light on black, 20 pixels long, centred by its mass in 28 x 28."""

import cv2
import numpy as np

from resnet_core.handwriting import shapes
from resnet_core.pictures import resizing

SIDE, MARGIN = 28, 4
THINNEST, THICKEST = 0.11, 0.22  # MNIST's usual stroke widths, as shares of the digit's size
FINE = 100  # pixels along the symbol, while its strokes are made thicker or thinner
# An image of the right size is left as it is unless its ink is this far from the usual place, or
# this much shorter or longer, as shares of its side. All of MNIST and EMNIST lie within that.
OFF_CENTRE, SHORTEST, LONGEST = 0.15, 0.34, 0.93
BLACK, FAINT, SOLID = 16, 64, 160  # grey levels
HAIRLINE = 0.3  # nor if less of its ink than this is solid


def in_mnist_form(strokes: np.ndarray) -> np.ndarray:
    length, width = max(strokes.shape), shapes.thickness(strokes)
    padded = shapes.framed(strokes, length // 8 + 1) * np.uint8(255)
    fine = resizing.scaled(padded, FINE / length)
    if width < THINNEST:
        fine = np.uint8(255) * (fine > 40)  # a hairline has shrunk to a faint one
    grow = round(float(np.clip(width, THINNEST, THICKEST) - width) * FINE / 2)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(grow) + 1,) * 2)
    changed = cv2.dilate(fine, pen) if grow > 0 else cv2.erode(fine, pen)
    fine = changed if changed.max() > 127 else fine
    left, top, columns, rows = cv2.boundingRect(fine)
    fine = shapes.framed(fine[top : top + rows, left : left + columns], 1)
    small = resizing.scaled(fine, (SIDE - 2 * MARGIN) / max(fine.shape))
    shift = np.round(SIDE / 2 - _centre(small))
    image = cv2.warpAffine(small, np.float32([[1, 0, shift[0]], [0, 1, shift[1]]]), (SIDE, SIDE))
    return cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX)


def are_misplaced(images: np.ndarray) -> np.ndarray:
    """For each grey image, whether it is a symbol on clean black, but not placed as MNIST's are."""
    is_ink, lengths, offsets = images > FAINT, [], []
    for axis in (1, 2):
        ink = is_ink.sum(axis=axis, dtype=np.int16)  # in each column, or in each row
        side, is_inked = ink.shape[1], ink > 0
        lengths.append(1 - (is_inked.argmax(axis=1) + is_inked[:, ::-1].argmax(axis=1)) / side)
        offsets.append(np.abs(ink @ np.arange(side) / ink.sum(axis=1).clip(1) / side - 0.5))
    length = np.maximum(*lengths)
    found = (np.maximum(*offsets) > OFF_CENTRE) | (length < SHORTEST) | (length > LONGEST)
    found |= (images > SOLID).sum(axis=(1, 2)) < HAIRLINE * ink.sum(axis=1)
    found &= ink.any(axis=1)
    found[found] = (images[found] < BLACK).mean(axis=(1, 2)) > 0.5
    return found


def _centre(image: np.ndarray) -> np.ndarray:
    """The centre of mass, as column and row."""
    moments = cv2.moments(image)
    return np.array([moments["m10"], moments["m01"]]) / (moments["m00"] or 1)
