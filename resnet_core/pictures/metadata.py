"""What a file says about orientation and transparency, and OpenCV doesn't apply by itself."""

import io
import re
from contextlib import suppress
from typing import Optional

import numpy as np

ORIENTATION_TAG = 0x0112
# For each EXIF orientation: quarter turns anticlockwise, and then whether to swap left and right.
ORIENTATIONS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False),
                7: (1, True), 8: (1, False)}  # fmt: skip


def upright(pixels: np.ndarray, content: bytes, exif: Optional[bytes]) -> np.ndarray:
    if content[4:8] == b"ftyp":  # AVIF has boxes for this, and its EXIF data doesn't count
        header = content[: content.find(b"mdat")]
        turn, mirror = (re.search(b"\0\0\0\t%s(.)" % x, header, re.S) for x in (b"irot", b"imir"))
        pixels = np.rot90(pixels, ord(turn[1]) & 3) if turn else pixels
        return np.flip(pixels, ord(mirror[1]) & 1) if mirror else pixels
    return oriented(pixels, _orientation_in(exif)) if exif else pixels


def oriented(pixels: np.ndarray, orientation: Optional[int]) -> np.ndarray:
    turns, is_mirrored = ORIENTATIONS.get(orientation or 1, (0, False))
    return np.rot90(pixels, turns)[:, :: -1 if is_mirrored else 1]


def _orientation_in(exif: bytes) -> Optional[int]:
    from PIL import Image

    tags = Image.Exif()
    with suppress(Exception):  # cameras write all kinds of faulty EXIF data
        tags.load(exif)
        return int(tags[ORIENTATION_TAG])
    return None


def with_alpha(pixels: np.ndarray, content: bytes) -> np.ndarray:
    """Pixels as decoded, with any transparency as a fourth channel that isn't premultiplied."""
    white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    is_tiff = content.startswith((b"II*\0", b"MM\0*"))
    if content.startswith(b"\x89PNG") and pixels.shape[2] == 1:  # one grey may stand for "clear"
        key = re.search(b"\0\0\0\2tRNS(..)", content[: content.find(b"IDAT")], re.S)
        if key:
            bits = content[24]
            clear = int.from_bytes(key[1], "big") * white // (2**bits - 1)
            return np.dstack([pixels] * 3 + [(pixels != clear) * pixels.dtype.type(white)])
    elif is_tiff and pixels.shape[2] == 4 and pixels.dtype == np.uint8:
        colours = pixels[..., :3] * (np.float32(255) / pixels[..., 3:].clip(1))
        return np.dstack([colours.round().clip(0, 255).astype(np.uint8), pixels[..., 3]])
    elif is_tiff and pixels.shape[2] < 4 and _tiff_mode(content) in ("LA", "PA"):
        raise NotImplementedError("a grey TIFF with transparency")
    return pixels


def _tiff_mode(content: bytes) -> Optional[str]:
    from PIL.TiffImagePlugin import TiffImageFile

    with suppress(Exception):  # this only reads the header, and OpenCV has judged a strange one
        return str(TiffImageFile(io.BytesIO(content)).mode)
    return None
