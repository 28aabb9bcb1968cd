"""A part of a data set: first as its files have it, and then as the network gets it."""

from dataclasses import dataclass, replace
from typing import Any, Iterator, List, NamedTuple, Optional, Sequence, Tuple, TypeVar, Union

import numpy as np

CHUNK = 1000  # images worked on at a time, so that a large set is only ever held as bytes
Rows = TypeVar("Rows", bound=Any)  # a part, an array or a list


class PictureFile(NamedTuple):
    path: str
    name: str  # for messages: a zip's pictures are read from a temporary folder


class RawLabels(NamedTuple):
    texts: List[str]  # each label that occurs, as it is written
    rows: np.ndarray  # for each image, which of those it has


@dataclass(frozen=True)
class RawPart:
    """What a reader gives."""

    source: str
    # Files that are yet to be read, or count x height x width x channels on any scale.
    images: Union[Sequence[PictureFile], np.ndarray]
    labels: Optional[RawLabels] = None
    notes: Tuple[str, ...] = ()  # for the user

    def __len__(self) -> int:
        return len(self.images)

    def sample(self, count: int) -> "RawPart":
        """About `count` images, with as many of each class as of any other, and one at least."""
        groups = by_class(self.labels.rows) if self.labels else [np.arange(len(self))]
        rows = np.concatenate([evenly(group, -(-count // len(groups))) for group in groups])
        images = self.images
        images = images[rows] if isinstance(images, np.ndarray) else [images[n] for n in rows]
        labels = self.labels and RawLabels(self.labels.texts, self.labels.rows[rows])
        return replace(self, images=images, labels=labels)


@dataclass(frozen=True)
class Part:
    """The training, validation or test images, or a batch."""

    images: np.ndarray  # count x height x width x channels, as bytes
    labels: np.ndarray  # positions among the classes
    hashes: np.ndarray  # count x 2: of what the network gets, and of the file or row it came from
    rows: np.ndarray  # where each stood in its raw part

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Union[slice, np.ndarray]) -> "Part":
        return Part(self.images[rows], self.labels[rows], self.hashes[rows], self.rows[rows])

    def joined(self, other: "Part") -> "Part":
        return Part(*map(np.concatenate, zip(vars(self).values(), vars(other).values())))

    def sample(self, count: int) -> "Part":
        return self[evenly(np.arange(len(self)), count)]

    @property
    def distinct(self) -> int:
        """How many different images there are. Copies add nothing to what a score tells."""
        return len(np.unique(self.hashes[:, 0]))


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count`, from all over: a part may be sorted by label or by writer."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows)), dtype=int)]


def by_class(labels: np.ndarray) -> List[np.ndarray]:
    """The rows of each class that occurs, in their order."""
    order = np.argsort(labels, kind="stable")
    return list(np.split(order, np.flatnonzero(np.diff(labels[order])) + 1))


def to_floats(images: np.ndarray) -> np.ndarray:
    # Dividing by 255 would round differently from the blog's reader.
    return images.astype(np.float32) * np.float32(1 / 255)


def in_chunks(images: Rows, size: int = CHUNK) -> Iterator[Rows]:
    return (images[start : start + size] for start in range(0, len(images), size))
