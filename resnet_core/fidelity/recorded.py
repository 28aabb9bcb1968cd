"""The published script's numbers in a small file, for comparing without the script."""

import hashlib
import importlib
import io
import json
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Dict
from unittest import mock

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core import files
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.fidelity.trace import Trace
from resnet_core.fidelity.watcher import digest
from resnet_core.networks.network import Network

PATH = Path(__file__).with_name("recorded.json")
STEPS = 3  # rounding differs between CPUs and thread counts, and each step amplifies it
# Relative to the size of the recorded values. All other stages must be exact.
TOLERANCES = {"layers": 1e-4, "gradients": 2e-3, "losses": 1e-3, "printed": 5e-3, "final": 0.1}


def condense(trace: Trace) -> Trace:
    """Initial weights become checksums, and computed arrays become sketches."""
    small = {stage: items for stage, items in trace.items() if stage != "checkpoints"}
    small["initial"] = {name: digest(value) for name, value in trace["initial"].items()}
    for stage in ("layers", "gradients", "losses", "final"):
        small[stage] = {name: _sketch(np.ravel(value)) for name, value in trace[stage].items()}
    return small


def _sketch(values: np.ndarray) -> Any:
    """Eight sums with fixed random signs. Sketches lie about as far apart as their arrays do."""
    signs = np.random.RandomState(0).choice([-1.0, 1.0], len(values))
    return [float(f"{x:.9g}") for x in np.bincount(np.arange(len(values)) % 8, values * signs)]


def save_numbers(
    path: Path, trace: Trace, script: Path, seed: int, steps: int, threads: int
) -> None:
    about = {
        "script_sha256": hashlib.sha256(script.read_bytes()).hexdigest(),
        "command": f"resnet-slim compare --script {script.name} --seed {seed} --steps {steps} "
        f"--threads {threads} --record {path.name}",
        "seed": seed,
        "steps": steps,
    }
    text = json.dumps({**about, "trace": condense(trace)}, indent=1)
    files.write(path, re.sub(r"\n {4}|\n {3}(?=\])", "", text).encode() + b"\n")  # a line a sketch


def load_numbers() -> Dict[str, Any]:
    return dict(json.loads(PATH.read_text()))


def graph_on(slim: str, network: Network) -> Dict[str, str]:
    """Every node of a network whose file's `slim` is made the module of this name."""
    with redirect_stdout(io.StringIO()):  # tf.contrib announces its retirement
        module = importlib.import_module(slim)
    names = getattr(network.function, "__globals__", {})
    with tf.Graph().as_default() as graph, mock.patch.dict(names, slim=module):
        tf.set_random_seed(0)
        network.inference(tf.placeholder(tf.float32, [None, MNIST_SPEC.pixels]), MNIST_SPEC, True)
    return {node.name: " ".join(str(node).split()) for node in graph.as_graph_def().node}
