"""The median time of 100 training steps at batch 100, to set beside pytorch_port.py.

Usage: python -m benchmarks.step

With Adam as in the port, and the gradient shortcuts that `quick` and `best` use.
"""

import time
from dataclasses import replace

from resnet_commands import process

process.set_up()

import numpy as np

from resnet_core import parallel
from resnet_core.data import datasets
from resnet_core.networks import loading
from resnet_core.training.recipes import BLOG
from train import Training

if __name__ == "__main__":
    recipe, mnist = (
        replace(BLOG, steps=100, learning_rate=0.001, faithful=False, checked_parts=()),
        datasets.mnist(),
    )
    training = Training(
        recipe, loading.network_for(None, mnist.spec), mnist, 1, parallel.cpu_count()
    )
    moments = [time.perf_counter() for _ in training.steps()]
    print(f"{np.median(np.diff(moments)) * 1000:.1f} ms a step")
