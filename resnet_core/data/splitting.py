"""Divide a set into training, validation and test images, by the content of each.

An image's hash decides its part. So copies stay together, and neither the seed, nor the order
or names of the files, nor one more file moves the others.
"""

import hashlib
from typing import Dict, List, NamedTuple, Optional

import numpy as np

from resnet_core.data.hashes import SeenImages, are_among
from resnet_core.data.parts import Part, by_class
from resnet_core.errors import BadInput
from resnet_core.words import counted

TEST_SHARE, MOST_TEST = 1 / 7, 10_000  # as in MNIST: 10,000 of 70,000
VALIDATION_SHARE, MOST_VALIDATION = 1 / 12, 5000  # and 5,000 of the other 60,000
MNIST_DIGEST = "86efc0faded4c926"  # of the hashes of its training part
MOVED_BYTES = 1 << 24  # at a time, while images are put in order


class Split(NamedTuple):
    train: Part
    validation: Part
    test: Part
    notes: List[str]
    test_is_seen: bool = False  # the model that is started from has seen every image


def split(parts: Dict[str, Part], seen: SeenImages, source: object) -> Split:
    """`parts` has "train", and the set's own "validation" and "test" if there are any."""
    pool, validation, test = (parts.get(name) for name in ("train", "validation", "test"))
    assert pool
    notes: List[str] = []
    if validation and not test:
        validation, test = None, validation
        notes.append("Its validation part serves as the test.")
    if (
        test
        and not validation
        and _is_mnist(pool)
        and not are_among(test.hashes, pool.hashes, seen.trained, seen.validated).any()
    ):
        return Split(pool[MOST_VALIDATION:], pool[:MOST_VALIDATION], test, notes)  # the blog's
    if validation:
        validation = _unseen(validation, "validation", notes, pool.hashes, seen.trained)
    if test:
        own = [part.hashes for part in (pool, validation) if part]
        test = _unseen(test, "test", notes, np.concatenate(own), seen.trained, seen.validated)

    keys, test_is_seen = pool.hashes[:, 0], False
    for_test = for_validation = np.zeros(len(pool), bool)
    if not test:
        notes.append("It has no test part to use, so one was drawn by the images' content.")
        is_new = ~are_among(pool.hashes, seen.trained, seen.validated)
        share = min(TEST_SHARE, MOST_TEST / len(pool))
        for_test = _draw(keys, pool.labels, share, is_new)
        if not for_test.any():
            for_test, test_is_seen = _draw(keys, pool.labels, share), not is_new.all()
    if not validation:
        rest = np.flatnonzero(~for_test)
        share = min(VALIDATION_SHARE, MOST_VALIDATION / len(rest))
        drawing = keys[rest].byteswap(), pool.labels[rest], share  # other bits, for other luck
        chosen = _draw(*drawing, ~are_among(pool.hashes[rest], seen.trained))
        for_validation = np.isin(
            np.arange(len(pool)), rest[chosen if chosen.any() else _draw(*drawing)]
        )

    pool = _in_order(pool, np.lexsort((pool.labels, keys, for_validation + 2 * for_test)))
    end_of_validation = len(pool) - for_test.sum()
    end_of_training = end_of_validation - for_validation.sum()
    validation = validation or pool[end_of_training:end_of_validation]
    test = test or pool[end_of_validation:]
    if not (validation and test):
        raise BadInput(f"{source} has too few different images to hold any out. Add more.")
    return Split(pool[:end_of_training], validation, test, notes, test_is_seen)


def _unseen(part: Part, name: str, notes: List[str], own: np.ndarray, *earlier: np.ndarray) -> Part:
    """One of the set's own parts, without what it shares with the training."""
    part = _in_order(part, np.lexsort((part.labels, part.hashes[:, 0])))
    for others, reason in (
        ([own], "that another part has too"),
        (earlier, "that the model to start from has seen"),
    ):
        shared = are_among(part.hashes, *others)
        if shared.any():
            notes.append(f"Left out of the {name} part: {counted(shared.sum(), 'image')} {reason}.")
            part = part[~shared]
    return part


def _is_mnist(part: Part) -> bool:
    return MNIST_DIGEST in (hashlib.sha256(x.tobytes()).hexdigest()[:16] for x in part.hashes.T)


def _draw(
    keys: np.ndarray, labels: np.ndarray, share: float, allowed: Optional[np.ndarray] = None
) -> np.ndarray:
    """The rows whose key is in the lowest `share` of all possible keys. A class with two different
    images or more gives at least its lowest, and keeps at least its highest."""
    allowed = np.ones(len(keys), bool) if allowed is None else allowed
    chosen = []
    for rows in by_class(labels):
        candidates = np.unique(keys[rows[allowed[rows]]])
        candidates = candidates[candidates < keys[rows].max()]
        chosen.append(candidates[: max(1, np.sum(candidates < share * 2.0**64))])
    return np.isin(keys, np.concatenate(chosen))


def _in_order(part: Part, order: np.ndarray) -> Part:
    """The images are moved in place, a few pixels of each at a time, to need no second copy."""
    pixels = part.images.reshape(len(part), -1)
    width = max(64, MOVED_BYTES // len(part))
    for start in range(0, pixels.shape[1], width):
        pixels[:, start : start + width] = pixels[order, start : start + width]
    return Part(part.images, part.labels[order], part.hashes[order], part.rows[order])
