"""What the readers share: telling parts by their names, opening a file, and the limits."""

import gzip
import re
import zipfile
import zlib
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Callable, Dict, Iterator, List, Sequence, cast

import numpy as np

from resnet_core import files
from resnet_core.data.parts import RawPart
from resnet_core.errors import BadInput

MAX_IMAGES = 2_000_000
MAX_BYTES = 8 * 10**9  # of pixels in a part
MAX_SIDE = 1024
# From "train", "validation", "test" or "all" to a function that reads that part: most commands
# need only one.
Parts = Dict[str, Callable[[], RawPart]]
# Names an image in a message, given its index: "train.csv, row 12".
Where = Callable[[int], str]

PART_WORDS = {
    "train": r"train(ing)?|训练|訓練",
    "validation": r"val|valid|validation|dev|验证|驗證",
    "test": r"test(ing)?|t10k|测试|測試",
}
# What may stand beside a part's word without making it a name of something else.
FILLERS = r"x|y|mnist|set|data|dataset|images|imgs|labels|集|数据|數據|图片|图像|样本"


def words_in(name: str) -> List[str]:
    """The words of trainingSet, x_train, t10k-images or 训练集."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"t10k|[a-z]+|[^\W\d_a-z]+", spaced)


def part_name(name: str) -> str:
    """The part that a file, folder or array holds, going by its name."""
    for part, pattern in PART_WORDS.items():
        if any(re.fullmatch(f"({FILLERS})?({pattern})({FILLERS})*", x) for x in words_in(name)):
            return part
    return "all"


@contextmanager
def open_data(path: Path) -> Iterator[IO[bytes]]:
    """Open a data file, compressed or not. Faults met while reading it become `BadInput`."""
    try:
        with path.open("rb") as file:
            start = file.peek(512)[:512]
            files.refuse_stand_in(start, path)
            # Browsers often unpack a .gz and keep its name, so the name says nothing.
            packed = start.startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
    except (EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise BadInput(f"{path} is truncated or damaged ({error}). Download it again.") from None
    except OSError as error:
        raise BadInput(f"{path} can't be read: {error.strerror or error}.") from None


def require_size(shape: Sequence[int], source: object) -> None:
    """Refuse an array of images by its shape, before it is read."""
    if shape[0] > MAX_IMAGES:
        raise BadInput(f"{source} has more than the limit of {MAX_IMAGES:,} images. Split it.")
    if np.prod(shape, dtype=float) > MAX_BYTES:
        raise BadInput(
            f"{source} has more than the limit of {MAX_BYTES // 10**9} GB of pixels. "
            "Use fewer images, or smaller ones."
        )
    if min(shape) < 1:
        raise BadInput(f"{source} holds no images.")
