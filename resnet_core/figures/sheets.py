"""Contact sheets: small pictures in a grid, each with a caption."""

import io
import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, List, NamedTuple, Sequence, Tuple, Union

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from resnet_core import files
from resnet_core.figures import fonts
from resnet_core.words import shortened

if TYPE_CHECKING:
    from resnet_core.models.evaluating import Mistake
    from resnet_core.models.predictions import Prediction

SIDE, MARGIN, LINE, WIDTH = 84, 10, 15, 1000  # pixels
FONT_SIZE = 12
PAPER, BLACK = (225, 225, 225), (0, 0, 0)
MOST_CELLS = 200
Cell = Tuple[List[Image.Image], str]


class Sheet(NamedTuple):
    image: Image.Image

    def save(self, path: Union[str, "os.PathLike[str]"]) -> None:
        is_jpeg = Path(path).suffix.lower() in (".jpg", ".jpeg")
        files.write(Path(path), self._encoded("JPEG" if is_jpeg else "PNG"))

    def _repr_png_(self) -> bytes:
        return self._encoded("PNG")

    def _encoded(self, kind: str) -> bytes:
        content = io.BytesIO()
        self.image.save(content, kind)
        return content.getvalue()


def mistake_sheet(mistakes: Sequence["Mistake"], title: str) -> Sheet:
    """Each picture, and beside it what the network saw."""
    cells = []
    for one in mistakes:
        images = [enlarged(x) for x in (one.picture(), one.image) if x is not None]
        room = 13 * len(images)  # letters
        name, label, read = (
            shortened(x, room) for x in (Path(one.source).name, one.label, one.read)
        )
        cells.append((images, f"{name}\nis {label}\nread {read}, {one.confidence:.0%}"))
    return sheet_of(title, cells)


def prediction_sheet(predictions: Sequence["Prediction"], model: str) -> Sheet:
    cells = []
    for one in predictions[:MOST_CELLS]:
        is_page = len(one.readings) > 1
        seen = [
            enlarged(x.image, SIDE * 2 // 3 if is_page else SIDE) for x in one.readings[:MOST_CELLS]
        ]
        if one.thumbnail is not None:
            seen.insert(0, image_of(one.thumbnail) if is_page else enlarged(one.thumbnail))
        name = f"row {one.row}" if one.row else shortened(Path(one.source).name, 26)
        cells.append((seen, f"{name}\n{shortened(one.verdict, 120)}"))
    count = f"{len(cells):,} of {len(predictions):,} pictures"
    return sheet_of(f"What the network saw, for {count}. Model: {model}", cells)


def image_of(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).convert("RGB")


def enlarged(pixels: np.ndarray, side: int = SIDE) -> Image.Image:
    """A small image keeps its pixels square."""
    how = Image.Resampling.NEAREST if max(pixels.shape) < side else Image.Resampling.LANCZOS
    return ImageOps.pad(image_of(pixels), (side, side), how, PAPER)


def sheet_of(title: str, cells: Sequence[Cell]) -> Sheet:
    """A cell's images stand side by side, and go on below if they fill the sheet's width."""
    heading, tiles = _tile([], shortened(title, 150)), [_tile(*cell) for cell in cells]
    places, height = _flowed([tile.size for tile in tiles], MARGIN)
    start = heading.height + 2 * MARGIN
    sheet = Image.new("RGB", (WIDTH, start + height + MARGIN), PAPER)
    sheet.paste(heading, (MARGIN, MARGIN))
    for tile, (left, top) in zip(tiles, places):
        sheet.paste(tile, (MARGIN + left, start + top))
    return Sheet(sheet)


def _tile(images: List[Image.Image], caption: str) -> Image.Image:
    places, height = _flowed([image.size for image in images], gap=2)
    lines = [(text, _font(file)) for text, file in map(fonts.legible, caption.splitlines())]
    rights = [left + image.width for image, (left, _) in zip(images, places)]
    width = max([SIDE, *rights, *(int(font.getlength(text)) + 1 for text, font in lines)])
    tile = Image.new("RGB", (width, height + 4 + LINE * len(lines)), PAPER)
    for image, place in zip(images, places):
        tile.paste(image, place)
    for number, (text, font) in enumerate(lines, 1):
        ImageDraw.Draw(tile).text((0, height + LINE * number - 1), text, BLACK, font, anchor="ls")
    return tile


@lru_cache(maxsize=None)
def _font(file: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, FONT_SIZE)


def _flowed(sizes: Sequence[Tuple[int, int]], gap: int) -> Tuple[List[Tuple[int, int]], int]:
    """Where each goes when they are set like words, and the height that they take."""
    places, left, top, bottom = [], 0, 0, 0
    for width, height in sizes:
        if left and left + width > WIDTH - 2 * MARGIN:
            left, top = 0, bottom + gap
        places.append((left, top))
        left, bottom = left + width + gap, max(bottom, top + height)
    return places, bottom
