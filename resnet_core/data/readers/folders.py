"""Pictures that are labelled by their folders, or else by their names.

The rule: a class's pictures lie directly in a folder of its name, as in cat/1.jpg. A folder for
each part may come before or after it, as in train/cat/1.jpg or cat/train/1.jpg.
"""

import os
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Sequence, Set, Tuple

import numpy as np

from resnet_core.data.parts import PictureFile, RawLabels, RawPart
from resnet_core.data.readers import common
from resnet_core.data.readers.common import Parts, part_name
from resnet_core.errors import BadInput
from resnet_core.pictures import decoding
from resnet_core.words import counted, list_of

Labelled = List[Tuple[str, str]]  # each picture's path and label; the label is empty if unknown
# cat.1, 3_1, cat (1) and cat1: a label, and then a running number.
LABEL_IN_NAME = re.compile(r"(.*[^\d\s._(-]|\d+(?=[\s._-]))[\s._(-]*\d+\)?")


class Folder(NamedTuple):
    path: Path
    pictures: List[str]  # those directly in it
    folders: List["Folder"]  # those with pictures somewhere below

    @property
    def all_pictures(self) -> List[str]:
        return self.pictures + [file for inner in self.folders for file in inner.all_pictures]


def is_picture(file: Path) -> bool:
    return file.name.lower().endswith(decoding.SUFFIXES)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def scan(path: Path, visited: Optional[Set[str]] = None) -> Folder:
    visited, folder = visited or set(), Folder(path, [], [])
    # Pass over a link that leads back, and the curves of a run that was made in here.
    if os.path.realpath(path) in visited or (path / "run.json").exists():
        return folder
    for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
        if is_hidden(entry.name):
            continue
        if entry.is_dir():
            inner = scan(Path(entry.path), {*visited, os.path.realpath(path)})
            folder.folders.extend([inner] if inner.pictures or inner.folders else [])
        elif entry.name.lower().endswith(decoding.SUFFIXES):
            folder.pictures.append(entry.path)
    return folder


def in_order(name: str) -> str:
    """A key that sorts 2.png before 10.png."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def folder_parts(path: Path) -> Parts:
    if not path.is_dir():
        return {}
    root = scan(path)
    has_classes = any(part_name(one.path.name) == "all" for one in root.folders)
    part_folders = [one for one in root.folders if _is_part(one, has_classes)]
    parts: Dict[str, Labelled] = defaultdict(list)
    sources = {"all": path}
    for folder in part_folders:
        name = part_name(folder.path.name)
        if name in parts:
            raise BadInput(
                f"{path} has both {sources[name].name} and {folder.path.name}. Keep one."
            )
        parts[name], sources[name] = _pictures_of_part(folder), folder.path
    classes = [one for one in root.folders if one not in part_folders]
    if "train" not in parts:
        if len(classes) > 1 or part_folders:
            for folder in classes:
                _add_class(folder, parts)
        else:
            parts["all"] = _pictures_of_part(root)
    known = {label.casefold() for name in ("train", "all") for _, label in parts.get(name, ())}
    for name in parts.keys() & {"validation", "test"}:
        labels = {label.casefold() for _, label in parts[name]}
        if known and len(labels) == 1 and not labels <= known:  # test/unknown/ or val/images/
            parts[name] = [(file, "") for file, _ in parts[name]]
    notes = left_out(root, parts, "are not in a class's folder")
    return {
        name: partial(picture_part, found, sources.get(name, path), notes)
        for name, found in parts.items()
        if found
    }


def _is_part(folder: Folder, beside_classes: bool) -> bool:
    part = part_name(folder.path.name)
    if part == "all" or folder.folders or not beside_classes:
        return part != "all"
    if part == "train":  # a class beside car/, unless its pictures have labels of their own
        return any(label for _, label in _labelled_by_name(folder.pictures))
    words = common.words_in(folder.path.name)  # test_images/ is a part, and test_tube/ a class
    return sum(not re.fullmatch(common.FILLERS, word) for word in words) == 1


def _pictures_of_part(folder: Folder) -> Labelled:
    if len(folder.folders) == 1:
        inner = folder.folders[0]
        if len(folder.pictures) > len(inner.all_pictures):  # a few figures beside the set
            return _labelled_by_name(folder.pictures)
        found = _pictures_of_part(inner)  # Kaggle's train/train/, or a folder that wraps the set
        is_class = part_name(inner.path.name) == "all"
        return [(file, label or inner.path.name * is_class) for file, label in found]
    found = [(file, one.path.name) for one in folder.folders for file in _pictures_of_class(one)]
    return found or _labelled_by_name(folder.pictures)


def _add_class(folder: Folder, parts: Dict[str, Labelled]) -> None:
    has_parts = folder.folders and all(part_name(x.path.name) != "all" for x in folder.folders)
    for inner in folder.folders if has_parts else [folder]:
        found = [(file, folder.path.name) for file in _pictures_of_class(inner)]
        parts[part_name(inner.path.name) if has_parts else "all"] += found
    if {"all", "train"} <= parts.keys():
        raise BadInput(f"Only some classes in {folder.path.parent} have a folder for each part.")


def _pictures_of_class(folder: Folder) -> List[str]:
    if len(folder.folders) == 1 and not folder.pictures:  # cat/images/1.jpg
        return _pictures_of_class(folder.folders[0])
    if folder.folders:
        whole = folder.path if part_name(folder.path.name) == "all" else folder.path.parent
        raise BadInput(
            f"{folder.path} has further folders of pictures: "
            f"{list_of([inner.path.name for inner in folder.folders])}. A class's pictures must "
            f"lie directly in its folder. If those are the classes, give {whole} as the "
            "data. Otherwise move their pictures up, or move out the folders that don't belong."
        )
    return folder.pictures


def _labelled_by_name(files: List[str]) -> Labelled:
    """Names count as labels if most have one, and there are several that each come back."""
    names = (LABEL_IN_NAME.fullmatch(os.path.splitext(os.path.basename(x))[0]) for x in files)
    found = [(file, name[1]) for file, name in zip(files, names) if name]
    if 2 * len(found) > len(files) and 2 <= len({label for _, label in found}) <= len(found) / 2:
        return found
    return [(file, "") for file in files]


def left_out(root: Folder, parts: Dict[str, Labelled], reason: str) -> Tuple[str, ...]:
    """A note on the pictures that no part has."""
    unused = {*root.all_pictures} - {file for found in parts.values() for file, _ in found}
    if not unused:
        return ()
    places = sorted({os.path.dirname(file) for file in unused})
    names = list_of(sorted(unused)) if len(unused) < 4 else f"in {list_of(places)}"
    return (f"Left out: {counted(len(unused), 'picture')} that {reason}: {names}.",)


def picture_part(found: Labelled, source: object, notes: Sequence[str]) -> RawPart:
    common.require_size([len(found)], source)
    # Sets written out as pictures number the files by row, so this restores their order.
    found = sorted(found, key=lambda item: in_order(os.path.basename(item[0])))
    texts, rows = np.unique([label for _, label in found], return_inverse=True)
    labels = RawLabels(texts.tolist(), rows) if texts[0] else None
    return RawPart(str(source), [PictureFile(file, file) for file, _ in found], labels, (*notes,))
