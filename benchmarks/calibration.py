"""Each model's accuracy and expected calibration error on MNIST's test images, in 15 bins.

Usage: python -m benchmarks.calibration MODEL...
"""

import sys

from resnet_commands import process

process.set_up()

import numpy as np

from resnet_core import load_model
from resnet_core.data import datasets

if __name__ == "__main__":
    test = datasets.mnist().test
    for path in sys.argv[1:]:
        labels, confidences = load_model(path).classify(test.images)
        right = labels == test.labels
        gaps = np.bincount(np.ceil(confidences * 15).astype(int), confidences - right)
        print(f"{path}: {right.mean():.2%}, calibration error {np.abs(gaps).sum() / len(test):.2%}")
