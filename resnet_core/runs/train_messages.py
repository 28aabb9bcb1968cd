"""What `train` says before its steps, and when they go wrong."""

from pathlib import Path
from typing import Iterator

from resnet_core.data.datasets import Dataset
from resnet_core.networks.imagenet import LAYOUTS
from resnet_core.networks.loading import GENERAL, default_path
from resnet_core.runs.records import Record, Settings
from resnet_core.runs.runner import Job
from resnet_core.training.optimisers import SAFE_RATES
from resnet_core.training.recipes import BLOG, RECIPES, TUNE_IMAGENET, with_optimizer
from resnet_core.words import counted, list_of, size_of

AUGMENTS = {
    "none": "The images are trained on as they are.",
    "shift": "In training the images are shifted a little, and never mirrored. If a mirror keeps "
    "their class, add --augment mirror.",
    "mirror": "In training the images are shifted a little, and half of them are mirrored.",
    "distort": "In training the images are turned, stretched and bent a little, never mirrored.",
}


def opening_lines(job: Job, settings: Settings, threads: int) -> Iterator[str]:
    recipe, spec = job.recipe, job.data.spec
    if job.network.path == GENERAL:
        built = f"{size_of(spec.shape)} images in {len(spec.classes):,} classes"
        about = f" Network: the article's blocks, built for {built}."
    elif job.network.path != default_path():
        about = f" Network: {job.network}."
    else:
        is_replay = recipe.faithful or settings.start or settings.data
        about = "" if is_replay else " `--recipe blog` replays the blog's training."
    epochs = recipe.steps / recipe.steps_per_epoch(job.data)
    length = f"{epochs:.2g}" if epochs < 10 else f"{epochs:,.0f}"
    other = recipe.optimizer != RECIPES.get(recipe.name, recipe).optimizer
    yield (
        f"Recipe {recipe.name}{f' with {recipe.optimizer}' * other}, seed {settings.seed}: "
        f"{counted(recipe.steps, 'step')} of {counted(recipe.batch_size, 'image')} "
        f"({length} epoch{'s' * (length != '1')}), {counted(threads, 'thread')}.{about}"
    )
    if settings.data or job.data.notes:
        yield from data_lines(job.data)
    if settings.data or recipe.augment != "none":
        yield AUGMENTS[recipe.augment or "none"]


def data_lines(data: Dataset) -> Iterator[str]:
    """What was read, and how it was divided."""
    spec = data.spec
    yield (
        f"Read {data.count:,} images of {size_of(spec.shape)} in {len(spec.classes):,} classes "
        f"({list_of(spec.classes)}): {len(data.train):,} for training, {len(data.validation):,} "
        f"for validation and {len(data.test):,} for the test."
    )
    yield from data.notes
    if spec.background == "light" and not spec.handwriting:
        yield "If these are symbols in ink on paper, --images handwriting may do better."


def remedy(record: Record, job: Job) -> str:
    rate, optimizer = job.recipe.learning_rate, job.recipe.optimizer
    is_imagenet = job.recipe.name == TUNE_IMAGENET.name and job.network.name in LAYOUTS
    usual = TUNE_IMAGENET if is_imagenet else RECIPES.get(job.recipe.name, job.recipe)
    usual = with_optimizer(usual, optimizer)
    safe = SAFE_RATES[optimizer] if job.recipe.name == BLOG.name else usual.learning_rate
    if rate > safe or rate <= safe / 10:
        how = "high" if rate > safe else "low"
        return f"A rate of {rate:g} is too {how}: start a new run with --learning-rate {safe:g}."
    if not job.recipe.measures_statistics and any(
        "BatchNorm" in x.op for x in job.graphs.inference.node
    ):
        return (
            "Batch norm's moving averages may not have caught up yet, as `blog` leaves them to "
            "themselves. Try more --steps, or --recipe plain."
        )
    labels = " that the labels belong to the images, and" if record.settings.data else ""
    return f"The rate is a safe one. Check{labels} that the network can learn, or try more --steps."


def failure_message(folder: Path, record: Record, job: Job) -> str:
    good = record.health.last_good_checkpoint
    kept = f" The last good checkpoint is {folder / good}." if good else ""
    return f"{record.health.failure}. {remedy(record, job)}{kept}"
