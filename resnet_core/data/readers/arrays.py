"""NumPy's files: an .npz like Keras' mnist.npz, or .npy files. Nothing is ever unpickled."""

import zipfile
from functools import partial
from pathlib import Path
from typing import Dict, NamedTuple, Optional, Sequence

import numpy as np

from resnet_core.data.parts import RawPart
from resnet_core.data.readers import common, values
from resnet_core.data.readers.common import Parts
from resnet_core.errors import BadInput

# The words by which an array is known, best first: scikit-learn has both `images` and `data`.
IMAGE_WORDS = ("x", "images", "image", "imgs", "img", "data", "features")
LABEL_WORDS = ("y", "labels", "label", "targets", "target")


class Array(NamedTuple):
    path: Path
    member: Optional[str] = None  # of an .npz

    def __str__(self) -> str:
        return f"{self.path}, {Path(self.member).stem}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        name = Path(self.member or self.path.name).stem
        return {"arr_0": "x", "arr_1": "y"}.get(name, name)  # saved without names

    @property
    def words(self) -> Sequence[str]:
        return common.words_in(self.name)

    @property
    def part(self) -> str:
        return common.part_name(self.name)

    def load(self) -> np.ndarray:
        with common.open_data(self.path) as file:
            size = self.path.stat().st_size
            if self.member:
                archive = zipfile.ZipFile(file)
                file, size = archive.open(self.member), archive.getinfo(self.member).file_size
            common.require_size((1, max(size, 1)), self)
            try:
                return np.lib.format.read_array(file, allow_pickle=False)
            except (ValueError, MemoryError) as error:
                raise BadInput(
                    f"{self} can't be loaded ({error}). Save it again, as an array of numbers."
                ) from None


def is_npz(file: Path) -> bool:
    return file.suffix.lower() == ".npz"


def is_npy(file: Path) -> bool:
    return file.suffix.lower() == ".npy"


def npz_parts(path: Path) -> Parts:
    with common.open_data(path) as file:
        arrays = [Array(path, member) for member in zipfile.ZipFile(file).namelist()]
    parts = _parts_of(arrays)
    if not parts:
        raise BadInput(
            f"{path} holds {', '.join(array.name for array in arrays) or 'nothing'}. "
            "Name its arrays x_train, y_train, x_test and y_test, or x and y."
        )
    return parts


def npy_parts(path: Path) -> Parts:
    folder = path if path.is_dir() else path.parent
    arrays = [Array(file) for file in sorted(folder.glob("[!.]*")) if is_npy(file)]
    if path.is_dir():
        return _parts_of(arrays)
    images = Array(path)  # their labels may lie beside them
    labels = [one for one in arrays if one != images and _other_words(one) == _other_words(images)]
    return {"all": partial(_load_part, images, _best(labels, LABEL_WORDS).get(images.part))}


def _parts_of(arrays: Sequence[Array]) -> Parts:
    labels = _best(arrays, LABEL_WORDS)
    others = [array for array in arrays if not set(array.words) & set(LABEL_WORDS)]
    return {
        part: partial(_load_part, images, labels.get(part))
        for part, images in _best(others, IMAGE_WORDS).items()
    }


def _other_words(array: Array) -> Sequence[str]:
    return [word for word in array.words if word not in IMAGE_WORDS + LABEL_WORDS]


def _best(arrays: Sequence[Array], words: Sequence[str]) -> Dict[str, Array]:
    """For each part, the array whose name has the earliest of `words`."""
    best: Dict[str, Array] = {}
    for word in words:
        found = [x for x in arrays if word in x.words and "names" not in x.words]
        for array in [array for array in found if array.part not in best]:
            if best.setdefault(array.part, array) != array:
                raise BadInput(f"{array} is like {best[array.part].name}. Keep only one of them.")
    return best


def _load_part(images: Array, labels: Optional[Array]) -> RawPart:
    return values.raw_part(images.load(), labels.load() if labels else None, images)
