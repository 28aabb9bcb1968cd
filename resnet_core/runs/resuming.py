"""Take up a run where it stopped, or refuse and change nothing."""

import logging
from pathlib import Path

import numpy as np

from resnet_core.errors import BadInput
from resnet_core.networks import graphs, sessions
from resnet_core.networks.network import SHIPPED, SOURCE
from resnet_core.runs import checkpoints, migrations, records, saving
from resnet_core.runs.records import Settings
from resnet_core.training import random_state
from resnet_core.training.loop import REPORT_IMAGES, Training

logger = logging.getLogger(__name__)


def require_same_network(folder: Path, current: graphs.Graphs) -> None:
    record = records.load_record(folder, records.RUN)
    if not record or not (saving.saved_in(folder) or (folder / records.RESULT).exists()):
        return
    lacks_graphs = migrations.lacks_graphs(record.settings, folder)
    if lacks_graphs and record.settings.kind != records.TRAIN:
        return  # its checkpoints must still fit
    stored = graphs.load_graphs(SHIPPED if lacks_graphs else folder)
    difference = graphs.first_difference(stored, current)
    if difference:
        raise BadInput(
            f"{folder} holds a run of another network. The first difference: {difference}. "
            f"Undo the edit to continue it ({SOURCE} has the code as it was), "
            "or choose another --out."
        )


def resume(training: Training, folder: Path, settings: Settings, stored: graphs.Graphs) -> None:
    """Put a new training into the state of the folder's newest checkpoint that isn't damaged."""
    found = saving.saved_in(folder)
    if not found:
        return
    shapes, counter = training.checker.shapes, training.global_step.op.name
    wanted = {**stored.shapes, counter: []} if migrations.optimiser_changed(settings) else shapes
    try:
        _, values = checkpoints.read_first(found, wanted, shapes)
    except BadInput as error:
        raise BadInput(
            f"{error}\nSo {folder} can't be continued, and nothing was changed. "
            "Restore its checkpoints, or choose another --out."
        ) from None
    restore(training, values)
    logger.warning("Continuing %s from step %d.", folder, training.step)
    if values.keys() != shapes.keys():
        logger.warning(
            "The method of `%s` has changed since this run began. It keeps its weights and its "
            "number of steps, and goes on with the new optimiser.",
            settings.recipe,
        )


def restore(training: Training, values: sessions.Values) -> None:
    recipe, data, session = training.recipe, training.data, training.session
    training.step = int(values[training.global_step.op.name])
    reports = sum(step in recipe.report_steps for step in range(1, training.step + 1))
    batch = data.train[np.zeros(recipe.batch_size + recipe.marks, int)]  # only its size matters
    for part, times in ((batch, training.step), (data.test[:REPORT_IMAGES], reports)):
        if times and not recipe.last_layer_only:  # the last layer has no noise
            random_state.skip_draws(session, training.loss, training.feed(part), times)
    sessions.assign(session, values)  # last, as running a network may move its averages
