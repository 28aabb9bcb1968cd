"""A model's accuracy on a labelled data set, overall and for each class."""

import logging
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Dict, List, NamedTuple, Optional, Tuple

import numpy as np

from resnet_core import scores, words
from resnet_core.data import labels, preparing
from resnet_core.data.hashes import are_among
from resnet_core.data.parts import RawPart
from resnet_core.data.readers import finding
from resnet_core.data.readers.finding import MNIST, DataSource
from resnet_core.data.spec import ImageSpec, Label
from resnet_core.errors import BadInput
from resnet_core.networks.sessions import softmax
from resnet_core.pictures import resizing
from resnet_core.pictures.decoding import content_of
from resnet_core.runs import records

if TYPE_CHECKING:
    from resnet_core.figures.drawing import Figure
    from resnet_core.figures.sheets import Sheet
    from resnet_core.models.model import Model

MISTAKES_KEPT = 50
WIDEST_MATRIX = 30  # classes
IN_COLOUR = ImageSpec((128, 128, 3), background=None, handwriting=False, scale=None)  # for showing
PARTS = {
    "test": "the test part",
    "validation": "the validation part, as there is no test part",
    "all": "every image, as the set has no parts",
    "train": "the training part, as no other has labels",
    "held-out": "the images that the model has never seen",
    "trained": "every image, as the model has seen them all",
}


class Mistake(NamedTuple):
    source: str
    label: Label
    read: Label
    confidence: float
    image: np.ndarray  # as the network got it
    content: Optional[bytes]  # of its file, if it has one; a zip's are gone when they are drawn

    def picture(self) -> Optional[np.ndarray]:
        if self.content is None:
            return None
        return resizing.thumbnail(
            preparing.picture_bytes(self.content, self.source, IN_COLOUR).pixels
        )


@dataclass(frozen=True)
class Evaluation:
    model: str
    data: str
    part: str  # one of `PARTS`
    classes: Tuple[Label, ...]
    confusion: np.ndarray  # a row for each true class, and a column for each answer
    interval: Tuple[float, float]
    left_out: int  # images that the model was trained or validated on
    unread: int  # pictures that can't be read
    mistakes: List[Mistake] = field(repr=False)  # the most confident ones

    @property
    def count(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.count)

    @property
    def recall(self) -> List[Optional[float]]:
        """For each class, the share of its images that were found; None if it has none."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @property
    def precision(self) -> List[Optional[float]]:
        """For each class, the share of the answers with its name that were right."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def f1(self) -> List[Optional[float]]:
        return _shares(
            2 * self.confusion.diagonal(), (self.confusion + self.confusion.T).sum(axis=0)
        )

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean([share for share in self.recall if share is not None]))

    def plot(self) -> "Figure":
        """The confusion matrix."""
        from resnet_core.figures.confusion import confusion_matrix

        return confusion_matrix(self.confusion, self.classes, self._headline())

    def plot_mistakes(self) -> "Sheet":
        from resnet_core.figures.sheets import mistake_sheet

        wrong = self.count - self.confusion.trace()
        title = (
            f"The {len(self.mistakes)} most confident of {wrong:,} mistakes. Model: {self.model}"
        )
        return mistake_sheet(self.mistakes, title)

    def as_json(self, with_mistakes: bool) -> Dict[str, Any]:
        names = ("model", "data", "part", "accuracy", "count", "left_out", "unread", "interval",
                 "balanced_accuracy", "classes", "precision", "f1")  # fmt: skip
        report = {name: getattr(self, name) for name in names}
        report.update(per_digit=self.recall, confusion=self.confusion.tolist())
        if with_mistakes:
            report["mistakes"] = [dict(zip(one._fields[:4], one)) for one in self.mistakes]
        return report

    def _headline(self) -> str:
        name = "Training accuracy" if self.part == "trained" else "Accuracy"
        return f"{name} {self.accuracy:.2%} on {self.count:,} images"

    def __repr__(self) -> str:
        shown = self.classes if len(self.classes) <= WIDEST_MATRIX else ()
        heads = [words.shortened(name, 6) for name in shown]
        rows = [["Class", "Recall", "Precision", "F1", "read as" if shown else "", *heads]]
        for name, row, *shares in zip(
            self.classes, self.confusion, self.recall, self.precision, self.f1
        ):
            cells = ["-" if share is None else f"{share:.2%}" for share in shares]
            rows.append([str(name), *cells, "", *row[: len(shown)]])
        lines = [f"Model: {self.model}", f"Data: {self.data}, {PARTS[self.part]}"]
        if self.left_out:
            lines.append(
                f"Left out: {words.counted(self.left_out, 'image')} from the model's own training"
            )
        if self.unread:
            lines.append(f"Left out: {words.counted(self.unread, 'picture')} that can't be read")
        lines.append("{} (95% interval {:.2%} to {:.2%})".format(self._headline(), *self.interval))
        if scores.are_uneven(self.confusion.sum(axis=1)):
            lines.append(
                f"Balanced accuracy {self.balanced_accuracy:.2%}, as the classes are uneven"
            )
        return "\n".join([*lines, "", words.table(rows)])


def _shares(parts: np.ndarray, wholes: np.ndarray) -> List[Optional[float]]:
    return [float(part / whole) if whole else None for part, whole in zip(parts, wholes)]


def own_data(model: "Model") -> DataSource:
    """The set that a model was trained on, or MNIST for a model of digits."""
    settings = model.origin.record and model.origin.record.settings
    if model.spec.is_digits or not (settings and settings.data):
        return MNIST
    if settings.data == records.ARRAYS or not os.path.exists(settings.data):
        raise BadInput(
            f"The model was trained on {settings.data}, which isn't here. Name a set with --data."
        )
    return settings.data


def evaluate(model: "Model", data: Optional[DataSource]) -> Evaluation:
    source, spec = own_data(model) if data is None else data, model.spec
    with finding.opened(source) as parts:
        name, raw = _labelled_part(parts)
        labels.positions(raw, spec.classes)  # refuses a wrong label before the slow work
        prepared = preparing.prepare(raw, spec, model.threads)
        whole = part = preparing.labelled_part(raw, spec, prepared)
        for note in preparing.notes_on([(raw, prepared)], spec):
            logging.getLogger(__name__).warning("%s", note)
        # The shipped model has seen MNIST's training part, which needn't be read to know its test.
        if not (source is MNIST and model.origin.is_shipped):
            seen = model.seen_images([source])
            is_seen = are_among(part.hashes, seen.trained, seen.validated)
            if is_seen.all():
                name = "trained"
            elif is_seen.any():
                name, part = "held-out" if name in ("all", "train") else name, part[~is_seen]
        probabilities = softmax(model.classifier.logits(part.images, model.weights))
        answers, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
        wrong = sorted(np.flatnonzero(answers != part.labels), key=lambda n: -confidences[n])
        mistakes = [
            Mistake(
                preparing.name_of(raw, part.rows[n]),
                spec.classes[part.labels[n]],
                spec.classes[answers[n]],
                float(confidences[n]),
                part.images[n],
                None
                if isinstance(raw.images, np.ndarray)
                else content_of(*raw.images[part.rows[n]]),
            )
            for n in wrong[:MISTAKES_KEPT]
        ]
    count = len(spec.classes)
    confusion = np.bincount(part.labels.astype(int) * count + answers, None, count**2)
    return Evaluation(
        model=str(model),
        data="MNIST"
        if source is MNIST
        else raw.source
        if isinstance(source, (tuple, list))
        else os.fspath(source),
        part=name,
        classes=spec.classes,
        confusion=confusion.reshape(count, count),
        interval=scores.wilson_interval(1 - len(wrong) / len(part), part.distinct),
        left_out=len(whole) - len(part),
        unread=len(prepared.faults),
        mistakes=mistakes,
    )


def _labelled_part(parts: finding.Parts) -> Tuple[str, RawPart]:
    """The part that a model is judged on, passing over any without labels, as Kaggle's test is."""
    while True:
        name = finding.scored_name(parts)
        raw = parts.pop(name)()
        if raw.labels or not parts:
            return name, raw


def trial_images(spec: ImageSpec, count: int) -> np.ndarray:
    """Images for checking a graph, where no data is at hand: digits, every other one with noise."""
    digits = finding.parts_at(MNIST)["test"]().images[:count]
    images = np.stack([resizing.cropped(np.asarray(digit), spec.shape) for digit in digits])
    images[1::2] ^= np.random.RandomState(0).randint(0, 128, images[1::2].shape, np.uint8)
    return images
