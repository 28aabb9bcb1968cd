"""Which images each step sees. It follows from the seed alone, so a run can resume anywhere."""

from dataclasses import replace
from itertools import islice
from typing import Iterator

import numpy as np

from resnet_core import parallel
from resnet_core.data.datasets import Dataset
from resnet_core.data.parts import Part
from resnet_core.training import difficulty, distortions, marks
from resnet_core.training.recipes import Recipe

FADING = 1 / 3  # over this last share of a run, so that it ends on images like the real ones


def shuffled(count: int, seed: int) -> Iterator[int]:
    """The blog's order: every epoch shuffles the order of the epoch before it."""
    random, order = np.random.RandomState(seed), np.arange(count)
    while True:
        order = order[random.permutation(count)]
        yield from order


def weighted(weights: np.ndarray, seed: int) -> Iterator[int]:
    random, ladder, count = np.random.RandomState(seed), np.cumsum(weights), len(weights) // 4
    while True:
        # Evenly spaced draws give each image its share, without the repeats of chance.
        rungs = (np.arange(count) + random.rand()) / count * ladder[-1]
        yield from random.permutation(np.searchsorted(ladder, rungs))


def targets_of(batch: Part, classes: int) -> np.ndarray:
    """One-hot labels. A mark that is no digit has none, so it gets the same share of each class."""
    one_hot = batch.labels[:, None] == np.arange(classes)
    return np.where(one_hot.any(axis=1, keepdims=True), one_hot, 1 / classes)


class Batches:
    def __init__(self, recipe: Recipe, data: Dataset, seed: int) -> None:
        self.recipe, self.data, self.seed = recipe, data, seed
        # This looks at the whole set, which another core can do while the graph is built.
        self.weights = recipe.hard_images and parallel.in_background(
            difficulty.draw_weights, data.train, *recipe.hard_images
        )

    def after(self, start: int) -> Iterator[Part]:
        """The batches of a run, leaving out the first `start`."""
        recipe, part, old = self.recipe, self.data.train, self.data.rehearsed
        if self.weights:
            order = weighted(self.weights.result(), self.seed)
        else:
            order = shuffled(len(part), self.seed)
        size = recipe.batch_size - (recipe.batch_size // 2 if old else 0)
        rows = islice(order, start * size, None)
        for step in range(start, recipe.steps):
            batch = part[np.fromiter(rows, int, count=size)]
            if recipe.marks:
                random = np.random.RandomState([self.seed, step, 2])
                batch = batch.joined(marks.marks_among(batch, recipe.marks, random))
            if recipe.augment not in (None, "none"):
                batch = replace(batch, images=self._augmented(batch, step))
            if old:
                random = np.random.RandomState([self.seed, step, 1])
                batch = batch.joined(old[random.randint(len(old), size=recipe.batch_size - size)])
            yield batch

    def _augmented(self, batch: Part, step: int) -> np.ndarray:
        recipe, random = self.recipe, np.random.RandomState([self.seed, step])
        strength = min(1, (1 - step / recipe.steps) / FADING)
        if recipe.augment == "distort":
            return distortions.distorted(batch, self.data.spec, recipe.distortion, strength, random)
        return distortions.shifted(batch.images, recipe.augment == "mirror", strength, random)
