"""MNIST's own format, which Fashion-MNIST, KMNIST, EMNIST and QMNIST use too."""

import re
import struct
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Dict

import numpy as np

from resnet_core.data.parts import RawPart
from resnet_core.data.readers import common, values
from resnet_core.data.readers.common import Parts
from resnet_core.errors import BadInput

NAME = re.compile(
    r"(?P<stem>[^.].*?|)(?P<kind>images|labels)[-._]idx[1-4][-._](ubyte|int)(\.gz)?$", re.I
)
TYPES = {8: ">u1", 12: ">i4"}  # by the third byte of a file


def is_idx(file: Path) -> bool:
    return bool(NAME.match(file.name))


def idx_parts(path: Path) -> Parts:
    """The parts in or below a folder, or the one that a single IDX file belongs to."""
    if path.is_file():
        match = NAME.match(path.name)
        if not match:
            return {}
        files = _files_in(_home(path))[match["stem"].lower()]
        return {"all": partial(_read_part, {**files, match["kind"].lower(): path})}
    for depth in range(3):  # as deep as torchvision's MNIST/raw/
        found = path.glob("*/" * depth + "*[iI][dD][xX][1-4]*")
        homes = sorted({_home(file) for file in found if NAME.match(file.name)})
        if len(homes) > 1:
            raise BadInput(f"{path} has several data sets: {homes[0]}, {homes[1]}. Name one.")
        if homes:
            return _parts_in(homes[0])
    return {}


def _home(file: Path) -> Path:
    """A file's data set folder. Kaggle unpacks each file into a folder of its own name."""
    return file.parent.parent if NAME.match(file.parent.name) else file.parent


def _files_in(home: Path) -> Dict[str, Dict[str, Path]]:
    """From each stem, such as "train-", to its "images" and "labels" files."""
    found: Dict[str, Dict[str, Path]] = {}
    for entry in sorted(home.iterdir()):  # an unpacked file sorts before its .gz
        for file in (
            sorted(entry.glob("*")) if NAME.match(entry.name) and entry.is_dir() else [entry]
        ):
            match = NAME.match(file.name)
            if match and file.is_file():
                found.setdefault(match["stem"].lower(), {}).setdefault(match["kind"].lower(), file)
    return found


def _parts_in(home: Path) -> Parts:
    found = _files_in(home)
    # EMNIST's download has letters beside the digits.
    stems = [stem for stem in found if stem.startswith("emnist-digits")] or list(found)
    parts: Parts = {common.part_name(stem): partial(_read_part, found[stem]) for stem in stems}
    if len(parts) < len(stems):
        names = ", ".join(f"{stem}*" for stem in stems)
        raise BadInput(f"{home} has several data sets: {names}. Give each its own folder.")
    return parts


def _read_part(files: Dict[str, Path]) -> RawPart:
    if "images" not in files:
        raise BadInput(f"{files['labels']} has no images file beside it.")
    images, labels = _read_array(files["images"], "images"), None
    if "labels" in files:
        labels = _read_array(files["labels"], "labels")
        labels = labels.reshape(len(labels), -1)[:, 0]  # QMNIST's further columns name the writer
    return upright(values.raw_part(images, labels, files["images"]), files["images"])


def upright(part: RawPart, path: Path) -> RawPart:
    """EMNIST stores every image transposed. Only the file's name tells."""
    if "emnist" not in common.words_in(path.name):
        return part
    images = np.ascontiguousarray(np.swapaxes(part.images, 1, 2))
    return replace(part, images=images, notes=("EMNIST's transposed images were turned upright.",))


def _read_array(path: Path, kind: str) -> np.ndarray:
    with common.open_data(path) as file:
        start = file.read(4).ljust(4, b"\xff")
        axes = start[3] if start[3] in ((3, 4) if kind == "images" else (1, 2)) else 0
        sizes = file.read(4 * axes)
        if any(start[:2]) or start[2] not in TYPES or not axes or len(sizes) < 4 * axes:
            raise BadInput(
                f"{path} doesn't start as an IDX file of {kind} does. Download it again."
            )
        shape, dtype = struct.unpack(f">{axes}I", sizes), np.dtype(TYPES[start[2]])
        common.require_size(shape, f"{path}, by its header,")
        count, row_size = shape[0], int(np.prod(shape[1:])) * dtype.itemsize
        # Growing with what arrives, rather than trusting the header, bounds the memory.
        content = bytearray()
        while len(content) <= count * row_size:
            chunk = file.read(1 << 20)
            if not chunk:
                break
            content += chunk
    if len(content) < count * row_size:
        found = len(content) // row_size
        raise BadInput(f"{path} ends after {found:,} of {count:,} {kind}. Download it again.")
    if len(content) > count * row_size:
        raise BadInput(f"{path} holds more than its header's {count:,} {kind}. Download it again.")
    return np.frombuffer(content, dtype).reshape(shape)
