"""Which numbers stand for black and for white, and bringing pixels from there to bytes."""

import numpy as np

from resnet_core.data.spec import BYTES, ImageSpec, Scale
from resnet_core.errors import BadInput

UNIT: Scale = (0, 1)
SIGNED: Scale = (-1, 1)
USUAL = (BYTES, UNIT, SIGNED)
OVERSHOOT = 0.25  # resampling goes a little beyond a scale's ends
DIM = 32  # a set with no pixel above this has a scale of its own, such as 0 to 16
DEPTHS = (8, 10, 12, 14, 16)  # the bits that cameras and scanners use of 16
FULL_INK = 0.78  # of white; fainter handwriting is stretched. MNIST's faintest digit has 0.99


def scale_of(low: float, high: float) -> Scale:
    """For a set of images whose pixels run from `low` to `high`."""
    if high <= 1 + OVERSHOOT:
        return SIGNED if low < -OVERSHOOT else UNIT
    if high <= DIM:
        return 0, float(high)
    return 0, next(2**bits - 1 for bits in DEPTHS if high < 2**bits)


def to_bytes(images: np.ndarray, spec: ImageSpec, source: str) -> np.ndarray:
    """Each image is judged by itself, so none depends on the others in the array."""
    if images.dtype == np.uint8 and spec.scale == BYTES and not spec.handwriting:
        return images
    rows = images.reshape(len(images), -1)
    low, high = rows.min(axis=1).astype(float), rows.max(axis=1).astype(float)
    if spec.handwriting and spec.scale == BYTES:  # only its shape counts, so any scale will do
        black = np.where(low < -OVERSHOOT, -1, 0)
        white = np.where((high > 0) & (high <= DIM), high, np.maximum(high, 255))
        white[(high >= FULL_INK) & (high <= 1 + OVERSHOOT)] = 1
    else:
        black, white = _models_scale(rows, low, high, spec.scale or BYTES, source).T
    if images.dtype == np.uint8 and (white == 255).all():
        return images
    factor = (255 / (white - black)).astype(np.float32)
    values = (rows.astype(np.float32) - np.float32(black)[:, None]) * factor[:, None]
    return values.round().clip(0, 255).astype(np.uint8).reshape(images.shape)


def with_full_ink(images: np.ndarray) -> None:
    """Stretch faint handwriting, in place."""
    high = images.max(axis=(1, 2, 3), keepdims=True)
    faint = np.flatnonzero((high > 0) & (high < FULL_INK * 255))
    images[faint] = (images[faint] * (255 / high[faint])).round()


def _models_scale(
    rows: np.ndarray, low: np.ndarray, high: np.ndarray, scale: Scale, source: str
) -> np.ndarray:
    """The model's scale for each image, unless it can't be on that and is on another usual one."""
    is_fractions = (high <= 1 + OVERSHOOT) & (rows.dtype.kind == "f")
    chosen = np.full((len(rows), 2), np.nan)
    for black, white in (scale, *USUAL) if scale in USUAL else (scale,):
        fits = (low >= black - OVERSHOOT) & (high <= white + (OVERSHOOT if white == 1 else 0.5))
        fits &= ~is_fractions if (black, white) == BYTES else True
        chosen[fits & np.isnan(chosen[:, 0])] = black, white
    for row in np.flatnonzero(np.isnan(chosen[:, 0])):
        raise BadInput(
            f"{source} has an image with pixels from {low[row]:g} to {high[row]:g}, but the model "
            f"was trained on {scale[0]:g} to {scale[1]:g}. Bring it to that scale."
        )
    return chosen
