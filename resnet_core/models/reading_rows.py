"""Read the rows of digits in a picture, with a model that can tell what is no digit."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Dict, List, Optional, Tuple

import numpy as np

from resnet_core.data import datasets, preparing
from resnet_core.data.spec import MNIST_SPEC, ImageSpec
from resnet_core.handwriting import rows
from resnet_core.handwriting.shapes import MOST_MARKS, TooManyMarks
from resnet_core.models.predictions import NOTHING, Reading
from resnet_core.networks.sessions import softmax
from resnet_core.pictures import resizing
from resnet_core.training import marks

if TYPE_CHECKING:
    from resnet_core.models.model import Model

TOO_MANY = f"over {MOST_MARKS:,} marks, which is too many: crop the picture"
TRIAL_IMAGES = 100
MOSTLY = 0.8


def reads_rows(spec: ImageSpec) -> bool:
    """Whether a picture may hold several symbols. Not so if the strokes of one may lie apart."""
    are_letters = spec.handwriting and all(len(str(name)) == 1 for name in spec.classes)
    return spec.is_digits or (are_letters and not spec.all_strokes)


def _probabilities(model: "Model", images: np.ndarray) -> np.ndarray:
    return softmax(model.classifier.logits(images, model.weights))


def knows_marks(model: "Model") -> bool:
    if model.origin.is_shipped or not (model.spec.is_digits and model.spec.fits_the_article):
        return model.origin.is_shipped
    made = marks.marks_among(datasets.mnist().validation, TRIAL_IMAGES, np.random.RandomState(0))
    confidences = _probabilities(model, made.images[made.labels == marks.NO_DIGIT]).max(axis=1)
    return bool(np.mean(confidences < rows.UNSURE) > MOSTLY and _reads_mnist(model))


def _reads_mnist(model: "Model") -> bool:
    part = datasets.mnist().validation[:TRIAL_IMAGES]
    found = _probabilities(model, preparing.network_input(part.images, model.spec)[0])
    is_right = np.array(model.classes)[found.argmax(axis=1)] == part.labels
    return bool(np.mean(is_right & (found.max(axis=1) > rows.UNSURE)) > MOSTLY)


@lru_cache(maxsize=1)
def judge_for(model: "Model") -> Optional["Model"]:
    """The model itself if it knows marks; or else the shipped one, if both read the same digits."""
    from resnet_core.models.model import shipped_model

    if knows_marks(model):
        return model
    return shipped_model() if model.spec.is_digits and _reads_mnist(model) else None


def find_readings(model: "Model", pixels: np.ndarray) -> Tuple[List[Reading], Optional[str]]:
    """A picture's marks, or why it has none."""
    spec, judge, whole = model.spec, judge_for(model), pixels.shape[1::-1]
    if pixels.shape[:2] == spec.shape[:2]:
        images = preparing.network_input([pixels], spec)[0]
        is_digit = (
            not judge
            or _probabilities(judge, preparing.network_input(images, MNIST_SPEC)[0]).max()
            > rows.UNSURE
        )
        found = is_digit and np.ptp(images)
        return ([Reading(images[0], (0, 0, *whole))], None) if found else ([], NOTHING)

    judged: Dict[int, Reading] = {}  # by the identity of their strokes

    def confidences(strokes: List[np.ndarray]) -> np.ndarray:
        assert judge
        images = np.stack([preparing.drawn(one, judge.spec) for one in strokes])
        found = _probabilities(judge, images)
        for one, image, probabilities in zip(strokes, images, found) if judge is model else ():
            judged[id(one)] = Reading(image, probabilities=probabilities)
        return found.max(axis=1)

    try:
        symbols = rows.read_rows(
            resizing.in_grey(pixels), spec.least_side, confidences if judge else None
        )
    except TooManyMarks:
        return [], TOO_MANY
    readings = []
    for strokes, box, line, sign, doubtful in symbols:
        reading = judged.get(id(strokes)) or Reading(preparing.drawn(strokes, spec))
        box = np.clip(box, 0, whole * 2)
        readings.append(replace(reading, box=box, line=line, doubtful=doubtful, sign=sign))
    return readings, None if readings else NOTHING
