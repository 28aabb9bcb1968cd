"""Look at a network while it trains: its loss and accuracy, and at the end its confidence."""

from typing import Dict, Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.data.datasets import Dataset
from resnet_core.data.parts import Part
from resnet_core.networks import graphs, properties, sessions, wiring
from resnet_core.networks.network import Network
from resnet_core.training import statistics
from resnet_core.training.recipes import Recipe

FEWEST_TO_CALIBRATE = 400  # fewer images can't show that a model is right 99 times in 100
FACTORS = np.geomspace(0.5, 4, 50)  # by which calibration may scale the logits


class Checker:
    """Runs the very graph that a run stores, on the weights that a session has at the moment."""

    def __init__(
        self, session: tf.Session, recipe: Recipe, network: Network, stored: graphs.Graphs,
        data: Dataset, threads: int,
    ) -> None:  # fmt: skip
        self.session, self.recipe, self.data = session, recipe, data
        self.classifier = sessions.Classifier(stored.inference, threads)
        self.variables, self.used = wiring.saved_variables(session.graph), list(stored.shapes)
        self.shapes = {name: v.shape.as_list() for name, v in self.variables.items()}
        self.last_layer = wiring.last_layer(self.classifier.output)
        self.last_input = wiring.last_layer_input(self.classifier.output)
        self.known_features: Dict[int, np.ndarray] = {}  # by each image's hash
        images = data.train.sample(statistics.TRIAL_IMAGES).images
        properties.require_sound(network, data.spec, self.classifier, self.weights(), images)
        self.statistics = None
        if recipe.measures_statistics and statistics.has_statistics(session.graph, self.used):
            self.statistics = statistics.Statistics(network, data, self.used, threads)
            self.statistics.require_agreement(self.classifier, session.run(self.variables), images)

    def after(self, step: int) -> Dict[str, float]:
        """The loss and accuracy on each of the recipe's parts, if a check is due."""
        recipe, check = self.recipe, {}
        if step % recipe.check_interval(self.data) and step != recipe.steps:
            return {}
        self.settle()
        for name in recipe.checked_parts:
            sample = getattr(self.data, name).sample(recipe.check_images)
            logits = self.logits(sample)
            check[f"{name}_loss"] = cross_entropy(logits, sample.labels)
            check[f"{name}_accuracy"] = accuracy_of(logits, sample.labels)
        if step == recipe.steps and recipe.smoothing:
            count = max(FEWEST_TO_CALIBRATE, 2 * recipe.check_images)
            self._calibrate(self.data.validation.sample(count))
        return check

    def settle(self) -> None:
        """Give batch norm the statistics of the weights as they are now."""
        if self.statistics:
            values = self.session.run(self.variables)
            sessions.assign(self.session, self.statistics.measure(values, self.recipe.batch_size))

    def weights(self, names: Sequence[str] = ()) -> sessions.Values:
        return dict(self.session.run({name: self.variables[name] for name in names or self.used}))

    def logits(self, part: Part) -> np.ndarray:
        if not self.recipe.last_layer_only:
            return self.classifier.logits(part.images, self.weights())
        feed = {f"{name}:0": value for name, value in self.weights(self.last_layer).items()}
        feed[self.last_input] = self.features(part)
        return self.classifier.session.run(self.classifier.output, feed)

    def features(self, part: Part) -> np.ndarray:
        """What the last layer gets. While the others stand still, once for each image is enough."""
        keys = part.hashes[:, 0].tolist()
        new = {key: row for row, key in enumerate(keys) if key not in self.known_features}
        if new:
            images = part.images if len(new) == len(part) else part.images[list(new.values())]
            # Singly, or the rounding would depend on the batch, and so on where a run was resumed.
            found = self.classifier.logits(images, self.weights(), self.last_input, size=1)
            self.known_features.update(zip(new, found))
        return np.stack([self.known_features[key] for key in keys])

    def accuracy(self, part: Part) -> float:
        return accuracy_of(self.logits(part), part.labels)

    def _calibrate(self, part: Part) -> None:
        """Scale the last layer so that the confidence is about the accuracy. No answer changes."""
        logits, before = self.logits(part), self.weights(self.last_layer)
        is_free = all(self.variables[name].constraint is None for name in before)
        if is_free and np.isfinite(logits).all():
            factor = best_scale(logits, part.labels)
            sessions.assign(self.session, {name: x * factor for name, x in before.items()})
            if not np.allclose(self.logits(part[:8]), factor * logits[:8], rtol=1e-3, atol=1e-3):
                sessions.assign(self.session, before)  # that layer isn't linear


def accuracy_of(logits: np.ndarray, labels: np.ndarray) -> float:
    """NaN if the network has overflowed."""
    return float(np.mean(logits.argmax(axis=1) == labels) if np.isfinite(logits).all() else np.nan)


def cross_entropy(logits: np.ndarray, labels: np.ndarray) -> float:
    with np.errstate(invalid="ignore"):
        return float(np.mean(np.logaddexp.reduce(logits, 1) - logits[range(len(labels)), labels]))


def best_scale(logits: np.ndarray, labels: np.ndarray) -> float:
    """The factor that gives the labels the most likelihood."""
    count, classes = logits.shape
    # Platt's targets: even if all are right, n images only show odds of n + 1 to 1.
    targets = np.full(logits.shape, 1 / (count + 2) / (classes - 1))
    targets[np.arange(count), labels] = (count + 1) / (count + 2)
    gaps = logits - logits.max(axis=1, keepdims=True)

    def loss(factor: float) -> float:
        return float(
            np.log(np.exp(factor * gaps).sum(axis=1)).sum() - factor * (targets * gaps).sum()
        )

    return float(min(FACTORS, key=loss))
