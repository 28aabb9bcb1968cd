"""The confusion matrix as a picture."""

from typing import Sequence

import numpy as np

from resnet_core.figures import fonts
from resnet_core.figures.drawing import Figure
from resnet_core.words import shortened

MOST_NAMED = 50  # classes; of more, only those that are most often confused are drawn
LONGEST_NAME = 20


def confusion_matrix(confusion: np.ndarray, classes: Sequence[object], title: str) -> Figure:
    """A cell's shade is its share of its row, so that a rare class shows as well as any."""
    shares = confusion / confusion.sum(axis=1, keepdims=True).clip(1)
    errors = confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * confusion.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:MOST_NAMED])
    if len(shown) < len(classes):
        title += f"\nThe {len(shown)} most confused of {len(classes):,} classes"
    names = [shortened(classes[n], LONGEST_NAME) for n in shown]
    longest = max(map(len, names))
    side = max(3.4, 0.42 * len(shown)) + 0.08 * longest + 0.9
    figure = Figure(figsize=(side, side), constrained_layout=True)
    axes = figure.subplots()
    axes.imshow(shares[np.ix_(shown, shown)], cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(confusion[np.ix_(shown, shown)]):
        if count:
            colour = "white" if shares[shown[row], shown[column]] > 0.5 else "black"
            axes.text(column, row, count, color=colour, ha="center", va="center", fontsize=9)
    slanted = dict(rotation=45, ha="right", rotation_mode="anchor") if longest > 3 else {}
    axes.set(title=title, xlabel="read as", ylabel="true class")
    typed, files = zip(*map(fonts.legible, names))
    typed = tuple(name.replace("$", r"\$") for name in typed)  # or they would be read as formulas
    for axis, style in ((axes.xaxis, slanted), (axes.yaxis, {})):
        axis.set_ticks(range(len(names)), typed, **style)
        for label, file in zip(axis.get_ticklabels(), files):
            label.get_fontproperties().set_file(file)
    return figure
