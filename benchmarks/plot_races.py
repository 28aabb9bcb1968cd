"""Draw test error against time, from the logs of `benchmarks.race`.

Usage: python -m benchmarks.plot_races OUT.png LOG...
"""

import json
import re
import sys
from pathlib import Path
from typing import List

from matplotlib.ticker import PercentFormatter

from resnet_core.figures.drawing import Figure


def draw(out: Path, logs: List[Path]) -> None:
    """Each log is named OURS-vs-PEER.json. Every line that gives a test accuracy is a point."""
    pattern = re.compile(r"Test accuracy ([\d.]+)%")
    figure = Figure(figsize=(8, 4), constrained_layout=True)
    axes = figure.subplots()
    names: List[str] = []
    for log in logs:
        for name, runs in zip(log.stem.split("-vs-"), json.loads(log.read_text()).values()):
            for run in runs:
                found = [(second, pattern.search(line)) for second, line in run["lines"]]
                points = [(second, 100 - float(match[1])) for second, match in found if match]
                label = None if name in names else name
                names += [name] if label else []
                axes.plot(*zip(*points), f"C{names.index(name)}o-", label=label, ms=4, lw=1)
    axes.set(xlabel="seconds since the process started", ylabel="test error", xscale="log", ylim=0)
    axes.set_xticks([5, 10, 30, 100, 300])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(decimals=2))
    axes.legend()
    axes.grid(alpha=0.3)
    figure.save(out)


if __name__ == "__main__":
    draw(Path(sys.argv[1]), [*map(Path, sys.argv[2:])])
