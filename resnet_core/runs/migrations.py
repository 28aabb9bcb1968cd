"""Everything that opens the folders of earlier releases.

Format 1 knew only MNIST's shape, and stored no graph. Formats 1 and 2 divided a set by the seed,
and stored no hashes, so both must be worked out again from the data.
"""

import hashlib
import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, Optional, Sequence, Tuple

import numpy as np

from resnet_core.data import datasets, hashes, preparing
from resnet_core.data.datasets import Dataset
from resnet_core.data.hashes import SeenImages
from resnet_core.data.parts import Part
from resnet_core.data.readers import finding
from resnet_core.data.readers.finding import DataSource
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput

if TYPE_CHECKING:
    from resnet_core.runs.records import Settings
    from resnet_core.training.recipes import Recipe

# Format 1's steps and batch sizes of the recipes whose method has been replaced since.
FORMAT_1_RECIPES = {"quick": (300, 64), "best": (8000, 100)}
DEGRADATION_RATE = 0.02


def upgraded(flat: Dict[str, Any]) -> Dict[str, Any]:
    """A run.json or result.json of format 1 or 2, as today's."""
    flat = {"begun_in_format": flat["format"], **flat}
    recipe = flat["recipe"]
    flat["kind"] = (
        "degradation" if recipe == "degradation" else "depth" if "-" in recipe else "train"
    )
    if flat["format"] == 1:  # it never inverted anything
        flat["form"] = asdict(
            replace(MNIST_SPEC, background=None, as_is=True) if flat["data"] else MNIST_SPEC
        )
    if flat["data"]:
        form = flat["form"]
        flat["form"] = {**form, "all_strokes": False, "least_side": 280, "scale": None}
        flat["form"]["handwriting"] = form["handwriting"] and form["shape"][2] == 1
    # The shipped model has been replaced since, so a run from it can't be known by its weights.
    is_from_shipped = "shipped with" in flat.get("from", "")
    flat["from_checksum"] = None if is_from_shipped else flat.get("from_checksum") or ""
    flat["best_validation_accuracy"] = max(flat.get("checks", {}).values(), default=0)
    if flat["kind"] != "train":
        flat.update(init="random", from_checksum=None)
        for part in ("train", "test"):
            error = flat.get(f"{part}_error")
            flat[f"{part}_accuracy"] = None if error is None else 1 - error
    return flat


def is_old(settings: Optional["Settings"]) -> bool:
    return bool(settings and settings.begun_in_format < 3)


def lacks_graphs(settings: "Settings", folder: Path) -> bool:
    return settings.begun_in_format == 1 and not (folder / "network.pb").exists()


def optimiser_changed(settings: "Settings") -> bool:
    return settings.begun_in_format == 1 and settings.recipe in FORMAT_1_RECIPES


def recipe_as_begun(recipe: "Recipe", settings: "Settings") -> "Recipe":
    """The defaults that the run began with. Its flags still replace them."""
    if settings.kind != "train":
        return replace(recipe, learning_rate=DEGRADATION_RATE)
    if optimiser_changed(settings) and recipe.name in FORMAT_1_RECIPES:
        steps, batch_size = FORMAT_1_RECIPES[recipe.name]
        return replace(recipe, steps=steps, batch_size=batch_size)
    return recipe


def dataset_as_begun(settings: "Settings", source: Optional[DataSource]) -> Tuple[Dataset, str]:
    """The data as the run divided it, and its checksum as that was taken."""
    spec = settings.spec
    with finding.opened(source or finding.MNIST) as found:
        if settings.begun_in_format == 1 and len(found) > 1:
            found.pop("validation", None)
        raw, _ = datasets.labelled_parts(found)
        prepared = {name: preparing.prepare(part, spec) for name, part in raw.items()}
    notes = preparing.notes_on([(raw[name], prepared[name]) for name in raw], spec)
    parts = {}
    for name, done in prepared.items():
        part = preparing.labelled_part(raw[name], spec, done)
        parts[name] = part[~np.isin(part.rows, done.changes.get(preparing.NO_STROKES, []))]
    pool, test = parts["train"], parts.pop("test", None) or parts.pop("validation", None)
    digest = hashlib.sha256()
    for part in filter(None, (pool, test)):
        digest.update(part.images)
        digest.update(part.labels)
    checksum = digest.hexdigest()
    # Converting and inverting have changed a little since. For such images the path must stand in.
    is_changed = any(done.changes.keys() - {preparing.SCALED} for done in prepared.values())
    if checksum != settings.data_checksum and is_changed and str(source) == settings.data:
        logging.getLogger(__name__).warning(
            "This run is from an earlier release, whose checksum can't confirm that %s is "
            "unchanged. If files were added or removed since, its score can't be trusted.",
            source,
        )
        checksum = settings.data_checksum
    if not test:
        test, pool = _drawn(pool, min(10_000, len(pool) // 7), settings.seed)
    validation, train = (parts["validation"], pool) if "validation" in parts else _held_out(pool)
    return Dataset(spec, train, validation, test, notes), checksum


def _held_out(part: Part) -> Tuple[Part, Part]:
    """The first twelfth, or a random one if the first isn't typical."""
    count, classes = min(5000, len(part) // 12), int(part.labels.max()) + 1
    first, whole = (
        np.bincount(y, None, classes) / len(y) for y in (part.labels[:count], part.labels)
    )
    gaps = np.abs(first - whole)
    if gaps.max() > 0.02 or gaps.sum() > 0.5:
        return _drawn(part, count, seed=0)
    return part[:count], part[count:]


def _drawn(part: Part, count: int, seed: int) -> Tuple[Part, Part]:
    order = np.random.RandomState(seed).permutation(len(part))
    return part[order[:count]], part[order[count:]]


def seen_images(settings: "Settings", folder: Path, sets: Sequence[DataSource]) -> SeenImages:
    """What a run has seen. An old one's data is looked for where it was, and among `sets`."""
    if not is_old(settings) or (folder / hashes.FILE).exists():
        return SeenImages.load(folder)
    for source in (settings.data, *sets):
        try:
            data, checksum = dataset_as_begun(settings, source)
        except BadInput:
            continue
        if checksum == settings.data_checksum:
            return SeenImages().adding(data.train.hashes, data.validation.hashes)
    logging.getLogger(__name__).warning(
        "%s is from an earlier release, and its data (%s) is gone or has changed. So images that "
        "it was trained on can't be left out of the score.",
        folder,
        settings.data,
    )
    return SeenImages()
