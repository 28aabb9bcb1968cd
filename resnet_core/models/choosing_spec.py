"""The spec for a new data set. Whether it is digits in ink is asked of a model that reads them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Optional, Sequence

import numpy as np

from resnet_core.data import labels, preparing
from resnet_core.data.infer_spec import DEFAULT_SIZE, SAMPLE, infer_spec
from resnet_core.data.parts import RawPart
from resnet_core.data.readers import finding
from resnet_core.data.spec import DIGITS, ImageSpec
from resnet_core.errors import BadInput
from resnet_core.words import size_of

if TYPE_CHECKING:
    from resnet_core.models.model import Model


def choose_spec(
    parts: Sequence[RawPart],
    size: Optional[int] = None,
    images: Optional[str] = None,
    start: Optional["Model"] = None,
    large_size: int = DEFAULT_SIZE,
) -> ImageSpec:
    """The training part comes first. A model to `start` from fixes the shape."""
    from resnet_core.models.model import shipped_model

    train, classes = parts[0], labels.classes_of(parts[0])
    is_known = False
    if start:
        if size and (size, size) != start.spec.shape[:2]:
            raise BadInput(
                f"The model reads images of {size_of(start.spec.shape)}. Leave --size out."
            )
        if images == "handwriting" and start.spec.shape[2] > 1:
            raise BadInput("The model reads colour, and handwriting has none. Leave --images out.")
        is_known = None not in labels.matches(labels.labels_of(train).texts, start.classes)
        is_same_kind = images in (None, "handwriting" if start.spec.handwriting else "photos")
        if is_known and is_same_kind and (images or _reads(start, train)):
            return start.spec
    handwriting = images == "handwriting"
    if not (images or size) and set(classes) <= set(DIGITS):
        handwriting = (not start or start.spec.shape[2] == 1) and _reads(shipped_model(), train)
    spec = infer_spec(parts, classes, size, handwriting, large_size)
    if not start:
        return spec
    as_is = spec.as_is and spec.shape == start.spec.shape
    return replace(
        spec, shape=start.spec.shape, classes=start.classes if is_known else classes, as_is=as_is
    )


def spec_of_data(data: finding.DataSource, size: Optional[int]) -> ImageSpec:
    """The spec that training on a set would have."""
    with finding.opened(data) as parts:
        return choose_spec([parts.get("train", parts[finding.scored_name(parts)])()], size)


def _reads(model: "Model", part: RawPart) -> bool:
    sample = part.sample(SAMPLE)
    try:
        seen = preparing.labelled_part(sample, model.spec, preparing.prepare(sample, model.spec))
    except BadInput:  # such as pixels on a scale that the model can't take
        return False
    answers = model.classifier.logits(seen.images, model.weights).argmax(axis=1)
    return is_halfway(float(np.mean(answers == seen.labels)), seen.labels)


def is_halfway(accuracy: float, labels: np.ndarray) -> bool:
    """From chance to perfect. A model that gets so far knows the task already."""
    chance = np.bincount(labels).max() / len(labels)
    return bool(accuracy > (chance + 1) / 2)
