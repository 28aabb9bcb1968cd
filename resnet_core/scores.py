"""How much an accuracy tells, given how many images it was measured on."""

import math
from typing import Tuple

import numpy as np

Z = 1.959964  # standard deviations that hold 95 % of a normal distribution
UNEVEN = 2  # the commonest class has this many times the images of the rarest


def wilson_interval(accuracy: float, count: int) -> Tuple[float, float]:
    """The 95 % interval of a proportion. Unlike the usual one, it holds near 100 %."""
    centre = (accuracy * count + Z**2 / 2) / (count + Z**2)
    reach = Z * math.sqrt(count * accuracy * (1 - accuracy) + Z**2 / 4) / (count + Z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def baseline(labels: np.ndarray) -> float:
    """The accuracy of always naming the commonest class."""
    return float(np.bincount(labels).max() / len(labels))


def are_uneven(counts: np.ndarray) -> bool:
    """From how many images each class has. Those that have none don't count."""
    return bool(counts.max() >= UNEVEN * counts[counts > 0].min())


def balanced_accuracy(answers: np.ndarray, labels: np.ndarray) -> float:
    """The mean of each class's own accuracy, so that a rare class counts as much as any other."""
    counts = np.bincount(labels)
    return float(np.mean(np.bincount(labels, answers == labels)[counts > 0] / counts[counts > 0]))
