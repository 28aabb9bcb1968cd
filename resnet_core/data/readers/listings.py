"""Pictures with a table of labels: a row for each file, as on Kaggle and from Roboflow."""

import csv
import io
import os
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Dict, List, Optional, Sequence, Tuple

import numpy as np

from resnet_core.data.readers import columns, common, folders, tables, values
from resnet_core.data.readers.common import Parts, part_name
from resnet_core.data.readers.folders import Labelled
from resnet_core.data.readers.packed_tables import PART_COLUMNS
from resnet_core.errors import BadInput
from resnet_core.words import counted, list_of

OUR_HEADERS = (b"source,label,confidence,error\n", b"ImageId,Label\n")  # of `predict --csv`
Rows = List[Tuple[int, List[str]]]  # each with its number in the file


def is_listing(file: Path) -> bool:
    is_table = file.name.lower().endswith(tables.SUFFIXES) and file.is_file()
    is_answers = is_table and ("submission" in file.name.lower() or is_our_answers(file))
    return is_table and not is_answers and not tables.holds_pixels(file)


def is_our_answers(file: Path) -> bool:
    if file.suffix.lower() != ".csv" or not file.is_file():
        return False
    with file.open("rb") as content:
        header = content.readline(100)
    # The second is Kaggle's too, whose train.csv and labels.csv are no answers.
    return header == OUR_HEADERS[0] or (
        header == OUR_HEADERS[1]
        and "label" not in file.name.lower()
        and part_name(file.name) != "train"
    )


def listing_parts(path: Path) -> Parts:
    candidates = sorted([*path.glob("[!.]*.*"), *path.glob("[!.]*/[!.]*.[cCtT][sSxX][vVtT]")])
    files = list(filter(is_listing, candidates if path.is_dir() else [path]))
    if not files:
        return {}
    root = folders.scan(path if path.is_dir() else path.parent)
    by_name: Dict[str, List[str]] = defaultdict(list)
    for picture in root.all_pictures:
        for key in {os.path.basename(picture), Path(picture).stem}:
            by_name[key].append(picture)
    parts: Dict[str, Labelled] = defaultdict(list)
    notes: List[str] = []
    for file in files if by_name else ():
        for part, picture, label in _Listing(file, root, by_name).labelled(notes):
            parts[part].append((picture, label))
    if "all" in parts and "train" in parts:  # labels.csv, beside the train.csv that was cut from it
        del parts["all"]
    notes += folders.left_out(root, parts, "no table gives a label")
    return {
        name: partial(folders.picture_part, _once_each(found), path, notes)
        for name, found in parts.items()
    }


def _once_each(found: Labelled) -> Labelled:
    labels: Dict[str, str] = {}
    for picture, label in found:
        if labels.setdefault(picture, label) != label:
            raise BadInput(f"{picture} is listed as {labels[picture]} and as {label}. Keep one.")
    return list(labels.items())


class _Listing:
    def __init__(self, file: Path, root: folders.Folder, by_name: Dict[str, List[str]]) -> None:
        self.file, self.root, self.by_name = file, root, by_name
        # If folders could be the classes, a table must say outright that it knows better.
        self.has_rival = any(
            sum(part_name(inner.path.name) == "all" for inner in folder.folders) > 1
            for folder in (root, *root.folders)
        )

    def labelled(self, notes: List[str]) -> List[Tuple[str, str, str]]:
        """The part, path and label of each picture; none if the table is about something else."""
        rows = self._rows()
        width = max((len(cells) for _, cells in rows), default=0)
        rows = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
        # Labels such as 3 may be names of files too, but there are far fewer different ones.
        hits = [{_name(cells[n]) for _, cells in rows} & self.by_name.keys() for n in range(width)]
        column = max(range(width), key=lambda n: len(hits[n]), default=0)
        first = next((n for n, (_, x) in enumerate(rows) if _name(x[column]) in hits[column]), None)
        if first is None or width < 2:
            return []
        is_header = [n for n in range(first) if sum(map(bool, rows[n][1])) > 1][:1]
        header = rows[is_header[0]][1] if is_header else [""] * width
        rows = rows[is_header[0] + 1 if is_header else first :]
        pictures = [self._picture(cells[column], number) for number, cells in rows]
        texts = np.array([cells for _, cells in rows])
        if 2 * sum(map(bool, pictures)) < min(len(rows), len(self.root.all_pictures)):
            return []
        if self.has_rival and any(_is_sorted_by(pictures, labels) for labels in texts.T):
            return []  # the folders say the same, and have names for the classes
        labels = self._labels(header, texts, column, [number for number, _ in rows])
        if labels is None:
            return []
        absent = [cell for cell, picture in zip(texts[:, column], pictures) if not picture]
        notes.append(f"The labels are from {self.file}.")
        if absent:
            count = counted(len(absent), "picture")
            notes.append(f"{self.file} lists {count} that can't be found: {list_of(absent)}.")
        stated = [n for n, name in enumerate(header) if name.lower() in PART_COLUMNS]
        return [
            (self._part(picture, cells[stated]), picture, label)
            for picture, label, cells in zip(pictures, labels, texts)
            if picture
        ]

    def _rows(self) -> Rows:
        with common.open_data(self.file) as file:
            try:
                lines = io.TextIOWrapper(file, "utf-8-sig", newline="").readlines()
                start = "".join(lines[:20])
                delimiter = max(",;\t|", key=start.count) if {*start} & {*",;\t|"} else " "
                rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
            except (UnicodeDecodeError, csv.Error) as error:
                if self.has_rival or self.file.suffix.lower() == ".txt":
                    return []
                raise tables.not_text(self.file, error) from None
        return [(n, [x.strip() for x in cells]) for n, cells in enumerate(rows, 1) if any(cells)]

    def _picture(self, cell: str, number: int) -> Optional[str]:
        """Several may have the name. Then the cell's folders or the table's path tell."""
        found, ending = (
            self.by_name.get(_name(cell), []),
            "/" + cell.replace("\\", "/").lstrip("./"),
        )
        for tells in (
            lambda x: ending in (x[-len(ending) :], os.path.splitext(x)[0][-len(ending) :]),
            lambda x: self.file.parent in Path(x).parents,
            lambda x: self._part_in(x) == self._part_in(self.file),
        ):
            found = (len(found) > 1 and list(filter(tells, found))) or found
        if len(found) > 1 and not self.has_rival:
            raise BadInput(f"{self.file}, row {number}: {cell} may be {found[0]} or {found[1]}.")
        return found[0] if len(found) == 1 else None

    def _part_in(self, path: object) -> str:
        return part_name(os.path.relpath(str(path), self.root.path))

    def _part(self, picture: str, stated: Sequence[str]) -> str:
        parts = (
            *map(part_name, stated),
            *map(self._part_in, (self.file, os.path.dirname(picture))),
        )
        return next((part for part in parts if part != "all"), "all")

    def _labels(
        self, header: List[str], texts: np.ndarray, file_column: int, numbers: List[int]
    ) -> Optional[List[str]]:
        def where(row: int) -> str:
            return f"{self.file}, row {numbers[row]}"

        names = [name.lower() for name in header]
        others = [
            n
            for n, name in enumerate(names)
            if n != file_column and name not in PART_COLUMNS and len({*texts[:, n]} - {""}) > 0
            and (len({*texts[:, n]}) < len(texts) or len(names) == 2)  # not an index
        ]  # fmt: skip
        column = columns.named_label(names, str(self.file))
        if column is None and (self.has_rival or not others):
            return None
        if column is None and len(others) > 1:
            if not (any(header) and np.isin(texts[:, others], ["0", "1"]).all()):
                choices = list_of([header[n] or f"column {n + 1}" for n in others])
                raise BadInput(f"{self.file}: the label may be {choices}. Name its column `label`.")
            ticks = values.to_labels(texts[:, others] == "1", len(texts), self.file, where)
            return [header[others[int(ticks.texts[row])]] for row in ticks.rows]
        found = values.to_labels(
            texts[:, others[0] if column is None else column], len(texts), self.file, where
        )
        return [found.texts[row] for row in found.rows]


def _name(cell: str) -> str:
    return cell.replace("\\", "/").rpartition("/")[2]


def _is_sorted_by(pictures: Sequence[Optional[str]], labels: Sequence[str]) -> bool:
    """Whether each label has a folder of its own."""
    pairs = {(Path(file).parent.name, label) for file, label in zip(pictures, labels) if file}
    return len(pairs) == len({folder for folder, _ in pairs}) == len({x for _, x in pairs}) > 1
