"""Other people's ways of writing a network come out right, or are refused at their line."""

from dataclasses import replace

import numpy as np
import pytest

from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.networks import graphs, loading, wiring
from resnet_core.training.recipes import PLAIN, QUICK
from train import Training

KERAS = "tf.keras.layers"
NORM = f"{KERAS}.BatchNormalization()"
PENALTY = "bias_initializer=tf.ones_initializer(), bias_regularizer=lambda b: 100 * b[0]"
BY_HAND = """
def by_hand(x, is_training):
    mean, variance = (tf.get_variable(n, initializer=tf.ones(8), trainable=False) for n in "mv")
    if is_training:
        now = tf.nn.moments(x, [0, 1, 2])
        for average, value in zip((mean, variance), now):
            update = average.assign(0.999 * average + 0.001 * value)
            tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, update)
        mean, variance = now
    return tf.nn.batch_normalization(x, mean, variance, None, None, 1e-3)

def inference(inputs, num_classes, is_training):"""


@pytest.fixture
def trained(mnist, edited):
    def run(layer, *changes, recipe=QUICK, steps=40):
        path = edited(
            "def inference(inputs, num_classes):",
            BY_HAND,
            "x = x +",
            f"x = {layer}\n    x = x +",
            *changes,
        )
        data = replace(mnist, train=mnist.train[:1000], validation=mnist.validation[:200])
        training = Training(replace(recipe, steps=steps), loading.load_network(path), data, 1, 2)
        return training, list(training.steps())

    return run


@pytest.mark.parametrize(
    "layer",
    [
        f"tf.keras.Sequential([{NORM}, {KERAS}.Dropout(0.1)])(x)",
        f"(lambda i: tf.keras.Model(i, {NORM}(i)))({KERAS}.Input((7, 7, 8)))(x)",
        "tf.layers.batch_normalization(x)",
        "slim.batch_norm(x, zero_debias_moving_mean=True)",
        "slim.batch_norm(x, updates_collections=None)",
        "slim.batch_norm(x, variables_collections=['trainable_variables'])",
        "by_hand(x, is_training)",
    ],
)
def test_every_batch_norm_gets_the_statistics_of_its_input(trained, layer):
    training, steps = trained(layer)
    x = training.session.run("MaxPool2D/MaxPool:0", training.feed(training.data.train))
    averages = training.checker.statistics.shares
    found = sorted((v for k, v in training.checker.weights().items() if k in averages), key=np.sum)
    expected = sorted([x.mean(axis=(0, 1, 2)), x.var(axis=(0, 1, 2))], key=np.sum)
    np.testing.assert_allclose(found, expected, rtol=0.1, atol=1e-3)
    assert steps[-1].check["validation_accuracy"] > 0.7


def test_renormalisation_is_left_to_its_own_updates(trained):
    training, steps = trained("slim.batch_norm(x, renorm=True)")
    assert training.checker.statistics.shares == {}
    assert steps[-1].check["validation_accuracy"] > 0.7


def test_statistics_that_cant_be_right_are_refused_at_their_line(trained):
    with pytest.raises(BadInput, match=r"(?s)in by_hand.*other results in evaluation"):
        trained("by_hand(x, is_training)", "0.001 * value", "0.001 * (value + 9)")


@pytest.mark.parametrize(
    "layer, acts",
    [
        ("tf.layers.dropout(x)", True),
        ("tf.layers.Dropout()(x)", True),
        (f"{KERAS}.Dropout(0.5)(x)", True),
        (f"{KERAS}.GaussianNoise(0.5)(x)", True),
        ("tf.compat.v2.nn.dropout(x, 0.5)", True),
        ("tf.layers.dropout(x, training=False)", False),
        (f"{KERAS}.Dropout(0.5)(x, training=False)", False),
    ],
)
def test_dropout_acts_in_training_only_and_not_if_told_false(edited, layer, acts):
    path = edited(
        "x = x +", f"x = {layer} +", "slim.dropout(slim.flatten(x), 0.9)", "slim.flatten(x)"
    )
    for is_training in (True, False):
        logits = graphs.build_logits(loading.load_network(path), MNIST_SPEC, is_training)
        assert any(map(wiring.is_random, wiring.ancestors(logits.op))) == (acts and is_training)


@pytest.mark.parametrize(
    "layer",
    [
        f"{KERAS}.Dense(8, {PENALTY})(x)",
        f"tf.keras.Sequential([{KERAS}.Dense(8, {PENALTY})])(x)",
        f"tf.layers.dense(x, 8, {PENALTY})",
        "tf.losses.add_loss(tf.constant(100.0)) or x",
    ],
)
def test_a_penalty_is_in_the_loss_once(trained, layer):
    assert trained(layer, recipe=PLAIN, steps=1)[1][0].loss == pytest.approx(102.3, abs=2)


def test_a_constraint_holds(trained):
    training, _ = trained("tf.layers.dense(x, 8, kernel_constraint=tf.nn.relu)", steps=5)
    assert training.checker.weights()["dense/kernel"].min() == 0


def test_the_logits_behind_a_final_softmax_are_used(trained):
    plain, soft = (
        trained("x", "activation_fn=None", f"activation_fn={x}", steps=3)[1]
        for x in ("None", "tf.nn.softmax")
    )
    assert [step.loss for step in soft] == pytest.approx([step.loss for step in plain], rel=1e-4)


def test_probabilities_that_are_made_by_hand_are_refused(trained):
    by_hand = "lambda z: tf.exp(z) / tf.reduce_sum(tf.exp(z), 1, keepdims=True)"
    with pytest.raises(BadInput, match="returns probabilities"):
        trained("x", "activation_fn=None", f"activation_fn={by_hand}")
