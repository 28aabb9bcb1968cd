"""The article's argument: train plain and residual networks at several depths, and compare."""

import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import List, Optional, Sequence

from resnet_core import choices, parallel
from resnet_core.data.datasets import Dataset
from resnet_core.data.readers.finding import DataSource
from resnet_core.errors import BadInput, Interrupted
from resnet_core.figures.degradation import degradation_curves
from resnet_core.files import AnyPath
from resnet_core.networks import blame, deep, graphs
from resnet_core.runs import folder as folders
from resnet_core.runs import migrations, records, resuming, train_messages
from resnet_core.runs.launch import dataset_for, settings_of
from resnet_core.runs.records import DepthErrors, Record, Result, Settings
from resnet_core.runs.run import Run
from resnet_core.runs.runner import Job, Runner
from resnet_core.training.recipes import Recipe
from resnet_core.words import counted

FIGURE = "degradation.png"
TRAIN_IMAGES = 10_000  # the final training error is measured on this many
CHECKS = 10
RECIPE = Recipe(
    name=records.DEGRADATION,
    steps=800,
    batch_size=32,
    optimizer="momentum",
    learning_rate=0.08,
    schedules_rate=True,
    measures_statistics=False,  # these networks' moving averages are quick enough
    checked_parts=("train", "test"),
)


@blame.running()
def degradation(
    data: Optional[DataSource] = None,
    *,
    depths: Sequence[int] = (20, 56),
    seed: Sequence[int] = (choices.SEED,),
    steps: Optional[int] = None,
    init: Optional[str] = None,
    size: Optional[int] = None,
    threads: Optional[int] = None,
    out: Optional[AnyPath] = None,
) -> List[Run]:
    """An experiment for each seed. Several get a folder each, beside a figure of them all."""
    choices.check(steps=steps, init=init, size=size, threads=threads)
    for name, value in [*(("depth", depth) for depth in depths), *(("seed", one) for one in seed)]:
        choices.check(**{name: value})
    seeds, depths = list(dict.fromkeys(seed)), sorted(set(depths))
    earlier = records.load_record(Path(out), records.RUN) if out else None
    begun = earlier.settings if earlier else None
    recipe = replace(RECIPE, steps=steps or RECIPE.steps)
    if begun and len(seeds) > 1:
        raise BadInput(f"{out} holds a run with one seed. Choose another --out.")
    if begun and migrations.is_old(begun):
        recipe, init = migrations.recipe_as_begun(recipe, begun), init or begun.init
    recipe = replace(recipe, check_every=max(recipe.steps // CHECKS, 50))
    dataset, checksum = dataset_for(data, size, None, begun)
    folder = Path(out) if out else folders.new_folder(recipe.name)
    networks = counted(len(deep.FAMILIES) * len(depths) * len(seeds), "network")
    epochs = recipe.steps / recipe.steps_per_epoch(dataset)
    print(f"Degradation: {networks}, {counted(recipe.steps, 'step')} each ({epochs:.2g} epochs).")
    if data or size:
        print(*train_messages.data_lines(dataset), sep="\n")

    runs = []
    for one in seeds:
        own = folder / f"seed-{one}" if len(seeds) > 1 else folder
        settings = settings_of(records.DEGRADATION, recipe, one, dataset, checksum, data)
        settings = replace(settings, depths=depths, init=init or "identity")
        if begun:
            settings = replace(settings, begun_in_format=begun.begun_in_format)
        experiment = _Experiment(own, recipe, dataset, settings, threads or parallel.cpu_count())
        try:
            folders.finish(own, settings, experiment.threads, experiment.carry_out)
        except KeyboardInterrupt as interrupt:
            raise Interrupted(folder) from interrupt
        runs.append(Run(own))
    if experiment.has_trained or not (folder / FIGURE).exists():
        degradation_curves(runs).save(folder / FIGURE)
    return runs


class _Experiment:
    """A network this narrow can't keep two cores busy, so they run side by side, on one each."""

    def __init__(
        self, folder: Path, recipe: Recipe, data: Dataset, settings: Settings, threads: int
    ) -> None:
        self.folder, self.recipe, self.data = folder, recipe, data
        self.settings, self.threads, self.has_trained = settings, threads, False

    def carry_out(self, record: Record) -> Result:
        depths, started = self.settings.depths or [], time.monotonic()
        deepest_first = [(family, depth) for depth in depths[::-1] for family in deep.FAMILIES]

        def train_all(stop: threading.Event) -> List[Optional[DepthErrors]]:
            return parallel.in_parallel(
                lambda x: self._errors(*x, stop), deepest_first, self.threads
            )

        try:
            rows = [row for row in parallel.shielded(train_all) if row]
        finally:
            record.state.seconds = round(record.state.seconds + time.monotonic() - started, 2)
            record.save(self.folder)
        self.has_trained = True
        rows.sort(key=lambda row: (list(deep.FAMILIES).index(row.network), row.depth))
        return Result(None, runs=rows)

    def _errors(self, family: str, depth: int, stop: threading.Event) -> Optional[DepthErrors]:
        """The network is trained, unless its folder has the result."""
        if stop.is_set():
            return None
        network = deep.deep_network(family, depth, self.settings.init == "identity")
        folder, started = self.folder / network.name, time.monotonic()
        stored = graphs.build_graphs(network, self.data.spec)
        job = Job(
            replace(self.recipe, name=network.name), network, stored, self.data, None, started
        )
        settings = replace(self.settings, kind=records.ONE_DEPTH, recipe=network.name, depths=None)

        def work(record: Record) -> Optional[Result]:
            with closing(Runner(folder, record, job)) as runner:
                runner.train(stop)
                return None if stop.is_set() else runner.result(TRAIN_IMAGES)

        resuming.require_same_network(folder, stored)
        record = folders.finish(folder, settings, 1, work)
        if not record.result:
            return None
        train, test = (
            None if accuracy is None else round(1 - accuracy, 6)
            for accuracy in (record.result.train_accuracy, record.result.test_accuracy)
        )
        return DepthErrors(family, depth, train, test, record.state.seconds)
