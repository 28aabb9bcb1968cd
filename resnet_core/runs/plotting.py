"""Several runs side by side: a figure, and a table of their settings and results."""

import logging
from pathlib import Path
from statistics import mean
from typing import List, Optional, Sequence

from resnet_core import words
from resnet_core.errors import BadInput
from resnet_core.figures.degradation import degradation_curves
from resnet_core.figures.drawing import Figure
from resnet_core.runs import records
from resnet_core.runs.run import Run

COLUMNS = (
    "Run",
    "Network",
    "Data",
    "Recipe",
    "Optimizer",
    "Seed",
    "Steps",
    "Batch",
    "Rate",
    "Test",
    "Time",
)


def runs_in(paths: Sequence[Path]) -> List[Run]:
    """The runs of `train` among the paths, or else the experiments of `degradation`."""
    runs = [Run(folder) for path in paths for folder in sorted(path.glob("seed-*/")) or [path]]
    trainings = [run for run in runs if run.settings.kind == records.TRAIN]
    chosen = trainings or [run for run in runs if run.result and run.result.runs]
    if not chosen:
        raise BadInput("Name runs of `train`, or finished experiments of `degradation`.")
    if len(chosen) < len(runs):
        others = words.list_of([run.folder for run in runs if run not in chosen])
        logging.getLogger(__name__).warning("Passed over, as they are of another kind: %s", others)
    return chosen


def figure_of(runs: Sequence[Run]) -> Figure:
    is_training = runs[0].settings.kind == records.TRAIN
    return runs[0].plot(*runs[1:]) if is_training else degradation_curves(runs)


def table_of(runs: Sequence[Run]) -> str:
    if runs[0].settings.kind == records.TRAIN:
        return words.table([COLUMNS, *map(_cells, runs)], left=range(5))
    rows = [row for run in runs if run.result for row in run.result.runs or ()]
    cells: List[Sequence[object]] = [("Network", "Depth", "Training error", "Test error")]
    for key in dict.fromkeys((row.network, row.depth) for row in rows):
        same = [row for row in rows if (row.network, row.depth) == key]
        cells.append(
            (*key, _spread([x.train_error for x in same]), _spread([x.test_error for x in same]))
        )
    return words.table(cells)


def _spread(errors: Sequence[Optional[float]]) -> str:
    """The mean over the seeds, and their range."""
    finite = [error for error in errors if error is not None]
    if len(finite) < len(errors):
        return "diverged"
    return f"{mean(finite):.2%}" + f" ({min(finite):.1%} to {max(finite):.1%})" * (len(finite) > 1)


def _cells(run: Run) -> List[object]:
    settings, accuracy = run.settings, run.test_accuracy
    outcome = "unfinished" if accuracy is None else f"{accuracy:.2%}"
    if run.record.health.failure:
        outcome = "failed" if accuracy is None else f"failed ({outcome})"
    return [
        run.folder,
        settings.network or "the article's",
        settings.data or "MNIST",
        settings.recipe,
        settings.optimizer or "",
        settings.seed,
        f"{settings.steps:,}",
        settings.batch_size,
        f"{settings.learning_rate:g}",
        outcome,
        f"{run.record.state.seconds:.0f} s",
    ]
