"""A data set, read and divided for training."""

import hashlib
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Callable, Dict, List, Optional, Sequence, Tuple

import numpy as np

from resnet_core.data import background, labels, preparing, splitting
from resnet_core.data.hashes import SeenImages, hashes_of
from resnet_core.data.parts import Part, RawPart
from resnet_core.data.readers import finding
from resnet_core.data.readers.finding import MNIST, DataSource
from resnet_core.data.spec import MNIST_SPEC, ImageSpec
from resnet_core.data.splitting import MOST_VALIDATION
from resnet_core.errors import BadInput
from resnet_core.words import counted

MIN_IMAGES = 20
# Given a set's labelled parts, with the training part first.
ChooseSpec = Callable[[Sequence[RawPart]], ImageSpec]


@dataclass(frozen=True)
class Dataset:
    spec: ImageSpec
    train: Part
    validation: Part
    test: Part
    notes: Sequence[str] = ()  # what was done to the images, and how they were divided
    test_is_seen: bool = False  # the model to start from left no new image for the test
    rehearsed: Optional[Part] = None  # what a model knew before; it fills half of each batch

    @property
    def count(self) -> int:
        return len(self.train) + len(self.validation) + len(self.test)

    @property
    def checksum(self) -> str:
        """The same for every layout of the same images."""
        parts = self.train, self.validation, self.test
        columns = [x.tobytes() for part in parts for x in (part.hashes[:, 0], part.labels)]
        return hashlib.sha256(b"".join(columns)).hexdigest()


@lru_cache(maxsize=None)
def mnist() -> Dataset:
    """What `load_dataset` makes of the copy that ships, sooner: its images need no preparing."""
    parts = []
    for name in ("train", "test"):
        raw = finding.parts_at(MNIST)[name]()
        both = np.stack([hashes_of(raw.images)] * 2, axis=1)
        prepared = preparing.Prepared(np.asarray(raw.images), both, {}, {})
        parts.append(preparing.labelled_part(raw, MNIST_SPEC, prepared))
    train, test = parts
    return Dataset(MNIST_SPEC, train[MOST_VALIDATION:], train[:MOST_VALIDATION], test)


def load_dataset(
    source: DataSource, choose_spec: ChooseSpec, seen: Optional[SeenImages] = None
) -> Dataset:
    """`seen` is what a model to start from has seen. None of that gets into the test."""
    with finding.opened(source) as found:
        raw, notes = labelled_parts(found)
        spec = choose_spec(list(raw.values()))
        for part in raw.values():
            labels.positions(part, spec.classes)  # refuses a wrong label before the slow work
        prepared = {name: preparing.prepare(part, spec) for name, part in raw.items()}
    notes += preparing.notes_on([(raw[name], prepared[name]) for name in raw], spec)
    source = raw["train"].source
    parts = {
        name: preparing.labelled_part(raw.pop(name), spec, prepared[name]) for name in prepared
    }
    if len(parts["train"]) < MIN_IMAGES:
        count = counted(len(parts["train"]), "image")
        raise BadInput(f"{source} has {count}; training needs at least {MIN_IMAGES}.")
    if len(np.unique(parts["train"].labels)) < 2:
        label = spec.classes[parts["train"].labels[0]]
        raise BadInput(f"Every image in {source} has the label {label}. Training needs two.")
    if spec.is_photos:
        shared = background.shared_background(*(part.images for part in parts.values()))
        spec = replace(spec, background=shared)
    train, validation, test, how, test_is_seen = splitting.split(
        parts, seen or SeenImages(), source
    )
    return Dataset(spec, train, validation, test, [*how, *notes], test_is_seen)


def labelled_parts(found: finding.Parts) -> Tuple[Dict[str, RawPart], List[str]]:
    """The first is called "train", whatever it was. With a note on each that has no labels."""
    first, *others = (name for name in ("train", "all", "validation", "test") if name in found)
    parts, notes = {"train": found[first]()}, []
    labels.labels_of(parts["train"])
    for name in others:
        part = found[name]()
        if part.labels and name != "all":
            parts[name] = part
        else:  # such as Kaggle's test part
            lacks = "are in no part" if part.labels else "have no labels"
            notes.append(f"Left out: the {len(part):,} images in {part.source}, which {lacks}.")
    return parts, notes
