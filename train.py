"""The training loop, in the order of the blog's `train()`. Comments mark each difference.

With the recipe `blog` it is the blog's training, bit for bit. `python train.py` is
`resnet-slim train`.
"""

if __name__ == "__main__":  # first, as the command line must set up before TensorFlow loads
    import sys

    from resnet_commands.cli import program

    program(["train", *sys.argv[1:]])

from typing import Dict, Iterator, List, NamedTuple, Optional

import numpy as np
import tensorflow as tf

from resnet_core.data.datasets import Dataset
from resnet_core.data.parts import Part, to_floats
from resnet_core.networks import graphs, sessions, wiring
from resnet_core.networks.network import Network
from resnet_core.training.batches import Batches, targets_of
from resnet_core.training.checking import Checker
from resnet_core.training.recipes import Recipe

REPORT_IMAGES = 500  # the blog reports its accuracy on this many test images


class Step(NamedTuple):
    number: int  # from 1
    loss: float
    check: Dict[str, float]  # such as validation_accuracy, with dropout off; mostly empty
    lines: List[str]  # what the blog's script prints after this step


class Training:
    """A recipe says how to train, a network what, and a data set on what. Typical use:

    data = datasets.mnist()
    training = Training(PLAIN, load_network("resnet_slim.py"), data, seed=1, threads=2)
    for step in training.steps():
        print(step.number, step.loss)
    print(training.checker.accuracy(data.test))
    """

    def __init__(
        self, recipe: Recipe, network: Network, data: Dataset, seed: int, threads: int,
        stored: Optional[graphs.Graphs] = None,  # the network's, if the caller has them already
    ) -> None:  # fmt: skip
        self.recipe, self.data, self.seed, self.step = recipe, data, seed, 0
        self.batches = Batches(recipe, data, seed)
        stored = stored or graphs.graphs_of(network, data.spec)

        with tf.Graph().as_default() as self.graph:
            tf.set_random_seed(seed)  # the blog has no seed

            # Placeholders. For MNIST: [batch, 784] pixels from 0 to 1, and [batch, 10] one-hot.
            self.x = tf.placeholder(tf.float32, [None, data.spec.pixels])
            self.y = tf.placeholder(tf.float32, [None, len(data.spec.classes)])

            # Network. TensorFlow seeds each random op by its position in the graph, so anything
            # built before this line would change the initial weights.
            with self.graph.gradient_override_map(recipe.gradients):  # faster than the blog's
                self.logits = network.inference(self.x, data.spec, is_training=True)
            self.global_step = tf.Variable(0, trainable=False)

            # Loss: the blog's is the mean cross-entropy.
            self.loss = recipe.loss(self.logits, self.y)

            # Optimiser: the blog's is Adam at 0.01.
            self.train_op = recipe.minimise(self.loss, self.logits, self.global_step)

            correct = tf.equal(tf.argmax(self.y, 1), tf.argmax(self.logits, 1))
            self.accuracy = tf.reduce_mean(tf.cast(correct, tf.float32))  # with dropout still on

            # Session.
            self.saver = tf.train.Saver(max_to_keep=None)
            self.session = tf.Session(config=sessions.config(threads, recipe.faithful))
            self.session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])

        # The blog never turns dropout off. The checker does.
        self.checker = Checker(self.session, recipe, network, stored, data, threads)
        self.features = wiring.last_layer_input(self.logits)

    def steps(self) -> Iterator[Step]:
        """The loop. Where the blog prints and saves, it yields to its caller."""
        for batch in self.batches.after(self.step):
            _, loss = self.session.run([self.train_op, self.loss], self.feed(batch))
            self.step += 1

            lines = []
            if self.step in self.recipe.report_steps:  # the blog's: 1, 51, 101 and so on
                feed = self.feed(self.data.test[:REPORT_IMAGES])
                accuracy = self.session.run(self.accuracy, feed)
                lines.append(f"training step {self.step}, loss {loss}")
                lines.append(f"training step {self.step},accuracy {accuracy} ")

            # Not in the blog: now and then, loss and accuracy with dropout off.
            yield Step(self.step, float(loss), self.checker.after(self.step), lines)

    def feed(self, batch: Part) -> Dict[tf.Tensor, np.ndarray]:
        one_hot = targets_of(batch, len(self.data.spec.classes))
        if self.recipe.last_layer_only:  # not in the blog: on top of a pretrained network
            return {self.features: self.checker.features(batch), self.y: one_hot}
        return {self.x: to_floats(batch.images).reshape(len(batch), -1), self.y: one_hot}
