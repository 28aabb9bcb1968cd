"""The failures that a user is expected to meet. Each message names the cause and the remedy."""

from pathlib import Path
from typing import Any


class BadInput(ValueError):
    """A file or a setting can't be used. The command line exits with 2."""


class NotPermitted(BadInput):
    """A folder belongs to another user."""


class Failure(RuntimeError):
    """The work was tried and failed. The command line exits with 1."""


class TrainingFailed(Failure):
    """The network collapsed or never learned. `run` has its curves."""

    def __init__(self, message: str, run: Any) -> None:
        super().__init__(message)
        self.run = run


class Interrupted(KeyboardInterrupt):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"The run is saved. To continue it, repeat the call with out={str(folder)!r}."
        )
        self.folder = folder
