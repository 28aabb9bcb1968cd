"""The article's three functions: shapes, variables, gradients and arithmetic."""

import numpy as np
import pytest
import tensorflow as tf
import tf_slim as slim

from resnet_core.data.parts import to_floats
from resnet_slim import inference, res_change, res_identity

# Layer: its output's shape, and its weights' shape.
LAYERS = {
    "Conv": ([28, 28, 32], [3, 3, 1, 32]),
    "MaxPool2D": ([14, 14, 32], None),
    "layer_2/Conv": ([14, 14, 32], [3, 3, 32, 32]),
    "layer_2/Conv_1": ([14, 14, 32], [3, 3, 32, 32]),
    "layer_3/Conv": ([7, 7, 64], [3, 3, 32, 64]),
    "layer_3/Conv_1": ([7, 7, 64], [1, 1, 32, 64]),
    "layer_3/Conv_2": ([7, 7, 64], [3, 3, 64, 64]),
    "layer_4/Conv": ([7, 7, 64], [3, 3, 64, 64]),
    "layer_4/Conv_1": ([7, 7, 64], [3, 3, 64, 64]),
    "layer_5/Conv": ([4, 4, 32], [3, 3, 64, 32]),
    "layer_5/Conv_1": ([4, 4, 32], [1, 1, 64, 32]),
    "layer_5/Conv_2": ([4, 4, 32], [3, 3, 32, 32]),
    "flatten": ([512], None),
    "Dropout": ([512], None),
    "fc_1": ([200], [512, 200]),
    "Dropout_1": ([200], None),
    "output_layer": ([10], [200, 10]),
}


@pytest.fixture(autouse=True)
def new_graph():
    with tf.Graph().as_default():
        tf.set_random_seed(0)
        yield


def evaluate(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


@pytest.mark.parametrize("batch", [5, None])
def test_shape_of_every_end_point(batch):
    kinds = [slim.conv2d, slim.max_pool2d, slim.flatten, slim.dropout, slim.fully_connected]
    with slim.arg_scope(kinds, outputs_collections="end_points"):
        inference(tf.placeholder(tf.float32, [batch, 784]))
    outputs = slim.utils.convert_collection_to_dict("end_points")
    shapes = {name: output.shape.as_list() for name, output in outputs.items()}
    assert shapes == {name: [batch, *shape] for name, (shape, _) in LAYERS.items()}


def test_variable_names_and_shapes():
    inference(tf.zeros([1, 784]))
    expected = {}
    for name, (_, weights) in LAYERS.items():
        if weights:
            expected.update({f"{name}/weights": weights, f"{name}/biases": weights[-1:]})
    assert {v.op.name: v.shape.as_list() for v in tf.global_variables()} == expected


@pytest.mark.parametrize("height, width", [(1, 1), (2, 5), (7, 7), (14, 14), (15, 8)])
@pytest.mark.parametrize("depth", [1, 3, 32])
def test_blocks_alone(height, width, depth):
    x = tf.zeros([2, height, width, depth])
    assert res_identity(x, depth, [3, 3], "same").shape == x.shape
    halved = [2, (height + 1) // 2, (width + 1) // 2, depth + 4]
    assert res_change(x, depth + 4, [3, 3], "changed").shape.as_list() == halved


def test_res_identity_refuses_a_change_of_depth():
    with pytest.raises(ValueError, match="Dimensions must be equal"):
        res_identity(tf.zeros([1, 7, 7, 32]), 64, [3, 3], "block")


def test_a_zeroed_branch_gives_the_identity():
    x = np.random.RandomState(0).rand(2, 7, 7, 4).astype(np.float32)
    output = res_identity(tf.constant(x), 4, [3, 3], "block")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert not np.array_equal(session.run(output), x)
        session.run([v.assign(tf.zeros_like(v)) for v in tf.global_variables("block/Conv_1")])
        assert np.array_equal(session.run(output), x)


def test_a_gradient_reaches_every_variable(mnist):
    logits = inference(tf.constant(to_floats(mnist.train.images[:8])))
    loss = tf.losses.sparse_softmax_cross_entropy(mnist.train.labels[:8].astype(int), logits)
    found = evaluate(tf.gradients(loss, tf.trainable_variables()))
    assert [bool(np.abs(gradient).max() > 0) for gradient in found] == [True] * 26


def numpy_forward(images, values):
    def conv(x, name, stride=1):
        weights = values[f"{name}/weights"]
        size, side = len(weights), -(-x.shape[1] // stride)
        extra = max((side - 1) * stride + size - x.shape[1], 0)
        x = np.pad(x, [(0, 0), *[(extra // 2, extra - extra // 2)] * 2, (0, 0)])
        total = values[f"{name}/biases"]
        for row, column in np.ndindex(size, size):
            total = (
                total + x[:, row::stride, column::stride][:, :side, :side] @ weights[row, column]
            )
        return np.maximum(total, 0)

    def dense(x, name):
        return x @ values[f"{name}/weights"] + values[f"{name}/biases"]

    x = conv(images.reshape(-1, 28, 28, 1) / 255, "Conv")
    x = x.reshape(-1, 14, 2, 14, 2, 32).max(axis=(2, 4))
    for same, change in (("layer_2", "layer_3"), ("layer_4", "layer_5")):
        x = x + conv(conv(x, f"{same}/Conv"), f"{same}/Conv_1")
        x = conv(conv(x, f"{change}/Conv", 2), f"{change}/Conv_2") + conv(x, f"{change}/Conv_1", 2)
    return dense(np.tanh(dense(x.reshape(-1, 512), "fc_1")), "output_layer")


def test_forward_pass_against_numpy(model, mnist):
    images = mnist.test.images[:10]
    np.testing.assert_allclose(
        model.logits(images), numpy_forward(images, model.weights), atol=1e-4
    )


def test_summary(command):
    report = command("summary", "--json").json
    assert report["parameters"] == 284_610
    assert report["multiply_adds"] == 10_840_528
    shapes = [(layer["name"], layer["shape"]) for layer in report["layers"]]
    assert shapes == [(name, shape) for name, (shape, _) in LAYERS.items()]
    assert command("summary").out.splitlines()[-1].split() == ["Total", "284,610", "10,840,528"]
