"""A trace is what was seen of one training: for each stage, named texts or arrays, in order."""

import io
import json
from pathlib import Path
from typing import Any, Dict

import numpy as np

from resnet_core import files

STAGES = {
    "variables": "variable names, shapes and types",
    "ops": "the network's ops",
    "initial": "initial weights",
    "batches": "each batch",
    "layers": "every layer's output",
    "gradients": "gradients",
    "losses": "the loss at each step",
    "printed": "the printed lines",
    "final": "final weights and Adam's state",
    "checkpoints": "each other's checkpoints",
}
Trace = Dict[str, Dict[str, Any]]


def new_trace() -> Trace:
    return {stage: {} for stage in (*STAGES, "settings")}  # the settings only explain


def save(trace: Trace, path: Path) -> None:
    """Store a trace without pickling it: its outline as JSON, and large arrays beside that."""
    large: Dict[str, np.ndarray] = {}

    def outline(array: np.ndarray) -> object:
        if not array.ndim:
            return array.item()
        large[str(len(large))] = array
        return [str(len(large) - 1)]

    content = io.BytesIO()
    text = json.dumps(trace, default=outline)
    np.savez(content, outline=np.frombuffer(text.encode(), np.uint8), **large)
    files.write(path, content.getvalue())


def load(path: Path) -> Trace:
    with np.load(path) as stored:
        return {
            stage: {name: stored[x[0]] if isinstance(x, list) else x for name, x in items.items()}
            for stage, items in json.loads(stored["outline"].tobytes()).items()
        }
