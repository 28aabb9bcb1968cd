"""What a model says of a picture, and the forms in which that is written."""

import csv
import io
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Dict, Optional, Sequence, Tuple

import numpy as np

from resnet_core.data.spec import Label

NOTHING = "no digit found"
LIKELIEST = 5  # classes in the JSON


@dataclass
class Reading:
    """One image for the network: a whole picture, or one mark in a picture of handwriting."""

    image: np.ndarray = field(repr=False)
    box: Sequence[int] = ()  # left, top, right and bottom, in the upright picture's pixels
    line: int = 0
    doubtful: bool = False
    sign: Optional[str] = None  # "-", "." or "?" for a mark that is no digit
    label: Optional[Label] = None
    confidence: float = 0
    probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)


@dataclass
class Prediction:
    source: str
    classes: Tuple[Label, ...]
    readings: Sequence[Reading] = ()
    row: Optional[int] = None  # in a data set, from 1
    error: Optional[str] = None  # why there is no answer
    is_unreadable: bool = False
    is_handwriting: bool = False
    thumbnail: Optional[np.ndarray] = None  # of the picture, if it was asked for

    @property
    def name(self) -> str:
        return f"{self.source}:{self.row}" if self.row else self.source

    @property
    def label(self) -> Optional[Label]:
        """None for several digits, or none; `text` has them."""
        return self.readings[0].label if len(self.readings) == 1 else None

    @property
    def confidence(self) -> Optional[float]:
        """Of several digits, that in the least certain."""
        return min((one.confidence for one in self.readings if not one.sign), default=None)

    @property
    def probabilities(self) -> Dict[Label, float]:
        """Of each class, the likeliest first. Empty unless the picture is one thing."""
        values = self.readings[0].probabilities if len(self.readings) == 1 else np.zeros(0)
        return {self.classes[n]: float(values[n]) for n in np.argsort(-values, kind="stable")}

    @property
    def text(self) -> str:
        lines = groupby(self.readings, key=lambda reading: reading.line)
        return "\n".join("".join(one.sign or str(one.label) for one in line) for _, line in lines)

    @property
    def verdict(self) -> str:
        if self.error:
            return "can't be read" if self.is_unreadable else self.error
        doubt = "  (doubtful: digits may touch)" if any(r.doubtful for r in self.readings) else ""
        return f"{' / '.join(self.text.splitlines())}  {self.confidence:.1%}{doubt}"

    def __repr__(self) -> str:
        return f"{self.name}: {self.verdict}"

    def as_json(self, model: str) -> Dict[str, Any]:
        likeliest = list(self.probabilities.items())[:LIKELIEST]
        fields: Dict[str, Any] = {
            "source": self.name,
            "label": self.label,
            "confidence": self.confidence,
            "top": [{"label": label, "probability": value} for label, value in likeliest],
        }
        if self.is_handwriting:
            keys = ("label", "confidence", "box", "doubtful")
            digits = [{key: getattr(x, key) for key in keys} for x in self.readings if not x.sign]
            fields.update(text=self.text, digits=digits)
        return {**fields, **({"error": self.error} if self.error else {}), "model": model}


def as_csv(predictions: Sequence[Prediction]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if all(one.row == number for number, one in enumerate(predictions, 1)):  # one data set
        writer.writerow(("ImageId", "Label"))
        writer.writerows((one.row, _inert(one.label, "'")) for one in predictions)
    else:
        writer.writerow(("source", "label", "confidence", "error"))
        for one in predictions:
            label = one.text.replace("\n", " ") if one.label is None else one.label
            confidence = one.confidence and round(one.confidence, 6)
            source, error = _inert(one.name, "./"), _inert(one.error, "./")
            writer.writerow((source, _inert(label, "'"), confidence, error))
    return text.getvalue().encode(errors="backslashreplace")


def _inert(cell: object, prefix: str) -> object:
    """Keep a spreadsheet from running a name such as =1+1.png. With ./ it names the same file."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"{prefix}{cell}" if is_formula else cell
