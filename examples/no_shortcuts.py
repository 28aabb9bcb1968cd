"""The article's network without its shortcuts: each block gives F(x), and not F(x) + x."""

import tensorflow as tf
import tf_slim as slim


def block(x: tf.Tensor, depth: int, stride: int, name: str) -> tf.Tensor:
    with tf.variable_scope(name):
        return slim.conv2d(slim.conv2d(x, depth, [3, 3], stride), depth, [3, 3])


def inference(inputs: tf.Tensor, num_classes: int) -> tf.Tensor:
    """[batch, height, width, channels] in, so it fits any images and classes."""
    x = slim.conv2d(inputs, 32, [3, 3])
    x = slim.max_pool2d(x, [2, 2])
    x = block(x, 32, 1, "layer_2")
    x = block(x, 64, 2, "layer_3")
    x = block(x, 64, 1, "layer_4")
    x = block(x, 32, 2, "layer_5")
    x = slim.dropout(slim.flatten(x, scope="flatten"), 0.8)
    x = slim.dropout(slim.fully_connected(x, 200, activation_fn=tf.nn.tanh, scope="fc_1"), 0.8)
    return slim.fully_connected(x, num_classes, activation_fn=None, scope="output_layer")
