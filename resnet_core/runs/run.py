"""A run folder, as Python sees it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional, Union

from resnet_core.errors import BadInput
from resnet_core.runs import metrics, verdict
from resnet_core.runs.records import load_record

if TYPE_CHECKING:
    from resnet_core.figures.drawing import Figure
    from resnet_core.models.model import Model


class Run:
    """What `train` returns. `Run("runs/pets")` opens an earlier one."""

    def __init__(self, folder: Union[str, "os.PathLike[str]"]) -> None:
        self.folder = Path(folder)
        record = load_record(self.folder) if self.folder.is_dir() else None
        if not record:
            raise BadInput(f"{folder} is not a run folder: it has no run.json.")
        self.record, self.settings, self.result = record, record.settings, record.result
        self._model: Optional[Model] = None

    def __repr__(self) -> str:
        return "\n".join(verdict.closing_lines(self.record, f"The run is in {self.folder}."))

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def test_accuracy(self) -> Optional[float]:
        """None if the run is unfinished, or its network overflowed."""
        return self.result.test_accuracy if self.result else None

    @property
    def metrics(self) -> Any:
        """metrics.jsonl as a pandas DataFrame, with each step's epoch."""
        import pandas as pd

        frame = pd.DataFrame(metrics.logged_steps(self.folder))
        if len(frame) and self.settings.steps_per_epoch:
            frame.insert(1, "epoch", frame["step"] / self.settings.steps_per_epoch)
        return frame

    @property
    def model(self) -> "Model":
        from resnet_core import load_model

        self._model = self._model or load_model(self.folder)
        return self._model

    def plot(self, *others: "Run") -> "Figure":
        """Loss and accuracy on the training and the validation images, with those of `others`."""
        from resnet_core.figures import curves

        return curves.training_curves([self, *others])
