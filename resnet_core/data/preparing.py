"""The one way from a picture or an array to the network's input.

What becomes of an image depends on that image and on the model's spec, and on nothing else.
Training, evaluating and predicting all come through `network_input`.
"""

import logging
from dataclasses import replace
from typing import Dict, List, NamedTuple, Optional, Sequence, Set, Tuple

import numpy as np

from resnet_core import parallel
from resnet_core.data import background, hashes, labels, pixel_scale
from resnet_core.data.parts import CHUNK, Part, PictureFile, RawPart, in_chunks
from resnet_core.data.readers.common import require_size
from resnet_core.data.spec import BYTES, ImageSpec
from resnet_core.errors import BadInput
from resnet_core.handwriting import layout, mnist_form
from resnet_core.pictures import decoding, resizing
from resnet_core.pictures.decoding import Picture
from resnet_core.words import counted, list_of, size_of

HELD_PIXELS = 4_000_000  # of decoded pictures that a thread holds at a time
TINT = 16  # a pixel whose channels differ by more has a colour, and not just JPEG's noise
MOST_NAMED = 20  # pictures that can't be read
CONVERTED, SCALED, INVERTED = "converted as handwriting", "scaled and cropped", "inverted"
MADE_GREY = "made grey, as the model has one channel, so the colour is lost"
NO_STROKES = "only scaled, as no strokes were found"


class Prepared(NamedTuple):
    images: np.ndarray  # bytes, in the spec's shape
    hashes: np.ndarray
    changes: Dict[str, List[int]]  # what was done, and to which rows
    faults: Dict[int, str]  # why a row gave no image


def network_input(images: Sequence[np.ndarray], spec: ImageSpec) -> Tuple[np.ndarray, List[Set]]:
    """Images of bytes, of any size, in the spec's shape; and what was done to each."""
    changes: List[Set[str]] = [set() for _ in images]
    has_size = np.array([image.shape[:2] == spec.shape[:2] for image in images])
    if isinstance(images, np.ndarray) and images.shape[1:] == spec.shape:
        result = images.copy()
    else:
        result = np.stack([_in_shape(image, spec, done) for image, done in zip(images, changes)])
    if spec.handwriting and spec.scale:
        pixel_scale.with_full_ink(result)
    if spec.background:
        opposite = background.has_background(result, background.OPPOSITE[spec.background])
        if opposite.any():
            result[opposite] = 255 - result[opposite]
            if spec.handwriting and spec.background == "dark":
                result[opposite] = background.on_black(result[opposite])
        for row in np.flatnonzero(opposite):
            changes[row].add(INVERTED)
    if spec.handwriting and not spec.as_is:
        for row in np.flatnonzero(has_size & mnist_form.are_misplaced(result[..., 0])):
            result[row] = _as_handwriting(result[row], spec, changes[row])
    return result, changes


def _in_shape(image: np.ndarray, spec: ImageSpec, changes: Set[str]) -> np.ndarray:
    if image.shape[:2] != spec.shape[:2]:
        if spec.handwriting:
            return _as_handwriting(image, spec, changes)
        changes.add(SCALED)
    if spec.shape[2] == 1 and not spec.handwriting and has_colour(image):
        changes.add(MADE_GREY)
    return resizing.cropped(image, spec.shape)


def has_colour(image: np.ndarray) -> bool:
    return bool(image.shape[2] > 1 and np.ptp(image, axis=2).max() > TINT)


def _as_handwriting(image: np.ndarray, spec: ImageSpec, changes: Set[str]) -> np.ndarray:
    strokes = layout.one_symbol(resizing.in_grey(image), spec.all_strokes, spec.least_side)
    changes.add(NO_STROKES if strokes is None else CONVERTED)
    return resizing.cropped(image, spec.shape) if strokes is None else drawn(strokes, spec)


def drawn(strokes: np.ndarray, spec: ImageSpec) -> np.ndarray:
    """A symbol's strokes as an image for the network."""
    image = mnist_form.in_mnist_form(strokes)[..., None]
    if min(spec.shape[:2]) < len(image):  # smaller sets, such as USPS, have no margin
        inside = np.s_[mnist_form.MARGIN : -mnist_form.MARGIN]
        image = image[inside, inside]
    image = resizing.cropped(image, spec.shape)
    return 255 - image if spec.background == "light" else image


def picture_bytes(content: bytes, name: str, spec: ImageSpec) -> Picture:
    """A picture file's pixels as bytes, no smaller than the spec needs them."""
    enough = layout.ENOUGH if spec.handwriting else 2 * max(spec.shape)
    # Colour that a grey model will lose is decoded all the same, to tell of it.
    is_grey = spec.handwriting or (spec.shape[2] == 1 and not spec.scale)
    pixels, shrunk = decoding.decode(content, name, enough, colour=not is_grey)
    if pixels.dtype != np.uint8:
        if spec.handwriting or not spec.scale:
            white = float(pixels.max() or 1)
        else:
            white = spec.scale[1] if spec.scale[1] > 255 else 65_535
        deep = replace(spec, handwriting=False, scale=(0, white))
        pixels = pixel_scale.to_bytes(pixels[None], deep, name)[0]
    return Picture(pixels, shrunk)


def array_bytes(images: np.ndarray, source: str, spec: ImageSpec) -> np.ndarray:
    if not spec.scale:
        spec = replace(spec, scale=pixel_scale.scale_of(images.min(), images.max()))
    is_usual = images.dtype == np.uint8 and spec.scale == BYTES
    if is_usual and not (spec.handwriting and images.max(axis=(1, 2, 3)).min() <= pixel_scale.DIM):
        return images  # as `to_bytes` would, without a copy
    result = np.empty(images.shape, np.uint8)
    for chunk, target in zip(in_chunks(images), in_chunks(result)):
        target[:] = pixel_scale.to_bytes(chunk, spec, source)
    return result


def prepare(
    raw: RawPart, spec: ImageSpec, threads: Optional[int] = None, with_hashes: bool = True
) -> Prepared:
    """Every image of a part. A picture that can't be read leaves its row black."""
    require_size((len(raw), *spec.shape), raw.source)
    images = np.zeros((len(raw), *spec.shape), np.uint8)
    prepared = Prepared(images, np.zeros((len(raw), 2), np.uint64), {}, {})

    def keep(rows: Sequence[int], pixels: Sequence[np.ndarray]) -> None:
        result, changes = network_input(pixels, spec)
        images[rows], prepared.hashes[rows, 0] = (
            result,
            hashes.hashes_of(result) if with_hashes else 0,
        )
        for row, done in zip(rows, changes):
            for change in done:
                prepared.changes.setdefault(change, []).append(row)

    if isinstance(raw.images, np.ndarray):
        array = array_bytes(raw.images, raw.source, spec)
        for rows, chunk in zip(in_chunks(np.arange(len(raw))), in_chunks(array)):
            keep(rows, chunk)
            is_unchanged = not with_hashes or np.array_equal(chunk, images[rows])
            same = prepared.hashes[rows, 0]
            prepared.hashes[rows, 1] = same if is_unchanged else hashes.hashes_of(chunk)
        return prepared

    def decode_and_keep(rows: Sequence[int]) -> None:
        held: Dict[int, np.ndarray] = {}
        size = 0
        for row in rows:
            file: PictureFile = raw.images[row]
            try:
                content = decoding.content_of(*file)
                held[row] = picture_bytes(content, file.name, spec).pixels
                prepared.hashes[row, 1] = hashes.hashes_of([content])[0]
                size += held[row].size
            except BadInput as error:
                prepared.faults[row] = str(error)
            if held and (size > HELD_PIXELS or row == rows[-1]):
                keep(list(held), list(held.values()))
                held, size = {}, 0

    share = min(CHUNK // 10, len(raw) // 8 + 1)  # small enough to keep every thread busy
    parallel.in_parallel(decode_and_keep, in_chunks(range(len(raw)), share), threads)
    if len(prepared.faults) == len(raw):
        raise BadInput(f"{raw.source} has no picture that can be read. {prepared.faults[0]}")
    return prepared


def labelled_part(raw: RawPart, spec: ImageSpec, prepared: Prepared) -> Part:
    """Without the pictures that can't be read."""
    positions = labels.positions(raw, spec.classes)
    part = Part(prepared.images, positions, prepared.hashes, np.arange(len(raw)))
    return part[np.delete(part.rows, list(prepared.faults))] if prepared.faults else part


def notes_on(parts: Sequence[Tuple[RawPart, Prepared]], spec: ImageSpec) -> List[str]:
    """What was done to the images, for the user. Each fault is logged."""
    notes = list(dict.fromkeys(note for raw, _ in parts for note in raw.notes))
    for change in (SCALED, CONVERTED, NO_STROKES, INVERTED, MADE_GREY):
        names = [name_of(raw, n) for raw, done in parts for n in done.changes.get(change, ())]
        ending = {
            NO_STROKES: f": {list_of(sorted(names))}" if names else "",
            MADE_GREY: "",
            INVERTED: f", as the model's have a {spec.background} background",
        }.get(change, f" to {size_of(spec.shape)}")
        if names:
            verb = "was" if len(names) == 1 else "were"
            notes.append(f"{counted(len(names), 'image')} {verb} {change}{ending}.")
    faults = [fault for _, done in parts for _, fault in sorted(done.faults.items())]
    for fault in faults[:MOST_NAMED]:
        logging.getLogger(__name__).warning("%s", fault)
    if faults:
        notes.append(f"Left out: {counted(len(faults), 'picture')} that can't be read.")
    return notes


def name_of(raw: RawPart, row: int) -> str:
    return f"row {row + 1}" if isinstance(raw.images, np.ndarray) else raw.images[row].name
