"""Whether grey images stand on a plain background, and turning them onto the other one."""

from typing import Optional

import numpy as np

from resnet_core.data.parts import in_chunks

DARK, LIGHT = 110, 145  # a pixel is dark below the one, and light above the other
PLAIN_BORDER = 0.7  # this share of an image's border must have the background's shade
PLAIN_SET = 0.6  # and this share of a set's images
OPPOSITE = {"dark": "light", "light": "dark"}


def borders(images: np.ndarray) -> np.ndarray:
    grey = images[..., 0]
    return np.hstack([grey[:, 0], grey[:, -1], grey[..., 0], grey[..., -1]])


def has_background(images: np.ndarray, background: str) -> np.ndarray:
    """For each image, whether it is plainly something on a "dark" or on a "light" background."""
    if images.shape[3] > 1:
        return np.zeros(len(images), bool)
    border = borders(images)
    found = (border < DARK if background == "dark" else border > LIGHT).mean(axis=1) > PLAIN_BORDER
    contrast = images[found].mean(axis=(1, 2, 3)) - border[found].mean(axis=1)
    found[found] = contrast > 0 if background == "dark" else contrast < 0
    return found


def shared_background(*arrays: np.ndarray) -> Optional[str]:
    """The one that most images have and none contradicts, so that inverting can lose nothing."""
    chunks = [chunk for images in arrays for chunk in in_chunks(images)]
    for name, opposite in OPPOSITE.items():
        if not any(has_background(chunk, opposite).any() for chunk in chunks):
            count = sum(has_background(chunk, name).sum() for chunk in chunks)
            if count > PLAIN_SET * sum(map(len, chunks)):
                return name
    return None


def on_black(images: np.ndarray) -> np.ndarray:
    """Handwriting that was inverted, with its grey paper made black and its ink white."""
    paper = np.median(images, axis=(1, 2, 3), keepdims=True)
    ink = (images - paper * (paper < DARK)).clip(0)
    return (ink * (255 / ink.max(axis=(1, 2, 3), keepdims=True).clip(1))).round()
