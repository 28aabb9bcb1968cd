"""From labels as text to classes, and to positions among a model's classes."""

import re
import unicodedata
from typing import Callable, Optional, Sequence, Tuple

import numpy as np

from resnet_core.data.parts import RawLabels, RawPart
from resnet_core.data.spec import Label
from resnet_core.errors import BadInput
from resnet_core.words import list_of

MAX_CLASSES = 1000
INTEGER = re.compile(r"-?[0-9]{1,15}")


def labels_of(part: RawPart) -> RawLabels:
    if not part.labels:
        raise BadInput(
            f"{part.source} has no labels. Sort its pictures into a folder for each class, or give "
            "a table a column named `label`. `predict` needs none."
        )
    return part.labels


def classes_of(part: RawPart) -> Tuple[Label, ...]:
    """Every label that occurs: numbers in their order, names in the alphabet's."""
    names = {_composed(text) for text in labels_of(part).texts}
    if len(names) > MAX_CLASSES:
        raise BadInput(
            f"{part.source} has {len(names):,} classes, over the limit of {MAX_CLASSES:,}."
        )
    numbers = {int(name) for name in names if INTEGER.fullmatch(name)}
    are_numbers = len(numbers) == len(names)  # so 1 and 01 stay apart, as names
    return tuple(sorted(numbers)) if are_numbers else tuple(sorted(names))


def matches(texts: Sequence[str], classes: Sequence[Label]) -> Sequence[Optional[int]]:
    """Each label's position among the classes, if it can only mean one."""
    spellings: Sequence[Callable[[str], object]] = (
        str,
        _composed,
        lambda name: int(name) if INTEGER.fullmatch(name) else _composed(name).casefold(),
    )
    found: Sequence[Optional[int]] = [None] * len(texts)
    for spell in spellings:
        names = [spell(str(name)) for name in classes]
        places = {name: n for n, name in enumerate(names) if names.count(name) == 1}
        found = [places.get(spell(text)) if n is None else n for text, n in zip(texts, found)]
    return found


def positions(part: RawPart, classes: Sequence[Label]) -> np.ndarray:
    texts, rows = labels_of(part)
    found = matches(texts, classes)
    unknown = [text for text, position in zip(texts, found) if position is None]
    if unknown:
        raise BadInput(
            f"{part.source} has labels that training doesn't know: {list_of(unknown)}. "
            f"Its classes are {list_of(classes)}. Rename those labels, or take their images out."
        )
    return np.array(found, np.uint8 if len(classes) <= 256 else np.uint16)[rows]


def _composed(text: str) -> str:
    """A Mac writes é as e and an accent, and other systems as one character."""
    return unicodedata.normalize("NFC", text)
