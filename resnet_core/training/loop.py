"""The loop in the project's train.py. It is loaded by its path, as a user's own script is often
called train.py too, and `import train` would find that."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from train import REPORT_IMAGES, Step, Training
else:
    _spec = importlib.util.spec_from_file_location(__name__, Path(__file__).parents[2] / "train.py")
    _module = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_module)
    REPORT_IMAGES, Step, Training = _module.REPORT_IMAGES, _module.Step, _module.Training

__all__ = ["REPORT_IMAGES", "Step", "Training"]
