"""The spec that loses nothing of a set: its colour, its pixel scale and, if small, its size."""

from collections import Counter
from dataclasses import replace
from typing import List, Optional, Sequence, Tuple

import numpy as np

from resnet_core import parallel
from resnet_core.data import background, pixel_scale, preparing
from resnet_core.data.parts import PictureFile, RawPart
from resnet_core.data.spec import BYTES, DIGITS, MNIST_SPEC, ImageSpec, Label, Scale
from resnet_core.errors import BadInput
from resnet_core.pictures import decoding

DEFAULT_SIZE = 32  # a side of a photo, unless all are small and alike already
SMALL = 96 * 96  # pixels
ALIKE = 0.8  # so many of a set's pictures must have one size for it to be kept
SAMPLE = 60  # images that are looked at


def infer_spec(
    parts: Sequence[RawPart],
    classes: Tuple[Label, ...],
    size: Optional[int] = None,
    handwriting: bool = False,
    large_size: int = DEFAULT_SIZE,
) -> ImageSpec:
    """The background of photos is left open: only all of them together can tell it."""
    sample, is_array = _sample(parts[0]), isinstance(parts[0].images, np.ndarray)
    (height, width), count = Counter(image.shape[:2] for image in sample).most_common(1)[0]
    is_small = count > ALIKE * len(sample) and height * width <= SMALL
    sides = (height, width) if (is_small or is_array) and not size else (size or large_size,) * 2
    if handwriting:
        spec = replace(MNIST_SPEC, classes=classes)
        if size:
            spec = replace(spec, shape=(*sides, 1))
        elif is_small and _are_light_on_dark(sample, sides):  # such as USPS: ready as it is
            spec = replace(spec, shape=(*sides, 1), as_is=True)
    else:
        channels = (
            sample[0].shape[2] if is_array else 3 if any(map(preparing.has_colour, sample)) else 1
        )
        scale = _scale_of(parts, is_deep=any(image.dtype == np.uint16 for image in sample))
        spec = ImageSpec((*sides, channels), classes, None, handwriting=False, scale=scale)
    if spec.shape == MNIST_SPEC.shape and set(classes) <= set(DIGITS):
        return replace(spec, classes=DIGITS)  # the article's network fits
    return spec


def _are_light_on_dark(sample: List[np.ndarray], sides: Sequence[int]) -> bool:
    images = np.stack([x[..., :1] for x in sample if x.shape[:2] == tuple(sides)])
    images = preparing.array_bytes(images, "", MNIST_SPEC)
    return bool(background.has_background(images, "dark").mean() > background.PLAIN_SET)


def _sample(part: RawPart) -> List[np.ndarray]:
    images = part.sample(SAMPLE).images
    if isinstance(images, np.ndarray):
        return list(images)
    found = [pixels for pixels in parallel.in_parallel(_decoded, images) if pixels is not None]
    if not found:
        decoding.decode(decoding.content_of(*images[0]), images[0].name, DEFAULT_SIZE)  # raises
    return found


def _decoded(file: PictureFile) -> Optional[np.ndarray]:
    try:
        return decoding.decode(decoding.content_of(*file), file.name, enough=256).pixels
    except BadInput:  # it is named when the whole set is read
        return None


def _scale_of(parts: Sequence[RawPart], is_deep: bool) -> Scale:
    arrays = [part.images for part in parts if isinstance(part.images, np.ndarray)]
    if arrays:
        return pixel_scale.scale_of(min(x.min() for x in arrays), max(x.max() for x in arrays))
    if not is_deep:
        return BYTES

    def brightest(file: PictureFile) -> int:
        pixels = _decoded(file)
        return 0 if pixels is None else int(pixels.max())

    files = [file for part in parts for file in part.images]
    return pixel_scale.scale_of(0, max(256, *parallel.in_parallel(brightest, files)))
