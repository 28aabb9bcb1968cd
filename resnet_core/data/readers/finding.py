"""Find a data set's parts, in whatever format it has."""

import os
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator, List, NamedTuple, Optional, Tuple, Union

import numpy as np

from resnet_core.data.parts import RawPart
from resnet_core.data.readers import archives, arrays, cifar, folders, idx, listings, tables, values
from resnet_core.data.readers.common import Parts, part_name
from resnet_core.errors import BadInput

MNIST = Path(__file__).parents[1] / "mnist"
DataSource = Union[str, "os.PathLike[str]", Tuple[Any, Any]]  # a path, or images and labels


class Reader(NamedTuple):
    claims: Callable[[Path], bool]  # whether a file is of this format
    parts_at: Callable[[Path], Parts]  # none if the path holds no set of this format
    takes_folders: bool = True  # otherwise each of its files is a whole set, or a whole part
    is_certain: bool = True  # otherwise class folders beside its files count for more


READERS = (
    Reader(idx.is_idx, idx.idx_parts),
    Reader(cifar.is_batch, cifar.cifar_parts),
    Reader(listings.is_listing, listings.listing_parts),
    Reader(tables.is_table, tables.table_parts, takes_folders=False, is_certain=False),
    Reader(arrays.is_npz, arrays.npz_parts, takes_folders=False, is_certain=False),
    Reader(arrays.is_npy, arrays.npy_parts, is_certain=False),
    Reader(folders.is_picture, folders.folder_parts),
)


@contextmanager
def opened(source: DataSource) -> Iterator[Parts]:
    """The parts of a data set, not yet read."""
    if isinstance(source, (tuple, list)) and len(source) == 2:
        images, labels = map(np.asarray, source)
        yield {"all": partial(values.raw_part, images, labels, "The array")}
    elif not isinstance(source, (str, os.PathLike)):
        raise BadInput("The data must be a path, or a pair of arrays: (images, labels).")
    elif archives.is_archive(Path(source)):
        with archives.unpacked(Path(source)) as folder:
            yield {
                name: partial(archives.named_by_archive, load, folder, Path(source))
                for name, load in _require_parts(folder).items()
            }
    else:
        yield _require_parts(Path(source))


def _require_parts(path: Path) -> Parts:
    parts = parts_at(path)
    if not parts:
        raise BadInput(
            f"{path} is not a data set. Give pictures in a folder for each class, a folder of "
            "IDX files, or an .npz, .csv or .zip file."
        )
    return parts


def parts_at(path: Path) -> Parts:
    """None if it isn't a data set."""
    if not path.exists():
        raise BadInput(f"{path} does not exist.")
    if not path.is_dir():
        found = (reader.parts_at(path) for reader in READERS if reader.claims(path))
        return next(filter(None, found), {})
    inside = [entry for entry in path.iterdir() if not folders.is_hidden(entry.name)]
    if len(inside) == 1 and inside[0].is_dir():  # it wraps the set, unless it is its one class
        content = [file for file in inside[0].iterdir() if not folders.is_hidden(file.name)]
        if not all(map(folders.is_picture, content)):
            return parts_at(inside[0])
    for reader in READERS:
        # One folder of pictures beside train.csv is no class. Several are.
        if reader.is_certain or (
            any(map(reader.claims, inside)) and len(folders.scan(path).folders) < 2
        ):
            parts = reader.parts_at(path) if reader.takes_folders else _file_for_each_part(path)
            if parts:
                return parts
    return {}


def _whole_files(folder: Path) -> List[Path]:
    readers = [reader for reader in READERS if not reader.takes_folders]
    return [x for x in sorted(folder.glob("[!.]*")) if any(one.claims(x) for one in readers)]


def _file_for_each_part(folder: Path) -> Parts:
    """A folder with train.csv and test.csv, or with one file that is the whole set."""
    files = _whole_files(folder)
    if len(files) == 1:
        return parts_at(files[0])
    named = [file for file in files if part_name(file.name) != "all"]
    parts: Parts = {part_name(file.name): partial(_load_only, file) for file in named}
    if len(parts) < len(named or files):
        names = ", ".join(file.name for file in files)
        raise BadInput(f"{folder} has several data sets: {names}. Name one.")
    return parts


def _load_only(file: Path) -> RawPart:
    parts = _require_parts(file)
    return parts[scored_name(parts)]()


def scored_name(parts: Parts) -> str:
    """The part that a model is judged on."""
    return next(name for name in ("test", "validation", "all", "train") if name in parts)


def files_of(source: Optional[DataSource]) -> Iterator[Path]:
    """The files that reading a data set may open, and that no output may replace."""
    if not isinstance(source, (str, os.PathLike)) or not os.path.exists(source):
        return
    path = Path(source)
    if not path.is_dir():  # its labels may lie beside it
        yield from [path, *(x for x in path.parent.glob("*") if arrays.is_npy(x) or idx.is_idx(x))]
        return
    for file in path.rglob("*"):
        is_claimed = any(reader.claims(file) for reader in READERS)
        if is_claimed and not listings.is_our_answers(file):
            yield file
