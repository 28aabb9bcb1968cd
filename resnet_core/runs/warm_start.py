"""Start a training from a model: which weights carry over, and what it knew before."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from typing import Dict, List, Optional, Union

import numpy as np

from resnet_core import parallel
from resnet_core.data import datasets, hashes
from resnet_core.data.datasets import Dataset
from resnet_core.data.hashes import SeenImages
from resnet_core.data.parts import Part
from resnet_core.data.readers.finding import DataSource
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.models import origins, pretrained
from resnet_core.models.choosing_spec import is_halfway
from resnet_core.models.model import Model
from resnet_core.networks import graphs, imagenet, loading, sessions, wiring
from resnet_core.networks.loading import NetworkSource
from resnet_core.networks.network import SOURCE
from resnet_core.runs import checkpoints
from resnet_core.words import list_of

TRIAL_IMAGES = 200  # show whether the model knows the task
READS_MNIST = 0.9


@dataclass(frozen=True)
class Source:
    """What is known of a model before the data is read. Of a bare checkpoint, only its tensors."""

    name: str
    weights: sessions.Values
    seen: SeenImages = field(default_factory=SeenImages)
    model: Optional[Model] = None
    network: Optional[str] = None  # the name of an ImageNet network


@dataclass(frozen=True)
class WarmStart:
    weights: sessions.Values
    checksum: str
    data: Dataset  # with MNIST to rehearse, if the model would otherwise forget it
    notes: List[str]
    knows_task: bool = False
    knows_marks: bool = False  # that are no digits
    other_tests: Dict[str, Part] = field(default_factory=dict)  # of what is rehearsed
    before: Optional[Dict[str, float]] = None  # the accuracy on those, and on the data's "test"


def open_source(
    start: Union[str, "os.PathLike[str]"],
    network: Optional[NetworkSource],
    data: Optional[DataSource],
) -> Source:
    if pretrained.is_pretrained(os.fspath(start)):
        name, weights = pretrained.load_weights(os.fspath(start))
        return Source(os.fspath(start), weights, network=name)
    origin = origins.locate(start)
    if origin.is_bare and network:
        prefix, weights = checkpoints.read_first(origin.prefixes, None)
        return Source(str(prefix), weights)
    model = Model(start)
    own = origin.record.settings.network if origin.record else None
    seen = model.seen_images([data] if data else [])
    return Source(str(model), model.weights, seen, model, own if own in imagenet.LAYOUTS else None)


def warm_start(
    source: Source, network: Optional[NetworkSource], stored: graphs.Graphs, data: Dataset
) -> WarmStart:
    model, notes = source.model, [f"Starting from {source.name}."]
    if model:
        _require_same_network(model, network, data)
    classifier = sessions.Classifier(stored.inference, parallel.cpu_count())
    last, shapes = wiring.last_layer(classifier.output), stored.shapes
    found = {name: list(np.shape(value)) for name, value in source.weights.items()}
    is_new_task = model.classes != data.spec.classes if model else bool(source.network)
    notes += [pretrained.CREDIT] if source.name in pretrained.PINS else []
    fresh = [name for name in shapes if found.get(name) != shapes[name]]
    if fresh or is_new_task:
        fresh = list(dict.fromkeys([*last, *(fresh if model else ())]))
        notes.append(f"The classes are new, so these start afresh: {list_of(fresh)}.")
    kept = {name: shape for name, shape in shapes.items() if name not in fresh}
    checkpoints.require_fit(source.name, found, kept, optional=found)
    unused = [x for x in found if checkpoints.WEIGHTS.search(x) and x not in stored.variables]
    if unused:
        notes.append(f"The network has no place for these of its weights: {list_of(unused)}.")
    known = sorted(name for name in shapes if name in source.weights)
    digest = hashlib.sha256()
    for name in known:
        digest.update(source.weights[name].tobytes())
    weights = {name: source.weights[name] for name in kept}
    if fresh:
        return WarmStart(weights, digest.hexdigest(), data, notes)

    def accuracy(part: Part) -> float:
        return float(np.mean(classifier.logits(part.images, weights).argmax(axis=1) == part.labels))

    sample = data.train.sample(TRIAL_IMAGES)
    knows_task, tests = is_halfway(accuracy(sample), sample.labels), {}
    if (
        knows_task
        and data.spec.is_digits
        and data.spec.fits_the_article
        and data.spec.background == MNIST_SPEC.background
    ):
        mnist = datasets.mnist()
        if (
            mnist.checksum != data.checksum
            and accuracy(mnist.validation[:TRIAL_IMAGES]) > READS_MNIST
        ):
            held_out = np.concatenate([data.validation.hashes, data.test.hashes])
            rehearsed = mnist.train[~hashes.are_among(mnist.train.hashes, held_out)]
            data = replace(data, rehearsed=rehearsed)
            tests["MNIST"] = mnist.test[
                ~hashes.are_among(mnist.test.hashes, data.train.hashes, source.seen.trained)
            ]
            notes.append("Half of each batch is from MNIST, so that it isn't forgotten.")
    tests = {name: part for name, part in tests.items() if part}
    before = {name: accuracy(part) for name, part in {"test": data.test, **tests}.items()}
    knows_marks = bool(knows_task and model and data.spec.is_digits and model.knows_marks)
    return WarmStart(
        weights, digest.hexdigest(), data, notes, knows_task, knows_marks, tests, before
    )


def _require_same_network(model: Model, network: Optional[NetworkSource], data: Dataset) -> None:
    """Built for the model's classes, it must give the model's logits. Its dropout may differ."""
    try:
        ours = graphs.graphs_of(loading.network_for(network, model.spec), model.spec)
        checkpoints.require_fit(model, model.graphs.shapes, ours.shapes)
        images = data.train.images[:2]
        logits = sessions.Classifier(ours.inference, threads=1).logits(images, model.weights)
        same = np.allclose(logits, model.classifier.logits(images, model.weights), 1e-3, 1e-4)
    except BadInput:
        same = False
    if not same:
        copy = model.checkpoint.with_name(SOURCE)
        hint = f" The run keeps a copy as {copy}; read it first, as it is executed."
        raise BadInput(
            f"The model ({model}) has another network than this run. "
            f"Give its file as --network.{hint if copy.exists() else ''}"
        )
