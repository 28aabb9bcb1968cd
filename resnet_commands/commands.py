"""Each command makes one call to the library, prints, and returns the exit status.

The imports are inside, so that a command loads only what it needs.
"""

import json
import sys
from argparse import Namespace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, List

from resnet_commands import advice
from resnet_core import files, words
from resnet_core.errors import BadInput, TrainingFailed

if TYPE_CHECKING:
    from resnet_core import Run
    from resnet_core.models.model import Model


def train(args: Namespace) -> int:
    from resnet_core.runs import launch, verdict

    try:
        run = launch.train(**_keywords(args))
    except TrainingFailed as failure:
        advice.warn_if_unmounted(failure.run.folder)
        if failure.run.test_accuracy is not None:
            print(failure.run)
        raise
    advice.warn_if_unmounted(run.folder)
    picture = "digit.png" if run.settings.spec.is_digits else "picture.png"
    use = advice.command("predict", "--model", run.folder, picture)
    print(*verdict.closing_lines(run.record, f"Use the model: {use}"), sep="\n")
    return 0


def summary(args: Namespace) -> int:
    from resnet_core.models.summarising import summary_of

    table = summary_of(args.model, args.network, args.data, args.size)
    changes = table.changes_since(args.check) if args.check else None
    if args.json or changes is None:
        print(json.dumps(table.as_json(), indent=2) if args.json else table)
    if changes is not None:
        layers = len(table.rows) - len(table.sums)
        verdict = (
            "The layers differ from {}:" if changes else f"All {layers} layers are as in {{}}."
        )
        print(verdict.format(args.check), *changes, sep="\n", file=_beside_json(args))
    return int(bool(changes))


def compare(args: Namespace) -> int:
    from resnet_core.fidelity import comparing

    comparison = comparing.compare(**_keywords(args))
    print(json.dumps(comparison.as_json(), indent=2) if args.json else comparison)
    return int(not comparison.match)


def evaluate(args: Namespace) -> int:
    from resnet_core.data.readers.finding import files_of
    from resnet_core.models.evaluating import own_data

    model = _model(args)
    inputs = chain(model.files, [args.network], files_of(args.data or own_data(model)))
    files.prepare_outputs([args.mistakes, args.confusion], inputs, args.force)
    evaluation = model.evaluate(args.data)
    if args.mistakes:
        evaluation.plot_mistakes().save(args.mistakes)
    if args.confusion:
        evaluation.plot().save(args.confusion)
    print(json.dumps(evaluation.as_json(bool(args.mistakes))) if args.json else evaluation)
    return 0


def predict(args: Namespace) -> int:
    from resnet_core.data.readers.finding import files_of
    from resnet_core.models import predicting, predictions

    if not (args.inputs or args.data):
        raise BadInput("Name the pictures, folders or data set to read.")
    if args.features and len(args.inputs) != 1:
        raise BadInput("--features draws one picture. Name just one.")
    model = _model(args)
    sources = predicting.expanded(args.inputs, model.spec)
    sets = [path for path in args.inputs if path in sources]
    inputs = chain(sources, model.files, [args.network], *map(files_of, [*sets, args.data]))
    files.prepare_outputs([args.csv, args.sheet, args.features], inputs, args.force)
    answers = predicting.predict_all(model, sources, with_thumbnails=bool(args.sheet))
    if args.data and not (args.inputs and args.network and model.origin.is_bare):
        answers += predicting.predict_rows(model, args.data)

    print(f"Model: {model}", file=_beside_json(args))
    if args.csv:
        files.write(args.csv, predictions.as_csv(answers))
    if args.sheet:
        from resnet_core.figures.sheets import prediction_sheet

        prediction_sheet(answers, str(model)).save(args.sheet)
    if args.json:
        name = str(model)
        print(json.dumps([answer.as_json(name) for answer in answers]))
    elif args.csv and answers[0].row:
        print(f"Wrote {len(answers):,} answers to {args.csv}")
    else:
        print("\n".join(map(str, answers)))
    if args.features:
        model.plot_features(args.inputs[0]).save(args.features)
    return 2 if any(answer.is_unreadable for answer in answers) else 0


def export(args: Namespace) -> int:
    from resnet_core.data.readers.finding import files_of

    files.refuse_overwriting([args.out], chain([args.network], files_of(args.data)))
    model = _model(args)
    written = model.export(args.out, args.format, args.force)
    print(
        f"Model: {model}\n{written}", file=sys.stderr if files.is_stream(args.out) else sys.stdout
    )
    return 0


def plot(args: Namespace) -> int:
    from resnet_core.runs import plotting

    runs = plotting.runs_in(args.runs)
    names = (Path("plot.png" if n == 1 else f"plot-{n}.png") for n in count(1))
    out = args.out or next(name for name in names if not name.exists())
    kept = (file for run in runs for file in run.folder.rglob("*") if file.suffix != ".png")
    files.prepare_outputs([out], kept, args.force)
    plotting.figure_of(runs).save(out)
    print(plotting.table_of(runs), f"The figure is {out}", sep="\n")
    return 0


def degradation(args: Namespace) -> int:
    from resnet_core.runs import degradation, plotting

    runs: List[Run] = degradation.degradation(**_keywords(args))
    folder = runs[0].folder.parent if len(runs) > 1 else runs[0].folder
    advice.warn_if_unmounted(folder)
    seconds = words.counted(round(sum(run.record.state.seconds for run in runs)), "second")
    print(
        plotting.table_of(runs),
        f"Took {seconds}. The figure is {folder / degradation.FIGURE}",
        sep="\n",
    )
    return 0


def _keywords(args: Namespace) -> Dict[str, Any]:
    """Each flag that was given is the library's keyword of the same name."""
    return {k: v for k, v in vars(args).items() if v is not None and k not in ("command", "json")}


def _model(args: Namespace) -> "Model":
    from resnet_core import load_model

    threads = getattr(args, "threads", None)
    return load_model(args.model, threads, network=args.network, data=args.data, size=args.size)


def _beside_json(args: Namespace) -> Any:
    return sys.stderr if args.json else sys.stdout
