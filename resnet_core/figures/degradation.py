"""Figure 6 of He et al.: error against steps, with plain networks beside residual ones."""

from typing import TYPE_CHECKING, Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from resnet_core.figures.drawing import Figure
from resnet_core.runs import metrics

if TYPE_CHECKING:
    from resnet_core.runs.run import Run

TITLES = {"plain": "No shortcuts", "article": "The article's blocks", "paper": "The paper's blocks"}
SMALL_ERROR = 0.1  # below this, errors need a logarithmic axis


def degradation_curves(experiments: Sequence["Run"]) -> Figure:
    """Each line is the mean of the experiments: dashed for training error, bold for the test's."""
    rows = [row for run in experiments if run.result for row in run.result.runs or ()]
    families = list(dict.fromkeys(row.network for row in rows))
    figure = Figure(figsize=(10, 3.8), constrained_layout=True)
    panels = figure.subplots(1, len(families), sharex=True, sharey=True)
    for axes, family in zip(panels, families):
        for colour, depth in enumerate(sorted({row.depth for row in rows})):
            for part, style, width in (("train", "--", 0.9), ("test", "-", 2)):
                folders = [run.folder / f"{family}-{depth}" for run in experiments]
                series = [metrics.series(folder, f"{part}_accuracy") for folder in folders]
                steps = sorted({step for one in series for step in one})
                errors = [1 - np.mean([one[n] for one in series if n in one]) for n in steps]
                label = f"{depth} layers, {'training' if part == 'train' else part}"
                axes.plot(steps, errors, f"C{colour}{style}", linewidth=width, label=label)
        axes.set(title=TITLES[family], xlabel="step", xlim=0)
        axes.grid(alpha=0.3)
    if any((row.test_error or 1) < SMALL_ERROR for row in rows):
        panels[0].set_yscale("symlog", linthresh=0.01, linscale=0.3)
        panels[0].set(yticks=[0, 0.01, 0.03, 0.1, 0.3, 1], ylim=(0, 1))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].set(ylabel="error" + f", mean of {len(experiments)} seeds" * (len(experiments) > 1))
    panels[-1].legend(loc="upper right")
    return figure
