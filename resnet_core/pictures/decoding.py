"""From a picture file to pixels. Only OpenCV decodes: Pillow 9.5's libraries have flaws."""

import io
import os
import threading
from contextlib import suppress
from typing import Any, NamedTuple, Optional, Tuple

import cv2
import numpy as np

from resnet_core import files
from resnet_core.choices import MAX_PIXELS
from resnet_core.errors import BadInput
from resnet_core.pictures import metadata, resizing

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm",
            ".ppm", ".pbm", ".heic", ".heif", ".avif")  # fmt: skip
MAX_FILE = 1 << 30
LONGEST = 2000  # pixels; a larger picture is shrunk at once
SMALL_FILE = 1 << 16  # a JPEG of fewer bytes is decoded whole sooner than its header is parsed
LARGE_FILE = 1 << 18  # any other of more bytes may take a gigabyte, so they take turns
ONE_AT_A_TIME = threading.Lock()
REDUCED = {1: 0, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2, 4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
           8: cv2.IMREAD_REDUCED_GRAYSCALE_8}  # fmt: skip
SAME_SHADE = 40  # grey levels


class Picture(NamedTuple):
    pixels: np.ndarray  # height x width x 1 or 3 (RGB), the right way up, in 8 bits or 16
    shrunk: float = 1  # the file's pixels for each of these, along a side


def content_of(path: str, name: str) -> bytes:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE:
                raise BadInput(f"{name} is over the limit of 1 GB for a picture. Shrink it.")
            return file.read()
    except OSError as error:
        raise BadInput(f"{name} can't be read: {error.strerror or error}.") from None


def decode(content: bytes, name: str, enough: int, colour: bool = True) -> Picture:
    """A picture, with at least `enough` pixels on its shorter side if the file has them."""
    try:
        is_jpeg = content.startswith(b"\xff\xd8")
        pixels, shrunk = _jpeg(content, enough, colour) if is_jpeg else _other(content, enough)
    except NotImplementedError as error:
        raise BadInput(f"{name} is {error}, which can't be read. Save it as PNG.") from None
    except cv2.error as error:
        if "Insufficient memory" in str(error):
            raise MemoryError from None
        files.refuse_stand_in(content, name)
        fault = "is not a picture that can be read, or is cut short. Save it as PNG or JPEG"
        if "CV_IO_MAX_IMAGE" in str(error):
            fault = f"is over the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it"
        elif content[4:8] == b"ftyp" and b"avif" not in content[:40]:
            fault = "is a HEIC photo, as iPhones take them, and can't be read. Export it as JPEG"
        raise BadInput(f"{name} {fault}.") from None
    if pixels.shape[2] == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if colour else cv2.COLOR_BGR2GRAY)
    return Picture(np.atleast_3d(pixels), shrunk)


def encode(image: Any) -> bytes:
    """A PIL image as a PNG file, so that it is read just as a file is."""
    from PIL import ImageOps

    image, content = ImageOps.exif_transpose(image), io.BytesIO()
    if image.mode == "I" and image.getextrema()[1] < 256:  # PNG would take it for 16 bits
        image = image.convert("L")
    is_png_mode = image.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I", "I;16")
    (image if is_png_mode else image.convert("RGB")).save(content, "PNG", compress_level=0)
    return content.getvalue()


def _pixels_and_exif(content: bytes, flags: int) -> Tuple[np.ndarray, Optional[bytes]]:
    pixels, kinds, data = cv2.imdecodeWithMetadata(np.frombuffer(content, np.uint8), flags=flags)
    if pixels is None:
        raise cv2.error("no pixels")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:  # the command line refuses it sooner
        raise cv2.error("CV_IO_MAX_IMAGE_PIXELS")
    exif = dict(zip(kinds, data)).get(cv2.IMAGE_METADATA_EXIF)
    return np.atleast_3d(pixels), None if exif is None else exif.tobytes()


def _jpeg(content: bytes, enough: int, colour: bool) -> Picture:
    """A JPEG decodes faster at a half, a quarter or an eighth of its size."""
    factor = 1
    if len(content) > SMALL_FILE:
        from PIL.JpegImagePlugin import JpegImageFile

        with suppress(Exception):  # this only reads the header, and OpenCV judges a strange one
            width, height = JpegImageFile(io.BytesIO(content)).size
            if width * height <= MAX_PIXELS:  # or the limit would apply to the reduced size
                factor = max(n for n in REDUCED if n == 1 or min(width, height) >= n * enough)
    pixels, _ = _pixels_and_exif(content, REDUCED[factor] | (cv2.IMREAD_COLOR if colour else 0))
    return _shrunk(pixels, enough, factor)  # with these flags, OpenCV has turned it upright


def _other(content: bytes, enough: int) -> Picture:
    with ONE_AT_A_TIME if len(content) > LARGE_FILE else threading.Lock():
        pixels, exif = _pixels_and_exif(content, cv2.IMREAD_UNCHANGED)
        if pixels.dtype not in (np.uint8, np.uint16):
            pixels = _in_16_bits(pixels)
        pixels, shrunk = _shrunk(metadata.with_alpha(pixels, content), enough)
    pixels = np.ascontiguousarray(metadata.upright(pixels, content, exif))
    return Picture(on_paper(pixels) if pixels.shape[2] == 4 else pixels, shrunk)


def _in_16_bits(pixels: np.ndarray) -> np.ndarray:
    """A TIFF's floats run from 0 to 1, unless they are larger. Then they count, as integers do."""
    values = np.nan_to_num(pixels.astype(np.float32))
    if values.max() > 65_535 or values.min() < -1:
        raise NotImplementedError("a picture with values beyond 0 to 65,535")
    return (values.clip(0) * (65_535 if values.max() <= 1 else 1)).round().astype(np.uint16)


def _shrunk(pixels: np.ndarray, enough: int, factor: float = 1) -> Picture:
    scale = max(LONGEST / max(pixels.shape[:2]), enough / min(pixels.shape[:2]))
    if scale >= 1:
        return Picture(pixels, factor)
    return Picture(np.atleast_3d(resizing.scaled(pixels, scale)), factor / scale)


def on_paper(pixels: np.ndarray) -> np.ndarray:
    """Fill what is transparent with the picture's own paper, or with one that shows its ink."""
    white = np.iinfo(pixels.dtype).max
    colours, alpha = pixels[..., :3], pixels[..., 3:] / np.float32(white)
    grey = cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY) // (white // 255)
    counts = np.bincount(grey.ravel(), alpha.ravel(), 256)  # of the pixels that show
    shade = int(np.searchsorted(counts.cumsum(), counts.sum() / 2))
    is_plain = counts[max(shade - SAME_SHADE, 0) : shade + SAME_SHADE].sum() > 0.999 * counts.sum()
    # What shows is ink alone if it is little, or all of one shade and not the whole picture.
    if counts.sum() < grey.size * (0.9 if is_plain else 0.4):
        shade = 0 if np.average(range(256), weights=counts + 1e-9) > 127 else 255
    return (colours * alpha + shade * (white // 255) * (1 - alpha)).round().astype(pixels.dtype)
