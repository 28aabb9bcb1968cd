"""Train a slim network and use the model: `train`, `Run` and `load_model`. See docs/python.md."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resnet_core.models.model import load_model
    from resnet_core.runs.launch import train
    from resnet_core.runs.run import Run

__all__ = ["Run", "load_model", "train"]
VERSION = "3.0.0"
_HOMES = {"Run": "runs.run", "load_model": "models.model", "train": "runs.launch"}


def __getattr__(name: str) -> Any:
    """TensorFlow is imported when one of the three is, so that --help needn't wait for it."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Otherwise the first session of a process fixes the thread count of all later ones.
    os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "true")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
