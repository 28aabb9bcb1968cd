"""Tell from a table's first row, and a sample of the others, what each column holds."""

import re
from collections import Counter
from typing import List, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from resnet_core.data.readers.values import side_of
from resnet_core.errors import BadInput

# Best first. Names that are equally good can't be chosen between.
LABEL_NAMES = (
    {"label", "labels", "标签"},
    {"class", "classes", "target", "digit", "category", "character", "emotion", "类别"},
    {"y"},
)


class Columns(NamedTuple):
    has_header: bool
    width: int
    label: Optional[int]
    pixels: List[int]
    shape: Tuple[int, ...]  # of one image; flat unless the header gives rows and columns


def identify_columns(rows: Sequence[List[str]], where: str) -> Columns:
    names = [cell.strip(" '#").lower() for cell in rows[0]]
    while not any(row[len(names) - 1 : len(names)] not in ([], [""]) for row in rows):
        names.pop()  # separators at the end of each line
    numbers = [name for name in names if name.isdecimal()]
    numbered = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    numbered = numbered and len(numbers) > len(names) / 2
    has_header = numbered or 2 * sum(bool(re.search("[a-df-z]", n)) for n in names) > len(names)

    label, pixels = None, list(range(len(names)))
    if has_header:
        # The pixels are the columns whose names differ only in their numbers.
        kinds = [re.sub(r"\d+", "#", name) for name in names]
        kind = Counter(kinds).most_common(1)[0][0]
        pixels = [n for n in pixels if kinds[n] == kind and "#" in kind]
        # Sorting columns by name puts pixel10 before pixel2.
        pixels.sort(key=lambda n: _numbers_in(names[n]))
        label = named_label(names, where)
    if label is None and (numbered or not has_header) and side_of(len(pixels) - 1):
        label = _unnamed_label(rows[has_header:], pixels, where)
        pixels.remove(label)

    places = np.array([_numbers_in(names[n]) for n in pixels] if has_header else [])
    if places.shape[1:] == (2,) and np.prod(np.ptp(places, axis=0) + 1) == len(pixels):  # 1x1, 1x2
        return Columns(has_header, len(names), label, pixels, tuple(np.ptp(places, axis=0) + 1))
    if not side_of(len(pixels)):
        raise BadInput(
            f"{where}: {len(pixels)} pixel columns, which make no square image. "
            "Each row needs one, such as 784 pixels for 28 x 28, and may have a label."
        )
    return Columns(has_header, len(names), label, pixels, (len(pixels),))


def _numbers_in(name: str) -> List[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def named_label(names: List[str], where: str) -> Optional[int]:
    for choices in LABEL_NAMES:
        found = [n for n, name in enumerate(names) if name in choices]
        if len(found) > 1:
            both = " or ".join(f"`{names[n]}`" for n in found)
            raise BadInput(f"{where}: the label may be {both}. Name only that column `label`.")
        if found:
            return found[0]
    return None


def _unnamed_label(rows: Sequence[List[str]], columns: List[int], where: str) -> int:
    """The first column or the last. A pixel is mostly background, or like the one beside it."""
    import pandas as pd

    ends = [columns[0], columns[1], columns[-1], columns[-2]]
    cells = pd.DataFrame([[row[n] for n in ends] for row in rows if len(row) > max(ends)] or None)
    if cells.empty:
        return columns[0]
    values = cells.apply(lambda texts: pd.to_numeric(texts.str.replace(",", "."), "coerce"))

    def could_be(end: int) -> bool:
        own = values[end]
        if own.isna().all():
            return bool((cells[end] != "").any())  # names
        plain = (own.fillna(0) == 0).mean() > 0.9 or (own.nunique() == 1 and own.max() == 255)
        alike = own.corr(values[end + 1], min_periods=9) > 0.6
        return not (plain or alike or (own.dropna() % 1).any() or own.min() < 0)

    found = [end for end in (0, 2) if could_be(end)]
    if len(found) == 2:
        found = [end for end in found if not values[end].max() >= 100]
    if len(found) == 1 or not values[[0, 2]].any(axis=None):  # only zeros: the label is 0
        return ends[found[0] if found else 0]
    raise BadInput(
        f"{where}: the label may be the first column or the last. Add a header that names `label`."
    )
