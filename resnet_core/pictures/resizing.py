"""Scale and crop pixels of height x width x channels."""

from typing import Sequence

import cv2
import numpy as np

THUMBNAIL = 480, 240  # width and height, for a page of digits


def scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    return resized(pixels, [max(1, int(round(side * scale))) for side in pixels.shape[:2]])


def resized(pixels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    how = cv2.INTER_AREA if shape[0] < len(pixels) else cv2.INTER_LINEAR
    return cv2.resize(pixels, (shape[1], shape[0]), interpolation=how)


def cropped(pixels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The largest middle part that has the proportions of `shape`, scaled to that shape."""
    height, width, channels = pixels.shape
    if (height, width) != tuple(shape[:2]):
        scale = min(height / shape[0], width / shape[1])
        rows, columns = (max(1, int(round(side * scale))) for side in shape[:2])
        top, left = (height - rows) // 2, (width - columns) // 2
        pixels = resized(pixels[top : top + rows, left : left + columns], shape)
    if channels != shape[2]:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if channels == 3 else cv2.COLOR_GRAY2RGB)
    return pixels.reshape(shape)


def in_grey(pixels: np.ndarray) -> np.ndarray:
    """Height x width, with no axis for the channels."""
    return cropped(pixels, (*pixels.shape[:2], 1))[..., 0]


def thumbnail(pixels: np.ndarray, boxes: Sequence[Sequence[float]] = ()) -> np.ndarray:
    """A small copy in colour, with a red line round each box."""
    scale = min(THUMBNAIL[0] / pixels.shape[1], THUMBNAIL[1] / len(pixels)) / (
        1 if len(boxes) > 1 else 2
    )
    small = np.atleast_3d(scaled(pixels, scale))
    small = cropped(small, (*small.shape[:2], 3)).copy()
    for box in boxes:
        left, top, right, bottom = (int(side * scale) for side in box)
        cv2.rectangle(small, (left, top), (right, bottom), (255, 0, 0))
    return small
