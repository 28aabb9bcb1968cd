"""Networks of 6n+2 layers, as in section 4.2 of He et al., narrowed for a CPU."""

from functools import partial
from pathlib import Path
from typing import Callable

import tensorflow as tf
import tf_slim as slim

from resnet_core.networks.network import Network
from resnet_slim import res_change, res_identity

WIDTHS = (8, 16, 32)  # the paper's are 16, 32 and 64
Block = Callable[[tf.Tensor, int, int, str], tf.Tensor]  # input, width, stride, name


def plain(x: tf.Tensor, width: int, stride: int, name: str) -> tf.Tensor:
    with tf.variable_scope(name):
        return slim.conv2d(slim.conv2d(x, width, 3, stride), width, 3)


def article(x: tf.Tensor, width: int, stride: int, name: str) -> tf.Tensor:
    return (res_identity if stride == 1 else res_change)(x, width, [3, 3], name)


def paper(x: tf.Tensor, width: int, stride: int, name: str) -> tf.Tensor:
    """No ReLU before the sum, so a branch can take away as well as add."""
    with tf.variable_scope(name):
        branch = slim.conv2d(x, width, 3, stride)
        shortcut = x if stride == 1 else slim.conv2d(x, width, 1, stride, activation_fn=None)
        return tf.nn.relu(slim.conv2d(branch, width, 3, activation_fn=None) + shortcut)


FAMILIES = {"plain": plain, "article": article, "paper": paper}
# A block starts as the identity if its branch's last batch norm starts with a scale of 0 (Goyal et
# al., 2017). In the article's block a ReLU follows, which at 0 would pass no gradient.
BRANCH_SCALES = {"plain": 1.0, "article": 0.1, "paper": 0.0}


def deep_network(family: str, depth: int, starts_as_identity: bool = True) -> Network:
    scale = BRANCH_SCALES[family] if starts_as_identity else 1.0
    function = partial(inference, block=FAMILIES[family], depth=depth, branch_scale=scale)
    return Network(function, f"{family}-{depth}", Path(__file__).read_bytes())


def inference(
    images: tf.Tensor, num_classes: int, block: Block, depth: int, branch_scale: float
) -> tf.Tensor:
    def batch_norm(x: tf.Tensor) -> tf.Tensor:
        # A block's last convolution is its second, or its third if the shortcut has one too.
        is_last = tf.get_variable_scope().name.endswith(last_layer) and branch_scale != 1
        initial = {"gamma": tf.constant_initializer(branch_scale)} if is_last else None
        # The default decay of 0.999 would need thousands of steps to settle.
        return slim.batch_norm(x, decay=0.9, scale=True, param_initializers=initial)

    last_layer = "Conv_1"
    with slim.arg_scope(
        [slim.conv2d],
        weights_initializer=slim.variance_scaling_initializer(),  # He initialisation
        normalizer_fn=batch_norm,
    ):
        x = slim.conv2d(images, WIDTHS[0], 3, scope="first")
        x = slim.max_pool2d(x, 2)  # the later stages halve the size twice more
        for stage, width in enumerate(WIDTHS, 1):
            for unit in range(1, (depth - 2) // 6 + 1):
                stride = 2 if stage > 1 and unit == 1 else 1
                last_layer = "Conv_1" if stride == 1 else "Conv_2"
                x = block(x, width, stride, f"stage_{stage}/unit_{unit}")
    x = tf.reduce_mean(x, [1, 2])
    return slim.fully_connected(x, num_classes, activation_fn=None, scope="output")
