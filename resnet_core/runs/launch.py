"""`train`: from its settings to a finished run."""

import importlib
import logging
import os
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Optional, Tuple

from tqdm import tqdm

from resnet_core import choices, parallel
from resnet_core.data import datasets, hashes
from resnet_core.data.datasets import Dataset
from resnet_core.data.readers.finding import MNIST, DataSource
from resnet_core.errors import BadInput, Interrupted, TrainingFailed
from resnet_core.files import AnyPath
from resnet_core.models.choosing_spec import choose_spec
from resnet_core.networks import blame, graphs, imagenet, loading, sessions
from resnet_core.networks.loading import NetworkSource
from resnet_core.networks.network import Network
from resnet_core.runs import checkpoints, migrations, records, resuming, saving, train_messages
from resnet_core.runs import folder as folders
from resnet_core.runs.records import Record, Result, Settings
from resnet_core.runs.run import Run
from resnet_core.runs.runner import Job, Runner
from resnet_core.runs.warm_start import Source, WarmStart, open_source, warm_start
from resnet_core.training import recipes
from resnet_core.training.loop import Step, Training
from resnet_core.training.recipes import Recipe


@blame.running()
def train(
    data: Optional[DataSource] = None,
    *,
    network: Optional[NetworkSource] = None,
    recipe: Optional[str] = None,
    start: Optional[AnyPath] = None,
    steps: Optional[int] = None,
    epochs: Optional[float] = None,
    batch_size: Optional[int] = None,
    optimizer: Optional[str] = None,
    learning_rate: Optional[float] = None,
    augment: Optional[str] = None,
    images: Optional[str] = None,
    size: Optional[int] = None,
    seed: int = choices.SEED,
    threads: Optional[int] = None,
    out: Optional[AnyPath] = None,
) -> Run:
    """Train a network, or continue the run in `out`. Each keyword is the command's flag of that
    name, and `start` is --from. `data` may be a pair of arrays, and `network` a function.

    An interrupt saves the run. One that collapses or never learns raises `TrainingFailed`.
    """
    started = time.monotonic()
    given = dict(steps=steps, batch_size=batch_size, learning_rate=learning_rate, augment=augment)
    choices.check(**given, recipe=recipe, epochs=epochs, optimizer=optimizer, images=images)
    choices.check(size=size, seed=seed, threads=threads)
    if steps and epochs:
        raise BadInput("Give the number of steps or of epochs, but not both.")
    if recipe in (recipes.TUNE.name, recipes.HEAD.name) and not start:
        raise BadInput(
            f"--recipe {recipe} is for a model that has been trained. Name one with --from."
        )
    earlier = records.load_record(Path(out), records.RUN) if out else None
    begun = earlier.settings if earlier else None

    source = open_source(start, network, data) if start else None
    network = network or (source.network if source else None)
    dataset, checksum = dataset_for(data, size, images, begun, source)
    chosen = loading.network_for(network, dataset.spec)
    stored = graphs.graphs_of(chosen, dataset.spec)
    warm = warm_start(source, network, stored, dataset) if source else None
    dataset = warm.data if warm else dataset

    method = _recipe(recipe, warm, is_imagenet=bool(source and source.network))
    if source and source.network and warm and warm.before is None and not method.last_layer_only:
        warm = _with_head(warm, chosen, stored, seed, threads)
    if begun and migrations.is_old(begun):
        method = migrations.recipe_as_begun(method, begun)
    method = recipes.suited(recipes.with_optimizer(method, optimizer), dataset, epochs, **given)
    job = Job(method, chosen, stored, dataset, threads, started)
    settings = settings_of(records.TRAIN, method, seed, dataset, checksum, data)
    settings = replace(settings, network=str(chosen), from_checksum="")
    if source and warm:
        job = replace(job, weights=warm.weights, seen=source.seen, other_tests=warm.other_tests)
        settings = replace(
            settings, start=source.name, from_checksum=warm.checksum, before=warm.before
        )

    folder = Path(out) if out else folders.new_folder(method.name)
    threads = threads or (earlier.state.threads if earlier else parallel.cpu_count())
    print(
        *train_messages.opening_lines(job, settings, threads),
        *(warm.notes if warm else ()),
        sep="\n",
    )
    return _carried_out(folder, settings, job, threads)


def _recipe(name: Optional[str], warm: Optional[WarmStart], is_imagenet: bool) -> Recipe:
    default = "tune" if warm and warm.knows_task else "head" if is_imagenet else "quick"
    recipe = recipes.RECIPES[name or default]
    if is_imagenet and recipe is recipes.TUNE:
        return recipes.TUNE_IMAGENET
    if (
        warm
        and warm.knows_marks
        and not (recipe.marks or recipe.faithful or recipe.last_layer_only)
    ):
        return replace(recipe, marks=recipes.REHEARSED_MARKS)
    return recipe


def _with_head(
    warm: WarmStart, network: Network, stored: graphs.Graphs, seed: int, threads: Optional[int]
) -> WarmStart:
    """A new last layer is fitted first, or its errors would undo what the others know."""
    print("Fitting the last layer first.", file=sys.stderr)
    recipe = recipes.suited(recipes.HEAD, warm.data, epochs=None, checked_parts=())
    training = Training(recipe, network, warm.data, seed, threads or parallel.cpu_count(), stored)
    with training.session:
        sessions.assign(training.session, warm.weights)
        for _ in training.steps():
            pass
        before = {"test": training.checker.accuracy(warm.data.test)}
        return replace(warm, weights=training.checker.weights(), before=before)


def dataset_for(
    data: Optional[DataSource], size: Optional[int], images: Optional[str],
    begun: Optional[Settings], source: Optional[Source] = None,
) -> Tuple[Dataset, str]:  # fmt: skip
    """The data and its checksum. A run that has `begun` in an earlier release keeps its parts."""
    if begun and migrations.is_old(begun) and (not size or (size, size) == begun.spec.shape[:2]):
        return migrations.dataset_as_begun(begun, data)
    if data is None and not (size or images or source):
        dataset = datasets.mnist()
    else:
        spec_of = partial(choose_spec, size=size, images=images, start=source and source.model)
        if source and source.network:  # any size will do, but it knows this one best
            spec_of = partial(spec_of, images=images or "photos", large_size=imagenet.SIDE)
        dataset = datasets.load_dataset(
            MNIST if data is None else data, spec_of, source.seen if source else None
        )
    return dataset, dataset.checksum


def settings_of(
    kind: str,
    recipe: Recipe,
    seed: int,
    dataset: Dataset,
    checksum: str,
    data: Optional[DataSource],
) -> Settings:
    return Settings(
        kind=kind,
        recipe=recipe.name,
        seed=int(seed),
        steps=int(recipe.steps),
        batch_size=int(recipe.batch_size),
        learning_rate=float(recipe.learning_rate),
        optimizer=recipe.optimizer,
        augment=recipe.augment,
        data=records.ARRAYS
        if isinstance(data, (tuple, list))
        else os.fspath(data)
        if data
        else None,
        data_checksum=checksum,
        spec=dataset.spec,
        steps_per_epoch=recipe.steps_per_epoch(dataset),
    )


def _carried_out(folder: Path, settings: Settings, job: Job, threads: int) -> Run:
    was_finished = (folder / records.RESULT).exists()
    try:
        resuming.require_same_network(folder, job.graphs)
        record = folders.finish(folder, settings, int(threads), partial(_work, folder, job))
    except KeyboardInterrupt as interrupt:
        raise Interrupted(folder) from interrupt
    if record.health.failure:
        raise TrainingFailed(train_messages.failure_message(folder, record, job), Run(folder))
    if was_finished:
        _require_model(folder, record, job)
        print(f"{folder} is already finished.", file=sys.stderr)
    return Run(folder)


def _work(folder: Path, job: Job, record: Record) -> Result:
    def warn(step: Step) -> None:
        advice = train_messages.remedy(record, job)
        tqdm.write(
            f"Warning at step {step.number:,}: {record.health.failure}. {advice}", sys.stderr
        )

    with closing(Runner(folder, record, job)) as runner:
        if job.recipe.faithful and any(
            map(runner.training.graph.get_collection, ("losses", "regularization_losses"))
        ):
            logging.getLogger(__name__).warning(
                "The blog's script leaves a network's own losses out, so `blog` does too."
            )
        # Starting the steps leaves Python idle, which is the time to load Matplotlib.
        parallel.in_background(importlib.import_module, "resnet_core.figures.curves")
        parallel.shielded(partial(runner.train, on_trouble=warn))
        drawn = parallel.in_background(lambda: Run(folder).plot().save(folder / "curves.png"))
        result = runner.result(job.recipe.check_images)
        with runner.writing():
            drawn.result()
    return result


def _require_model(folder: Path, record: Record, job: Job) -> None:
    last = folder / saving.name_of(record.settings.steps)
    try:
        checkpoints.read_checkpoint(last, job.graphs.shapes, job.graphs.variables)
    except BadInput as error:
        raise BadInput(
            f"{folder} was finished, but its model is lost. {error} Remove its result.json to "
            "continue from an earlier checkpoint, or choose another --out."
        ) from None
    if not (migrations.is_old(record.settings) or (folder / hashes.FILE).exists()):
        job.save_seen(folder)
