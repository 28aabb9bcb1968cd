"""Cheaper ways to compute the usual gradients. The forward pass is untouched.

A recipe picks them by name, through `tf.Graph.gradient_override_map`. Each checks its conditions
on the graph, and otherwise leaves the op to TensorFlow's own gradient.
"""

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.framework.ops import _gradient_registry

SAME_BITS = {"Relu": "ReluOnce", "MaxPool": "MaskThenUnpool"}
FASTEST = {**SAME_BITS, "Conv2D": "ConvByForwardConv"}  # the same up to rounding


def _usual(op: tf.Operation, gradient: tf.Tensor) -> Any:
    return _gradient_registry.lookup(op.type)(op, gradient)


def _is_relu(tensor: tf.Tensor) -> bool:
    """Whether it comes from a ReLU whose gradient the network hasn't replaced with its own."""
    return bool(tensor.op.node_def.attr["_gradient_op_type"].s == b"ReluOnce")


@tf.RegisterGradient("ReluOnce")
def _relu_once(op: tf.Operation, gradient: tf.Tensor) -> Any:
    """Don't mask what the ReLU just before this one will, or the pooling after it has."""
    masked_for = getattr(gradient, "masked_for", None)
    while masked_for is not None and masked_for.op is not op and _is_relu(masked_for):
        masked_for = masked_for.op.inputs[0]
    if _is_relu(op.inputs[0]) or masked_for is op.outputs[0]:
        return gradient
    return _usual(op, gradient)


@tf.RegisterGradient("MaskThenUnpool")
def _mask_then_unpool(op: tf.Operation, gradient: tf.Tensor) -> Any:
    """For pooling that follows a ReLU: that ReLU's mask is four times smaller on this side."""
    if not _is_relu(op.inputs[0]):
        return _usual(op, gradient)
    unpooled = _usual(op, tf.raw_ops.ReluGrad(gradients=gradient, features=op.outputs[0]))
    unpooled.masked_for = op.inputs[0]
    return unpooled


@tf.RegisterGradient("ConvByForwardConv")
def _conv_by_forward_conv(op: tf.Operation, gradient: tf.Tensor) -> Any:
    """At stride 1 both gradients are convolutions, and the forward kernel is the faster one."""
    x, weights = op.inputs  # batch x height x width x in, and rows x columns x in x out
    plain = {"strides": [1] * 4, "dilations": [1] * 4, "padding": b"SAME", "data_format": b"NHWC"}
    if not (
        all(op.get_attr(name) == value for name, value in plain.items())
        and weights.shape.is_fully_defined()
        and all(size % 2 for size in weights.shape.as_list()[:2])  # or the padding is lopsided
        and x.shape[3:].num_elements() == weights.shape[2]  # no groups
    ):
        return _usual(op, gradient)
    turned = tf.transpose(tf.reverse(weights, [0, 1]), [0, 1, 3, 2])
    # For the weights, the batch axis takes the place of the channels, which are summed over.
    padding = [[0, 0], *([size // 2] * 2 for size in weights.shape.as_list()[:2]), [0, 0]]
    by_channel = tf.nn.conv2d(
        tf.transpose(x, [3, 1, 2, 0]), tf.transpose(gradient, [1, 2, 0, 3]), 1, padding
    )
    return [tf.nn.conv2d(gradient, turned, 1, "SAME"), tf.transpose(by_channel, [1, 2, 0, 3])]
