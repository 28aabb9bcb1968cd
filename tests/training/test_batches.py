"""Which images a step sees, and how they are changed."""

from dataclasses import replace

import numpy as np
import pytest

from resnet_core.data.spec import ImageSpec
from resnet_core.training import difficulty, distortions
from resnet_core.training.batches import Batches
from resnet_core.training.distortions import Distortion
from resnet_core.training.recipes import BEST, PLAIN, QUICK, suited


def test_no_distortion_changes_nothing_and_some_keeps_the_ink(mnist):
    batch, random = mnist.train[:50], np.random.RandomState(0)
    same, changed = (
        distortions.distorted(batch, mnist.spec, Distortion(1, 1), n, random) for n in (0, 1)
    )
    assert np.array_equal(same, batch.images)
    assert (changed != batch.images).any(axis=(1, 2, 3)).all()
    assert changed.mean() == pytest.approx(batch.images.mean(), rel=0.1)


@pytest.mark.parametrize("digit", distortions.HABITS)
def test_the_shipped_model_reads_the_habits_of_other_countries(mnist, model, digit):
    images, random = (
        mnist.test.images[mnist.test.labels == digit][:60, ..., 0],
        np.random.RandomState(0),
    )
    changed = np.stack([distortions.HABITS[digit](image, random) for image in images])
    assert np.mean(changed.sum(axis=(1, 2)) > 1.05 * images.sum(axis=(1, 2))) > 0.6
    assert np.mean(model.classify(changed)[0] == digit) > 0.93


def test_images_that_are_drawn_most_are_hard_for_the_network(mnist, model):
    part = mnist.test
    order = difficulty.draw_weights(part, 0.12, 0.2).argsort()
    easy, hard = (model.classify(part.images[rows])[1] for rows in (order[:300], order[-300:]))
    assert (1 - hard).mean() > 3 * (1 - easy).mean()


def test_a_small_set_is_drawn_evenly(mnist):
    weights = difficulty.draw_weights(mnist.train[:200], *QUICK.hard_images)
    assert weights.max() < 1.1 * weights.min()


@pytest.mark.parametrize("augment, mirrored", [(None, (0, 0)), ("mirror", (30, 70))])
def test_photos_are_mirrored_only_when_that_is_asked_for(mnist, augment, mirrored):
    data = replace(
        mnist, spec=ImageSpec(background=None, handwriting=False), train=mnist.train[:90]
    )
    recipe = suited(BEST, data, epochs=None, augment=augment)
    last = next(Batches(recipe, data, seed=0).after(recipe.steps - 1))  # the shifts have faded
    originals = mnist.train.images[last.rows - mnist.train.rows[0]]
    is_mirrored = (last.images == originals[:, :, ::-1]).all(axis=(1, 2, 3))
    assert ((last.images == originals).all(axis=(1, 2, 3)) | is_mirrored).all()
    assert mirrored[0] <= is_mirrored.sum() <= mirrored[1]


def test_an_epoch_of_the_plain_recipe_sees_each_image_once_and_unchanged(mnist):
    data = replace(mnist, train=mnist.train[:300])
    batches = list(Batches(suited(PLAIN, data, epochs=2), data, seed=0).after(0))
    first, second = (
        np.concatenate([x.rows for x in epoch]) for epoch in (batches[:3], batches[3:])
    )
    assert sorted(first) == sorted(second) == data.train.rows.tolist()
    assert first.tolist() != second.tolist()
    assert np.array_equal(batches[-1].images, data.train.images[batches[-1].rows - first.min()])


def test_best_takes_longer_over_photos_than_over_digits(mnist):
    photos = replace(mnist, spec=ImageSpec(background=None, handwriting=False))
    assert [suited(BEST, data, None).steps for data in (mnist, photos)] == [3000, 4000]
