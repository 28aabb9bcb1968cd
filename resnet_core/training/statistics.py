"""Batch norm's statistics, measured instead of averaged along the way.

The moving averages lag by a thousand steps at slim's default decay, which is longer than a whole
run. They are also taken with dropout on, and from distorted images. So the network's own update
ops are asked where they are heading. An update moves an average a fixed share of the way to its
target: started from 0, it arrives at that share of the target.
"""

from posixpath import dirname
from typing import Collection

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.data.datasets import Dataset
from resnet_core.data.parts import in_chunks, to_floats
from resnet_core.networks import blame, graphs, properties, sessions, wiring
from resnet_core.networks.network import Network
from resnet_core.networks.sessions import Values

IMAGES, SMALLEST_BATCH, LARGEST_BATCH = 600, 16, 100
TRIAL_IMAGES = 64
FAR = 1024  # a second start, from which an update's share can be told
SMALLEST_SHARE = 1e-5  # what moves less, such as a step counter, is no average
# Evaluation has the unbiased variance, which in a deep network adds up to a visible difference.
AGREEMENT = 0.5


def has_statistics(graph: tf.Graph, used: Collection[str]) -> bool:
    """Whether evaluation reads a variable that isn't trained, and that the network changes."""
    trained = {name for name, one in wiring.saved_variables(graph).items() if one.trainable}
    starts = {one.initializer for one in wiring.saved_variables(graph).values()}
    changed = {
        wiring.variable_behind(
            op.inputs[0].op.inputs[0] if "Switch" in op.inputs[0].op.type else op.inputs[0]
        )
        for op in graph.get_operations()
        if op.type.startswith("Assign") and op not in starts and not op.name.startswith("save/")
    }
    return bool(changed & {*used} - trained)


class Statistics:
    def __init__(
        self, network: Network, data: Dataset, used: Collection[str], threads: int
    ) -> None:
        self.network = network
        self.logits = graphs.build_logits(network, data.spec, is_training=True, dropout=False)
        graph = self.logits.graph
        self.session = tf.Session(graph=graph, config=sessions.config(threads))
        self.updates = graph.get_collection(tf.GraphKeys.UPDATE_OPS)
        self.variables = wiring.saved_variables(graph)
        forward = {op.name for op in wiring.ancestors(self.logits.op)}
        state = [name for name, variable in self.variables.items() if not variable.trainable]
        # A layer that reads its own state in training, as batch renormalisation does, would be
        # changed by measuring. It is left to its own updates.
        stateful = {dirname(name) for name in state if name in forward} - {""}
        state = [name for name in state if name not in forward and dirname(name) not in stateful]
        # Whatever else the updates keep, such as a count for debiasing, starts anew each time.
        self.resets = [self.variables[name].initializer for name in state if name not in used]
        self.averages = [name for name in state if name in used]
        self.shares: Values = {}
        parts = [part.sample(IMAGES) for part in (data.train, data.rehearsed) if part]
        images = np.concatenate([part.images for part in parts])
        self.images = images[np.random.RandomState(0).permutation(len(images))]

    def measure(self, weights: Values, batch_size: int) -> Values:
        """For the weights as they are now."""
        sessions.assign(self.session, weights)
        batches = list(in_chunks(self.images, min(max(batch_size, SMALLEST_BATCH), LARGEST_BATCH)))
        found, sizes = [self._targets(batch) for batch in batches], [len(x) for x in batches]
        return {name: np.average([one[name] for one in found], 0, sizes) for name in found[0]}

    def require_agreement(
        self, classifier: sessions.Classifier, weights: Values, images: np.ndarray
    ) -> None:
        """With the statistics of some images, evaluation must give them what training mode does."""
        sessions.assign(self.session, weights)
        near, far = (self._updated(images, start) for start in (0, FAR))
        shares = {name: 1 - np.median(far[name] - near[name]) / FAR for name in self.averages}
        self.shares = {name: x for name, x in shares.items() if x > SMALLEST_SHARE}
        if any(map(wiring.is_random, wiring.ancestors(self.logits.op))):
            return  # it has noise of its own, so the two are meant to differ
        sessions.assign(self.session, weights)
        measured = {**weights, **{name: near[name] / x for name, x in self.shares.items()}}
        known = {op.name for op in classifier.graph.get_operations()}
        feed = classifier.feed(images, {k: v for k, v in measured.items() if k in known})
        expected = self.session.run(self.logits, self._feed(images))
        if properties.differ(expected, classifier.session.run(classifier.output, feed), AGREEMENT):
            training = properties.activations(self.session, self._feed(images))
            evaluation = properties.activations(classifier.session, feed)
            name = properties.first_difference(training, evaluation, AGREEMENT / 2)
            raise blame.refusal(
                self.network,
                self.logits.graph.get_operation_by_name(name or graphs.OUTPUT),
                "gives other results in evaluation than in training, even with the statistics of "
                "the very same images. Check that its updates are in tf.GraphKeys.UPDATE_OPS",
            )

    def _targets(self, images: np.ndarray) -> Values:
        moved = self._updated(images, start=0)
        return {name: moved[name] / share for name, share in self.shares.items()}

    def _updated(self, images: np.ndarray, start: float) -> Values:
        averages = {name: self.variables[name] for name in self.averages}
        self.session.run(self.resets)
        sessions.assign(self.session, {k: np.full(v.shape, start) for k, v in averages.items()})
        self.session.run([self.logits, self.updates], self._feed(images))
        return {name: np.array(value) for name, value in self.session.run(averages).items()}

    def _feed(self, images: np.ndarray) -> dict:
        source = self.logits.graph.get_tensor_by_name(f"{graphs.INPUT}:0")
        return {source: to_floats(images).reshape(-1, *source.shape.as_list()[1:])}
