"""Read the rows of digits in a picture."""

from typing import TYPE_CHECKING, List, Optional, Tuple

import numpy as np

from resnet_core.data import preparing
from resnet_core.data.spec import ImageSpec
from resnet_core.handwriting import digits
from resnet_core.models.predictions import NOTHING, Reading
from resnet_core.networks.sessions import softmax
from resnet_core.pictures import resizing

if TYPE_CHECKING:
    from resnet_core.models.model import Model


def reads_rows(spec: ImageSpec) -> bool:
    """Whether a picture may hold several symbols. Not so if the strokes of one may lie apart."""
    are_letters = spec.handwriting and all(len(str(name)) == 1 for name in spec.classes)
    return spec.is_digits or (are_letters and not spec.all_strokes)


def find_readings(model: "Model", pixels: np.ndarray) -> Tuple[List[Reading], Optional[str]]:
    if pixels.shape[:2] == model.spec.shape[:2]:
        image = preparing.network_input([pixels], model.spec)[0][0]
        return (
            ([Reading(image, (0, 0, *pixels.shape[1::-1]))], None)
            if np.ptp(image)
            else ([], NOTHING)
        )

    def confidence(strokes: List[np.ndarray]) -> np.ndarray:
        images = np.stack([preparing.drawn(one, model.spec) for one in strokes])
        return softmax(model.classifier.logits(images, model.weights)).max(axis=1)

    readings = []
    for digit in digits.find(resizing.in_grey(pixels), confidence):
        image = preparing.drawn(digit.symbol.strokes, model.spec)
        box = np.clip(digit.symbol.box, 0, pixels.shape[1::-1] * 2)
        readings.append(Reading(image, box, digit.row, digit.doubtful))
    return readings, None if readings else NOTHING
