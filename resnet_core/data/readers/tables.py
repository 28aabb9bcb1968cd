"""Text files with one image in each row: Kaggle's, OpenML's, and those saved again from them."""

import csv
import io
import re
from functools import partial
from pathlib import Path
from typing import Any, Dict, Iterator, List, Tuple

import numpy as np

from resnet_core.data.parts import RawPart
from resnet_core.data.readers import columns, common, idx, packed_tables, values
from resnet_core.data.readers.common import Parts
from resnet_core.errors import BadInput

SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")
MAX_LINE = 4 << 20
SAMPLE = 200  # about so many rows, from all over the file, show what the columns hold
CHUNK_CELLS = 1_000_000
FEWEST_PIXELS = 16  # 4 x 4; a row with fewer numbers is a title, or a list of files


def is_table(file: Path) -> bool:
    """A README.txt is none, so that suffix counts only with pixels behind it."""
    name = file.name.lower()
    return name.endswith(SUFFIXES) and file.is_file() and (".txt" not in name or holds_pixels(file))


def holds_pixels(path: Path) -> bool:
    with common.open_data(path) as file:
        lines = file.read(1 << 16).decode(errors="replace").splitlines()[:20]
    return any(_is_wide(line) and not re.search(r"\.(jpe?g|png)\b", line, re.I) for line in lines)


def not_text(path: Path, error: Exception) -> BadInput:
    return BadInput(f"{path} is not CSV text ({error}). Save it as CSV in UTF-8.")


def table_parts(path: Path) -> Parts:
    try:
        return packed_tables.packed_parts(path) or {"all": partial(_read_table, path)}
    except (UnicodeDecodeError, csv.Error) as error:
        raise not_text(path, error) from None


def _read_table(path: Path) -> RawPart:
    try:
        first, count, lines = _survey(path)
        delimiter = next((mark for mark in "\t;|," if lines[0].count(mark) > 10), " ")
        lines = [line.lstrip("# ").rstrip() + "\n" for line in lines] if delimiter == " " else lines
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        layout = columns.identify_columns(rows, f"{path}, row {first + 1}")
        common.require_size((count - layout.has_header, len(layout.pixels)), path)
        commas = delimiter != "," and any(re.search(r"\d,\d", line) for line in lines)
        options = dict(
            sep=r"\s+" if delimiter == " " else delimiter,
            decimal="," if commas else ".",
            skiprows=first + layout.has_header,
        )
        return idx.upright(_parse(path, layout, options), path)
    except (UnicodeDecodeError, csv.Error) as error:
        raise not_text(path, error) from None


def _survey(path: Path) -> Tuple[int, int, List[str]]:
    """How many lines come before the table, how many it has, and a sample that starts with its
    first. This refuses a huge file without parsing it."""
    first, count, every, sample = 0, 0, 1, []
    with common.open_data(path) as file:
        lines = iter(partial(io.TextIOWrapper(file, "utf-8-sig").readline, MAX_LINE), "")
        for number, line in enumerate(lines):
            if len(line) == MAX_LINE:
                raise BadInput(f"{path}, row {number + 1} is over the limit of 4 MB for a row.")
            if number > common.MAX_IMAGES + 1:
                common.require_size([number], path)
            if not count and not _is_wide(line):  # a title
                first += 1
            elif re.search(r"\w", line):
                if count % every == 0:
                    sample.append(line)
                count += 1
                if len(sample) == 2 * SAMPLE:
                    sample, every = sample[::2], 2 * every
    if not count:
        raise BadInput(f"{path} holds no images: each row needs the pixels of one.")
    return first, count, sample


def _is_wide(line: str) -> bool:
    cells = re.split(r"[\t;|, ]", line)
    return sum(bool(re.search(r"\d", cell)) for cell in cells) >= max(FEWEST_PIXELS, len(cells) / 9)


def _parse(path: Path, layout: columns.Columns, options: Dict[str, Any]) -> RawPart:
    import pandas as pd  # only here, as it takes a while to load

    numbers: List[int] = []  # each image's line
    labels: List[str] = []

    def where(row: int) -> str:
        return f"{path}, row {numbers[row]}"

    def chunks(frames: Iterator[pd.DataFrame]) -> Iterator[np.ndarray]:
        for frame in frames:
            if frame[layout.pixels[0]].isna().any():
                frame = frame.dropna(how="all")
            start = len(numbers)
            numbers.extend(frame.index + options["skiprows"] + 1)
            beyond = frame[layout.width].notna().to_numpy()
            if beyond.any():
                place = where(start + beyond.argmax())
                raise BadInput(f"{place}: more values than the {layout.width} columns.")
            if layout.label is not None:
                labels.extend(frame[layout.label].fillna(""))
            if len(frame):
                place_of = partial(lambda row, start: where(start + row), start=start)
                yield values.to_pixels(_numbers(frame[layout.pixels], place_of), place_of)

    with common.open_data(path) as file:
        try:
            frames = pd.read_csv(
                io.TextIOWrapper(file, "utf-8-sig"),
                header=None,
                names=range(layout.width + 1),  # the last is there to catch rows that are too long
                index_col=False,
                dtype={layout.label: str},
                keep_default_na=False,  # a class may be called "null"
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=max(1, CHUNK_CELLS // layout.width),
                **options,
            )
            pixels = np.concatenate(list(chunks(frames)))
        except pd.errors.ParserError as error:
            raise BadInput(f"{path}: {str(error).split('error: ')[-1].strip()}.") from None
    images = values.as_images(pixels.reshape(-1, *layout.shape), path)
    found = values.to_labels(np.array(labels), len(images), path, where) if labels else None
    return RawPart(str(path), images, found)


def _numbers(frame: Any, where: Any) -> np.ndarray:
    """A frame of pixels as an array. pandas leaves a column as text if one cell is no number."""
    import pandas as pd

    for place in np.flatnonzero(frame.dtypes == "object"):
        texts = frame.iloc[:, place].fillna("nan").astype(str).str.strip()
        parsed = pd.to_numeric(texts.str.replace(",", "."), "coerce")
        wrong = (parsed.isna() & ~texts.str.lower().isin(["nan", "na", ""])).to_numpy()
        if wrong.any():
            found = texts.iloc[wrong.argmax()][:20]
            raise BadInput(f"{where(wrong.argmax())}: pixel {place} is {found!r}, not a number.")
        frame = frame.astype({frame.columns[place]: object})
        frame.iloc[:, place] = parsed
    return np.asarray(frame.infer_objects())
