"""Check the numbers that a file or an array holds, and give them the shape of images or labels."""

import re
from typing import Optional

import numpy as np

from resnet_core.data.parts import CHUNK, RawLabels, RawPart
from resnet_core.data.pixel_scale import OVERSHOOT
from resnet_core.data.readers.common import MAX_SIDE, Where, require_size
from resnet_core.errors import BadInput
from resnet_core.words import shape_of

SCALES = "pixels must run from 0 to 255, from 0 to 1, or from -1 to 1"
FLOAT = re.compile(r"-?\d+[.,]\d+(e[-+]?\d+)?|-?\d+", re.I)
MISSING = ("", "n/a", "#n/a", "na", "nan", "null", "none", "?", "-")  # as labels among numbers


def raw_part(images: np.ndarray, labels: Optional[np.ndarray], source: object) -> RawPart:
    """From arrays as they were saved, or as a program holds them."""

    def where(row: int) -> str:
        return f"{source}, row {row + 1}"

    if images.dtype.kind not in "buif" or not images.ndim:
        raise BadInput(f"{source} holds {images.dtype.name} values. Give pixels as numbers.")
    require_size(images.shape, source)
    images = as_images(to_pixels(images, where), source)
    return RawPart(
        str(source),
        images,
        None if labels is None else to_labels(labels, len(images), source, where),
    )


def to_pixels(values: np.ndarray, where: Where) -> np.ndarray:
    """The same numbers, as bytes if they fit. Their scale is a model's to decide."""
    if values.dtype in (np.uint8, np.uint16):
        return values
    are_bytes = True
    for start in range(0, len(values), CHUNK):
        chunk = values[start : start + CHUNK]
        chunk = chunk.reshape(len(chunk), -1)
        with np.errstate(invalid="ignore"):
            low, high = chunk.min(axis=1), chunk.max(axis=1)
            lowest = np.where(high > 1 + OVERSHOOT, 0, -1) - OVERSHOOT
            for row in np.flatnonzero(~((low >= lowest) & (high < 255.5))):
                column = np.argmin((chunk[row] >= lowest[row]) & (chunk[row] < 255.5))
                found = f"{float(chunk[row, column]):g}".replace("nan", "missing")
                raise BadInput(f"{where(start + row)}: pixel {column} is {found}; {SCALES}.")
        # Floats up to 1 stay floats even if they are all 0 or 1, as that tells their scale.
        is_whole = chunk.dtype.kind != "f" or (1 not in high and (chunk == chunk.round()).all())
        are_bytes = are_bytes and low.min() >= 0 and is_whole
    return values.astype(np.uint8 if are_bytes else np.float32, copy=False)


def side_of(pixels: int) -> int:
    """The side of a square image, grey or colour, that has so many values; or 0."""
    sides = [round((pixels / channels) ** 0.5) for channels in (1, 3)]
    return next((n for n, c in zip(sides, (1, 3)) if n > 1 and n * n * c == pixels), 0)


def as_images(array: np.ndarray, source: object) -> np.ndarray:
    """Images that are flat, or have their channel axis anywhere or nowhere, in a part's shape."""
    count, *sizes = array.shape
    if len(sizes) == 3 and sizes[2] not in (1, 3) and sizes[0] in (1, 3):  # PyTorch's order
        array = array.transpose(0, 2, 3, 1)
    elif sizes and max(sizes) == np.prod(sizes) and side_of(max(sizes)):
        array = _unflattened(array.reshape(count, -1))
    elif len(sizes) == 2:
        array = array[..., None]
    if array.ndim != 4 or array.shape[3] not in (1, 3) or max(array.shape[1:]) > MAX_SIDE:
        raise BadInput(
            f"{source} has images of size {shape_of(sizes) or 1}. They must be grey or RGB, at "
            f"most {MAX_SIDE:,} pixels a side, and square if they are flat."
        )
    return np.ascontiguousarray(array)


def _unflattened(rows: np.ndarray) -> np.ndarray:
    """Colours lie pixel by pixel or plane by plane. The right reading gives smoother images."""
    count, side = len(rows), side_of(rows.shape[1])
    readings = [
        rows.reshape(count, side, side, -1),
        rows.reshape(count, -1, side, side).transpose(0, 2, 3, 1),
    ]

    def roughness(images: np.ndarray) -> float:
        return sum(np.abs(np.diff(np.float32(images[:200]), axis=axis)).mean() for axis in (1, 2))

    return min(readings, key=roughness)


def to_labels(values: np.ndarray, count: int, source: object, where: Where) -> RawLabels:
    """The labels of `count` images. They may be numbers, names or one-hot."""
    if values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind in "buif":
        one_hot = ((values == 1).sum(axis=1) == 1) & ((values != 0).sum(axis=1) == 1)
        if not one_hot.all():
            raise BadInput(f"{where(one_hot.argmin())}: a one-hot label needs one 1 among 0s.")
        values = values.argmax(axis=1)
    if values.shape not in ((count,), (count, 1)):
        found = " x ".join(f"{size:,}" for size in values.shape)
        raise BadInput(f"{source} has {found} labels for {count:,} images; they must agree.")
    kind = values.dtype.kind
    if kind == "S":
        values = np.char.decode(values, errors="backslashreplace")
    values = values.astype({"b": int, "O": str}.get(kind, values.dtype))
    distinct, rows = np.unique(values.ravel(), return_inverse=True)
    texts = [str(value).strip() for value in distinct]
    words = [text for text in texts if not FLOAT.fullmatch(text)]
    if "" in words or (
        words and len(words) < len(texts) and {*map(str.lower, words)} <= {*MISSING}
    ):
        word = min(words, key=len)
        found = f"{word!r}, among numbers" if word not in ("", "nan") else "missing"
        raise BadInput(f"{where(np.argmax(rows == texts.index(word)))}: the label is {found}.")
    if not words:  # a program that holds its labels as floats writes 7 as 7.0
        numbers = [float(text.replace(",", ".")) for text in texts]
        if len(set(numbers)) == len(set(texts)) and all(number % 1 == 0 for number in numbers):
            texts = [text if text.isdigit() else str(int(n)) for text, n in zip(texts, numbers)]
    return RawLabels(texts, rows)
