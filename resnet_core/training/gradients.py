"""Cheaper ways to compute the usual gradients. The forward pass is untouched.

A recipe picks them by name, through `tf.Graph.gradient_override_map`. Each checks its conditions
on the graph, and otherwise leaves the op to TensorFlow's own gradient. The first two save a
twentieth of the blog's step.

Two others aren't here: XLA compiles for longer than `quick` trains, and Winograd's convolution
saves under a tenth of a step.
"""

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.framework.ops import _gradient_registry

SAME_BITS = {"Relu": "ReluOnce", "MaxPool": "MaskThenUnpool"}
FASTEST = {**SAME_BITS, "Conv2D": "ConvByForwardConv"}  # the same up to rounding


def _usual(op: tf.Operation, gradient: tf.Tensor) -> Any:
    return _gradient_registry.lookup(op.type)(op, gradient)


def _has(op: tf.Operation, shortcut: str) -> bool:
    """Whether its gradient is that shortcut, and the network hasn't replaced it with its own."""
    return bool(op.node_def.attr["_gradient_op_type"].s == shortcut.encode())


def _is_only_pooled(relu: tf.Operation) -> bool:
    uses = [op for op in relu.outputs[0].consumers() if not op.type.endswith("Grad")]
    if len(uses) != 1:
        return False
    return _has(uses[0], "MaskThenUnpool") or (
        _has(uses[0], "ReluOnce") and _is_only_pooled(uses[0])
    )


@tf.RegisterGradient("ReluOnce")
def _relu_once(op: tf.Operation, gradient: tf.Tensor) -> Any:
    """Don't mask what the ReLU just before this one will, or the pooling after it has."""
    is_masked_elsewhere = _has(op.inputs[0].op, "ReluOnce") or _is_only_pooled(op)
    return gradient if is_masked_elsewhere else _usual(op, gradient)


@tf.RegisterGradient("MaskThenUnpool")
def _mask_then_unpool(op: tf.Operation, gradient: tf.Tensor) -> Any:
    """For pooling that follows a ReLU: that ReLU's mask is four times smaller on this side."""
    if _has(op.inputs[0].op, "ReluOnce"):
        gradient = tf.raw_ops.ReluGrad(gradients=gradient, features=op.outputs[0])
    return _usual(op, gradient)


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
