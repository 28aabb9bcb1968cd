"""The binary version of CIFAR-10: a label's byte, then the red, green and blue planes."""

from functools import partial
from pathlib import Path
from typing import List

import numpy as np

from resnet_core.data.parts import RawPart
from resnet_core.data.readers import common, values
from resnet_core.data.readers.common import Parts
from resnet_core.errors import BadInput

RECORD = np.dtype([("label", np.uint8), ("planes", np.uint8, (3, 32, 32))])
FILES = {"train": "data_batch_*.bin", "test": "test_batch.bin"}
NAMES = "batches.meta.txt"


def is_batch(file: Path) -> bool:
    return any(map(file.match, [*FILES.values(), NAMES]))


def cifar_parts(path: Path) -> Parts:
    if path.is_file():
        return {} if path.name == NAMES else {"all": partial(_read_part, [path])}
    found = {name: sorted(path.glob(pattern)) for name, pattern in FILES.items()}
    if not any(found.values()) and (path / "data_batch_1").exists():
        raise BadInput(f"{path} holds pickles, which can run code. Use CIFAR's binary version.")
    return {name: partial(_read_part, files) for name, files in found.items() if files}


def _read_part(files: List[Path]) -> RawPart:
    sizes = [file.stat().st_size for file in files]
    for file, size in zip(files, sizes):
        with common.open_data(file):
            is_whole = size % RECORD.itemsize == 0
        if not is_whole:
            raise BadInput(f"{file} ends in the middle of an image. Download it again.")
    common.require_size((sum(sizes) // RECORD.itemsize, RECORD.itemsize), files[0])
    records = np.concatenate([np.memmap(file, RECORD, "r") for file in files])
    labels = records["label"].astype(np.int64)
    names_file = files[0].with_name(NAMES)
    if names_file.exists():
        names = np.array(names_file.read_text(errors="replace").split())
        if labels.max() >= len(names):
            raise BadInput(f"{names_file} has no name for label {labels.max()}. Download it again.")
        labels = names[labels]
    return values.raw_part(records["planes"], labels, files[0])
