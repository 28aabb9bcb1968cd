"""He et al.'s networks for ImageNet, from table 1 of the paper, laid out as torchvision's are.

Beside the article's blocks in resnet_slim.py, these have batch norm after every convolution, and
no ReLU before the sum. The scopes are the names of the published weights.
"""

from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import tensorflow as tf
import tf_slim as slim

from resnet_core.networks.network import Network

SIDE = 224  # of the images that they were trained on
SMALLEST = 128  # a smaller image is enlarged to that, here and so a batch at a time
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's red, green and blue


def conv(x: tf.Tensor, depth: int, size: int, stride: int, name: str, norm: str) -> tf.Tensor:
    """A convolution and its batch norm, which keeps ImageNet's statistics also in training."""
    if stride > 1 and size > 1:  # SAME would pad only one side
        x = tf.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2, (0, 0)])
    padding = "VALID" if stride > 1 else "SAME"
    x = slim.conv2d(
        x, depth, size, stride, padding, activation_fn=None, biases_initializer=None, scope=name
    )
    return slim.batch_norm(x, scale=True, epsilon=1e-5, is_training=False, scope=norm)


def shortcut(x: tf.Tensor, depth: int, stride: int) -> tf.Tensor:
    """As in `res_identity`, or as in `res_change` where the shape changes."""
    if stride == 1 and x.shape[-1] == depth:
        return x
    return conv(x, depth, 1, stride, "downsample/0", "downsample/1")


def basic_block(x: tf.Tensor, depth: int, stride: int) -> tf.Tensor:
    branch = tf.nn.relu(conv(x, depth, 3, stride, "conv1", "bn1"))
    branch = conv(branch, depth, 3, 1, "conv2", "bn2")
    return tf.nn.relu(branch + shortcut(x, depth, stride))


def bottleneck(x: tf.Tensor, depth: int, stride: int) -> tf.Tensor:
    """The paper strides in the first layer. These weights were trained with it in the second."""
    branch = tf.nn.relu(conv(x, depth, 1, 1, "conv1", "bn1"))
    branch = tf.nn.relu(conv(branch, depth, 3, stride, "conv2", "bn2"))
    branch = conv(branch, 4 * depth, 1, 1, "conv3", "bn3")
    return tf.nn.relu(branch + shortcut(x, 4 * depth, stride))


def inference(
    inputs: tf.Tensor, num_classes: int, block: Callable[..., tf.Tensor], units: Sequence[int]
) -> tf.Tensor:
    x = inputs if inputs.shape[-1] == 3 else tf.concat([inputs] * 3, axis=3)
    if min(x.shape.as_list()[1:3]) < SMALLEST:
        x = tf.image.resize_bilinear(x, [SIDE, SIDE], half_pixel_centers=True)
    x = tf.nn.relu(conv((x - MEAN) / DEVIATION, 64, 7, 2, "conv1", "bn1"))  # 112 x 112 x 64
    x = slim.max_pool2d(tf.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), 3, 2)  # 56 x 56 x 64
    for stage, count in enumerate(units):  # 56, 28, 14 and 7 pixels a side
        for unit in range(count):
            with tf.variable_scope(f"layer{stage + 1}/{unit}"):
                x = block(x, 64 * 2**stage, stride=2 if stage and not unit else 1)
    x = tf.reduce_mean(x, [1, 2], name="average_pool")
    # Starting at zero, a new last layer adds no noise to what the others know.
    zeros = tf.zeros_initializer()
    return slim.fully_connected(x, num_classes, None, weights_initializer=zeros, scope="fc")


LAYOUTS = {
    "resnet18": (basic_block, (2, 2, 2, 2)),
    "resnet34": (basic_block, (3, 4, 6, 3)),
    "resnet50": (bottleneck, (3, 4, 6, 3)),
}


def imagenet_network(name: str) -> Network:
    block, units = LAYOUTS[name]
    return Network(partial(inference, block=block, units=units), name, Path(__file__).read_bytes())
