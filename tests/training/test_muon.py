"""The optimiser against the same steps in NumPy, written as the method is usually stated."""

import numpy as np
import pytest
import tensorflow as tf
import tf_slim as slim

from resnet_core.training import muon, optimisers

SETTINGS = muon.Settings(momentum=0.6, conv_damping=0.1, dense_damping=3, decay=0.05)


def orthogonalised(x):
    x = x / np.linalg.norm(x)
    for _ in range(4):
        square = x @ x.T
        x = 3.4445 * x + (-4.775 * square + 2.0315 * square @ square) @ x
    return x


def patches(images):
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
    places = np.ndindex(*images.shape[:3])
    return np.array(
        [padded[n, row : row + 3, column : column + 3].ravel() for n, row, column in places]
    )


@pytest.mark.parametrize("kind", ["convolution", "dense", "dense without a bias"])
def test_against_numpy(kind):
    random, is_conv = np.random.RandomState(0), kind == "convolution"
    shape = (8, 5, 5, 2) if is_conv else (8, 6)
    with tf.Session(graph=tf.Graph()) as session:
        x, step = tf.placeholder(tf.float32, [None, *shape[1:]]), tf.Variable(0, trainable=False)
        bias = {"biases_initializer": None} if "without" in kind else {}
        loss = tf.reduce_sum(
            tf.sin(slim.conv2d(x, 4, 3) if is_conv else slim.fully_connected(x, 4, tf.tanh, **bias))
        )
        gradients = optimisers.gradients_of(loss, tf.trainable_variables())
        moves = muon.updates(
            muon.whitened_layers(loss, list(gradients)),
            gradients,
            step,
            tf.constant(0.02),
            SETTINGS,
        )
        count = step.assign_add(1)
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])

        def matrix(tensors, feed=None):
            return np.vstack([value.reshape(-1, 4) for value in session.run(list(tensors), feed)])

        velocity, covariance = 0, None
        for number in range(muon.REFRESH + 2):
            inputs = random.rand(*shape) + number / 10
            weights, gradient = matrix(gradients), matrix(gradients.values(), {x: inputs})
            if number % muon.REFRESH == 0:
                rows = patches(inputs) if is_conv else inputs
                width = rows.shape[1]
                rows = np.hstack([rows, np.ones((len(rows), len(weights) - width))])
                new = rows.T @ rows / len(rows)
                covariance = new if covariance is None else 0.3 * covariance + 0.7 * new
                damped = covariance / covariance.diagonal()[:width].mean() + (
                    0.1 if is_conv else 3
                ) * np.eye(len(new))
                whiten = np.linalg.inv(np.linalg.cholesky(damped))
            velocity = 0.6 * velocity + gradient
            change = whiten.T @ orthogonalised(whiten @ (gradient + 0.6 * velocity))
            change[:width] += 0.05 * is_conv * weights[:width]
            session.run(moves, {x: inputs})
            session.run(count)
            np.testing.assert_allclose((weights - matrix(gradients)) / 0.02, change, atol=0.01)


def test_wide_and_unknown_layers_train_without_large_state():
    with tf.Session(graph=tf.Graph()) as session:
        x = tf.constant(np.random.RandomState(0).rand(4, 20, 20, 4), tf.float32)
        x = slim.separable_conv2d(x, None, 3, 2, normalizer_fn=slim.batch_norm, scope="depthwise")
        x = slim.fully_connected(slim.flatten(x), 5, scope="many_inputs")
        loss = tf.nn.l2_loss(slim.fully_connected(x, 3000, None, scope="many_outputs") - 1)
        step = optimisers.whitened_muon(
            loss,
            optimisers.gradients_of(loss, tf.trainable_variables()),
            tf.Variable(0, trainable=False),
            0.001,
            20,
        )
        session.run(tf.global_variables_initializer())
        first, before = session.run([loss, tf.trainable_variables()])
        before = [value.copy() for value in before]
        for _ in range(20):
            session.run(step)
        assert session.run(loss) < 0.95 * first
        assert all(
            (old != new).any() for old, new in zip(before, session.run(tf.trainable_variables()))
        )
        sizes = [
            sum(v.shape.num_elements() for v in kind)
            for kind in (tf.global_variables(), tf.trainable_variables())
        ]
        assert sizes[0] < 3.1 * sizes[1]
