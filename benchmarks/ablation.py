"""What each ingredient of `quick` is worth: accuracy on all validation images without it.

Usage: python -m benchmarks.ablation [--seeds N ...] [--only NAME ...]
"""

import argparse
import statistics
import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Dict, Tuple
from unittest import mock

from resnet_commands import process

process.set_up()

import tensorflow as tf

from resnet_core import parallel
from resnet_core.data import datasets
from resnet_core.networks import loading
from resnet_core.training import gradients, muon
from resnet_core.training.recipes import QUICK, Recipe
from train import Training

# Each is a recipe, and what to replace in which module.
VARIANTS: Dict[str, Tuple[Recipe, Any]] = {
    "quick": (QUICK, None),
    "no hard images": (replace(QUICK, hard_images=None), None),
    "no whitening": (QUICK, (muon, "_inverse", lambda _, c, __: tf.eye(int(c.shape[0])))),
    "Adam": (replace(QUICK, optimizer="adam"), None),
    "no smoothing": (replace(QUICK, smoothing=0), None),
    "no fast gradients": (QUICK, (gradients, "FASTEST", {})),
}


def measure(name: str, mnist: datasets.Dataset, seed: int) -> Tuple[float, float]:
    """The validation accuracy, and the seconds taken to build and train."""
    (recipe, patch), started = VARIANTS[name], time.perf_counter()
    with ExitStack() as stack:
        if patch:
            stack.enter_context(mock.patch.object(*patch))
        training = Training(
            recipe, loading.network_for(None, mnist.spec), mnist, seed, parallel.cpu_count()
        )
    with training.session:
        for _ in training.steps():
            pass
        seconds = time.perf_counter() - started
        return training.checker.accuracy(mnist.validation), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[110, 111, 112])
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    mnist = datasets.mnist()
    # A seed at a time, so that a slow spell of the machine falls on all variants alike.
    rounds = [[measure(name, mnist, seed) for name in args.only] for seed in args.seeds]
    for name, results in zip(args.only, zip(*rounds)):
        accuracies, seconds = zip(*results)
        print(
            f"{name:<18} {statistics.mean(accuracies):.2%} ({min(accuracies):.2%} to "
            f"{max(accuracies):.2%})  {statistics.median(seconds):.1f} s"
        )


if __name__ == "__main__":
    main()
