"""A font with a name's letters: Matplotlib's own, or one for Chinese, Japanese and Korean."""

from functools import lru_cache
from pathlib import Path
from typing import Collection, Tuple

import cvttf_NotoSansCJK_Regular
import matplotlib
from matplotlib.ft2font import FT2Font

FONTS = (
    str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")),
    cvttf_NotoSansCJK_Regular.get_TTF_path(),
)


def legible(text: str) -> Tuple[str, str]:
    """The text and its font's file. A letter that the font lacks is written as its code."""
    if text.isascii():
        return text, FONTS[0]
    font = max(FONTS, key=lambda font: sum(ord(x) in _letters_in(font) for x in text))
    has = [x == "\n" or ord(x) in _letters_in(font) for x in text]
    return "".join(x if ok else ascii(x)[1:-1] for x, ok in zip(text, has)), font


@lru_cache(maxsize=None)
def _letters_in(font: str) -> Collection[int]:
    return frozenset(FT2Font(font).get_charmap())
