"""The loop and its recipes."""

import hashlib
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from resnet_core.networks import loading
from resnet_core.runs import resuming
from resnet_core.training import checking, optimisers
from resnet_core.training.batches import Batches
from resnet_core.training.recipes import BEST, BLOG, PLAIN, QUICK, RECIPES, suited, with_optimizer
from train import Training

NORM = "slim.conv2d(inputs, 8, 3)", "slim.conv2d(inputs, 8, 3, normalizer_fn=slim.batch_norm)"


def state(training):
    values = training.session.run(training.checker.variables)
    return {name: value.copy() for name, value in values.items()}


def trained(recipe, path, data, **changes):
    training = Training(
        replace(recipe, **changes), loading.load_network(path), data, seed=1, threads=2
    )
    return training, list(training.steps())


@pytest.fixture(scope="module")
def few(mnist):
    return replace(
        mnist, train=mnist.train[:1000], validation=mnist.validation[:200], test=mnist.test[:9]
    )


def test_blog_gives_the_scripts_numbers_for_seed_0(mnist, article):
    steps = list(Training(replace(BLOG, steps=3), article, mnist, seed=0, threads=2).steps())
    losses = [step.loss for step in steps]
    assert losses == pytest.approx([2.284008502960205, 8.066675186157227, 6.59303760], rel=1e-3)
    assert steps[0].lines == [
        f"training step 1, loss {losses[0]}",
        "training step 1,accuracy 0.0860000029206276 ",
    ]


@pytest.mark.parametrize(
    "step, expected",
    [(1, "35edc5aba03c77c8"), (550, "577478f550f57a9c"), (551, "8d1e39cc4e6836e8"),
     (1101, "ed4147a4073f58cf")],
)  # fmt: skip
def test_blog_has_the_scripts_batches_across_epochs(mnist, step, expected):
    batch = next(Batches(BLOG, mnist, seed=0).after(step - 1))
    assert hashlib.sha256(batch.labels).hexdigest()[:16] == expected


@pytest.mark.parametrize("recipe", [QUICK, BEST], ids=["quick", "best"])
def test_a_short_training_teaches_every_layer_and_ends_with_honest_confidence(
    mnist, article, recipe
):
    data = mnist if recipe is QUICK else replace(mnist, train=mnist.train[:2000])  # so it distorts
    training = Training(
        suited(recipe, data, None, steps=40, batch_size=64), article, data, seed=3, threads=2
    )
    checker, part = training.checker, mnist.test[:1500]
    assert checker.accuracy(part[:100]) < 0.3
    before = state(training)
    list(training.steps())
    assert not [name for name, value in checker.weights().items() if (value == before[name]).all()]
    logits = checker.classifier.logits(part.images, checker.weights())
    accuracy = np.mean(logits.argmax(axis=1) == part.labels)
    assert accuracy > 0.94
    assert np.mean(np.exp(logits).max(axis=1) / np.exp(logits).sum(axis=1)) == pytest.approx(
        accuracy, abs=0.02
    )


def test_the_scale_of_the_logits_is_fitted_and_few_images_give_little_confidence():
    random = np.random.RandomState(0)
    logits = random.randn(5000, 4)
    labels = (2 * logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert checking.best_scale(logits, labels) == pytest.approx(2, rel=0.07)
    assert checking.best_scale(np.array([[2.0, 0]] * 8), np.zeros(8, int)) == pytest.approx(
        np.log(9) / 2, rel=0.05
    )


@pytest.mark.parametrize("name", RECIPES)
def test_resuming_gives_the_same_bits_whatever_noise_the_network_has(few, edited, name):
    path = edited(
        *NORM,
        "num_classes):", "num_classes, is_training):",
        "x + slim",
        "slim.dropout(x, 0.8) * (tf.random.normal([], 1, 0.1) if is_training else 1) + slim",
    )  # fmt: skip
    recipe = suited(RECIPES[name], few, None, steps=25, batch_size=50, check_every=10)
    unbroken, resumed = (Training(recipe, loading.load_network(path), few, 2, 2) for _ in range(2))
    steps = unbroken.steps()
    list(islice(steps, 13))
    resuming.restore(resumed, state(unbroken))
    assert list(resumed.steps()) == list(steps)
    np.testing.assert_equal(state(resumed), state(unbroken))


def test_batch_norms_statistics_are_right_at_every_check(few, edited):
    training, steps = trained(QUICK, edited(*NORM), few, steps=40, check_every=20)
    assert min(step.check["validation_accuracy"] for step in steps[19::20]) > 0.6
    outputs = training.session.run("Conv/Conv2D:0", training.feed(few.train))
    weights = training.checker.weights()
    np.testing.assert_allclose(
        weights["Conv/BatchNorm/moving_mean"], outputs.mean(axis=(0, 1, 2)), atol=0.01
    )
    np.testing.assert_allclose(
        weights["Conv/BatchNorm/moving_variance"], outputs.var(axis=(0, 1, 2)), rtol=0.1
    )


def test_blog_runs_the_update_ops_and_nothing_more(few, edited):
    training, _ = trained(BLOG, edited(*NORM), few, steps=5)
    variances = training.checker.weights()["Conv/BatchNorm/moving_variance"]
    np.testing.assert_allclose(variances, 0.999**5, atol=1e-3)


@pytest.mark.parametrize("recipe, counts", [(QUICK, True), (BLOG, False)], ids=["quick", "blog"])
def test_regularisation_losses_count_except_as_in_the_script(few, edited, recipe, counts):
    path = edited('scope="branch"', "weights_regularizer=slim.l2_regularizer(100.0)")
    assert (trained(recipe, path, few, steps=1)[1][0].loss > 100) == counts


def test_a_variable_without_a_gradient_is_named_and_left_alone(few, edited, caplog):
    path = edited(
        "x = x +", "x = x * tf.stop_gradient(tf.get_variable('fixed', initializer=1.0)) +"
    )
    training, _ = trained(BEST, path, few, steps=2)
    assert training.checker.weights()["fixed"] == 1
    assert caplog.text.split()[-1] == "fixed"


@pytest.mark.parametrize("name", optimisers.OPTIMISERS)
def test_each_optimiser_has_a_rate_that_works(few, edited, name):
    _, steps = trained(with_optimizer(PLAIN, name), edited(), few, steps=120, batch_size=32)
    assert steps[-1].check["validation_accuracy"] > 0.6


def test_a_checks_loss_is_the_ordinary_cross_entropy(few, edited):
    training, steps = trained(PLAIN, edited(), few, steps=5)
    odds = np.exp(training.checker.logits(few.validation))
    right = odds[np.arange(200), few.validation.labels] / odds.sum(axis=1)
    assert steps[-1].check["validation_loss"] == pytest.approx(-np.log(right).mean(), rel=1e-4)
