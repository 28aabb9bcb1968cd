"""Loss and accuracy against epochs, on the training and on the validation images."""

from typing import TYPE_CHECKING, Any, Dict, Sequence

from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from resnet_core.figures.drawing import Figure, show_as_typed
from resnet_core.runs import metrics

if TYPE_CHECKING:
    from resnet_core.runs.run import Run

STYLES = {"train": ("training", "--"), "validation": ("validation", "-")}
WIDE_RANGE = 10  # losses that span more than this factor get a logarithmic axis


def training_curves(runs: Sequence["Run"]) -> Figure:
    figure = Figure(figsize=(9, 3.8))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.13, top=0.84, wspace=0.25)
    loss, accuracy = figure.subplots(1, 2, sharex=True)
    in_epochs = all(run.settings.steps_per_epoch for run in runs)
    for number, run in enumerate(runs):
        logged = list(metrics.logged_steps(run.folder))
        per_unit = (in_epochs and run.settings.steps_per_epoch) or 1
        for axes, measure in ((loss, "loss"), (accuracy, "accuracy")):
            for colour, (part, (_, style)) in enumerate(STYLES.items()):
                points = _series(logged, f"{part}_{measure}")
                marker, shade = ".", f"C{colour if len(runs) == 1 else number}"
                if not points and (part, measure) == ("train", "loss"):  # no check has come yet
                    points, marker = _series(logged, "loss"), ""
                places = [step / per_unit for step in points]
                axes.plot(places, list(points.values()), style, marker=marker, color=shade, lw=1.2)
    _scale_losses(loss)
    accuracy.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    accuracy.set_ylim(top=min(accuracy.get_ylim()[1], 1 + 0.03 * (1 - accuracy.get_ylim()[0])))
    for axes, title in ((loss, "Loss (cross-entropy)"), (accuracy, "Accuracy")):
        axes.set(title=title, xlabel="epoch" if in_epochs else "step", xlim=0)
        axes.grid(alpha=0.3)
    keys = [
        Line2D([], [], linestyle=style, color=f"C{n}" if len(runs) == 1 else "grey", label=name)
        for n, (name, style) in enumerate(STYLES.values())
    ]
    loss.legend(handles=keys, fontsize="small")
    if len(runs) == 1:
        settings = runs[0].settings
        about = [runs[0].folder.name, settings.recipe, settings.optimizer, f"seed {settings.seed}"]
        show_as_typed(figure.suptitle(", ".join(filter(None, about))))
    else:
        is_clear = len({run.folder.name for run in runs}) == len(runs)
        names = [f" {run.folder.name if is_clear else run.folder}" for run in runs]
        keys = [Line2D([], [], color=f"C{n}") for n in range(len(runs))]
        for label in accuracy.legend(keys, names, fontsize="small").get_texts():
            show_as_typed(label)
        figure.subplots_adjust(top=0.92)
    return figure


def _series(logged: Sequence[metrics.Metrics], name: str) -> Dict[int, float]:
    return {line["step"]: line[name] for line in logged if line.get(name) is not None}


def _scale_losses(axes: Any) -> None:
    low, high = axes.dataLim.intervaly
    if not high > WIDE_RANGE * low:
        axes.set_ylim(bottom=0)
        return
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
