"""Know an image again by its content, whatever its file or its data set is called."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

import numpy as np

from resnet_core import files
from resnet_core.errors import BadInput

FILE = "image-hashes.npz"
NONE = np.zeros(0, np.uint64)


def hashes_of(contents: Iterable[Any]) -> np.ndarray:
    """64 bits for each: among two million images, the odds of any clash are 1 in 10 million."""
    return np.frombuffer(b"".join(hashlib.sha256(x).digest()[:8] for x in contents), "<u8")


def are_among(hashes: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """For each row of a part's hashes, whether either of them is among the others."""
    return np.isin(hashes, np.concatenate([one.ravel() for one in others])).any(axis=1)


@dataclass(frozen=True)
class SeenImages:
    """What a model, and each model that it started from, was trained and validated on."""

    trained: np.ndarray = NONE
    validated: np.ndarray = NONE

    def adding(self, trained: np.ndarray, validated: np.ndarray = NONE) -> "SeenImages":
        return SeenImages(np.union1d(self.trained, trained), np.union1d(self.validated, validated))

    def save(self, folder: Path) -> None:
        content = io.BytesIO()
        np.savez(content, **vars(self))
        files.write(folder / FILE, content.getvalue())

    @classmethod
    def load(cls, folder: Path) -> "SeenImages":
        try:
            with np.load(folder / FILE) as stored:
                return cls(stored["trained"], stored["validated"])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise BadInput(
                f"{folder / FILE} is missing or damaged, so the images that the model was trained "
                "on can't be told from new ones. Restore it, or repeat the run's `train` command."
            ) from None
