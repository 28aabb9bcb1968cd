"""A trained network, with dropout off."""

import logging
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, List, Optional, Sequence, Tuple

import numpy as np

from resnet_core import choices, parallel
from resnet_core.data import datasets, hashes, preparing
from resnet_core.data.hashes import SeenImages
from resnet_core.data.readers.finding import DataSource
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.files import AnyPath
from resnet_core.models import choosing_spec, evaluating, origins, predicting, reading_rows
from resnet_core.networks import blame, graphs, layers, loading, properties, sessions
from resnet_core.networks.loading import NetworkSource
from resnet_core.networks.network import SOURCE
from resnet_core.runs import checkpoints, metrics, migrations, records

if TYPE_CHECKING:
    from resnet_core.figures.sheets import Sheet
    from resnet_core.models.exporting import Export

logger = logging.getLogger(__name__)


class Model:
    """Typical use: `load_model("runs/pets").predict("photo.jpg").label`."""

    @blame.running()
    def __init__(
        self,
        path: Optional[AnyPath] = None,
        threads: Optional[int] = None,
        *,
        network: Optional[NetworkSource] = None,
        data: Optional[DataSource] = None,
        size: Optional[int] = None,
    ) -> None:
        """The model in a run folder or checkpoint, or else the one that ships with the project.

        A run knows its network, images and classes. A bare checkpoint is read as the article's,
        unless `network` is given; then `data` and `size` tell the rest, as they would to `train`.
        """
        choices.check(threads=threads, size=size)
        self.origin = origin = origins.locate(path)
        self.spec = origin.record.settings.spec if origin.record else MNIST_SPEC
        if origin.is_bare and network:
            self.spec = choosing_spec.spec_of_data(data, size) if data else self.spec
            self.spec = (
                replace(self.spec, shape=(size, size, self.spec.shape[2])) if size else self.spec
            )
        elif size and (size, size) != self.spec.shape[:2]:
            raise BadInput("--size is for a bare checkpoint with its --network. Leave it out.")
        elif origin.is_bare:
            logger.warning(
                "A bare checkpoint is read as the article's network, unless --network names one."
            )
        given = loading.network_for(network, self.spec) if network else None
        self.graphs = (
            self._checked(graphs.graphs_of(given, self.spec), given) if given else origin.graphs()
        )
        shapes = self.graphs.shapes
        self.checkpoint, found = checkpoints.read_first(
            origin.prefixes, shapes, self.graphs.variables
        )
        self.weights = {name: sessions.aligned(np.asarray(found[name])) for name in shapes}
        if not all(np.isfinite(value).all() for value in self.weights.values()):
            raise BadInput(f"{self.checkpoint} has weights that aren't finite. Use an earlier one.")
        self.threads = threads or parallel.cpu_count()
        self.classifier = sessions.Classifier(self.graphs.inference, self.threads)
        self.classes = self.spec.classes
        if given:
            trial = evaluating.trial_images(self.spec, properties.IMAGES)
            properties.require_sound(given, self.spec, self.classifier, self.weights, trial)

    def _checked(self, given: graphs.Graphs, network: object) -> graphs.Graphs:
        try:
            stored = given if self.origin.is_bare else self.origin.graphs()
        except BadInput:  # then the file is all there is
            return given
        difference = graphs.first_difference(stored, given, in_training=False)
        if difference:
            raise BadInput(
                f"{network} is not this model's network: {difference}. "
                "Leave --network out, as a run knows its own."
            )
        return given

    def __repr__(self) -> str:
        return (
            "the one shipped with resnet-slim" if self.origin.is_shipped else str(self.checkpoint)
        )

    @blame.running()
    def predict(self, source: Any) -> Any:
        """A `Prediction` for a picture: a file, a PIL image or an array of any size. A list of them
        for several: a list, a folder, a data set, or an array of images."""
        return predicting.predict(self, source)

    @blame.running()
    def logits(self, images: np.ndarray) -> np.ndarray:
        """[count, classes] for one image or several of the model's size, flat or not."""
        raw = predicting.of_models_size(images, self.spec)
        prepared = preparing.prepare(raw, self.spec, with_hashes=False)
        for note in preparing.notes_on([(raw, prepared)], self.spec):
            logger.warning("%s", note)
        return self.classifier.logits(prepared.images, self.weights)

    def classify(self, images: np.ndarray) -> Tuple[np.ndarray, np.ndarray]:
        """Each image's label, and the probability that the network gives to that label."""
        probabilities = sessions.softmax(self.logits(images))
        return np.array(self.classes)[probabilities.argmax(axis=1)], probabilities.max(axis=1)

    @blame.running()
    def evaluate(self, data: Optional[DataSource] = None) -> evaluating.Evaluation:
        """On a labelled set, or on the model's own. What it was trained on is left out."""
        return evaluating.evaluate(self, data)

    def features(self, picture: Any) -> Dict[str, np.ndarray]:
        """Each layer's output for one picture, by name. For each residual block also its input
        `NAME/x`, its branch `NAME/F(x)` and their `NAME/sum`."""
        graph, image = self.classifier.graph, predicting.only_image(self, picture)
        found = [(layer.name, layer.output, layer.output) for layer in layers.find_layers(graph)]
        for name, *tensors in layers.find_blocks(graph):
            parts = zip(("x", "F(x)", "sum"), tensors)
            found += [(f"{name}/{part}", tensor, tensors[-1]) for part, tensor in parts]
        order = {op: n for n, op in enumerate(graph.get_operations())}
        found.sort(key=lambda row: order[row[2].op])
        feed = self.classifier.feed(image[None], self.weights)
        outputs = self.classifier.session.run([tensor for _, tensor, _ in found], feed)
        return {name: output[0] for (name, _, _), output in zip(found, outputs)}

    def plot_features(self, picture: Any) -> "Sheet":
        from resnet_core.figures.features import feature_sheet

        return feature_sheet(
            predicting.only_image(self, picture), self.features(picture), self.classes
        )

    @blame.running()
    def export(self, out: AnyPath, format: str, force: bool = False) -> "Export":
        """Write the model as savedmodel, frozen, tflite, onnx or npz, and check the result."""
        from resnet_core.models.exporting import export

        return export(self, Path(out), format, force)

    @property
    def knows_marks(self) -> bool:
        """Whether it is unsure of what is no digit, as the recipe `reader` teaches."""
        return reading_rows.knows_marks(self)

    def seen_images(self, sets: Sequence[DataSource] = ()) -> SeenImages:
        """What the model was trained on. `sets` may help to work that out for an old run."""
        settings = self.origin.record and self.origin.record.settings
        if self.origin.is_shipped or (
            settings and not settings.data and migrations.is_old(settings)
        ):
            mnist = datasets.mnist()
            return SeenImages(mnist.train.hashes, mnist.validation.hashes)
        return (
            migrations.seen_images(settings, self.origin.folder, sets) if settings else SeenImages()
        )

    @property
    def files(self) -> List[Path]:
        """What the model and its run are made of, and no output may replace."""
        folder = self.origin.folder
        names = ("checkpoint", records.RUN, records.RESULT, metrics.NAME, hashes.FILE, SOURCE)
        prefixes = {self.checkpoint, *checkpoints.prefixes_in(folder)}
        saved = [file for prefix in prefixes for file in checkpoints.files_of(prefix)]
        return [folder / name for name in (*names, *graphs.FILES)] + saved


load_model = Model


@lru_cache(maxsize=None)
def shipped_model() -> Model:
    return Model()
