"""The class of each picture, array or row of a data set; or the digits that are written in it."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, List, Sequence, Tuple

import numpy as np

from resnet_core import parallel
from resnet_core.data import preparing
from resnet_core.data.parts import RawPart, in_chunks
from resnet_core.data.readers import archives, finding, folders, values
from resnet_core.data.spec import ImageSpec
from resnet_core.errors import BadInput
from resnet_core.models import reading_rows
from resnet_core.models.predictions import Prediction, Reading
from resnet_core.networks import blame
from resnet_core.networks.sessions import softmax
from resnet_core.pictures import decoding, resizing
from resnet_core.pictures.decoding import Picture
from resnet_core.words import shape_of, size_of

if TYPE_CHECKING:
    from resnet_core.models.model import Model

ARRAY = "The array"
MOST_THUMBNAILS = 200  # a sheet shows no more
logger = logging.getLogger(__name__)


def predict(model: "Model", source: Any) -> Any:
    if not _is_one_picture(source, model.spec):
        sources = source if isinstance(source, (list, tuple)) else [source]
        return predict_all(model, expanded(sources, model.spec))
    return _classified(model, [_look_at(model, source)])[0]


def only_image(model: "Model", picture: Any) -> np.ndarray:
    """What the network gets of one picture; of several digits, the first."""
    readings = _look_at(model, picture).readings
    if not readings:
        raise BadInput("The picture has no digit, so the network gets nothing to look at.")
    return readings[0].image


def expanded(sources: Sequence[Any], spec: ImageSpec) -> List[Any]:
    """A folder becomes its pictures, and an array of images each of them."""
    found: List[Any] = []
    for source in sources:
        if isinstance(source, (str, os.PathLike)) and os.path.isdir(source):
            found += sorted(folders.scan(Path(source)).all_pictures, key=folders.in_order) or [
                source
            ]
        elif isinstance(source, np.ndarray) and not _is_one_picture(source, spec):
            found += list(source)
        else:
            found.append(source)
    return found


@blame.running()
def predict_all(
    model: "Model", sources: Sequence[Any], with_thumbnails: bool = False
) -> List[Prediction]:
    """Pictures and data sets. A fault is logged, and gets a prediction with its `error`."""

    def look(item: Tuple[int, Any]) -> List[Prediction]:
        number, source = item
        try:
            if _is_one_picture(source, model.spec):
                return [_look_at(model, source, with_thumbnails and number < MOST_THUMBNAILS)]
            return _rows(model, Path(source))
        except BadInput as error:
            logger.error("%s", error)
            name = _name_of(source)
            return [Prediction(name, model.classes, error=str(error), is_unreadable=True)]

    found = parallel.in_parallel(look, enumerate(sources), model.threads)
    return _classified(model, [prediction for some in found for prediction in some])


def predict_rows(model: "Model", data: Path) -> List[Prediction]:
    return _classified(model, _rows(model, data))


def of_models_size(images: np.ndarray, spec: ImageSpec) -> RawPart:
    """One image or several that a program holds: flat or not, with the channels first or last."""
    array, shapes = np.asarray(images), _shapes_of(spec)
    array = array[None] if array.shape in shapes else array
    if array.shape[1:] not in shapes:
        raise BadInput(
            f"{ARRAY} is {shape_of(array.shape)}, but the model reads {size_of(spec.shape)} "
            "images. `predict` takes any size."
        )
    is_square_colour = spec.shape[2] > 1 and spec.shape[0] == spec.shape[1]  # it may lie in planes
    if spec.shape[2] == 1 or (array.ndim == 2 and not is_square_colour):
        array = array.reshape(-1, *spec.shape)
    return values.raw_part(array, None, ARRAY)


def _shapes_of(spec: ImageSpec) -> List[Tuple[int, ...]]:
    height, width, channels = spec.shape
    grey = [(height, width), (1, spec.pixels), (spec.pixels, 1)] if channels == 1 else []
    return [(spec.pixels,), spec.shape, (channels, height, width), *grey]


def _is_one_picture(source: Any, spec: ImageSpec) -> bool:
    if isinstance(source, np.ndarray):
        is_picture = source.ndim == 2 or (source.ndim == 3 and source.shape[2] in (1, 3, 4))
        is_several = source.shape[1:] in _shapes_of(spec) or (source.ndim > 2 and not is_picture)
        return source.shape in _shapes_of(spec) or not is_several
    if isinstance(source, (str, os.PathLike)):  # a picture may have any name, if it is no data set
        path = Path(source)
        is_data = path.is_dir() or archives.is_archive(path)
        return folders.is_picture(path) or not (
            is_data or any(x.claims(path) for x in finding.READERS)
        )
    return not isinstance(source, (list, tuple))


def _name_of(source: Any) -> str:
    return os.fspath(source) if isinstance(source, (str, os.PathLike)) else "the image"


def _picture_of(source: Any, spec: ImageSpec) -> Picture:
    name = _name_of(source)
    if isinstance(source, np.ndarray):
        if source.shape in _shapes_of(spec):
            images = np.asarray(of_models_size(source, spec).images)
        elif source.ndim in (2, 3) and source.size and source.dtype.kind in "buif":
            images = values.to_pixels(np.atleast_3d(source)[None], lambda _: ARRAY)
        else:
            raise BadInput(
                f"{ARRAY} is {shape_of(source.shape)} {source.dtype.name}, and no image."
            )
        pixels = preparing.array_bytes(images, ARRAY, spec)[0]
        if pixels.shape[2] == 4:
            pixels = decoding.on_paper(pixels[..., [2, 1, 0, 3]])[..., ::-1]
        return Picture(np.ascontiguousarray(pixels))
    if isinstance(source, (str, os.PathLike)):
        return preparing.picture_bytes(decoding.content_of(name, name), name, spec)
    if not hasattr(source, "getpixel"):
        raise BadInput(f"Give a path, a PIL image or a NumPy array, not {type(source).__name__}.")
    return preparing.picture_bytes(decoding.encode(source), name, spec)


def _look_at(model: "Model", source: Any, with_thumbnail: bool = False) -> Prediction:
    """A picture's readings, which are yet to be classified."""
    spec, (pixels, shrunk) = model.spec, _picture_of(source, model.spec)
    prediction = Prediction(_name_of(source), model.classes)
    if reading_rows.reads_rows(spec):
        prediction.is_handwriting = True
        prediction.readings, prediction.error = reading_rows.find_readings(model, pixels)
    else:
        images, changes = preparing.network_input([pixels], spec)
        if preparing.INVERTED in changes[0]:
            logger.warning("%s was inverted, to have the model's background.", prediction.source)
        prediction.readings = [Reading(images[0], (0, 0, *pixels.shape[1::-1]))]
    if with_thumbnail:
        boxes = [reading.box for reading in prediction.readings if prediction.is_handwriting]
        prediction.thumbnail = resizing.thumbnail(pixels, boxes)
    for reading in prediction.readings:  # in the file's own pixels
        reading.box = [int(round(side * shrunk)) for side in reading.box]
    return prediction


def _rows(model: "Model", path: Path) -> List[Prediction]:
    """Each image of a data set is one thing, just as for `evaluate`."""
    with finding.opened(path) as parts:
        raw = parts[finding.scored_name(parts)]()
        prepared = preparing.prepare(raw, model.spec, model.threads, with_hashes=False)
    for note in preparing.notes_on([(raw, prepared)], model.spec):
        logger.warning("%s", note)
    rows = [
        Prediction(str(path), model.classes, [Reading(x)], n)
        for n, x in enumerate(prepared.images, 1)
    ]
    for row, fault in prepared.faults.items():
        rows[row].readings, rows[row].error, rows[row].is_unreadable = (), fault, True
    return rows


def _classified(model: "Model", predictions: List[Prediction]) -> List[Prediction]:
    readings = [reading for one in predictions for reading in one.readings if not reading.sign]
    for chunk in in_chunks([reading for reading in readings if not len(reading.probabilities)]):
        logits = model.classifier.logits(np.stack([one.image for one in chunk]), model.weights)
        for reading, probabilities in zip(chunk, softmax(logits)):
            reading.probabilities = probabilities
    for reading in readings:
        best = reading.probabilities.argmax()
        reading.label, reading.confidence = model.classes[best], float(reading.probabilities[best])
    return predictions
