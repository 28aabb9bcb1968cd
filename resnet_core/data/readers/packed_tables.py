"""FER2013's kind of table: a row's pixels stand in one cell, and a column may name its part."""

import csv
import io
import re
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import List

import numpy as np

from resnet_core.data.parts import RawPart
from resnet_core.data.readers import columns, common, values
from resnet_core.data.readers.common import Parts
from resnet_core.errors import BadInput

PIXELS = re.compile(r"(\d+(\.\d+)? ){15}")  # the start of such a cell
PART_COLUMNS = {"split", "set", "subset", "usage", "part", "data set", "dataset"}
HEAD = 20  # lines in which the header and the first row are looked for
MAX_CELL = 4 << 20


def packed_parts(path: Path) -> Parts:
    """None if the table has a column for each pixel."""
    with common.open_data(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        head = list(islice(iter(partial(text.readline, MAX_CELL), ""), HEAD))
        first = next((n for n, line in enumerate(head) if PIXELS.search(line)), 0)
        above = [line for line in head[:first] if re.search(r"\w", line)][-1:]
        delimiter = next((mark for mark in "\t;|," if above and mark in above[0]), None)
        if not (above and (delimiter or above[0].strip().lower() == "pixels")):
            return {}
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
        header, *rows = csv.reader(chain(above, head[first:], text), delimiter=delimiter or ",")
    rows = [[cell.strip() for cell in row] for row in rows]
    numbers = [number for number, row in enumerate(rows, first + 1) if any(row)]
    rows = [row + [""] * (len(header) - len(row)) for row in rows if any(row)]
    names = [name.strip().lower() for name in header]
    packed = next((n for n, cell in enumerate(rows[0]) if PIXELS.search(cell)), None)
    if packed is None or len(rows[0]) > len(header):
        return {}
    label = columns.named_label(names, str(path))
    stated = next((n for n, name in enumerate(names) if name in PART_COLUMNS), None)
    usages = ["" if stated is None else row[stated] for row in rows]
    # With both of FER2013's tests, the public one is for choosing and the private one for scoring.
    renamed = {"PublicTest": "validation"} if "PrivateTest" in usages else {}
    part_of = {usage: renamed.get(usage) or common.part_name(usage) for usage in set(usages)}

    def read_part(name: str) -> RawPart:
        chosen = [n for n, usage in enumerate(usages) if part_of[usage] == name]

        def where(row: int) -> str:
            return f"{path}, row {numbers[chosen[row]]}"

        size, images = len(rows[0][packed].split()), []
        common.require_size((len(chosen), size), path)
        for row, n in enumerate(chosen):
            pixels = _numbers_in(rows[n][packed])
            if len(pixels) != size:
                raise BadInput(f"{where(row)} doesn't have {size:,} numbers, as the first has.")
            images.append(values.to_pixels(pixels[None], partial(lambda _, n: where(n), n=row)))
        texts: List[str] = [] if label is None else [rows[n][label] for n in chosen]
        labels = values.to_labels(np.array(texts), len(texts), path, where) if any(texts) else None
        return RawPart(str(path), values.as_images(np.concatenate(images), path), labels)

    return {name: partial(read_part, name) for name in part_of.values()}


def _numbers_in(cell: str) -> np.ndarray:
    """Empty if anything else stands among them."""
    is_clean = not re.search(r"[^\d\s.]", cell)
    return np.fromstring(cell, float if "." in cell else int, sep=" ") if is_clean else np.zeros(0)
