"""Keller Jordan's Muon, applied to each layer after whitening its inputs.

Take a layer's weights as a matrix from its inputs (a convolution's patches) to its outputs, with
the bias as one more row, whose input is always 1. Two things make plain gradients slow:

1. The inputs are correlated, as neighbouring pixels are, so a few directions drown the rest.
   Whitening undoes that: with C the covariance of the inputs, P is the inverse of its Cholesky
   factor. This does for the gradient what batch norm would, and leaves the network as it is.
2. The gradient itself is strong in a few directions. Muon orthogonalises it, which moves the
   layer equally far in all of them.

So with M the momentum of the gradient, a layer moves by -rate * P' orthogonalise(P M).
"""

from typing import Callable, Dict, List, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.networks import wiring

REFRESH = 20  # steps between looks at the inputs, which change slowly and are dear to measure
ROWS = 1600  # at most so many patches are looked at, from at most 32 images
KEEP = 0.3  # of the old covariance, which steadies so small a sample
MAX_INPUTS, MAX_OUTPUTS = 1200, 512  # the cost grows with their cubes
# Each Newton-Schulz round maps a singular value s to a s + b s^3 + c s^5. These are Muon's own
# constants: in four rounds they bring any value above 0.005 roughly to 1, which is enough.
ROUNDS, A, B, C = 4, 3.4445, -4.775, 2.0315


class Settings(NamedTuple):
    momentum: float
    # Added to the covariance's diagonal, whose mean is 1, so that rare inputs aren't blown up.
    # A dense layer sees only one row for each image, so its covariance is trusted less.
    conv_damping: float
    dense_damping: float
    decay: float = 0  # pulls the convolutions' weights towards zero


class Layer(NamedTuple):
    op: tf.Operation  # a Conv2D or MatMul
    variables: List[tf.Variable]  # its weights, and its bias if it has one

    @property
    def inputs(self) -> int:
        return int(self.variables[0].shape[:-1].num_elements())


def whitened_layers(loss: tf.Tensor, variables: List[tf.Variable]) -> List[Layer]:
    """The layers that can be whitened cheaply, found by how the graph uses each variable."""
    # TensorFlow's own optimisers keep a constraint, so such a variable is left to them.
    by_name, found = {one.op.name: one for one in variables if one.constraint is None}, {}
    forward = wiring.ancestors(loss.op)
    for op in (op for op in forward if op.type in wiring.WEIGHTED and _is_plain(op)):
        weights = by_name.get(wiring.variable_behind(op.inputs[1]))
        if weights is not None and weights.op.name not in found:
            sums = [
                use for use in op.outputs[0].consumers() if use.type in ("BiasAdd", "Add", "AddV2")
            ]
            biases = [by_name.get(wiring.variable_behind(use.inputs[1])) for use in sums]
            biases = [b for b in biases if b is not None and b.shape == weights.shape[-1:]][:1]
            found[weights.op.name] = Layer(op, [weights, *biases])
            for bias in biases:
                del by_name[bias.op.name]  # it may be shared, and must move only once
    return list(found.values())


def _is_plain(op: tf.Operation) -> bool:
    shape = op.inputs[1].shape
    if not (shape.is_fully_defined() and op.inputs[0].dtype == tf.float32):
        return False
    turned = op.type == "MatMul" and (op.get_attr("transpose_a") or op.get_attr("transpose_b"))
    odd = op.type == "Conv2D" and op.get_attr("padding") == b"EXPLICIT"
    small = shape[:-1].num_elements() <= MAX_INPUTS and shape[-1] <= MAX_OUTPUTS
    return bool(small and not (turned or odd) and op.graph.is_fetchable(op))


def updates(
    found: List[Layer],
    gradients: Dict[tf.Variable, tf.Tensor],
    step: tf.Variable,
    rate: tf.Tensor,
    settings: Settings,
) -> List[tf.Tensor]:
    """The ops that move each layer."""
    moves = []
    for layer, inverse in zip(found, _inverse_covariances(found, step, settings)):
        weights, *bias = layer.variables
        outputs = int(weights.shape[-1])
        gradient = tf.concat([tf.reshape(gradients[v], [-1, outputs]) for v in layer.variables], 0)
        velocity = _state(layer, "velocity", gradient.shape)
        # Nesterov's momentum: the gradient, and a look ahead along the velocity.
        moving = velocity.assign(settings.momentum * velocity + gradient)
        ahead = gradient + settings.momentum * moving
        change = rate * direction(ahead, inverse)
        if bias:
            change, last_row = tf.split(change, [-1, 1])
            moves.append(bias[0].assign_sub(tf.reshape(last_row, [outputs])))
        change = tf.reshape(change, weights.shape)
        if settings.decay and layer.op.type == "Conv2D":
            change += rate * settings.decay * weights
        moves.append(weights.assign_sub(change))
    return moves


def direction(momentum: tf.Tensor, inverse: tf.Tensor) -> tf.Tensor:
    """P' orthogonalise(P M), from P'P, the inverse of the covariance.

    A round multiplies X = P M from the right by a polynomial of X'X. So the rounds can work on
    that small square alone, and P itself is never needed.
    """
    whitened = inverse @ momentum  # P'P M
    square = tf.matmul(momentum, whitened, transpose_a=True)  # X'X
    size = tf.trace(square) + 1e-30  # X is scaled so that no singular value is above 1
    square, identity = square / size, np.eye(int(square.shape[0]), dtype=np.float32)
    a, b, c = tf.constant(A * identity), tf.constant(B * identity), tf.constant(C)
    product = None
    for remaining in reversed(range(ROUNDS)):
        factor = a + square @ (b + c * square)
        product = factor if product is None else product @ factor
        if remaining:
            square = factor @ square @ factor
    return whitened @ (product * tf.rsqrt(size))


def _inverse_covariances(
    found: List[Layer], step: tf.Variable, settings: Settings
) -> List[tf.Tensor]:
    """Both are worked out when due, or when there is none yet, and else are as they were."""
    if not found:
        return []
    covariances, inverses = [], []
    for layer in found:
        shape = [layer.inputs + len(layer.variables) - 1] * 2
        covariances.append(_state(layer, "covariance", shape))
        # It follows from the covariance, so checkpoints need not hold it.
        inverses.append(_state(layer, "inverse", shape, tf.GraphKeys.LOCAL_VARIABLES))

    def refreshed(states: List[tf.Variable], new: Callable[[int], tf.Tensor]) -> List[tf.Tensor]:
        return tf.cond(
            tf.equal(step % REFRESH, 0) | tf.equal(tf.reduce_max(states[0]), 0),
            lambda: [tf.identity(state.assign(new(n))) for n, state in enumerate(states)],
            lambda: [state.value() for state in states],
            strict=True,
        )

    now = refreshed(covariances, lambda n: _covariance(found[n], covariances[n]))
    return refreshed(inverses, lambda n: _inverse(found[n], now[n], settings))


def _covariance(layer: Layer, old: tf.Variable) -> tf.Tensor:
    op, rows = layer.op, layer.op.inputs[0]
    if op.type == "Conv2D":
        images = min(32, max(1, ROWS // (op.outputs[0].shape[1:3].num_elements() or ROWS)))
        window = [1, *op.inputs[1].shape.as_list()[:2], 1]
        how = [op.get_attr(name) for name in ("strides", "dilations", "padding")]
        rows = tf.reshape(tf.extract_image_patches(rows[:images], window, *how), [-1, layer.inputs])
    rows = tf.pad(rows, [[0, 0], [0, len(layer.variables) - 1]], constant_values=1)  # the bias's
    new = tf.matmul(rows, rows, transpose_a=True) / tf.cast(tf.shape(rows)[0], tf.float32)
    return new + KEEP * tf.sign(tf.reduce_max(old)) * (old - new)  # at first there is no old one


def _inverse(layer: Layer, covariance: tf.Tensor, settings: Settings) -> tf.Tensor:
    damping = settings.conv_damping if layer.op.type == "Conv2D" else settings.dense_damping
    scale = tf.reduce_mean(tf.diag_part(covariance)[: layer.inputs]) + 1e-6
    identity = tf.diag(tf.ones(covariance.shape[:1]))
    damped = covariance / scale + damping * identity
    # After an overflow the loss reports it; the inversion must not fail first.
    return tf.linalg.inv(tf.where(tf.is_finite(scale), damped, identity))


def _state(
    layer: Layer, name: str, shape: object, kind: str = tf.GraphKeys.GLOBAL_VARIABLES
) -> tf.Variable:
    name = f"{layer.variables[0].op.name}/{name}"
    return tf.Variable(tf.zeros(shape), trainable=False, collections=[kind], name=name)
