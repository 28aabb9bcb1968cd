"""Tell whether a run is learning, stuck or has collapsed.

That is judged on training images: a network that learns those and fails on others has overfitted,
which is a result and no failure.
"""

from dataclasses import dataclass
from typing import Dict, Optional

from resnet_core import scores
from resnet_core.data.parts import Part

ABOVE_CHANCE = 0.05  # a run must come this share of the way from chance to perfect
FALL = 0.25  # so far below the best is a collapse
NEAR_BEST = 0.03  # so near the best is worth keeping
FEWEST = 50  # images; with fewer, being at chance may be bad luck


@dataclass
class Health:
    best_train_accuracy: float = 0
    best_validation_accuracy: float = 0
    failure: Optional[str] = None  # what is wrong at the latest check
    last_good_checkpoint: Optional[str] = None

    def update(self, step: int, check: Dict[str, float], train: Part, patience: int) -> None:
        """`train` is what was checked. Before step `patience`, being at chance is fine."""
        accuracy, best = check["train_accuracy"], self.best_train_accuracy
        self.best_train_accuracy = max(best, accuracy)
        self.best_validation_accuracy = max(
            self.best_validation_accuracy, check["validation_accuracy"]
        )
        chance = scores.baseline(train.labels)
        lead = ABOVE_CHANCE * min(1 - chance, 10 * chance)  # among 1,000 classes, 5 % is a lot
        self.failure = None
        if accuracy < best - FALL and scores.wilson_interval(accuracy, train.distinct)[1] < best:
            self.failure = (
                f"training collapsed: its accuracy fell from {best:.1%} to {accuracy:.1%}"
            )
        elif step >= patience and train.distinct >= FEWEST and accuracy < chance + lead:
            self.failure = (
                f"the network is at chance on its own training images ({accuracy:.1%}) after "
                f"{step:,} steps"
            )

    def is_good(self, check: Dict[str, float], validation: Part) -> bool:
        """Whether the latest check is about the best, and clearly better than chance."""
        accuracy = check["validation_accuracy"]
        lowest, _ = scores.wilson_interval(accuracy, validation.distinct)
        is_near_best = accuracy >= self.best_validation_accuracy - NEAR_BEST
        return is_near_best and lowest > scores.baseline(validation.labels) and not self.failure
