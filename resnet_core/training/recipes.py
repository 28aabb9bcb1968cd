"""The ways to train a network. Each is a value that the one loop is given."""

import math
from dataclasses import dataclass, replace
from typing import Any, Dict, Optional, Tuple

import tensorflow.compat.v1 as tf

from resnet_core.data.datasets import Dataset
from resnet_core.errors import BadInput
from resnet_core.networks import wiring
from resnet_core.training import gradients, optimisers
from resnet_core.training.distortions import Distortion
from resnet_core.training.optimisers import SAFE_RATES

# A smoothed label can't be matched with more than about 67 % confidence. Dividing the logits for
# the loss lets them grow that much larger, so the network itself ends about as sure as it is right.
TEMPERATURE = 2
# Between two checks, training sees this many times the images of a check, which then costs a
# twentieth of the time. But a run has no fewer points on its curves than these, and no more.
CHECK_SPACING, FEWEST_CHECKS, MOST_CHECKS = 5, 5, 20


@dataclass(frozen=True)
class Recipe:
    """Typical use: `replace(PLAIN, steps=100)`, given to `Training`. The defaults are no tricks."""

    name: str
    steps: int
    batch_size: int
    optimizer: str
    learning_rate: float
    schedules_rate: bool = False  # it rises from zero and falls back, and isn't constant
    photo_steps: Optional[int] = None  # in place of `steps`, as photos take longer to learn
    # The share of each label that is spread over all classes, so that images which are drawn
    # often aren't learned by heart. That caps the confidence, which is set right at the end.
    smoothing: float = 0
    # Do as the blog's script would, to the bit: take no shortcut that rounds differently, and
    # leave the network's own losses out.
    faithful: bool = False
    measures_statistics: bool = True  # batch norm's; or else they are left to its moving averages
    last_layer_only: bool = False  # the others stay as they are, so each image passes them once
    # Draw hard images more often: the share of the set that counts as hard, and the share of the
    # draws that ignores it. Without this, the set is shuffled as the blog does. Not for photos.
    hard_images: Optional[Tuple[float, float]] = None
    augment: Optional[str] = "none"  # with None, `suited` chooses
    distortion: Distortion = Distortion(warp=0.4, bend=0.1)  # for augment="distort"  # noqa: RUF009
    marks: int = 0  # made-up marks that are no digits, added to each batch
    fewest_epochs: int = 0  # on a large set, this makes the run longer than `steps`
    report_steps: range = range(0)  # after these, print the blog's two lines
    # Every so many steps, measure loss and accuracy on so many images of each of these parts.
    check_every: Optional[int] = None  # with None, `check_interval` chooses
    check_images: int = 500
    checked_parts: Tuple[str, ...] = ("train", "validation")
    patience: int = 500  # from this step on, being at chance is a failure

    @property
    def gradients(self) -> Dict[str, str]:
        return gradients.SAME_BITS if self.faithful else gradients.FASTEST

    def loss(self, logits: tf.Tensor, one_hot: tf.Tensor) -> tf.Tensor:
        """Cross-entropy, from [batch, classes] logits and labels, plus the network's penalties."""
        penalties = tf.losses.get_losses() + tf.losses.get_regularization_losses()
        if self.smoothing or self.marks:  # a mark's target is no single label
            logits = logits / TEMPERATURE if self.smoothing else logits
            loss = tf.losses.softmax_cross_entropy(
                one_hot, logits, label_smoothing=self.smoothing, loss_collection=None
            )
        else:
            labels = tf.argmax(one_hot, 1)
            entropy = tf.nn.sparse_softmax_cross_entropy_with_logits(logits=logits, labels=labels)
            loss = tf.reduce_mean(entropy)
        return loss if self.faithful else tf.add_n([loss, *map(tf.reduce_sum, penalties)])

    def minimise(self, loss: tf.Tensor, logits: tf.Tensor, step: tf.Variable) -> tf.Operation:
        """One step of the optimiser, with the updates of batch norm's moving averages."""
        # Some networks list their moving averages among the trainable variables, to save them.
        variables = [variable for variable in tf.trainable_variables() if variable.trainable]
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        if self.last_layer_only:
            last = wiring.last_layer(logits)
            variables, updates = [one for one in variables if one.op.name in last], []
        found = optimisers.gradients_of(loss, variables)
        schedule = self.steps if self.schedules_rate else None
        optimiser = optimisers.OPTIMISERS[self.optimizer]
        return tf.group(optimiser(loss, found, step, self.learning_rate, schedule), *updates)

    def check_interval(self, data: Dataset) -> int:
        images = sum(min(len(getattr(data, x)), self.check_images) for x in self.checked_parts)
        spaced = max(CHECK_SPACING * images / self.batch_size, self.steps / MOST_CHECKS)
        return self.check_every or math.ceil(min(spaced, self.steps / FEWEST_CHECKS))

    def steps_per_epoch(self, data: Dataset) -> float:
        return len(data.train) / (self.batch_size - (self.batch_size // 2 if data.rehearsed else 0))


PLAIN = Recipe("plain", steps=1000, batch_size=100, optimizer="adam", learning_rate=0.001)

BLOG = replace(
    PLAIN,
    name="blog",
    steps=10_000,
    learning_rate=0.01,
    faithful=True,
    measures_statistics=False,
    report_steps=range(1, 2**31, 50),
    check_every=100,
    check_images=250,
)

QUICK = Recipe(
    name="quick",
    steps=140,
    batch_size=64,
    optimizer="muon",
    learning_rate=0.004,
    schedules_rate=True,
    smoothing=0.37,
    hard_images=(0.08, 0.1),
    augment=None,
    check_images=150,
    patience=60,
)

BEST = replace(
    QUICK,
    name="best",
    steps=3000,
    photo_steps=4000,
    batch_size=100,
    learning_rate=0.003,
    smoothing=0.33,
    hard_images=(0.25, 0.2),
    distortion=Distortion(warp=0.85, bend=0.7, pens=0.3),
    check_images=400,
    patience=200,
)

TUNE = Recipe(
    name="tune",
    steps=100,
    batch_size=64,
    optimizer="adam",
    learning_rate=0.0005,
    schedules_rate=True,
    augment=None,
    check_images=200,
    patience=60,
)

READER = replace(BEST, name="reader", steps=5000, marks=18)
REHEARSED_MARKS = 8  # keep a model that knows them from forgetting

HEAD = Recipe(
    name="head",
    steps=300,
    fewest_epochs=20,
    batch_size=64,
    optimizer="adam",
    learning_rate=0.01,
    schedules_rate=True,
    smoothing=0.01,
    measures_statistics=False,
    last_layer_only=True,
    patience=100,
)

# A pretrained network's steps are dear, and it has more to lose.
TUNE_IMAGENET = replace(TUNE, steps=60, batch_size=16, learning_rate=0.00003, check_images=100)

RECIPES = {recipe.name: recipe for recipe in (QUICK, BEST, PLAIN, BLOG, TUNE, HEAD, READER)}


def with_optimizer(recipe: Recipe, optimizer: Optional[str]) -> Recipe:
    """Another optimiser needs another rate: its safe one, or less if the recipe is gentle."""
    if optimizer in (None, recipe.optimizer):
        return recipe
    assert optimizer
    gentleness = min(1, recipe.learning_rate / SAFE_RATES[recipe.optimizer])
    return replace(recipe, optimizer=optimizer, learning_rate=gentleness * SAFE_RATES[optimizer])


def suited(recipe: Recipe, data: Dataset, epochs: Optional[float], **given: Any) -> Recipe:
    """The recipe for this data, with each of `given` that isn't None in place of its own."""
    if data.spec.is_photos:
        recipe = replace(recipe, steps=recipe.photo_steps or recipe.steps, hard_images=None)
    batch_size = given.get("batch_size") or recipe.batch_size
    fewest = math.ceil(recipe.fewest_epochs * len(data.train) / batch_size)
    recipe = replace(recipe, steps=max(recipe.steps, fewest))
    recipe = replace(recipe, **{name: x for name, x in given.items() if x is not None})
    if epochs:
        recipe = replace(recipe, steps=math.ceil(epochs * recipe.steps_per_epoch(data)))
    if recipe.augment is None:  # a run that sees each image only once has no need of it
        repeats = recipe.steps * recipe.batch_size > len(data.train)
        augment = "none" if not repeats else "distort" if data.spec.handwriting else "shift"
        recipe = replace(recipe, augment=augment)
    if recipe.marks and not (data.spec.is_digits and data.spec.fits_the_article):
        raise BadInput(f"`{recipe.name}` is for handwritten digits of 28 x 28. Use --recipe best.")
    if recipe.last_layer_only and recipe.augment != "none":
        raise BadInput(
            f"`{recipe.name}` passes each image through the network only once, so it can't "
            "augment them. Add --recipe tune."
        )
    return recipe
