"""Change a batch's images at random, in ways that keep their labels true."""

from typing import Callable, Dict, NamedTuple, Sequence, Tuple

import cv2
import numpy as np

from resnet_core.data.parts import Part
from resnet_core.data.spec import ImageSpec, Label


class Distortion(NamedTuple):
    warp: float  # turning, stretching and shifting; at 1, ink moves by about a pixel in 28
    bend: float  # a smooth random bending, on the same scale
    pens: float = 0  # the share of handwriting that gets another pen; with any, also `HABITS`


def distorted(
    batch: Part, spec: ImageSpec, how: Distortion, strength: float, random: np.random.RandomState
) -> np.ndarray:
    """Turned, stretched, shifted and bent. The sizes are those at which MNIST stays legible."""
    count, (height, width, _) = len(batch), spec.shape
    sides = np.float32([height, width])[:, None, None]
    grid = np.indices((height, width), np.float32)  # for each pixel, where it is read from
    affine = np.tensordot(random.randn(count, 2, 2) * 0.1, grid - (sides - 1) / 2, 1)
    shift = random.randn(count, 2, 1, 1) * sides / 28
    bend = _bumps(height) @ (random.randn(count, 2, 5, 5) * 0.8) @ _bumps(width).T * sides / 28
    sources = (grid + strength * (how.warp * (affine + shift) + how.bend * bend)).astype(np.float32)
    images = (batch.images[..., 0] if spec.shape[2] == 1 else batch.images).copy()
    has_pen = how.pens and spec.handwriting and spec.background == "dark"
    habits = {n: HABITS.get(x) for n, x in enumerate(spec.classes) if has_pen and spec.is_digits}
    for n, (rows, columns) in enumerate(sources):
        habit = habits.get(batch.labels[n])
        if habit and random.rand() < 0.5:
            images[n] = habit(images[n], random)
        if has_pen and random.rand() < how.pens:
            images[n] = _with_another_pen(images[n], random)
        images[n] = cv2.remap(
            images[n], columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
    return images.reshape(batch.images.shape)


def _bumps(length: int) -> np.ndarray:
    """Five overlapping bell curves along a side. Mixing them gives a smooth random bend."""
    places = (np.arange(length)[:, None] + 0.5) / length
    return np.exp(-(((places - np.linspace(0.09, 0.91, 5)) / 0.18) ** 2))


def _with_another_pen(image: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Cutting a blurred stroke at a higher or lower level makes it thinner or thicker."""
    blurred = cv2.GaussianBlur(image.astype(np.float32), (0, 0), len(image) / 40)
    level = random.uniform(0.2, 0.6) * blurred.max()
    return ((blurred - level) * 2.5 + 128).clip(0, 255) * (blurred > level / 3)


def with_upstroke(one: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """A 1 as MNIST hardly ever has it: led in from the lower left, and at times with a foot."""
    rows, columns = np.nonzero(one > 127)
    height = np.ptp(rows) + 1 if len(rows) else 0
    if height < 8 or len(rows) > 4.5 * height:  # it has more than a stem already
        return one
    top, foot = (
        np.array([columns[near].mean(), rows[near].mean()])
        for near in (rows <= rows.min() + 1, rows >= rows.max() - 1)
    )
    # Steeper than the bar of a 7, whichever way the stem leans.
    angle = np.arctan2(*(foot - top)) - random.uniform(0.3, 0.85)
    angle = max(angle, -1.05)
    start = top + random.uniform(0.25, 0.95) * height * np.array([np.sin(angle), np.cos(angle)])
    half = np.array([random.uniform(0.2, 0.45) * height, 0])
    lines = [(top, start), (foot - half, foot + half)][: 1 + (random.rand() < 0.25)]
    drawn = _with_lines(one, lines, width=0.85 * len(rows) / height)
    moved = np.nonzero(drawn > 127)[1].mean() - columns.mean()  # the mass stays where it was
    return np.roll(drawn, -int(round(moved)), axis=1)


def with_crossbar(seven: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """A 7 with a bar through its stem, unless it has one."""
    rows = np.flatnonzero(seven.max(axis=1) > 127)
    widths = (seven[rows] > 127).sum(axis=1)[len(rows) * 2 // 5 :]
    if len(rows) < 8 or widths.max() > 0.3 * len(rows):
        return seven
    row = rows[int(random.uniform(0.45, 0.65) * len(rows))]
    middle = np.array([np.flatnonzero(seven[row] > 127).mean(), row])
    along = np.array([1, random.uniform(-0.25, 0.1)]) * len(rows)
    left, right = random.uniform(0.12, 0.35, 2)
    return _with_lines(
        seven, [(middle - left * along, middle + right * along)], 0.8 * np.median(widths)
    )


def _with_lines(
    image: np.ndarray, lines: Sequence[Tuple[np.ndarray, np.ndarray]], width: float
) -> np.ndarray:
    """Drawn four times as large and then shrunk, so that their edges are as soft as MNIST's."""
    fine = np.zeros(np.multiply(image.shape, 4), np.uint8)
    for line in lines:
        ends = [tuple(int(value) for value in 4 * point + 2) for point in line]
        cv2.line(fine, *ends, 255, int(np.clip(4 * width, 5, 11)))
    return np.maximum(image, cv2.resize(fine, image.shape[::-1], interpolation=cv2.INTER_AREA))


# Half of these digits are given the form that much of the world writes, and MNIST's writers don't.
HABITS: Dict[Label, Callable[[np.ndarray, np.random.RandomState], np.ndarray]] = {
    1: with_upstroke,
    7: with_crossbar,
}


def shifted(
    images: np.ndarray, mirror: bool, strength: float, random: np.random.RandomState
) -> np.ndarray:
    """Shift each by up to a sixteenth of its size, and mirror half of them if that is asked for."""
    count, height, width, _ = images.shape
    reach = round(strength * max(1, min(height, width) // 16))
    padded = np.pad(images, [(0, 0), (reach, reach), (reach, reach), (0, 0)], "edge")
    corners = random.randint(0, 2 * reach + 1, (count, 2))
    steps = random.choice([1, -1] if mirror else [1], count)
    return np.stack(
        [
            image[top : top + height, left : left + width][:, ::step]
            for image, (top, left), step in zip(padded, corners, steps)
        ]
    )
