"""A verdict on a run needs enough images."""

import pytest

from resnet_core.training.health import Health


def after(accuracies, part):
    health = Health()
    for step, accuracy in accuracies.items():
        check = {"train_accuracy": accuracy, "validation_accuracy": 0.1}
        health.update(step, check, part, patience=500)
    return health.failure


@pytest.mark.parametrize(
    "accuracies, expected",
    [({400: 0.11, 500: 0.12}, "at chance"), ({100: 0.97, 200: 0.28}, "collapsed")],
)
def test_trouble(mnist, accuracies, expected):
    assert expected in after(accuracies, mnist.train[:500])


@pytest.mark.parametrize(
    "accuracies",
    [{2: 0.1}, {400: 0.11, 500: 0.5}, {100: 0.97, 600: 0.9}, {1: 0.97, 2: 0.28, 3: 0.95}],
)
def test_a_network_that_learns_its_training_images_has_not_failed(mnist, accuracies):
    assert after(accuracies, mnist.train[:500]) is None


def test_a_few_images_raise_no_alarm(mnist):
    assert after({600: 0.1}, mnist.train[:20]) is None


@pytest.mark.parametrize(
    "count, accuracy, is_good", [(20, 0.3, False), (500, 0.12, False), (500, 0.3, True)]
)
def test_a_checkpoint_is_good_only_if_it_is_clearly_above_chance(mnist, count, accuracy, is_good):
    assert Health().is_good({"validation_accuracy": accuracy}, mnist.validation[:count]) == is_good
