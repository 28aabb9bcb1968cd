"""Small data sets, drawn as the tests need them."""

from functools import partial

import cv2
import numpy as np

from resnet_core.data import datasets
from resnet_core.models.choosing_spec import choose_spec

COLOURS = [(255, 0, 0), (0, 0, 255), (0, 255, 0)]
STROKES = {
    "一": [(10, 32, 54, 32)],
    "二": [(17, 21, 47, 21), (10, 44, 54, 44)],
    "八": [(25, 12, 9, 52), (39, 12, 55, 52)],
    "十": [(10, 32, 54, 32), (32, 10, 32, 54)],
}


def load(path, **flags):
    return datasets.load_dataset(path, partial(choose_spec, **flags))


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, np.atleast_3d(pixels)[..., ::-1])[1].tobytes())


def noise(seed, size=(12, 12)):
    """A picture that tells nothing."""
    coarse = np.random.RandomState(seed).randint(60, 200, (4, 4, 3)).astype(np.uint8)
    return cv2.resize(coarse, size)


def ball(seed, kind, size=(12, 12)):
    centre = size[0] // 2, size[1] // 2
    return cv2.circle(noise(seed, size), centre, min(size) // 3, COLOURS[kind], -1)


def balls(
    folder, pattern="{name}/{n}.png", names=("red", "blue"), numbers=range(15), size=(12, 12)
):
    for kind, name in enumerate(names):
        for n in numbers:
            save(folder / pattern.format(name=name, n=n), ball(3 * n + kind, kind, size))
    return folder


def penned(seed, sign, colour=(0, 0, 0)):
    paper, random = np.full((64, 64, 3), 255, np.uint8), np.random.RandomState(seed)
    for line in STROKES[sign]:
        ends = (np.reshape(line, (2, 2)) + random.randint(-3, 4, (2, 2))).tolist()
        cv2.line(paper, *map(tuple, ends), colour, 3, cv2.LINE_AA)
    return paper
